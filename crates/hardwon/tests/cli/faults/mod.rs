//! Kills, full disks, rivals, clocks and toolchains that change, and what has to hold after each.

mod crashes;
mod machine;
mod ordeal;
mod random;

use std::path::PathBuf;
use std::process::{Child, Stdio};

use hardwon_core::{Evidence, Record, State};

use crate::fixture::Project;

impl Project {
    pub fn start(&self, arguments: &[&str]) -> Child {
        self.command(arguments).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
    }

    /// Newest first.
    pub fn runs(&self) -> Vec<PathBuf> {
        hardwon::Home::at(&self.home()).unwrap().runs(&self.root)
    }

    pub fn state(&self) -> Option<State> {
        Evidence::open(self.runs().first()?).ok()?.state().ok()
    }

    pub fn records(&self) -> Vec<Record> {
        self.runs().first().map_or(Vec::new(), |run| records_of(run))
    }
}

fn records_of(run: &std::path::Path) -> Vec<Record> {
    let mut records = Vec::new();
    let keep = |record: &Record, _: &State| {
        records.push(record.clone());
        Ok(())
    };
    Evidence::open(run).unwrap().replay(keep).unwrap();
    records
}
