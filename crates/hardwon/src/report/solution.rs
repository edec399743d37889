//! The page of one solved instance: how the search converged, and a picture of what it found.

use hardwon_decoders::Found;
use hardwon_problems::Instance;
use serde::{Deserialize, Serialize};

use super::chart::{Chart, Mark, Plot, Point, Tone};

#[derive(Serialize)]
pub struct SolutionReport<'a> {
    title: &'a str,
    headline: &'a str,
    stopped: &'a str,
    solution: &'a str,
    charts: Vec<Chart>,
}

impl<'a> SolutionReport<'a> {
    /// The words are the solution, the verdict and why the search stopped. The user's own problem has no `instance`.
    pub fn new(
        title: &'a str,
        [solution, headline, stopped]: [&'a str; 3],
        measure: &str,
        found: &Found,
        instance: Option<&Instance>,
    ) -> Self {
        // Most of a search's gain comes in its first moments.
        let place = |&(evaluations, objective): &(u64, f64)| {
            [(evaluations.max(1) as f64).log10(), objective]
        };
        let end = found.history.last().map(|&(_, best)| (found.evaluations, best));
        let convergence = Plot::new(
            "The best feasible solution so far",
            "evaluations, as a power of ten",
            measure,
        )
        .with("", Mark::Steps, Tone::Plain, found.history.iter().chain(&end).map(place))
        .with("", Mark::Dots, Tone::Good, found.history.last().map(place));
        let values = Vec::<f64>::deserialize(&found.solution).unwrap_or_default();
        let plots =
            instance.map(|instance| picture(instance, &values)).into_iter().chain([convergence]);
        Self { title, headline, stopped, solution, charts: plots.filter_map(Plot::draw).collect() }
    }

    pub fn html(&self) -> String {
        super::render("solution.html", self)
    }
}

fn picture(instance: &Instance, values: &[f64]) -> Plot {
    let indices = || values.iter().map(|&index| index as usize);
    let selection = |plot: Plot, point: &dyn Fn(usize) -> Point| {
        let chosen: std::collections::HashSet<usize> = indices().collect();
        plot.with(
            "left out",
            Mark::Dots,
            Tone::Faint,
            (0..instance.n_keys()).filter(|index| !chosen.contains(index)).map(point),
        )
        .with("chosen", Mark::Dots, Tone::Good, indices().map(point))
    };
    match instance {
        Instance::Knapsack(items) => {
            selection(Plot::new("The items", "weight", "profit"), &|item| {
                [items.weights[item], items.profits[item]]
            })
        }
        Instance::SetCover(cover) => {
            selection(Plot::new("The subsets", "elements", "cost"), &|subset| {
                [cover.subsets[subset].len() as f64, cover.costs[subset]]
            })
        }
        Instance::Scheduling(jobs) => {
            let (mut bars, mut due, mut end) = ([Vec::new(), Vec::new()], Vec::new(), 0.0);
            for (job, position) in indices().zip(1..) {
                let (start, height) = (end, f64::from(position));
                end += jobs.processing_times[job];
                bars[usize::from(end > jobs.due_dates[job])]
                    .extend([[start, height], [end, height]]);
                due.push([jobs.due_dates[job], height]);
            }
            let [on_time, late] = bars;
            Plot::new("The schedule", "time", "position")
                .with("due date", Mark::Dots, Tone::Faint, due)
                .with("on time", Mark::Bars, Tone::Good, on_time)
                .with("late", Mark::Bars, Tone::Bad, late)
        }
        Instance::Tsp(cities) => match &cities.coordinates {
            Some(points) => Plot::new("The tour", "x", "y")
                .with(
                    "",
                    Mark::Line,
                    Tone::Good,
                    indices().chain(indices().next()).map(|city| points[city]),
                )
                .with("", Mark::Dots, Tone::Plain, points.iter().copied())
                .square(),
            None => {
                let legs = indices()
                    .zip(indices().cycle().skip(1))
                    .map(|(from, to)| cities.distances.get(from, to));
                columns(
                    Plot::new("The tour, whose cities have no coordinates", "leg", "length"),
                    legs,
                )
            }
        },
        Instance::LinearModel(_) => {
            columns(Plot::new("The assignment", "variable", "value"), values.iter().copied())
        }
    }
}

fn columns(plot: Plot, heights: impl Iterator<Item = f64>) -> Plot {
    plot.with(
        "",
        Mark::Bars,
        Tone::Good,
        heights.zip(0..).flat_map(|(height, index)| [[index.into(), 0.0], [index.into(), height]]),
    )
}
