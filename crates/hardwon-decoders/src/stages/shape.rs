//! Tries a decoder on the ends of the key range, on every size, before any search is spent on it.

use std::collections::HashSet;
use std::sync::Arc;

use hardwon_core::{
    Arm, Artifact, Calibration, Challenge, Cost, Digest, Finding, Judged, Reason, Receipt, Result,
    Verifier, Work,
};

use super::on_instance;
use crate::Lab;
use crate::corpus::{Case, Generator};
use crate::grid::{Entry, Row};
use crate::worker::order::{KeySource, Method};

const MOST_SIZES: usize = 8;
/// Its five key vectors are each decoded twice in a process.
const LIMITS_ALLOWED: usize = 3;

pub(crate) struct Shape(pub Arc<Lab>);

impl Shape {
    fn cases(&self) -> Vec<Case> {
        let (instances, mut sizes) = (&self.0.instances, HashSet::new());
        let public = instances
            .corpus()
            .public
            .iter()
            .filter(|case| sizes.insert(case.n_keys))
            .take(MOST_SIZES)
            .cloned();
        public.chain(instances.generator.iter().flat_map(Generator::odd_sizes)).collect()
    }

    fn check(&self, artifact: &Artifact, may_be_infeasible: bool, work: &Work) -> Judged<usize> {
        let (lab, cases, decoder) = (&self.0, self.cases(), self.0.decoder(artifact)?);
        let row = |(number, case)| {
            let method = lab.method(KeySource::Endpoints, 0, (case as &Case).n_keys);
            let method = Method {
                limit_seconds: method.limit_seconds * LIMITS_ALLOWED as f64,
                is_strict: method.is_strict && !may_be_infeasible,
                is_vital: true,
                is_deadline: false,
                ..method
            };
            Row { number, case, entries: vec![Entry { arm: Some(Arm::Finalist), decoder, method }] }
        };
        let failures = lab.run_rows(
            "trying the ends of the key range",
            cases.iter().enumerate().map(row).collect(),
            work,
            |row| {
                Ok(row.results[0]
                    .1
                    .as_ref()
                    .err()
                    .map(|rejection| on_instance(rejection, row.case)))
            },
        )?;
        let passed = failures.iter().filter(|failure| failure.is_none()).count();
        match failures.into_iter().flatten().next() {
            Some(failure)
                if passed > 0 && matches!(failure.reason, Reason::Crash | Reason::Malformed) =>
            {
                let detail = format!(
                    "{}\nIt works on another size, and has to work on any.",
                    failure.detail
                );
                Err(hardwon_core::Rejection { detail, ..failure }.into())
            }
            Some(failure) => Err(failure.into()),
            None => Ok(passed),
        }
    }
}

impl Verifier for Shape {
    fn name(&self) -> &'static str {
        "shape"
    }

    fn oracle(&self) -> Digest {
        self.0.oracle()
    }

    fn maximum(&self, _: &Calibration) -> Result<Cost> {
        Ok(self.0.most_for(self.cases().iter().map(|case| case.n_keys), LIMITS_ALLOWED, Some(0.0)))
    }

    fn calibrate(&mut self, baseline: &Artifact, work: &Work) -> Judged<Finding> {
        let sizes = self.check(baseline, true, work)?;
        let sizes = if sizes == 1 { "1 size".to_owned() } else { format!("{sizes} sizes") };
        Ok(Finding::new(
            format!("gives well-formed output at the ends of the key range, on {sizes}"),
            &(),
        ))
    }

    fn verify(&mut self, challenge: &Challenge, work: &Work) -> Judged<Receipt> {
        self.check(challenge.candidate, false, work)?;
        Ok(Receipt::passed(challenge, self.oracle()))
    }
}
