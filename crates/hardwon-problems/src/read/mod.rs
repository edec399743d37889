//! Reads instances from JSON or from each field's usual format.

mod cut;
mod job_table;
mod json;
mod model;
mod numbers;
mod or_library;
mod tardiness;
mod tsplib;

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::path::Path;

pub(crate) use self::json::terms;
use crate::{Family, Instance};

/// The largest instance file that is read, in bytes.
pub const LARGEST_FILE: u64 = 512 << 20;
/// The most items, jobs, subsets, elements or cities.
const MOST_ITEMS: usize = 10_000_000;
/// Whole numbers up to here are exact, and no sum or product of them overflows.
pub(crate) const LARGEST_NUMBER: f64 = 1e15;

/// Why a file gave no instance. It shows no control characters, whatever the file held.
#[derive(Debug, thiserror::Error)]
#[error("{}{cause}", line.map(|line| format!("line {line}: ")).unwrap_or_default())]
pub struct ReadError {
    /// The line at fault, from 1, where there is one.
    pub line: Option<usize>,
    /// What is wrong.
    pub cause: String,
    /// What to do about it.
    pub remedy: String,
}

impl ReadError {
    pub(crate) fn new(
        line: impl Into<Option<usize>>,
        cause: impl Into<String>,
        remedy: impl Into<String>,
    ) -> Self {
        Self { line: line.into(), cause: cause.into(), remedy: remedy.into() }
    }

    pub(crate) fn too_large_a_model() -> Self {
        let most = crate::linear::MOST_NON_ZEROS;
        let cause = format!("the model has more than {most} non-zeros, variables or rows");
        Self::new(None, cause, "Use a smaller model.")
    }
}

/// A piece of a user's text, made short and harmless to print.
pub(crate) fn quote(text: &str) -> String {
    let shown: String = text.chars().take(40).collect();
    format!("{shown:?}{}", if shown.len() < text.len() { "…" } else { "" })
}

fn unzipped(bytes: &[u8]) -> Result<Cow<'_, [u8]>, ReadError> {
    if !bytes.starts_with(&[0x1f, 0x8b]) {
        return Ok(bytes.into());
    }
    let unpacked = || flate2::read::MultiGzDecoder::new(bytes).take(LARGEST_FILE + 1);
    // Counted first, so that a refusal takes no memory.
    match std::io::copy(&mut unpacked(), &mut std::io::sink()) {
        Ok(length) if length <= LARGEST_FILE => {
            let mut text = Vec::with_capacity(length as usize);
            unpacked().read_to_end(&mut text).expect("it was just read");
            Ok(text.into())
        }
        Ok(_) => {
            let cause = format!("the file unpacks to more than {} MiB", LARGEST_FILE >> 20);
            Err(ReadError::new(None, cause, "Use a smaller instance."))
        }
        Err(error) => {
            let cause = format!("the gzipped file is damaged: {error}");
            Err(ReadError::new(None, cause, "Check that the file is complete."))
        }
    }
}

impl Family {
    /// Reads every instance in a file. There is at least one.
    pub fn read(self, path: &Path) -> Result<Vec<Instance>, ReadError> {
        let unreadable = |error: std::io::Error| {
            ReadError::new(None, error.to_string(), "Check the path of the instance file.")
        };
        let (file, mut bytes) = (File::open(path).map_err(unreadable)?, Vec::new());
        // A pipe has no size to go by, so the reading is bounded too.
        if file.metadata().map_err(unreadable)?.len() > LARGEST_FILE
            || file.take(LARGEST_FILE + 1).read_to_end(&mut bytes).map_err(unreadable)? as u64
                > LARGEST_FILE
        {
            let cause = format!("the file is larger than {} MiB", LARGEST_FILE >> 20);
            return Err(ReadError::new(
                None,
                cause,
                "Use a smaller instance; for cities, give coordinates.",
            ));
        }
        self.parse(&bytes)
    }

    /// Reads every instance in the content of a file. There is at least one.
    pub fn parse(self, bytes: &[u8]) -> Result<Vec<Instance>, ReadError> {
        let bytes = unzipped(bytes)?;
        let text = encoding_rs::UTF_8.decode(&bytes).0;
        // JSON below a stray line would otherwise get an error about the other format.
        let is_json = text.lines().take(5).any(|line| line.trim_start().starts_with('{'));
        let instances = match (text.trim_start().chars().next(), self) {
            (None, _) => {
                Err(ReadError::new(1, "the file is empty", format!("Give a {self} instance.")))
            }
            (Some(first), _) if is_json || first == '[' => {
                json::parse(self, &text).map(|instance| vec![instance])
            }
            (_, Self::Knapsack) => Ok(vec![Instance::Knapsack(or_library::knapsack(&text)?)]),
            (_, Self::Scheduling) => {
                Ok(tardiness::parse(&text)?.into_iter().map(Instance::Scheduling).collect())
            }
            (_, Self::SetCover) => Ok(vec![Instance::SetCover(or_library::set_cover(&text)?)]),
            (_, Self::Tsp) => Ok(vec![Instance::Tsp(tsplib::parse(&text)?)]),
            (_, Self::LinearModel) => return Ok(vec![Instance::LinearModel(model::parse(&text)?)]),
        }?;
        cut::refuse_cut(self, &text)?;
        Ok(instances)
    }
}
