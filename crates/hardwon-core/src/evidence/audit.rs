//! Checks a run's evidence from the ground up: every hash, and the verdict from raw samples.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use serde_json::{Value, json};

use super::refuse_link;
use crate::{Artifact, Error, Event, Evidence, Glance, History, Result, State, gate};

const SUMMARY: &str = "verdict.json";

/// What an audit looked at. It exists only if all of that was in order.
#[derive(Debug)]
pub struct Audit {
    /// The run, as its records add up.
    pub state: State,
    /// The number of stored files whose hash was checked.
    pub files: usize,
}

/// Audits the run in `folder`. Nothing in it is executed.
pub fn audit(folder: &Path) -> Result<Audit> {
    let evidence = Evidence::open(folder)?;
    evidence.check_pages()?;
    let blobs = evidence.blobs()?;
    let (mut files, mut expected_summary) = (HashSet::new(), None);
    let glance = evidence.saved_glance()?;
    let state = evidence.replay(|record, state| {
        if glance.as_ref().is_some_and(|glance| {
            glance.events == state.events && json!(glance) != json!(Glance::from(state))
        }) {
            return Err(Error::evidence("the run's summary doesn't agree with its log"));
        }
        for &file in record.files.iter().filter(|&&file| files.insert(file)) {
            blobs.copy(file, std::io::sink())?;
            // The same content may be both packed and a file of its own.
            if blobs.path(file).symlink_metadata().is_ok() {
                blobs.copy_file(file, std::io::sink())?;
            }
        }
        if let Event::Finished { .. } = record.event {
            expected_summary = Some(summary(state));
        }
        Ok(())
    })?;

    if let (Some(baseline), Some(finalist)) = (state.baseline_artifact, state.finalist()) {
        let baseline = Artifact::load(&blobs, baseline)?;
        let built = Artifact::load(&blobs, finalist.artifact.unwrap_or_default())?;
        let found = (
            baseline.source_digest(),
            Some(built.source_digest()),
            built.toolchain(),
            built.contract(),
        );
        if found
            != (
                state.search.baseline,
                finalist.candidate,
                baseline.toolchain(),
                baseline.contract(),
            )
        {
            return Err(Error::evidence(
                "the finalist's artifact doesn't belong to its source, toolchain and contract",
            ));
        }
    }
    if let Some(lock) = &state.lock
        && lock.plan.alpha() > History::alpha(lock.step, state.charter.replications)
    {
        return Err(Error::evidence(
            "the plan's significance level is looser than its step allows",
        ));
    }
    if state.verdict.as_ref().is_some_and(|verdict| !verdict.follows_from(&gate::decide(&state))) {
        return Err(Error::evidence("the verdict doesn't follow from the samples"));
    }
    // A crash may come between the last record and the summary, so only one that exists is checked.
    refuse_link(&folder.join(SUMMARY))?;
    if let Ok(saved) = fs::read(folder.join(SUMMARY))
        && serde_json::from_slice::<Value>(&saved).ok() != expected_summary
    {
        return Err(Error::evidence(format!("{SUMMARY} doesn't agree with the log")));
    }
    Ok(Audit { state, files: files.len() })
}

/// Saves the verdict where people can read it. It also pins the end of the log.
pub(crate) fn save_summary(folder: &Path, state: &State) -> Result<()> {
    let draft = folder.join(".verdict");
    let mut file = File::options().write(true).create_new(true).mode(0o400).open(&draft)?;
    file.write_all(format!("{:#}\n", summary(state)).as_bytes())?;
    file.sync_all()?;
    Ok(fs::rename(draft, folder.join(SUMMARY))?)
}

fn summary(state: &State) -> Value {
    json!({
        "format": crate::FORMAT,
        "task": state.charter.task_digest(),
        "verdict": state.verdict,
        "ledger": state.ledger.by_purpose(),
        "ledger_note": "This ledger leaves out the cost of saving itself.",
        "records": state.events,
        "last_record": state.head,
    })
}
