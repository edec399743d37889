//! Feeds keys to a decoder, and keeps the best that it gives, with some others to check it by.

use std::ops::ControlFlow;
use std::path::Path;
use std::time::Duration;

use hardwon_core::{Reason, Rejection};
use hardwon_problems::Score;
use hardwon_rko::{Adaptation, Algorithm, Batch, Keys, Objective, Search};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::order::{Assignment, Judgement, KeySource};
use super::scoring::Scoring;
use super::{Clock, deadline};
use crate::Engine;

/// Keys beside the winning ones that are decoded again.
const SAMPLES: usize = 3;
/// A batch of this length pays for its round trip, and still tells the search what it needs soon.
const BATCH_TIME: Duration = Duration::from_micros(400);
const LARGEST_BATCH: u128 = 32;
/// The fastest of these sets the batch's length, since the first calls after a fork are slow.
const TIMED_CALLS: usize = 4;
/// A call that takes this share of a search's time isn't timed again.
const TIMED_SHARE: f64 = 0.02;
const SHOWN_KEYS: usize = 12;

/// A decoder that is prepared for one instance.
pub(super) trait Decoder {
    fn wants_order(&self) -> bool;

    /// Whether a call costs enough to be worth sharing among rows.
    fn is_remote(&self) -> bool;

    /// Adds the score of each of `rows` key vectors to `scores`, up to the first that fails.
    /// `order` is that of a single row, or empty.
    fn score(
        &mut self,
        keys: &[f64],
        order: &[u32],
        rows: usize,
        scores: &mut Vec<Score>,
    ) -> Judgement<()>;

    fn solution(&mut self, keys: &[f64]) -> Judgement<Value>;
}

/// What the decoder made of some keys. It is only a claim until it has been judged.
#[derive(Serialize, Deserialize)]
pub(super) struct Witness {
    pub keys: Vec<f64>,
    pub score: Score,
    pub solution: Value,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Searched {
    /// The best comes first.
    pub witnesses: Vec<Witness>,
    pub evaluations: u64,
    pub seconds: f64,
    pub history: Vec<(u64, f64)>,
}

/// A decoder's answer: decisions for `scorer` or, with none, the bits of a score.
#[inline]
pub(super) fn score_words(scorer: Option<&mut Scoring>, words: &[u64]) -> Judgement<Score> {
    match (scorer, words) {
        (Some(scorer), _) => scorer.score(words),
        (None, &[objective, violation]) => {
            checked(f64::from_bits(objective), f64::from_bits(violation))
        }
        (None, _) => Err(super::broken("its answer is no score")),
    }
}

/// The score that a user's own problem gave.
pub(super) fn checked(objective: f64, violation: f64) -> Judgement<Score> {
    match objective.is_finite() && violation.is_finite() {
        true => Ok(Score { objective, violation: violation.max(0.0) }),
        false => Err(Reason::Malformed.because(format!(
            "its solution scores {objective} with violation {violation}, and both must be finite"
        ))),
    }
}

pub(super) fn run(
    decoder: &mut dyn Decoder,
    clock: &Clock,
    assignment: &Assignment,
    loading_seconds: f64,
    stop_file: &Path,
) -> Judgement<Searched> {
    let Assignment { n_keys, mut method, .. } = *assignment;
    let mut tracker = Tracker::new(decoder, assignment);
    let mut random = SmallRng::seed_from_u64(method.seed);
    let mut keys = vec![0.5; n_keys];
    let mut try_random = |tracker: &mut Tracker| {
        keys.fill_with(|| random.random());
        tracker.try_keys(&keys, "random keys")
    };
    if let Some(allowance) = method.allowance().filter(|_| method.keys != KeySource::Fixed) {
        let prepared = clock().as_secs_f64();
        try_random(&mut tracker)?;
        let called = clock().as_secs_f64();
        method.seconds =
            Some(deadline::search_seconds(allowance, loading_seconds, prepared, called));
    }
    match method.keys {
        // With no keys, there is one solution to check.
        _ if n_keys == 0 => tracker.try_keys(&[], "no keys")?,
        KeySource::Fixed => tracker.try_keys(&vec![0.5; n_keys], "keys that are all 0.5")?,
        KeySource::Endpoints => {
            let ramp = (0..n_keys).map(|index| index as f64 / n_keys as f64).collect();
            let last = 1.0_f64.next_down();
            for (keys, name) in [
                (vec![0.0; n_keys], "keys that are all 0"),
                (vec![0.5; n_keys], "keys that are all 0.5"),
                (vec![last; n_keys], "keys that are all just under 1"),
                (ramp, "keys that rise evenly from 0"),
            ] {
                tracker.try_keys(&keys, name)?;
            }
            try_random(&mut tracker)?;
        }
        KeySource::Random => {
            while tracker.evaluations == 0
                || method.seconds.is_none_or(|seconds| clock().as_secs_f64() < seconds)
                    && method.evaluations.is_none_or(|most| tracker.evaluations < most)
            {
                try_random(&mut tracker)?;
            }
        }
        KeySource::Engine(engine) => {
            // With a budget of evaluations nothing may depend on the clock, so that runs repeat.
            if tracker.decoder.is_remote() && method.evaluations.is_none() {
                let mut fastest = Duration::MAX;
                for _ in 0..TIMED_CALLS {
                    let began = clock();
                    try_random(&mut tracker)?;
                    fastest = fastest.min(clock().saturating_sub(began));
                    if method.seconds.is_some_and(|all| fastest.as_secs_f64() > TIMED_SHARE * all) {
                        break;
                    }
                }
                tracker.batch_size = (BATCH_TIME.as_nanos() / fastest.as_nanos().max(1))
                    .clamp(1, LARGEST_BATCH) as usize;
            }
            let search = Search::new(n_keys)
                .seconds(method.seconds)
                .evaluations(method.evaluations)
                .seed(method.seed)
                .clock(clock)
                .observe(|_| {
                    if stop_file.exists() {
                        ControlFlow::Break(())
                    } else {
                        ControlFlow::Continue(())
                    }
                });
            let search = match engine {
                Engine::Portfolio => search,
                Engine::Annealing => search
                    .algorithms([Algorithm::Annealing])
                    .adaptation(Adaptation::Fixed)
                    .pool_size(4),
            };
            // The tracker holds both the best and any failure.
            drop(search.minimize(&mut tracker));
        }
    }
    tracker.finish(clock().as_secs_f64())
}

struct Tracker<'a> {
    decoder: &'a mut dyn Decoder,
    assignment: &'a Assignment,
    batch_size: usize,
    evaluations: u64,
    /// What a unit of violation costs, which the first objective sets.
    penalty: f64,
    /// Any feasible solution ranks before any infeasible one, whatever the search makes of them.
    best_rank: (bool, f64),
    /// The lowest cost, whose solution may break a constraint.
    best_cost: f64,
    /// The best, the best by cost, and then the samples.
    kept: Vec<(Vec<f64>, Score)>,
    history: Vec<(u64, f64)>,
    scores: Vec<Score>,
    failure: Option<Rejection>,
    has_reached_target: bool,
}

impl<'a> Tracker<'a> {
    fn new(decoder: &'a mut dyn Decoder, assignment: &'a Assignment) -> Self {
        let best_rank = (true, f64::INFINITY);
        Self {
            decoder,
            assignment,
            batch_size: 1,
            evaluations: 0,
            penalty: 0.0,
            best_rank,
            best_cost: f64::INFINITY,
            kept: Vec::new(),
            history: Vec::new(),
            scores: Vec::new(),
            failure: None,
            has_reached_target: false,
        }
    }

    fn try_keys(&mut self, keys: &[f64], name: &str) -> Judgement<()> {
        self.evaluate(keys, &[], &mut [0.0]);
        let named = |failure: Rejection| Rejection {
            input: failure.input.as_ref().map(|keys| format!("{name}; {keys}")),
            ..failure
        };
        self.failure.take().map(named).map_or(Ok(()), Err)
    }

    /// A cost that is left as NaN ends the engine's search.
    fn evaluate(&mut self, keys: &[f64], order: &[u32], costs: &mut [f64]) {
        let n_keys = self.assignment.n_keys;
        let row = |index: usize| &keys[index * n_keys..][..n_keys];
        costs.fill(f64::NAN);
        self.scores.clear();
        let mut result = self.decoder.score(keys, order, costs.len(), &mut self.scores);
        let mut done = 0;
        while done < self.scores.len().min(costs.len()) && !self.has_reached_target {
            let score = self.scores[done];
            if self.assignment.method.is_strict && !score.is_feasible() {
                result = Err(Reason::Infeasible.because(format!(
                    "its solution breaks a constraint by {}, and every output must be feasible",
                    score.violation
                )));
                break;
            }
            costs[done] = self.record(row(done), score);
            done += 1;
        }
        if let Err(failure) = result {
            let keys = row(done.min(costs.len() - 1));
            let more = if n_keys > SHOWN_KEYS {
                format!(" and {} more", n_keys - SHOWN_KEYS)
            } else {
                String::new()
            };
            self.failure = Some(Rejection {
                input: Some(format!("keys = {:.4?}{more}", &keys[..n_keys.min(SHOWN_KEYS)])),
                ..failure
            });
        }
    }

    fn record(&mut self, keys: &[f64], score: Score) -> f64 {
        let Assignment { sense, method, .. } = self.assignment;
        self.evaluations += 1;
        if self.evaluations == 1 {
            self.penalty = 2.0 * score.objective.abs() + 1.0;
            self.kept.resize(2, (keys.to_vec(), score));
        }
        let penalty =
            if score.is_feasible() { 0.0 } else { self.penalty * (1.0 + score.violation) };
        let cost = sense.orient(score.objective) + penalty;
        if cost < self.best_cost {
            self.best_cost = cost;
            self.kept[1].0.copy_from_slice(keys);
            self.kept[1].1 = score;
        }
        if (!score.is_feasible(), cost) < self.best_rank {
            self.best_rank = (!score.is_feasible(), cost);
            self.kept[0].0.copy_from_slice(keys);
            self.kept[0].1 = score;
            if method.keeps_history && score.is_feasible() {
                // Points within a hundredth of one another are one on a plot.
                if matches!(self.history[..], [.., (earlier, _), _] if self.evaluations < earlier + earlier / 100)
                {
                    self.history.pop();
                }
                self.history.push((self.evaluations, score.objective));
            }
            self.has_reached_target = score.is_feasible()
                && method.target.is_some_and(|target| cost <= sense.orient(target));
        }
        if method.keys == KeySource::Endpoints
            || self.evaluations > 1 && self.evaluations.is_power_of_two()
        {
            // The earliest stays, since it is the least like the winner.
            if self.kept.len() > SAMPLES + 1 && method.keys != KeySource::Endpoints {
                self.kept.remove(3);
            }
            self.kept.push((keys.to_vec(), score));
        }
        cost
    }

    fn finish(mut self, seconds: f64) -> Judgement<Searched> {
        self.failure.map_or(Ok(()), Err)?;
        self.kept.dedup();
        let witness = |(keys, score): (Vec<f64>, Score)| {
            Ok(Witness { solution: self.decoder.solution(&keys)?, keys, score })
        };
        let witnesses = self.kept.into_iter().map(witness).collect::<Judgement<_>>()?;
        Ok(Searched { witnesses, evaluations: self.evaluations, seconds, history: self.history })
    }
}

impl Objective for &mut Tracker<'_> {
    fn cost(&mut self, keys: Keys<'_>) -> f64 {
        let mut cost = [0.0];
        self.evaluate(keys.values(), keys.order(), &mut cost);
        cost[0]
    }

    fn wants_order(&self) -> bool {
        self.decoder.wants_order()
    }

    fn batch_size(&self) -> usize {
        self.batch_size
    }

    fn cost_batch(&mut self, batch: Batch<'_>, costs: &mut [f64]) {
        let order = batch.rows().next().filter(|_| costs.len() == 1).map_or(&[][..], Keys::order);
        self.evaluate(batch.values(), order, costs);
    }
}
