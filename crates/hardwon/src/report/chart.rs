//! Charts as SVG paths on a square of 100 units. The page stretches that, so text keeps its size.

use std::fmt::Write;

use serde::Serialize;

const TICKS: f64 = 4.0;
const MARGIN: f64 = 0.03;

pub type Point = [f64; 2];

/// How a series is drawn.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Mark {
    Dots,
    Line,
    /// A line that keeps its height until the next point.
    Steps,
    /// A thin line for each two points.
    Links,
    /// A thick line for each two points.
    Bars,
}

/// The page's colours.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Tone {
    Good,
    Bad,
    Plain,
    Faint,
}

#[derive(Default)]
pub struct Plot {
    title: String,
    labels: [String; 2],
    series: Vec<(&'static str, Mark, Tone, Vec<Point>)>,
    anchors: Vec<(u32, Point)>,
    is_map: bool,
}

#[derive(Serialize)]
pub struct Chart {
    title: String,
    labels: [String; 2],
    ticks: [Vec<(f64, String)>; 2],
    series: Vec<(&'static str, Mark, Tone, String)>,
    anchors: Vec<(u32, Point)>,
    is_map: bool,
    is_crowded: bool,
}

impl Plot {
    pub fn new(title: &str, across: &str, up: &str) -> Self {
        Self { title: title.into(), labels: [across.into(), up.into()], ..Self::default() }
    }

    /// A series with no name stays out of the legend.
    pub fn with(
        mut self,
        name: &'static str,
        mark: Mark,
        tone: Tone,
        points: impl IntoIterator<Item = Point>,
    ) -> Self {
        let points: Vec<Point> = points.into_iter().collect();
        self.series.extend((!points.is_empty()).then_some((name, mark, tone, points)));
        self
    }

    /// Points that lead to the proposal with their number.
    pub fn with_anchors(self, anchors: Vec<(u32, Point)>) -> Self {
        Self { anchors, ..self }
    }

    /// Gives both axes one scale.
    pub fn square(self) -> Self {
        Self { is_map: true, ..self }
    }

    /// Nothing, if there is no point.
    pub fn draw(self) -> Option<Chart> {
        let all = || self.series.iter().flat_map(|(.., points)| points);
        let mut axes = [0, 1].map(|axis| Axis::over(all().map(|point| point[axis])));
        let widest = axes[0].width.max(axes[1].width);
        for axis in axes.iter_mut().filter(|_| self.is_map) {
            *axis = Axis { low: axis.low - (widest - axis.width) / 2.0, width: widest, ..*axis };
        }
        let place = |[across, up]: Point| [axes[0].place(across), 100.0 - axes[1].place(up)];
        let series = self.series.iter().map(|&(name, mark, tone, ref points)| {
            (name, mark, tone, path(mark, points.iter().copied().map(place)))
        });
        all().next().map(|_| Chart {
            title: self.title.clone(),
            labels: self.labels.clone(),
            ticks: axes.map(Axis::ticks),
            series: series.collect(),
            anchors: self.anchors.iter().map(|&(number, point)| (number, place(point))).collect(),
            is_map: self.is_map,
            is_crowded: all().count() > 400,
        })
    }
}

fn path(mark: Mark, points: impl Iterator<Item = Point>) -> String {
    let mut text = String::new();
    for (index, [x, y]) in points.enumerate() {
        let _ = match (mark, index) {
            // A round cap makes a dot of it.
            (Mark::Dots, _) => write!(text, "M{x:.2} {y:.2}h.001"),
            (Mark::Steps, 1..) => write!(text, "H{x:.2}V{y:.2}"),
            (Mark::Line, 1..) => write!(text, "L{x:.2} {y:.2}"),
            _ => write!(text, "{}{x:.2} {y:.2}", if index % 2 == 0 { 'M' } else { 'L' }),
        };
    }
    text
}

#[derive(Clone, Copy)]
struct Axis {
    low: f64,
    width: f64,
    is_whole: bool,
}

impl Axis {
    fn over(values: impl Iterator<Item = f64>) -> Self {
        let (low, high, is_whole) =
            values.fold((f64::MAX, f64::MIN, true), |(low, high, is_whole), value| {
                (low.min(value), high.max(value), is_whole && value.fract() == 0.0)
            });
        let spare = if high - low > 1e-9 * high.abs() {
            MARGIN * (high - low)
        } else {
            0.1 * high.abs().max(1.0)
        };
        Self { low: low - spare, width: high - low + 2.0 * spare, is_whole }
    }

    fn place(&self, value: f64) -> f64 {
        (1e4 * (value - self.low) / self.width).round() / 100.0
    }

    /// At multiples of 1, 2 or 5 times a power of ten.
    fn ticks(self) -> Vec<(f64, String)> {
        let rough = (self.width / (TICKS + 1.0)).max(if self.is_whole { 1.0 } else { 0.0 });
        let power = 10_f64.powf(rough.log10().floor());
        let step =
            [1.0, 2.0, 5.0].into_iter().find(|factor| factor * power >= rough).unwrap_or(10.0)
                * power;
        let label = |value: f64| match step {
            _ if value == 0.0 => "0".into(),
            1e9.. | ..1e-5 => format!("{value:.3e}"),
            1e6.. => format!("{}M", value / 1e6),
            1e3.. => format!("{}k", value / 1e3),
            _ => format!("{value:.*}", (-step.log10().floor()).max(0.0) as usize),
        };
        let values = (0..=2 * TICKS as u32)
            .map(|index| ((self.low / step).ceil() + f64::from(index)) * step);
        values
            .filter(|value| *value <= self.low + self.width)
            .map(|value| (self.place(value), label(value)))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_axis_has_round_labels_whatever_its_range() {
        let labels = |ends: [f64; 2]| {
            Axis::over(ends.into_iter())
                .ticks()
                .into_iter()
                .map(|(_, label)| label)
                .collect::<Vec<_>>()
                .join(" ")
        };
        let ranges = [[1.0, 3.0], [-0.01, 0.032], [7.0, 7.0], [0.0, 9500.0]];
        assert_eq!(ranges.map(labels), ["1 2 3", "-0.01 0 0.01 0.02 0.03", "7", "0 5k"]);
    }
}
