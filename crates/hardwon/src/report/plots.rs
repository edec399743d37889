//! A run's charts: how the search went, and what the sealed comparison measured.

use std::collections::BTreeMap;

use hardwon_core::{Arm, Attempt, Cost, PairKind, Plan, Sample, State, unit};

use super::chart::{Chart, Mark, Plot, Point, Tone};

/// Beyond this, lines to parents and links to proposals are only clutter.
const MOST_ANCHORS: usize = 300;

/// `spent` is what had been charged when each attempt was decided.
pub fn progress(state: &State, spent: &BTreeMap<u32, Cost>) -> Vec<Chart> {
    let (search, task) = (&state.search, &state.charter.task);
    let (label, origin) = match (task.get("speed"), task.get("score")) {
        (Some(_), _) => ("speedup on public cases", Some(1.0)),
        (_, Some(_)) => ("score on public cases", None),
        _ => ("gain in mean loss on public instances", Some(0.0)),
    };
    let height = |attempt: &Attempt| {
        let measurement = attempt.measurement.as_ref()?;
        let inherited =
            || search.shortlisted(attempt.parent).and_then(Attempt::score).unwrap_or(0.0);
        let gain = attempt.score().unwrap_or_else(|| inherited() + measurement.gain);
        match (task.get("speed"), origin) {
            (Some(_), _) => Some(gain.exp()),
            (_, Some(_)) => Some(gain),
            (_, None) => measurement.figures["score"].as_f64(),
        }
    };
    let total = state.ledger.total().charged();
    let money = [(unit::USD, "dollars"), (unit::TOKENS, "tokens")]
        .into_iter()
        .find(|(unit, _)| total.amount(unit) > 0.0);
    let (cost_unit, cost_label) = money.unwrap_or((unit::CPU_SECONDS, "CPU-seconds"));

    let plot = |title: &str, across: &str, x_of: &dyn Fn(u32) -> Option<f64>| {
        let point = |attempt: &Attempt| Some([x_of(attempt.number)?, height(attempt)?]);
        let mut placed: Vec<(&Attempt, Point)> =
            search.attempts.iter().filter_map(|attempt| Some((attempt, point(attempt)?))).collect();
        placed.sort_by(|(_, a), (_, b)| a[0].total_cmp(&b[0]));
        let (kept, lost): (Vec<(&Attempt, Point)>, Vec<_>) =
            placed.iter().partition(|(attempt, _)| attempt.score().is_some());
        let (start, mut record) = (origin.map(|height| [0.0, height]), None);
        let records = kept.iter().filter(|(attempt, _)| {
            attempt.score() > record && {
                record = attempt.score();
                true
            }
        });
        let mut best: Vec<Point> =
            start.into_iter().chain(records.map(|&(_, point)| point)).collect();
        best.extend(
            best.last()
                .zip(spent.keys().last().and_then(|&last| x_of(last)))
                .map(|(&[x, y], end)| [x.max(end), y]),
        );
        let link = |&(attempt, child): &(&Attempt, Point)| {
            Some([search.shortlisted(attempt.parent).map_or(start, point)?, child])
        };
        let few = if placed.len() <= MOST_ANCHORS { &placed[..] } else { &[] };
        // A few very bad results would flatten all else.
        let [low, high] = [f64::min, f64::max]
            .map(|pick| best.iter().map(|point| point[1]).reduce(pick).unwrap_or(0.0));
        let is_near =
            |&[_, y]: &Point| low == high || (2.0 * low - high..=2.0 * high - low).contains(&y);
        Plot::new(title, across, label)
            .with(
                "from its parent",
                Mark::Links,
                Tone::Faint,
                few.iter().filter_map(link).filter(|ends| ends.iter().all(is_near)).flatten(),
            )
            .with(
                "rejected",
                Mark::Dots,
                Tone::Bad,
                lost.iter().map(|&(_, point)| point).filter(is_near),
            )
            .with("shortlisted", Mark::Dots, Tone::Good, kept.iter().map(|&(_, point)| point))
            .with(
                "best so far",
                Mark::Steps,
                Tone::Plain,
                best.iter().copied().filter(|_| !placed.is_empty()),
            )
            .with_anchors(
                few.iter()
                    .filter(|(_, point)| is_near(point))
                    .map(|&(attempt, point)| (attempt.number, point))
                    .collect(),
            )
            .draw()
    };
    let by_number = plot("Against proposals", "proposal", &|number| Some(number.into()));
    let by_cost =
        plot("Against cost", cost_label, &|number| Some(spent.get(&number)?.amount(cost_unit)));
    by_number.into_iter().chain(by_cost).collect()
}

pub fn samples(state: &State) -> Option<Chart> {
    let plot = match &state.lock.as_ref()?.plan {
        Plan::Speed(plan) => {
            let timed = || {
                state
                    .samples
                    .iter()
                    .filter_map(Sample::pair)
                    .filter(|pair| pair.role == PairKind::Timed)
                    .zip(1..)
            };
            Plot::new("Both sides of each timed pair", "pair", "milliseconds")
                .with(
                    "baseline",
                    Mark::Dots,
                    Tone::Plain,
                    timed().map(|(pair, number)| {
                        [number.into(), 1e3 * pair.baseline.seconds(plan.metric)]
                    }),
                )
                .with(
                    "finalist",
                    Mark::Dots,
                    Tone::Good,
                    timed().map(|(pair, number)| {
                        [number.into(), 1e3 * pair.finalist.seconds(plan.metric)]
                    }),
                )
        }
        Plan::Study(_) | Plan::Score(_) => {
            let mut losses: BTreeMap<_, [Option<f64>; 2]> = BTreeMap::new();
            for job in state
                .samples
                .iter()
                .filter_map(Sample::job)
                .filter(|job| matches!(job.arm, Arm::Seed | Arm::Finalist))
            {
                losses.entry((job.instance, job.engine_seed)).or_default()
                    [usize::from(job.arm == Arm::Finalist)] = Some(job.loss);
            }
            // Differences, since a score on a sealed case is part of its answer.
            let mut gains: Vec<f64> =
                losses.values().filter_map(|&[seed, finalist]| Some(seed? - finalist?)).collect();
            gains.sort_by(f64::total_cmp);
            let ranked = || gains.iter().zip(1..).map(|(&gain, rank)| [rank.into(), gain]);
            Plot::new("The finalist's gain over the baseline, case by case", "rank", "gain")
                .with("better", Mark::Dots, Tone::Good, ranked().filter(|point| point[1] > 0.0))
                .with("no better", Mark::Dots, Tone::Bad, ranked().filter(|point| point[1] <= 0.0))
                .with("", Mark::Line, Tone::Faint, ranked().map(|[rank, _]| [rank, 0.0]))
        }
    };
    plot.draw()
}
