//! Gets one program's score on one case.

mod evaluator;
mod judge;

use hardwon_core::{Artifact, Digest, Judged, Work};
use serde_json::{Map, Value};

use crate::Lab;

pub(crate) struct Scored {
    /// It is finite.
    pub score: f64,
    /// The judge's other numbers.
    pub metrics: Map<String, Value>,
    /// What it has to say to a proposer.
    pub feedback: String,
    pub answer: Option<Digest>,
    pub cpu_seconds: f64,
}

impl Lab {
    /// The judge runs from `baseline`, whatever `program` is.
    pub(crate) fn score(
        &self,
        program: &Artifact,
        baseline: &Artifact,
        case: Option<Digest>,
        work: &Work,
    ) -> Judged<Scored> {
        match &self.project.settings.evaluator {
            Some(evaluator) => self.evaluate(evaluator, program, baseline, work),
            None => self.judge(program, baseline, case, work),
        }
    }
}
