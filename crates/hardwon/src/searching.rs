//! The `[search]` table, and the proposers as the loop's team.

use hardwon_core::{
    BestOfN, Error, Islands, Member, Proposer, Refine, Result, Run, Stop, Stopping, Strategy,
};
use serde::{Deserialize, Serialize};

use crate::{Project, TaskSettings};

/// A budget this small is spent one proposal at a time, so that each learns from the last.
const FEW_PROPOSALS: u32 = 10;
const USUAL_CONCURRENCY: usize = 4;
const PROPOSALS_FOR_EACH_ISLAND: u32 = 50;

/// How `run` spends its budget.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SearchSettings {
    /// How parents are chosen.
    pub strategy: StrategyChoice,
    /// The number of islands. By default it suits the budget.
    pub islands: Option<u32>,
    /// Model calls under way at once. By default it suits the budget.
    pub concurrency: Option<usize>,
    /// A result at which to stop: a speedup, a score, or a decoder's gain in mean loss.
    pub target: Option<f64>,
    /// How many proposals in a row may bring no new best.
    pub patience: Option<u32>,
    /// The source of chance in choosing parents and proposers.
    pub seed: u64,
}

/// How parents are chosen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum StrategyChoice {
    /// Populations with archives, migration and crossover.
    #[default]
    Islands,
    /// Always the best so far.
    Refine,
    /// Always the baseline.
    #[serde(alias = "best_of_n")]
    BestOfN,
}

impl SearchSettings {
    pub(crate) fn validate(&self) -> Result<()> {
        let is_sound = self.islands.is_none_or(|islands| (1..=64).contains(&islands))
            && self.concurrency.is_none_or(|calls| (1..=64).contains(&calls))
            && self.patience != Some(0)
            && self.target.is_none_or(f64::is_finite);
        is_sound.then_some(()).ok_or_else(|| Error::input("a setting of [search] is out of range", "`islands` and `concurrency` are from 1 to 64, `patience` is 1 or more, and `target` is finite."))
    }

    pub(crate) fn strategy(&self, proposals: u32) -> Box<dyn Strategy> {
        match self.strategy {
            StrategyChoice::Islands => Box::new(Islands(
                self.islands.unwrap_or((proposals / PROPOSALS_FOR_EACH_ISLAND).clamp(1, 4)),
            )),
            StrategyChoice::Refine => Box::new(Refine),
            StrategyChoice::BestOfN => Box::new(BestOfN),
        }
    }
}

/// The task's proposers, ready to be asked.
pub struct Team {
    /// The copies of each, and whether they overlap with evaluation.
    members: Vec<(Vec<Box<dyn Proposer + Send>>, bool)>,
    stopping: Stopping,
}

impl Team {
    /// The user must have given every [`Consent`](crate::Consent) that they need.
    pub fn of(project: &Project) -> Result<Self> {
        let (file, search) = (&project.file, &project.file.search);
        let concurrency = search.concurrency.unwrap_or(if file.budget.proposals > FEW_PROPOSALS {
            USUAL_CONCURRENCY
        } else {
            1
        });
        // Whoever sets the number knows whether a local address is a model or only a proxy.
        let is_timed = !matches!(file.task, TaskSettings::Score(_)) && search.concurrency.is_none();
        let mut members = Vec::new();
        for settings in &file.proposers {
            let overlaps = concurrency > 1 && settings.can_overlap(is_timed);
            let copies = (0..if overlaps { concurrency } else { 1 })
                .map(|_| settings.proposer(&project.places()));
            members.push((copies.collect::<Result<_>>()?, overlaps));
        }
        Ok(Self {
            members,
            stopping: Stopping { target: search.target, patience: search.patience },
        })
    }

    /// Searches until the budget, the proposers or a stopping rule ends it.
    pub fn search(&mut self, run: &mut Run) -> Result<Stop> {
        let members = self.members.iter_mut().map(|(copies, overlaps)| match overlaps {
            true => Member::Overlapping(copies.iter_mut().map(|copy| &mut **copy as _).collect()),
            false => Member::InTurn(&mut *copies[0]),
        });
        run.search_with(members.collect(), self.stopping)
    }

    /// For a command that asks only once.
    pub fn first(&mut self) -> &mut dyn Proposer {
        &mut *self.members[0].0[0]
    }
}
