//! Checks answers and screens speed on public cases, so that the one sealed comparison is not
//! spent on a candidate that is merely correct.

use std::sync::Arc;

use hardwon_core::stats::Mean;
use hardwon_core::{
    Against, Artifact, Calibration, Challenge, Cost, Digest, Finding, Judged, Measurement, Metric,
    Pair, PairKind, Reason, Receipt, Rejection, Result, Setback, Verifier, Work,
};
use hardwon_jobs::CaseFile;
use hardwon_source::FileBody;
use serde_json::json;

use super::workload::PAIRS_PER_LOOK;
use super::{Reached, Workload};
use crate::Lab;
use crate::bout::Bout;
use crate::build::with_remedy;

pub(super) const STAGE: &str = "public cases";
const MAX_LOOKS: usize = 4;
/// The level at which a look settles the matter early, and the level of the last look.
const CLEAR: f64 = 0.01;
const LIKELY: f64 = 0.05;
/// What a child must gain on a parent that has cleared `min_speedup` already.
pub(crate) const MIN_FURTHER_SPEEDUP: f64 = 1.02;
/// The most that calibration may take, if the budget has it.
const CALIBRATION_SECONDS: f64 = 3600.0;

pub(crate) struct Screen(pub Arc<Lab>);

impl Verifier for Screen {
    fn name(&self) -> &'static str {
        STAGE
    }

    fn oracle(&self) -> Digest {
        self.0.project.oracle
    }

    fn maximum(&self, calibration: &Calibration) -> Result<Cost> {
        if calibration.finding(STAGE).is_none() {
            return Ok(Cost::cpu(CALIBRATION_SECONDS));
        }
        let workload = Workload::read(calibration)?;
        let rounds = (MAX_LOOKS * PAIRS_PER_LOOK).max(workload.cases.len()) as f64;
        Ok(Cost::cpu(
            2.0 * (rounds * workload.round_cpu_seconds + workload.edge_cpu_seconds)
                + self.0.spare_seconds(),
        ))
    }

    fn measures(&self) -> Option<Against> {
        Some(Against::Parent)
    }

    fn gain_at(&self, speedup: f64, _: &Calibration) -> Result<f64> {
        Ok(speedup.ln())
    }

    fn calibrate(&mut self, baseline: &Artifact, work: &Work) -> Judged<Finding> {
        Workload::calibrate(&self.0, baseline, work).map_err(|setback| match setback {
            Setback::Rejected(rejection) => with_remedy(rejection),
            failed => failed,
        })
    }

    fn verify(&mut self, challenge: &Challenge, work: &Work) -> Judged<Receipt> {
        let (lab, workload) = (&*self.0, Workload::read(work.calibration())?);
        let (original, holder) =
            (&lab.tree(challenge.baseline, work)?, &lab.tree(challenge.parent, work)?);
        let bout = Bout {
            lab,
            original,
            holder,
            challenger: &lab.tree(challenge.candidate, work)?,
            nonce: challenge.nonce,
            order: challenge.nonce,
            warm_up: workload.warm_up(),
            timed_per_sitting: workload.timed_per_sitting(MAX_LOOKS * PAIRS_PER_LOOK),
            work,
        };
        let on_baseline = holder.artifact == original.artifact;
        let margin =
            if on_baseline { lab.project.settings.min_speedup } else { MIN_FURTHER_SPEEDUP };
        let mut timing =
            Timing { metric: lab.project.settings.metric, margin: margin.ln(), pairs: Vec::new() };

        let cases: Vec<Digest> =
            workload.cases.iter().copied().cycle().take(MAX_LOOKS * PAIRS_PER_LOOK).collect();
        bout.play(PairKind::Timed, 0, &CaseFile::all_stored(&cases, work), |index, round| {
            work.progress(
                "timing public pairs",
                index + 1,
                (index + 1).next_multiple_of(PAIRS_PER_LOOK),
            );
            timing.pairs.push(
                round.public(work).inspect_err(|_| drop(work.blobs().put_value(&timing.pairs)))?,
            );
            Ok::<_, Setback>(timing.is_faster().is_none())
        })?;
        let is_faster = timing.is_faster();
        // Answers are compared with the original's, so that no tolerance adds up along a lineage.
        let bout = Bout { holder: original, ..bout };
        let checked =
            if on_baseline || lab.project.settings.is_exact() { timing.pairs.len() } else { 0 };
        bout.check(PairKind::Extra, &workload.edge)?;
        if is_faster == Some(true) {
            bout.check(PairKind::Untimed, workload.cases.get(checked..).unwrap_or_default())?;
        }

        let measurement =
            timing.measurement(if on_baseline { "the baseline" } else { "its parent" }, work)?;
        let rejection = match is_faster {
            Some(true) => None,
            _ => Some(no_gain(
                lab,
                challenge,
                &format!("{}; it needs {margin}×", measurement.summary),
                work,
            )?),
        };
        Ok(Receipt {
            measurement: Some(measurement),
            rejection,
            ..Receipt::passed(challenge, self.oracle())
        })
    }
}

fn no_gain(lab: &Lab, challenge: &Challenge, detail: &str, work: &Work) -> Result<Rejection> {
    let reached = Reached::read(work.calibration())?;
    let edited = lab.surface.edited(
        challenge.parent.source(),
        challenge.candidate.source(),
        work.blobs(),
    )?;
    // A new helper is in no trace of the baseline, but then the body that calls it is edited too.
    let is_unreached = |edited: &FileBody| {
        edited.can_leave_mark() && !reached.includes(&edited.path, &edited.body)
    };
    Ok(match edited.first().filter(|_| edited.iter().all(is_unreached)) {
        Some(first) => Reason::Unreached.because(format!("no public case runs {first}")),
        None => Reason::NoGain.because(detail),
    })
}

struct Timing {
    metric: Metric,
    margin: f64,
    pairs: Vec<Pair>,
}

impl Timing {
    /// Nothing while more pairs are needed. This is a screen and no claim, so it may look often.
    fn is_faster(&self) -> Option<bool> {
        let (mean, (held, challenged)) = (self.mean()?, self.totals());
        if challenged > 1.5 * held + 1.0 {
            Some(false)
        } else if !mean.count.is_multiple_of(PAIRS_PER_LOOK) {
            None
        } else if mean.upper(CLEAR) < self.margin {
            Some(false)
        } else if mean.lower(CLEAR) > self.margin || mean.count == MAX_LOOKS * PAIRS_PER_LOOK {
            Some(mean.value > self.margin && mean.lower(LIKELY) > 0.0 && challenged < held)
        } else {
            None
        }
    }

    fn mean(&self) -> Option<Mean> {
        Mean::of(&self.pairs.iter().map(|pair| pair.log_ratio(self.metric)).collect::<Vec<_>>())
    }

    fn totals(&self) -> (f64, f64) {
        let add = |(held, challenged), pair: &Pair| {
            (
                held + pair.baseline.seconds(self.metric),
                challenged + pair.finalist.seconds(self.metric),
            )
        };
        self.pairs.iter().fold((0.0, 0.0), add)
    }

    fn measurement(&self, opponent: &str, work: &Work) -> Result<Measurement> {
        let (mean, (held, challenged)) =
            (self.mean().expect("a screen has two pairs"), self.totals());
        let [estimate, lower, upper] =
            [mean.value, mean.lower(LIKELY), mean.upper(LIKELY)].map(f64::exp);
        let mut summary = format!(
            "{estimate:.2}× the speed of {opponent} on public cases ({lower:.2} to {upper:.2})"
        );
        if mean.value > self.margin && challenged >= held {
            summary += ", but slower in total";
        }
        let figures =
            json!({ "estimate": estimate, "lower": lower, "upper": upper, "pairs": mean.count });
        Ok(Measurement {
            gain: mean.value,
            seconds: challenged,
            summary,
            figures,
            samples: Some(work.blobs().put_value(&self.pairs)?),
        })
    }
}
