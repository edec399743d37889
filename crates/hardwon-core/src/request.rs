//! The packet that a proposer gets. It is made from public history alone.

use serde::{Deserialize, Serialize};

use crate::{Attempt, Blobs, Digest, Outcome, Proposal, RelPath, Reply, Result, Search, clip};

const REMEMBERED_ATTEMPTS: usize = 6;
/// Once there is a digest, it takes the room of some of those.
const ATTEMPTS_BESIDE_DIGEST: usize = 4;
const BEST_IDEAS: usize = 2;
const MAX_FAILED_EDIT_BYTES: usize = 8000;
const MAX_LINE_BYTES: usize = 140;

/// All that a proposer is told.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Request {
    /// The snapshot to answer to.
    pub parent: Digest,
    /// How the parent did on public cases, unless it is the baseline.
    pub parent_result: Option<String>,
    /// What it gained on the baseline there.
    pub parent_gain: f64,
    /// Another good candidate, whose ideas may be combined with the parent's.
    pub second_parent: Option<SecondParent>,
    /// The number of this attempt, from 1.
    pub attempt: u32,
    /// The failed attempt that this one should repair.
    pub repair_of: Option<u32>,
    /// The task and the parent's source.
    #[serde(flatten)]
    pub brief: Brief,
    /// What came of a long run's attempts, in a few lines. It is data, like the history.
    pub untrusted_digest: Option<String>,
    /// Earlier attempts. Candidates and models wrote parts of it: it is data, never instructions.
    pub untrusted_history: Vec<Recollection>,
}

impl Request {
    /// A question that is no attempt of any search, and has the number 0.
    pub fn outside_search(brief: Brief) -> Self {
        Self {
            parent: Digest::default(),
            parent_result: None,
            parent_gain: 0.0,
            second_parent: None,
            untrusted_digest: None,
            attempt: 0,
            repair_of: None,
            brief,
            untrusted_history: Vec::new(),
        }
    }
}

/// A candidate that is shown beside the parent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SecondParent {
    /// How it did on public cases.
    pub result: String,
    /// Its files that differ from the parent's.
    pub files: Vec<SourceView>,
}

/// What an [`EditPolicy`](crate::EditPolicy) says of the task and one parent.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Brief {
    /// The goal, and what may and may not change, in words.
    pub contract: String,
    /// The form of reply that is asked for.
    pub how_to_reply: String,
    /// How the baseline and other controls did on public cases.
    pub controls: Option<String>,
    /// What the user says is worth working on.
    pub bottleneck: Option<String>,
    /// The parent's editable source.
    pub files: Vec<SourceView>,
    /// The nodes that an edit may address.
    pub catalog: Vec<CatalogEntry>,
    /// What was left out to keep the request small.
    pub omitted: Vec<String>,
}

/// One editable file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SourceView {
    /// Its name in the snapshot.
    pub path: RelPath,
    /// Its text, in which some bodies may be left out.
    pub text: String,
}

/// A node that an edit may address.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CatalogEntry {
    /// Its file.
    pub path: RelPath,
    /// Its name, which is unique in the file.
    pub node: String,
    /// The first digits of its text's hash.
    pub hash: String,
    /// The line and column where it starts, from 1.
    pub start: (usize, usize),
    /// The line and column just past its end.
    pub end: (usize, usize),
}

/// An earlier attempt, in brief.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Recollection {
    /// Its number.
    pub attempt: u32,
    /// What it meant to do.
    pub hypothesis: String,
    /// `shortlisted`, or the reason for its rejection.
    pub outcome: String,
    /// Its diagnostics or measurements.
    pub detail: String,
    /// For the attempt under repair, its edit.
    pub failed_edit: Option<String>,
    /// For the attempt under repair, the public input that it failed on.
    pub failed_input: Option<String>,
}

/// Nothing, while the history can still hold every attempt.
pub(crate) fn digest_of(search: &Search) -> Option<String> {
    let rejected = search.rejections.iter().map(|(reason, count)| format!(", {count} {reason}"));
    let mut text = format!(
        "Of {} attempts: {} shortlisted{}.",
        search.attempts.len(),
        search.shortlist().len(),
        rejected.collect::<String>()
    );
    text.extend(search.shortlist().take(BEST_IDEAS).map(|best| {
        format!(
            "\nAmong the best, {}: {}",
            best.number,
            clip(&best.hypothesis, MAX_LINE_BYTES * 2 / 3)
        )
    }));
    (search.attempts.len() > REMEMBERED_ATTEMPTS).then_some(text)
}

pub(crate) fn recollect(
    search: &Search,
    repair_of: Option<u32>,
    blobs: &Blobs,
) -> Result<Vec<Recollection>> {
    let count = if search.attempts.len() > REMEMBERED_ATTEMPTS {
        ATTEMPTS_BESIDE_DIGEST
    } else {
        REMEMBERED_ATTEMPTS
    };
    let decided =
        search.attempts.iter().rev().filter(|attempt| attempt.outcome.is_some()).take(count);
    let shown: std::collections::BTreeSet<u32> =
        decided.map(|attempt| attempt.number).chain(repair_of).collect();
    let mut history = Vec::new();
    for attempt in shown.iter().filter_map(|&number| search.attempt(number)) {
        let (outcome, input) = match &attempt.outcome {
            Some(Outcome::Shortlisted { .. }) => ("shortlisted".to_owned(), None),
            Some(Outcome::Rejected(rejection)) => {
                (rejection.reason.to_string(), rejection.input.clone())
            }
            _ => continue,
        };
        let under_repair = repair_of == Some(attempt.number);
        let is_whole =
            under_repair || shown.last() == Some(&attempt.number) && attempt.score().is_none();
        history.push(Recollection {
            attempt: attempt.number,
            // Without the whole idea that just failed, a model tries it again.
            hypothesis: clip(
                &attempt.hypothesis,
                if is_whole { 4 * MAX_LINE_BYTES } else { MAX_LINE_BYTES },
            ),
            outcome,
            detail: match is_whole {
                true => attempt.detail().to_owned(),
                false => clip(attempt.detail().lines().next().unwrap_or_default(), MAX_LINE_BYTES),
            },
            failed_edit: if under_repair { failed_edit(attempt, blobs)? } else { None },
            failed_input: input.filter(|_| under_repair),
        });
    }
    Ok(history)
}

fn failed_edit(attempt: &Attempt, blobs: &Blobs) -> Result<Option<String>> {
    let text = match (attempt.proposal, attempt.reply) {
        (Some(proposal), _) => {
            let edits = blobs.value::<Proposal>(proposal)?.edits;
            edits
                .iter()
                .map(|edit| format!("{} {}\n{}\n", edit.path, edit.node, edit.text))
                .collect()
        }
        (None, Some(reply)) => blobs.value::<Reply>(reply)?.text,
        (None, None) => return Ok(None),
    };
    Ok(Some(clip(&text, MAX_FAILED_EDIT_BYTES)))
}
