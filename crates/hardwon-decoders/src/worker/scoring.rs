//! Trusted scoring of what a decoder for a built-in family returns.

use bytemuck::cast_slice;
use hardwon_core::{Reason, Rejection};
use hardwon_problems::linear::ModelScorer;
use hardwon_problems::{Instance, Malformed, Score, Scorer};
use serde_json::Value;

use super::order::Judgement;

pub(super) enum Scoring<'a> {
    Indices(Scorer<'a>),
    /// With the latest assignment, as it was repaired.
    Values(Box<ModelScorer<'a>>, Vec<f64>),
}

impl<'a> Scoring<'a> {
    pub fn new(instance: &'a Instance, repair_sweeps: u32) -> Self {
        match instance.model() {
            Some(model) => Self::Values(ModelScorer::new(model, repair_sweeps).into(), Vec::new()),
            None => Self::Indices(Scorer::new(instance)),
        }
    }

    /// Scores indices, or the bits of values.
    #[inline]
    pub fn score(&mut self, words: &[u64]) -> Judgement<Score> {
        match self {
            Self::Indices(scorer) => scorer.score(cast_slice(words)).map_err(|fault| {
                match words.iter().find(|&&index| index > i64::MAX as u64) {
                    Some(&index) => Reason::Malformed
                        .because(format!("its solution holds the negative index {}", index as i64)),
                    None => malformed(fault),
                }
            }),
            Self::Values(scorer, values) => {
                values.clear();
                values.extend_from_slice(cast_slice(words));
                scorer.repair_and_score(values).map_err(malformed)
            }
        }
    }

    /// The solution to record for a decoder's words.
    pub fn solution(&mut self, words: Value) -> Judgement<Value> {
        let words: Vec<u64> = parse(&words)?;
        self.score(&words)?;
        Ok(if let Self::Values(_, values) = self { values[..].into() } else { words.into() })
    }

    /// Scores a recorded solution as it stands, with no repair.
    pub fn check(&mut self, solution: &Value) -> Judgement<Score> {
        match self {
            Self::Indices(_) => self.score(&parse::<u64>(solution)?),
            Self::Values(scorer, _) => scorer.score(&parse(solution)?).map_err(malformed),
        }
    }
}

fn parse<T: serde::de::DeserializeOwned>(list: &Value) -> Judgement<Vec<T>> {
    serde::Deserialize::deserialize(list).map_err(|error| Reason::Malformed.because(error))
}

fn malformed(fault: Malformed) -> Rejection {
    Reason::Malformed.because(format!("in its solution, {fault}"))
}
