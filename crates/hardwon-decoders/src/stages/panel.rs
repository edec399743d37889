//! The public panel: the controls once, and then each candidate against its parent on the same
//! instances and seeds.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use hardwon_core::{
    Arm, Artifact, Calibration, Challenge, Cost, Digest, Error, Finding, Judged, Measurement,
    Reason, Receipt, Rejection, Result, Verifier, Work,
};
use serde::Deserialize;
use serde_json::json;

use super::notes::{Notes, shape_of};
use super::on_instance;
use super::table::{Cell, Column, table};
use crate::corpus::Case;
use crate::grid::{Entry, FAILED_LOSS, Reference, Row, is_record, loss};
use crate::worker::order::{Found, KeySource, Method};
use crate::{Feasibility, Lab};

const SCREENED_INSTANCES: usize = 4;
/// A candidate that is this much worse on the screen, and worse on all of it, is spared the rest.
const SCREEN_MARGIN: f64 = 0.01;

pub(crate) struct Panel(pub Arc<Lab>);

fn cell(
    found: Option<&Found>,
    reference: Option<Reference>,
    case: &Case,
    work: &Work,
) -> Result<Cell> {
    let (evaluations, seconds) = found.map_or((0, 0.0), |found| (found.evaluations, found.seconds));
    Ok(Cell {
        loss: loss(found, reference, case, work)?,
        evaluations,
        seconds,
        is_record: is_record(found, reference, case),
    })
}

impl Panel {
    pub const NAME: &str = "panel";

    pub fn controls_in_words(calibration: &Calibration) -> Result<String> {
        let notes: Notes = calibration.notes(Self::NAME)?;
        Ok(format!(
            "{}Loss is the gap to a reference, as a share of the larger of the two. The reference is an optimum or a best-known value \
             or else a simple rule's result, so a loss can be negative. A search with nothing feasible counts {FAILED_LOSS}. \
             \"Seed\" is the first decoder under the engine, and \"constructive\" a classic greedy rule. Random keys, fixed keys (all 0.5) \
             and endpoints, where shown, are the seed with no search. On the public instances:\n{}",
            notes.shapes_in_words(),
            table(&notes.columns(), &notes.sizes)
        ))
    }

    /// The longest of the seed's searches, once they are measured.
    pub fn typical_seconds(calibration: &Calibration) -> Option<f64> {
        let notes: Notes = calibration.notes(Self::NAME).ok()?;
        notes.controls[&Arm::Seed].0.iter().flatten().map(|cell| cell.seconds).reduce(f64::max)
    }

    fn has_endpoints(&self) -> bool {
        self.0.settings.feasibility() == Feasibility::FeasibilityFirst
    }

    /// Fills `column` for the `chosen` instances, and returns what was found.
    fn measure(
        &self,
        decoder: Digest,
        chosen: &[usize],
        activity: &str,
        notes: &Notes,
        column: &mut Column,
        work: &Work,
    ) -> Judged<Vec<(usize, Vec<Found>)>> {
        let (lab, public) = (&self.0, &self.0.instances.corpus().public);
        let row = |&number: &usize| Row {
            number,
            case: &public[number],
            entries: lab.entries(
                Arm::Finalist,
                decoder,
                &lab.settings.engine_seeds(),
                &public[number],
                true,
            ),
        };
        let mut all = Vec::new();
        for row in lab.run_rows(activity, chosen.iter().map(row).collect(), work, Ok)? {
            let found: Vec<Found> = row
                .results
                .into_iter()
                .map(|(_, found)| found)
                .collect::<Result<_, _>>()
                .map_err(|rejection| on_instance(&rejection, row.case))?;
            column.0[row.number] = found
                .iter()
                .map(|found| cell(Some(found), notes.references[row.number], row.case, work))
                .collect::<Result<_>>()?;
            all.push((row.number, found));
        }
        Ok(all)
    }
}

impl Verifier for Panel {
    fn name(&self) -> &'static str {
        Self::NAME
    }

    fn oracle(&self) -> Digest {
        self.0.oracle()
    }

    fn measures(&self) -> Option<hardwon_core::Against> {
        Some(hardwon_core::Against::Parent)
    }

    fn maximum(&self, calibration: &Calibration) -> Result<Cost> {
        let (seeds, typical) =
            (self.0.settings.engine_seeds().len(), Self::typical_seconds(calibration));
        let searches = if typical.is_some() {
            seeds
        } else {
            2 * seeds + 2 + usize::from(self.has_endpoints())
        };
        Ok(self.0.most_for(
            self.0.instances.corpus().public.iter().map(|case| case.n_keys),
            searches,
            typical,
        ))
    }

    fn calibrate(&mut self, baseline: &Artifact, work: &Work) -> Judged<Finding> {
        let lab = &self.0;
        let (public, anchors) = (
            &lab.instances.corpus().public,
            lab.anchors.get().expect("they come with the qualification"),
        );
        let (decoder, seeds) = (lab.decoder(baseline)?, lab.settings.engine_seeds());
        let row = |(number, case)| {
            let mut entries = [Arm::Seed, Arm::RandomKeys, Arm::FixedKeys]
                .map(|arm| lab.entries(arm, decoder, &seeds, case, false))
                .concat();
            entries.extend(
                anchors
                    .get(number)
                    .is_some_and(|anchor: &crate::grid::Anchor| anchor.reference.is_none())
                    .then(|| lab.reference_entry(decoder, case)),
            );
            let method =
                Method { is_deadline: false, ..lab.method(KeySource::Endpoints, 0, case.n_keys) };
            entries.extend(self.has_endpoints().then_some(Entry {
                arm: Some(Arm::FixedKeys),
                decoder,
                method,
            }));
            Row { number, case, entries }
        };
        let provenance = |case: &Case| Some(case.declared.as_ref()?.provenance.clone());
        let shape = |case: &Case| {
            lab.settings
                .family
                .map_or(Ok(String::new()), |family| Ok(shape_of(&case.instance(family)?)))
        };
        let mut notes = Notes {
            sizes: public.iter().map(|case| case.n_keys).collect(),
            references: Vec::new(),
            provenance: public.iter().map(provenance).collect(),
            controls: BTreeMap::new(),
            shapes: work.metered(|| public.iter().map(shape).collect::<Result<_>>())?,
            endpoints: None,
        };
        let has_constructive = anchors.iter().all(|anchor| anchor.constructive.is_some());
        for (row, anchor) in lab
            .run_rows(
                "measuring the seed and the controls",
                public.iter().enumerate().map(row).collect(),
                work,
                Ok,
            )?
            .into_iter()
            .zip(anchors)
        {
            let reference = row.reference(anchor.reference);
            notes.references.push(reference);
            let mut add = |arm, keys, found| -> Result<()> {
                let empty = || Column(vec![Vec::new(); public.len()]);
                let column = match keys {
                    KeySource::Endpoints => notes.endpoints.get_or_insert_with(empty),
                    _ => notes.controls.entry(arm).or_insert_with(empty),
                };
                column.0[row.number].push(cell(found, reference, row.case, work)?);
                Ok(())
            };
            for (entry, found) in &row.results {
                match (entry.arm, found) {
                    (_, Err(rejection)) if rejection.reason != Reason::Infeasible => {
                        return Err(on_instance(rejection, row.case).into());
                    }
                    (Some(arm), found) => add(arm, entry.method.keys, found.as_ref().ok())?,
                    (None, _) => {}
                }
            }
            if has_constructive {
                add(Arm::Constructive, KeySource::Fixed, anchor.constructive.as_ref())?;
            }
        }

        let seed = &notes.controls[&Arm::Seed];
        let all_are_optimal = notes
            .references
            .iter()
            .all(|reference| reference.is_some_and(|reference| reference.is_optimal));
        if all_are_optimal && seed.mean_loss() <= lab.settings.min_effect {
            let message = format!(
                "the seed leaves no headroom: its mean loss to the optimum is {:.4}, and a gain must exceed {}",
                seed.mean_loss(),
                lab.settings.min_effect
            );
            return Err(Error::input(
                message,
                "Use larger instances, less search or a lower `min_effect`.",
            )
            .into());
        }
        let means: Vec<String> = notes
            .columns()
            .iter()
            .skip(1)
            .map(|(name, column)| format!("{name} {:.4}", column.mean_loss()))
            .collect();
        let summary = format!(
            "has a mean loss of {:.4} on {} public instances ({}); {}",
            seed.mean_loss(),
            public.len(),
            means.join(", "),
            seed.cost_in_words(&notes.sizes)
        );
        Ok(Finding { warnings: notes.warnings(lab), ..Finding::new(summary, &notes) })
    }

    fn verify(&mut self, challenge: &Challenge, work: &Work) -> Judged<Receipt> {
        let (notes, decoder): (Notes, _) =
            (work.calibration().notes(Self::NAME)?, self.0.decoder(challenge.candidate)?);
        let measured_parent = challenge
            .parent_measurement
            .map(|parent| Column::deserialize(&parent.figures["searches"]))
            .transpose()
            .map_err(Error::infrastructure)?;
        let (parent, sizes) =
            (measured_parent.as_ref().unwrap_or(&notes.controls[&Arm::Seed]), &notes.sizes);

        let mut seen = HashSet::new();
        let (screen, rest): (Vec<usize>, Vec<usize>) = (0..sizes.len())
            .partition(|&number| seen.len() < SCREENED_INSTANCES && seen.insert(sizes[number]));
        let mut column = Column(vec![Vec::new(); sizes.len()]);
        let mut found = self.measure(decoder, &screen, "the screen", &notes, &mut column, work)?;
        let mean = |column: &Column| {
            hardwon_core::stats::mean(screen.iter().map(|&number| column.loss(number)))
        };
        let is_worse = |&number: &usize| {
            column.loss(number) > parent.loss(number) && column.failures(number) == 0
        };
        if !rest.is_empty()
            && screen.len() > 1
            && screen.iter().all(is_worse)
            && mean(&column) > mean(parent) + SCREEN_MARGIN
        {
            let losses: Vec<String> = screen
                .iter()
                .map(|&number| {
                    format!(
                        "instance {}: {:.4} against {:.4}",
                        number + 1,
                        column.loss(number),
                        parent.loss(number)
                    )
                })
                .collect();
            let detail = format!(
                "it is worse than its parent on every instance of the screen\n{}; {}",
                losses.join(", "),
                column.cost_in_words(sizes)
            );
            return Err(Reason::NoGain.because(detail).into());
        }
        found.extend(self.measure(decoder, &rest, "the panel", &notes, &mut column, work)?);

        let mut columns = vec![("this", &column)];
        columns.extend(measured_parent.as_ref().map(|parent| ("parent", parent)));
        columns.extend(notes.columns());
        let is_record = |&number: &usize| column.0[number].iter().any(|cell| cell.is_record);
        let records: Vec<usize> =
            (0..sizes.len()).filter(is_record).map(|number| number + 1).collect();
        let summary = format!(
            "mean loss {:.4} against its parent's {:.4}{}\n{}\n{}",
            column.mean_loss(),
            parent.mean_loss(),
            if records.is_empty() {
                String::new()
            } else {
                format!("; it beats the best-known value of instances {records:?}")
            },
            table(&columns, sizes),
            column.cost_in_words(sizes)
        );
        let gain = parent.mean_loss() - column.mean_loss();
        let measurement = Measurement {
            gain,
            seconds: column.0.iter().flatten().map(|cell| cell.seconds).sum(),
            figures: json!({
                "mean_loss": column.mean_loss(),
                "parent_mean_loss": parent.mean_loss(),
                "losses": column.losses(),
                "microseconds_per_call": column.cost_by_size(sizes),
                "beats_best_known": records,
                "searches": column,
            }),
            samples: Some(work.blobs().put_value(&found)?),
            summary: summary.clone(),
        };
        let rejection = infeasibility(&column, parent)
            .map(|cause| Reason::Infeasible.because(format!("{cause}; {summary}")));
        let rejection: Option<Rejection> =
            rejection.or((gain <= 0.0).then(|| Reason::NoGain.because(summary)));
        Ok(Receipt {
            measurement: Some(measurement),
            rejection,
            ..Receipt::passed(challenge, self.oracle())
        })
    }
}

fn infeasibility(column: &Column, parent: &Column) -> Option<String> {
    let instances = || 0..column.0.len();
    if instances().all(|number| column.failures(number) == column.0[number].len()) {
        return Some("no search found a feasible solution".into());
    }
    let worse = instances().find(|&number| column.failures(number) > parent.failures(number))?;
    Some(format!("on instance {}, fewer of its searches end feasible than its parent's", worse + 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_instance_may_lose_feasible_searches_whatever_the_others_gain() {
        let cell = |loss| Cell { loss, evaluations: 1, seconds: 1.0, is_record: false };
        let column = |rows: [[f64; 2]; 2]| Column(rows.map(|row| row.map(cell).into()).into());
        let parent = column([[FAILED_LOSS; 2], [0.5; 2]]);
        assert_eq!(infeasibility(&column([[0.0, FAILED_LOSS], [0.9; 2]]), &parent), None);
        let cause = infeasibility(&column([[0.0; 2], [0.0, FAILED_LOSS]]), &parent);
        assert!(cause.unwrap().contains("instance 2"));
    }
}
