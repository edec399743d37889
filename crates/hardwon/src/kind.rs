//! The kinds of task, behind the few things that opening a run needs of each.

use std::sync::Arc;

use hardwon_core::{Blobs, Result, Snapshot, Task};
use hardwon_jobs::Host;
use hardwon_propose::ReplyReader;
use hardwon_source::Surface;
use hardwon_speed::Origin;
use serde_json::Value;

use crate::{TaskFile, TaskSettings};

/// A task whose files have been found.
pub(crate) enum Inspected {
    Speed(Box<hardwon_speed::Project>),
    Decoder(Box<hardwon_decoders::Project>),
    Score(Box<hardwon_score::Project>),
}

impl Inspected {
    pub fn new(origin: &Origin, file: &TaskFile) -> Result<Self> {
        let sandbox = file.sandbox.clone();
        Ok(match file.task.clone() {
            TaskSettings::Speed(settings) => {
                Self::Speed(hardwon_speed::Project::inspect(origin, settings, sandbox)?.into())
            }
            TaskSettings::Score(settings) => Self::Score(
                hardwon_score::Project::inspect(
                    &origin.files,
                    settings,
                    sandbox,
                    origin.exclude.clone(),
                )?
                .into(),
            ),
            TaskSettings::Decoder(settings) => Self::Decoder(
                hardwon_decoders::Project::inspect(&origin.files, settings, sandbox)?.into(),
            ),
        })
    }

    pub fn identity(&self) -> Value {
        match self {
            Self::Speed(project) => project.identity(),
            Self::Decoder(project) => project.identity(),
            Self::Score(project) => project.identity(),
        }
    }

    pub fn snapshot(&self, blobs: &Blobs) -> Result<Snapshot> {
        match self {
            Self::Speed(project) => project.capture().snapshot(blobs),
            Self::Score(project) => project.capture().snapshot(blobs),
            Self::Decoder(project) => project.snapshot(blobs),
        }
    }

    /// Whether the project has files that an earlier snapshot lacks.
    pub fn has_files_beyond(&self, baseline: &Snapshot) -> Result<bool> {
        let capture = match self {
            Self::Speed(project) => project.capture(),
            Self::Score(project) => project.capture(),
            Self::Decoder(_) => return Ok(false),
        };
        Ok(capture.paths()?.iter().any(|path| baseline.get(path).is_none()))
    }

    /// The parts for the loop and, where edits address bodies, their catalog.
    pub fn into_task(
        self,
        baseline: &Snapshot,
        host: &Host,
        blobs: &Blobs,
    ) -> Result<(Task, Option<Arc<Surface>>)> {
        Ok(match self {
            Self::Speed(project) => {
                let lab = project.into_lab(baseline, host, blobs)?;
                (lab.task(Box::new(ReplyReader::new(lab.surface()))), Some(lab.surface()))
            }
            Self::Score(project) => {
                let lab = project.into_lab(baseline, host, blobs)?;
                (lab.task(Box::new(ReplyReader::new(lab.editable()))), None)
            }
            Self::Decoder(project) => {
                let lab = project.into_lab(baseline, host, blobs)?;
                (lab.task(Box::new(ReplyReader::new(lab.editable()))), None)
            }
        })
    }
}
