//! What the report of a run shows. Of sealed cases that is times and losses alone.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use hardwon_core::{
    Attempt, Blobs, Cost, Decision, Digest, Event, Evidence, Phase, Result, State, clip, unit,
};
use hardwon_jobs::{cores, map_in_parallel};
use serde::Serialize;

use super::chart::Chart;
use super::plots::{progress, samples};
use crate::{diff, study, summary};

/// What all proposals' diffs may add to a page, and the least that each gets.
const DIFF_BYTES: [usize; 2] = [24 << 20, 2000];
const PROPOSALS_IN_A_GROUP: usize = 100;

#[derive(Serialize)]
pub struct RunReport {
    title: String,
    pub(super) headline: String,
    pub(super) detail: String,
    pub(super) interval: Option<String>,
    pub(super) cost: String,
    pub(super) caveats: Vec<String>,
    pub(super) is_promoted: bool,
    pub is_over: bool,
    pub events: u32,
    /// The nonce of the script that reloads the page, while it is being watched.
    pub reloads: Option<String>,
    pub(super) best: Option<Row>,
    pub(super) study: Vec<study::Table>,
    pub(super) last_record: Digest,
    ancestors: Vec<u32>,
    groups: Vec<Vec<Row>>,
    progress: Vec<Chart>,
    samples: Option<Chart>,
    units: Vec<String>,
    /// For each purpose and unit, what was measured and what is unknown.
    ledger: Vec<(String, Vec<[String; 2]>)>,
}

#[derive(Serialize)]
pub(super) struct Row {
    pub number: u32,
    parents: Vec<u32>,
    repair_of: Option<u32>,
    proposer: String,
    outcome: String,
    pub hypothesis: String,
    feedback: String,
    input: Option<String>,
    candidate: Option<String>,
    /// Runs of lines, each with its class.
    pub diff: Vec<(&'static str, String)>,
}

impl RunReport {
    pub fn of(folder: &Path) -> Result<Self> {
        let (evidence, mut spent) = (Evidence::open(folder)?, BTreeMap::new());
        let state = evidence.replay(|record, state| {
            if let Event::Decided { attempt, .. } = record.event {
                spent.insert(attempt, state.ledger.total().charged());
            }
            Ok(())
        })?;
        let (search, verdict) = (&state.search, state.verdict.as_ref());
        let diff_bytes = (DIFF_BYTES[0] / search.attempts.len().max(1)).max(DIFF_BYTES[1]);
        let groups =
            map_in_parallel(cores(), search.attempts.chunks(PROPOSALS_IN_A_GROUP), |attempts| {
                let blobs = Evidence::open(folder)?.blobs()?;
                attempts
                    .iter()
                    .map(|attempt| Row::of(attempt, attempt.parent, &state, diff_bytes, &blobs))
                    .collect()
            })?;
        let best = state.finalist().or(search.best());
        let line = std::iter::successors(best, |child| {
            search.shortlisted(child.parent).filter(|parent| parent.number < child.number)
        });
        let ancestors: BTreeSet<u32> = line.map(|attempt| attempt.number).collect();
        let (units, ledger) = accounts(&state);
        Ok(Self {
            title: state.charter.project.file_name().unwrap_or_default().to_string_lossy().into(),
            headline: headline(&state),
            detail: verdict
                .map(|verdict| verdict.detail.clone())
                .or(state.cause.clone())
                .unwrap_or_default(),
            interval: interval(&state),
            cost: summary::cost(&state.ledger).replace("\n     ", ""),
            caveats: caveats(&state),
            is_promoted: verdict.is_some_and(|verdict| verdict.verdict == Decision::Promoted),
            is_over: matches!(state.phase, Phase::Finished | Phase::Abandoned | Phase::Halted),
            events: state.events,
            reloads: None,
            best: best
                .map(|best| {
                    Row::of(best, search.baseline, &state, DIFF_BYTES[0], &evidence.blobs()?)
                })
                .transpose()?,
            study: verdict
                .filter(|_| summary::is_decoder(&state.charter))
                .and_then(|verdict| verdict.study.as_ref())
                .into_iter()
                .flatten()
                .map(study::Table::of)
                .collect(),
            last_record: state.head,
            ancestors: Vec::from_iter(ancestors),
            groups,
            progress: progress(&state, &spent),
            samples: samples(&state),
            units,
            ledger,
        })
    }

    pub fn html(&self) -> String {
        super::render("run.html", self)
    }
}

impl Row {
    fn of(
        attempt: &Attempt,
        since: Digest,
        state: &State,
        diff_bytes: usize,
        blobs: &Blobs,
    ) -> Result<Self> {
        let patch = attempt
            .candidate
            .map(|candidate| diff::between(since, candidate, blobs))
            .transpose()?;
        let mut diff: Vec<(&str, String)> = Vec::new();
        for line in clip(&patch.unwrap_or_default(), diff_bytes).split_inclusive('\n') {
            let classes = [
                ("+++ ", "place"),
                ("--- ", "place"),
                ("@@", "place"),
                ("+", "added"),
                ("-", "removed"),
            ];
            let class = classes
                .iter()
                .find(|(start, _)| line.starts_with(start))
                .map_or("same", |&(_, class)| class);
            match diff.last_mut().filter(|(last, _)| *last == class) {
                Some((_, text)) => text.push_str(line),
                None => diff.push((class, line.into())),
            }
        }
        let parent = state.search.shortlisted(attempt.parent).map(|parent| parent.number);
        Ok(Self {
            number: attempt.number,
            parents: parent.into_iter().chain(attempt.second_parent).collect(),
            repair_of: attempt.repair_of,
            proposer: attempt.proposer.clone(),
            outcome: summary::outcome(attempt),
            hypothesis: attempt.hypothesis.clone(),
            feedback: attempt.detail().into(),
            input: attempt.rejection().and_then(|rejection| rejection.input.clone()),
            candidate: attempt.candidate.map(|candidate| candidate.short()),
            diff,
        })
    }
}

/// It holds no word of a user's or a model's.
fn headline(state: &State) -> String {
    let (count, number) =
        (state.search.attempts.len(), state.search.best().map_or(0, |best| best.number));
    let Some(verdict) = &state.verdict else {
        return match state.phase {
            Phase::Preparing => "No verdict yet: the baseline is being measured.".into(),
            Phase::Searching => format!(
                "No verdict yet: {} of {count} proposals are shortlisted.",
                state.search.shortlist().len()
            ),
            Phase::Confirming => {
                format!("No verdict yet: proposal {number} is being confirmed on sealed cases.")
            }
            phase => format!("No verdict: the run is {phase}."),
        };
    };
    let gain =
        match (&verdict.speedup, verdict.study.as_ref().and_then(|groups| groups[0].over_seed())) {
            (Some(speedup), _) => format!("is {:.2}× as fast", speedup.estimate),
            (_, Some(contrast)) if summary::is_decoder(&state.charter) => {
                format!("lowers the mean loss by {:.4}", contrast.effect)
            }
            (_, contrast) => {
                format!("scores {:.4} better", contrast.map_or(0.0, |contrast| contrast.effect))
            }
        };
    match (verdict.verdict, verdict.reason) {
        (Decision::Promoted, _) => format!("Promoted: proposal {number} {gain} on sealed cases."),
        (Decision::Shortlisted, _) => format!(
            "Shortlisted: proposal {number} is better on public cases, and the task has nothing sealed."
        ),
        (_, reason) => format!(
            "Not promoted ({}): no gain was proved.",
            reason.map(|reason| reason.to_string()).unwrap_or_default()
        ),
    }
}

fn interval(state: &State) -> Option<String> {
    let verdict = state.verdict.as_ref()?;
    let of_study =
        || Some(format!("Gain: {}", study::interval(verdict.study.as_ref()?[0].over_seed()?)));
    verdict
        .speedup
        .as_ref()
        .map(|speedup| summary::speedup(speedup).trim().replace("\n         ", "; "))
        .or_else(of_study)
}

fn caveats(state: &State) -> Vec<String> {
    let of_decoder =
        state.verdict.as_ref().map(|verdict| summary::caveats(verdict, state)).unwrap_or_default();
    let is_self_reported = !state.charter.task["score"]["evaluator"].is_null();
    let of_score = is_self_reported
        .then_some("The score is self-reported: the evaluator shares a process with the program.");
    of_decoder.lines().filter(|line| !line.is_empty()).chain(of_score).map(str::to_owned).collect()
}

type Account = (String, Vec<[String; 2]>);

fn accounts(state: &State) -> (Vec<String>, Vec<Account>) {
    let (ledger, words) = (&state.ledger, |name: &str| {
        name.replace('_', " ").replace("cpu", "CPU").replace("usd", "dollars")
    });
    let charged = ledger.total().charged();
    let units: Vec<&str> = charged.iter().map(|(unit, _)| unit).collect();
    let shown = |cost: &Cost, unit: &str| {
        let decimals = [(unit::USD, 4), (unit::CPU_SECONDS, 2)]
            .iter()
            .find(|&&(name, _)| name == unit)
            .map_or(0, |&(_, decimals)| decimals);
        cost.get(unit).map_or(String::new(), |amount| format!("{amount:.decimals$}"))
    };
    let cells = |measured: &Cost, unknown: &Cost| {
        units.iter().map(|unit| [shown(measured, unit), shown(unknown, unit)]).collect()
    };
    let mut rows: Vec<Account> = Vec::new();
    for (purpose, totals) in
        ledger.by_purpose().into_iter().filter(|(_, totals)| !totals.charged().is_empty())
    {
        rows.push((
            words(serde_json::json!(purpose).as_str().unwrap_or_default()),
            cells(&totals.measured, &totals.unknown),
        ));
    }
    rows.push(("in all".into(), cells(&ledger.total().measured, &ledger.total().unknown)));
    rows.push(("the budget".into(), cells(ledger.limits(), &Cost::default())));
    (units.into_iter().map(words).collect(), rows)
}
