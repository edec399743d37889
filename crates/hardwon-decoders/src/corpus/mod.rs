//! The instances of a task: public and sealed, from files and from generators.

mod files;
mod generated;
mod references;

use std::collections::HashSet;
use std::sync::Arc;

use hardwon_core::{Digest, Error, Result};
use hardwon_problems::{Family, Instance, Sense};
use serde::{Deserialize, Serialize};

pub(crate) use files::InstanceFile;
pub(crate) use generated::Generator;
pub(crate) use references::{Declared, References};

use crate::Found;

pub(crate) const FEWEST_SEALED: usize = 20;

/// One instance, in the form that a job gets.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Case {
    /// What a table calls it. A proposer is not told.
    pub name: String,
    pub file_name: String,
    /// Its place in that file, from 1.
    pub index: usize,
    pub n_keys: usize,
    pub sense: Sense,
    pub digest: Digest,
    pub is_real: bool,
    #[serde(skip)]
    pub bytes: Arc<Vec<u8>>,
    #[serde(skip)]
    pub declared: Option<Declared>,
    /// For the user's own problem, its constructive solution.
    #[serde(skip)]
    pub constructive: Option<Found>,
}

impl Case {
    /// Written afresh as JSON, so that nothing else in its file, such as a solution, reaches a job.
    pub fn of_instance(name: String, instance: &Instance, is_real: bool) -> Self {
        let bytes = instance.to_json().to_string().into_bytes();
        Self {
            name,
            file_name: "instance.json".into(),
            index: 1,
            n_keys: instance.n_keys(),
            sense: instance.sense(),
            digest: Digest::of(&bytes),
            is_real,
            bytes: bytes.into(),
            declared: None,
            constructive: None,
        }
    }

    pub fn instance(&self, family: Family) -> Result<Instance> {
        Ok(family.parse(&self.bytes).map_err(Error::infrastructure)?.swap_remove(0))
    }

    /// One file that [`Case::unpacked`] reads back.
    pub fn packed(&self) -> Vec<u8> {
        [format!("{}\n", serde_json::json!(self)).as_bytes(), &self.bytes].concat()
    }

    pub fn unpacked(packed: &[u8]) -> Option<Self> {
        let (header, bytes) = packed.split_at(packed.iter().position(|&byte| byte == b'\n')? + 1);
        Some(Self { bytes: bytes.to_vec().into(), ..serde_json::from_slice(header).ok()? })
    }
}

/// Every instance that exists before a finalist is frozen.
pub(crate) struct Corpus {
    pub public: Vec<Case>,
    pub sealed: Vec<Case>,
}

impl Corpus {
    /// Drops repeats, and refuses a split that could prove nothing.
    pub fn new(
        mut public: Vec<Case>,
        mut sealed: Vec<Case>,
        generated_sealed: usize,
    ) -> Result<Self> {
        let (mut seen, mut seen_sealed) = (HashSet::new(), HashSet::new());
        public.retain(|case| seen.insert(case.digest));
        sealed.retain(|case| seen_sealed.insert(case.digest));
        if let Some(case) = sealed.iter().find(|case| seen.contains(&case.digest)) {
            return Err(Error::input(
                format!("the sealed instance {} is public too", case.name),
                "Keep each instance on one side only.",
            ));
        }
        if let count @ 1..FEWEST_SEALED = sealed.len() + generated_sealed {
            return Err(Error::input(
                format!(
                    "there are {count} distinct sealed instances, and a study needs {FEWEST_SEALED}"
                ),
                "Add files under `sealed` or, where instances can be generated, set `generated_sealed`.",
            ));
        }
        match public.is_empty() {
            true => Err(Error::input(
                "there is no public instance",
                "Name files under `public`, or raise `generated_public`.",
            )),
            false => Ok(Self { public, sealed }),
        }
    }
}
