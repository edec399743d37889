//! A study's analysis as a table, its samples as CSV, and what several replications show together.

use std::fmt;
use std::io::Write;

use hardwon_core::stats::Mean;
use hardwon_core::{
    Arm, Contrast, Error, Group, JobSample, Plan, Result, Sample, State, StudyPlan,
};
use serde::Serialize;

const POOLED_ALPHA: f64 = 0.025;

pub fn plan(state: &State) -> Option<&StudyPlan> {
    if let Plan::Study(plan) = &state.lock.as_ref()?.plan { Some(plan) } else { None }
}

fn label(arm: Arm) -> &'static str {
    match arm {
        Arm::Seed => "seed",
        Arm::Constructive => "constructive",
        Arm::FirstShot => "first shot",
        Arm::Finalist => "finalist",
        Arm::RandomKeys => "finalist, random keys",
        Arm::FixedKeys => "finalist, fixed keys",
    }
}

/// One group's analysis, in words.
#[derive(Serialize)]
pub struct Table {
    pub title: String,
    pub columns: [&'static str; 4],
    pub rows: Vec<[String; 5]>,
}

impl Table {
    pub fn of(group: &Group) -> Self {
        let cells = |arm: Arm| {
            let row = group.arms.iter().find(|row| row.arm == arm);
            let loss = row.map_or("not applicable".into(), |row| format!("{:.4}", row.mean_loss));
            let [gain, p, claim] = row.and_then(|row| row.contrast.as_ref()).map_or_else(
                Default::default,
                |contrast| {
                    [
                        interval(contrast),
                        format!("{:.1e}", contrast.p),
                        if contrast.holds { "shown" } else { "not shown" }.into(),
                    ]
                },
            );
            [label(arm).into(), loss, gain, p, claim]
        };
        Self {
            title: format!("{} ({} instances)", group.name, group.instances),
            columns: ["mean loss", "finalist's gain", "p", ""],
            rows: Arm::ALL.map(cells).into(),
        }
    }
}

pub fn interval(Contrast { effect, lower, upper, bound_alpha, .. }: &Contrast) -> String {
    // Adding zero keeps what rounds to nothing from showing a sign.
    let [effect, lower, upper] =
        [effect, lower, upper].map(|loss| (loss * 1e4).round() / 1e4 + 0.0);
    format!(
        "{effect:.4} ({lower:.4} to {upper:.4}, {}% interval)",
        ((1.0 - 2.0 * bound_alpha) * 1e5).round() / 1e3
    )
}

pub fn tables(groups: &[Group]) -> String {
    let line = |[name, loss, gain, p, claim]: [&str; 5]| {
        format!("\n{name:<26}{loss:>14}  {gain:<44}{p:>8}  {claim}").trim_end().to_owned()
    };
    let mut text = String::new();
    for Table { title, columns: [loss, gain, p, claim], rows } in groups.iter().map(Table::of) {
        text += &format!("\n{}", line([&title, loss, gain, p, claim]));
        text.extend(rows.iter().map(|[name, loss, gain, p, claim]| {
            line([&format!("  {name}"), loss, gain, p, claim])
        }));
    }
    text + "\n\nThe seed's row decides. The other p-values have Holm's correction."
}

/// Each replication is one observation, since its instances share one finalist.
#[derive(Serialize)]
pub struct Pooled {
    declared: u32,
    complete: usize,
    arms: Vec<PooledArm>,
}

#[derive(Serialize)]
struct PooledArm {
    arm: Arm,
    effects: Vec<f64>,
    mean: f64,
    lower: f64,
    upper: f64,
}

impl Pooled {
    pub fn of(runs: &[State], declared: u32) -> Option<Self> {
        let studies: Vec<&Group> =
            runs.iter().filter_map(|run| run.verdict.as_ref()?.study.as_ref()?.first()).collect();
        let pool = |arm: Arm| {
            let effects: Vec<f64> = studies
                .iter()
                .filter_map(|group| {
                    Some(group.arms.iter().find(|row| row.arm == arm)?.contrast.as_ref()?.effect)
                })
                .collect();
            let mean = Mean::of(&effects)?;
            Some(PooledArm {
                arm,
                mean: mean.value,
                lower: mean.lower(POOLED_ALPHA),
                upper: mean.upper(POOLED_ALPHA),
                effects,
            })
        };
        (declared > 1).then(|| Self {
            declared,
            complete: studies.len(),
            arms: Arm::ALL.into_iter().filter_map(pool).collect(),
        })
    }
}

impl fmt::Display for Pooled {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} of {} declared replications have a complete study",
            self.complete, self.declared
        )?;
        if self.complete < self.declared as usize {
            write!(f, ", so nothing is claimed of the method")?;
        }
        for PooledArm { arm, effects, mean, lower, upper } in &self.arms {
            write!(
                f,
                "\n  gain over {:<22} {mean:.4} ({lower:.4} to {upper:.4}, 95% across runs), from {effects:.4?}",
                label(*arm)
            )?;
        }
        Ok(())
    }
}

/// Means over seeds. It holds no objective or solution of a sealed instance.
pub fn write_csv(runs: &[State], file: impl Write) -> Result<()> {
    let mut csv = csv::Writer::from_writer(file);
    csv.write_record([
        "replication",
        "instance",
        "kind",
        "n_keys",
        "arm",
        "loss",
        "searches",
        "failures",
        "evaluations",
        "cpu_seconds",
        "beats_best_known",
        "complete",
    ])
    .map_err(Error::infrastructure)?;
    for (run, number) in runs.iter().zip(1..) {
        let is_complete = run.verdict.as_ref().is_some_and(|verdict| verdict.study.is_some());
        let mut cells = std::collections::HashMap::<_, Vec<&JobSample>>::new();
        run.samples
            .iter()
            .filter_map(Sample::job)
            .filter(|job| !job.is_private)
            .for_each(|job| cells.entry((job.instance, job.arm)).or_default().push(job));
        for instance in plan(run).into_iter().flat_map(|plan| &plan.instances) {
            // A spreadsheet would run a name that begins like a formula.
            let name = if instance.name.starts_with(['=', '+', '-', '@', '\t', '\r']) {
                format!("'{}", instance.name)
            } else {
                instance.name.clone()
            };
            for (arm, jobs) in Arm::ALL
                .into_iter()
                .filter_map(|arm| Some((arm, cells.get(&(instance.digest, arm))?)))
            {
                let mean = |part: fn(&JobSample) -> f64| {
                    hardwon_core::stats::mean(jobs.iter().map(|job| part(job)))
                };
                let (kind, failures) = (
                    if instance.is_real { "real" } else { "generated" },
                    jobs.iter().filter(|job| job.objective.is_none()).count(),
                );
                let figures = (
                    mean(|job| job.loss),
                    jobs.len(),
                    failures,
                    mean(|job| job.evaluations as f64),
                    mean(|job| job.cpu_seconds),
                );
                csv.serialize((
                    number,
                    &name,
                    kind,
                    instance.n_keys,
                    arm,
                    figures,
                    jobs.iter().any(|job| job.beats_best_known),
                    is_complete,
                ))
                .map_err(Error::infrastructure)?;
            }
        }
    }
    Ok(csv.flush()?)
}
