//! Which parent to work on next.

use crate::{Attempt, Digest, Search};

/// Chooses from the search alone, so that a run that goes on after a kill chooses as it would have.
pub trait Strategy {
    /// `luck` is fixed for each attempt of a run, and is the only source of chance.
    fn choose(&self, search: &Search, luck: Digest) -> Choice;

    /// Whether its requests may build on what earlier ones gave: repairs, merges and history.
    fn learns(&self) -> bool {
        true
    }
}

/// What the next request is about. Attempts are given by their numbers, and must be shortlisted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Choice {
    /// Nothing, for the baseline.
    pub parent: Option<u32>,
    /// One to show beside the parent.
    pub second_parent: Option<u32>,
    /// The population that the child joins.
    pub island: u32,
}

/// Independent tries at the baseline: the control that a search has to beat.
pub struct BestOfN;

impl Strategy for BestOfN {
    fn choose(&self, _: &Search, _: Digest) -> Choice {
        Choice::default()
    }

    fn learns(&self) -> bool {
        false
    }
}

/// Always improves on the best so far.
pub struct Refine;

impl Strategy for Refine {
    fn choose(&self, search: &Search, _: Digest) -> Choice {
        Choice { parent: search.best().map(|best| best.number), ..Choice::default() }
    }
}

/// This many populations, each with an archive of its best candidate in every niche.
///
/// An island refines its leader while that pays, and turns to its archive when it doesn't.
pub struct Islands(pub u32);

/// The share of attempts for the island that leads, while it is still advancing.
const LEADERS_SHARE: f64 = 0.6;
/// Attempts in vain before an island begins to explore, and the most that it then does.
const PATIENCE: u32 = 4;
const MOST_EXPLORATION: f64 = 0.5;
const CROSSOVER: f64 = 0.3;
/// An island that has stalled for this long takes in its neighbour's leader, if that is better.
const MIGRATION: u32 = 6;

impl Strategy for Islands {
    fn choose(&self, search: &Search, luck: Digest) -> Choice {
        let chance = |purpose| luck.draw(purpose, 0) as f64 / u64::MAX as f64;
        let elites = |island| {
            search.population(island).map(|population| population.elites()).unwrap_or_default()
        };
        let stagnation =
            |island| search.population(island).map_or(0, |population| population.stagnation);
        let leading = search.best().map(|best| best.island);
        let share =
            |island| LEADERS_SHARE * if stagnation(island) > 4 * PATIENCE { 0.5 } else { 1.0 };
        let neglected = (0..self.0).min_by_key(|&island| {
            search.population(island).map_or(0, |population| population.attempts)
        });
        let island =
            leading.filter(|&island| chance("island") < share(island)).or(neglected).unwrap_or(0);

        let (own, stalled) = (elites(island), stagnation(island));
        let score = |number: Option<&u32>| {
            number.and_then(|&number| search.attempt(number)).and_then(Attempt::score)
        };
        let neighbours = elites((island + 1) % self.0.max(1));
        // The better an elite, the likelier.
        let drawn = |elites: &[u32], purpose| {
            elites.get((chance(purpose).powi(2) * elites.len() as f64) as usize).copied()
        };
        let exploration = (f64::from(stalled.saturating_sub(PATIENCE)) / f64::from(4 * PATIENCE))
            .min(MOST_EXPLORATION);
        let parent = if stalled >= MIGRATION && score(neighbours.first()) > score(own.first()) {
            neighbours.first().copied()
        } else if chance("explore") < exploration {
            drawn(&own, "parent")
        } else {
            own.first().copied()
        };

        let descends = |mate: u32| {
            let lineage = std::iter::successors(
                parent.and_then(|parent| search.attempt(parent)),
                |attempt| search.shortlisted(attempt.parent),
            );
            lineage.take(32).any(|ancestor| ancestor.number == mate)
        };
        let leaders = (0..self.0)
            .filter(|&other| other != island)
            .filter_map(|other| elites(other).first().copied());
        let mates: Vec<u32> =
            leaders.chain(own.iter().copied().take(8)).filter(|&mate| !descends(mate)).collect();
        let second_parent =
            drawn(&mates, "mate").filter(|_| parent.is_some() && chance("crossover") < CROSSOVER);
        Choice { parent, second_parent, island }
    }
}
