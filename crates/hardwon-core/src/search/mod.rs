//! The public side of a run: its attempts, and what a strategy needs to know of them.
//!
//! All of it follows from the events, and nothing here takes longer as a run grows.

mod attempt;
mod bandit;
mod niche;
mod strategy;

use std::collections::{BTreeMap, BTreeSet, HashMap};

pub use attempt::{Attempt, Review};
pub use bandit::Account;
pub(crate) use bandit::choose_proposer;
pub use niche::Niche;
pub use strategy::{BestOfN, Choice, Islands, Refine, Strategy};

use crate::{Digest, Outcome, Reason};

/// Every attempt so far. Nothing sealed is ever in it.
#[derive(Clone, Debug, Default)]
pub struct Search {
    /// The user's original program.
    pub baseline: Digest,
    /// The attempts, in order.
    pub attempts: Vec<Attempt>,
    /// What each proposer has cost and gained, by its name.
    pub accounts: BTreeMap<String, Account>,
    /// How many attempts were rejected for each reason.
    pub rejections: BTreeMap<Reason, u32>,
    /// The latest attempt to take the lead, or 0.
    pub last_advance: u32,
    pub(crate) first_with_fingerprint: HashMap<Digest, u32>,
    /// The attempts with no outcome yet.
    pub(crate) open: BTreeSet<u32>,
    /// The attempts whose processes are not known to be gone.
    pub(crate) spawned: BTreeSet<u32>,
    /// The latest attempt to be decided, until a repair of it is asked for.
    pub(crate) latest: Option<u32>,
    ranking: BTreeSet<Rank>,
    by_candidate: HashMap<Digest, u32>,
    populations: BTreeMap<u32, Population>,
}

/// Orders by score, and the earlier attempt above the later.
type Rank = (i64, std::cmp::Reverse<u32>);

/// The shortlisted attempts of one island.
#[derive(Clone, Debug, Default)]
pub struct Population {
    niches: BTreeMap<Niche, BTreeSet<Rank>>,
    /// The attempts made on it.
    pub attempts: u32,
    /// Those that were decided since its leader last changed.
    pub stagnation: u32,
}

impl Population {
    /// The numbers of the best attempt in each niche, the best first.
    pub fn elites(&self) -> Vec<u32> {
        let elites: BTreeSet<&Rank> = self.niches.values().filter_map(BTreeSet::last).collect();
        elites.into_iter().rev().map(|(_, number)| number.0).collect()
    }
}

fn rank(attempt: &Attempt) -> Option<Rank> {
    let bits = attempt.score()?.to_bits() as i64;
    Some((bits ^ ((bits >> 63) as u64 >> 1) as i64, std::cmp::Reverse(attempt.number)))
}

impl Search {
    /// The attempt with this number.
    pub fn attempt(&self, number: u32) -> Option<&Attempt> {
        self.attempts.get((number as usize).checked_sub(1)?)
    }

    /// The attempts that are waiting for review.
    pub fn pending(&self) -> impl Iterator<Item = &Attempt> {
        self.open
            .iter()
            .filter_map(|&number| self.attempt(number))
            .filter(|attempt| attempt.is_pending())
    }

    /// The attempts that are better than the baseline on public cases, the best first. In a tie, the earlier is.
    pub fn shortlist(&self) -> impl DoubleEndedIterator<Item = &Attempt> + ExactSizeIterator {
        self.ranking.iter().rev().map(|(_, number)| &self.attempts[number.0 as usize - 1])
    }

    /// The shortlisted attempt with the highest score.
    pub fn best(&self) -> Option<&Attempt> {
        self.shortlist().next()
    }

    /// The shortlisted attempt that gave `candidate`.
    pub fn shortlisted(&self, candidate: Digest) -> Option<&Attempt> {
        self.attempt(*self.by_candidate.get(&candidate)?)
            .filter(|attempt| attempt.score().is_some())
    }

    /// The baseline or shortlisted candidate that `name` means. A failed one is never a parent.
    pub fn parent_named(&self, name: &str) -> Option<Digest> {
        match (name, name.parse()) {
            ("best", _) => self.best().map_or(Some(self.baseline), |best| best.candidate),
            _ if name == "baseline" || self.baseline.is_named_by(name) => Some(self.baseline),
            (_, Ok(whole)) => self.shortlisted(whole)?.candidate,
            _ => self
                .shortlist()
                .flat_map(|attempt| attempt.candidate)
                .find(|parent| parent.is_named_by(name)),
        }
    }

    /// One island's attempts.
    pub fn population(&self, island: u32) -> Option<&Population> {
        self.populations.get(&island)
    }

    /// How many requests the proposer with this name has had.
    pub fn turns_of(&self, proposer: &str) -> usize {
        self.accounts.get(proposer).map_or(0, |account| account.turns as usize)
    }

    /// The attempt that the next request should repair.
    pub(crate) fn next_repair(&self, max_repairs: u32) -> Option<&Attempt> {
        self.attempt(self.latest?).filter(|last| {
            let chain =
                std::iter::successors(Some(*last), |attempt| self.attempt(attempt.repair_of?));
            last.rejection().is_some_and(|rejection| rejection.reason.invites_repair())
                && chain.count() <= max_repairs as usize
                && (last.parent == self.baseline || self.shortlisted(last.parent).is_some())
        })
    }

    pub(crate) fn attempt_mut(&mut self, number: u32) -> &mut Attempt {
        &mut self.attempts[number as usize - 1]
    }

    pub(crate) fn start(&mut self, attempt: Attempt) {
        self.latest = None;
        self.open.insert(attempt.number);
        self.accounts.entry(attempt.proposer.clone()).or_default().turns += 1;
        self.populations.entry(attempt.island).or_default().attempts += 1;
        self.attempts.push(attempt);
    }

    pub(crate) fn decide(&mut self, number: u32, outcome: Outcome) {
        let (island, parent) = self
            .attempt(number)
            .map_or(Default::default(), |attempt| (attempt.island, attempt.parent));
        let parent_score = self.shortlisted(parent).and_then(Attempt::score).unwrap_or(0.0);
        self.open.remove(&number);
        self.latest = Some(number);
        self.set_outcome(number, outcome);
        let (attempt, population) =
            (&self.attempts[number as usize - 1], self.populations.entry(island).or_default());
        population.stagnation = if population.elites().first() == Some(&number) {
            0
        } else {
            population.stagnation + 1
        };
        self.accounts
            .entry(attempt.proposer.clone())
            .or_default()
            .earn(attempt.score().map_or(0.0, |score| score - parent_score));
        // One that the budget cut short was never judged, so it may come again.
        let was_judged =
            attempt.rejection().is_none_or(|rejection| rejection.reason != Reason::Budget);
        if let Some(fingerprint) = attempt.fingerprint.filter(|_| was_judged) {
            self.first_with_fingerprint.entry(fingerprint).or_insert(number);
        }
        if self.best().is_some_and(|best| best.number == number) {
            self.last_advance = number;
        }
    }

    /// Also for an attempt that has an outcome already, and was measured again.
    pub(crate) fn set_outcome(&mut self, number: u32, outcome: Outcome) {
        let attempt = &mut self.attempts[number as usize - 1];
        let before = rank(attempt);
        attempt.outcome = Some(outcome);
        let niche = self
            .populations
            .entry(attempt.island)
            .or_default()
            .niches
            .entry(attempt.niche)
            .or_default();
        for ranks in [&mut self.ranking, niche] {
            if let Some(before) = &before {
                ranks.remove(before);
            }
            ranks.extend(rank(attempt));
        }
        match (attempt.rejection(), attempt.candidate.filter(|_| attempt.score().is_some())) {
            (Some(rejection), _) => *self.rejections.entry(rejection.reason).or_default() += 1,
            (None, candidate) => {
                self.by_candidate.extend(candidate.map(|candidate| (candidate, number)))
            }
        }
    }
}
