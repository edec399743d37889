//! A run's evidence: a hash-chained log of events in SQLite, beside content-addressed files.
//!
//! Nothing else is stored. The state of a run is whatever its events add up to.

mod audit;
mod blobs;
mod clock;
mod database;
mod event;
mod glance;
mod journal;
mod log;
mod pack;
mod state;

use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;

pub(crate) use audit::save_summary;
pub use audit::{Audit, audit};
pub use blobs::Blobs;
pub(crate) use database::open_database;
pub use event::{Charter, Event, FORMAT, Lock};
pub use glance::Glance;
pub use journal::{Journal, Observer};
pub use log::{Evidence, Record};
pub use state::{Phase, State};

use crate::{Context, Error, Result};

pub(crate) fn create_private_folder(folder: &Path) -> Result<()> {
    let created = DirBuilder::new().recursive(true).mode(0o700).create(folder);
    created.context(|| format!("could not create {}", folder.display()))?;
    refuse_link(folder)
}

fn refuse_link(path: &Path) -> Result<()> {
    match path.is_symlink() {
        true => Err(Error::evidence(format!("{} is a link", path.display()))),
        false => Ok(()),
    }
}
