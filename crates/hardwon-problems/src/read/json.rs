//! The JSON form of an instance, in both directions: `{"family": "knapsack", "data": {…}}`.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::tsplib::{METRICS, look_up};
use super::{LARGEST_NUMBER, MOST_ITEMS, ReadError};
use crate::api::{Distances, Knapsack, Metric, Scheduling, SetCover, Tsp};
use crate::linear::Draft;
use crate::{Family, Instance};

#[derive(Deserialize)]
#[serde(expecting = "an object with \"family\" and \"data\"")]
struct File<T> {
    family: String,
    data: T,
}

/// A number that is checked as it is read, so that a bad one gets its own line in the error.
#[derive(Deserialize)]
#[serde(try_from = "f64")]
struct Number<const SIGNED: bool = false>(f64);

impl<const SIGNED: bool> TryFrom<f64> for Number<SIGNED> {
    type Error = String;

    fn try_from(number: f64) -> Result<Self, String> {
        match number {
            _ if number.abs() > LARGEST_NUMBER => {
                Err(format!("{number:e} is beyond ±{LARGEST_NUMBER:e}"))
            }
            ..0.0 if !SIGNED => {
                Err(format!("{number} is negative, which only due dates and coordinates may be"))
            }
            _ => Ok(Self(number + 0.0)),
        }
    }
}

/// A count or an index, which many programs write as `3.0`.
#[derive(Deserialize)]
#[serde(try_from = "f64")]
struct Whole(usize);

impl TryFrom<f64> for Whole {
    type Error = String;

    fn try_from(number: f64) -> Result<Self, String> {
        let is_whole = number.fract() == 0.0 && (0.0..=MOST_ITEMS as f64).contains(&number);
        is_whole
            .then_some(Self(number as usize))
            .ok_or_else(|| format!("{number:?} is not a whole number from 0 to {MOST_ITEMS}"))
    }
}

/// A row of a linear model, whose indices may be written as `3.0` too.
pub(crate) fn terms<'de, D: serde::Deserializer<'de>>(
    row: D,
) -> Result<Vec<(usize, f64)>, D::Error> {
    let terms = Vec::<(Whole, f64)>::deserialize(row)?;
    Ok(terms.into_iter().map(|(index, coefficient)| (index.0, coefficient)).collect())
}

/// Declares a family's fields. A misspelt optional field must not pass as an absent one.
macro_rules! data {
    ($name:ident { $($field:ident: $kind:ty),* }) => {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields, expecting = "an object with the instance's fields")]
        struct $name {
            $($field: $kind,)*
            #[serde(rename = "name")]
            _name: Option<IgnoredAny>,
        }
    };
}

data!(KnapsackData { weights: Vec<Number>, profits: Vec<Number>, capacity: Number });
data!(SchedulingData { processing_times: Vec<Number>, due_dates: Vec<Number<true>>, weights: Option<Vec<Number>> });
data!(SetCoverData { subsets: Vec<Vec<Whole>>, costs: Vec<Number>, universe_size: Whole });
data!(TspData { distances: Option<Vec<Vec<Number>>>, coordinates: Option<Vec<[Number<true>; 2]>>, metric: Option<String> });

/// The field at fault, and what is wrong with it.
type Inconsistency = (&'static str, String);

pub(super) fn parse(family: Family, text: &str) -> Result<Instance, ReadError> {
    let fields = match family {
        Family::Knapsack => r#""weights": […], "profits": […], "capacity": …"#,
        Family::Scheduling => r#""processing_times": […], "due_dates": […], "weights": […]"#,
        Family::SetCover => r#""subsets": [[…], …], "costs": […], "universe_size": …"#,
        Family::Tsp => r#""distances": [[…], …] or "coordinates": [[x, y], …]"#,
        Family::LinearModel => {
            r#""variables": [{"lower": 0, "upper": 1, "integer": true}, …], "rows": [{"terms": [[0, 2.5], …], "lower": null, "upper": 4}, …], "objective": […]"#
        }
    };
    let layout = format!(r#"Write {{"family": "{family}", "data": {{{fields}}}}}"#);
    let line_of = |field: &str| {
        text.find(&format!("\"{field}\"")).map_or(1, |at| text[..=at].lines().count())
    };
    let malformed = |error: serde_json::Error| {
        let message = error.to_string();
        let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
        let cause: String =
            cause.chars().take(200).map(|c| if c.is_control() { '\u{fffd}' } else { c }).collect();
        let cause =
            if error.is_eof() { "the file ends before the JSON is complete" } else { &cause };
        let kind = if error.is_syntax() { "not valid JSON: " } else { "" };
        ReadError::new(error.line(), format!("{kind}{cause} (column {})", error.column()), &layout)
    };
    let declared = serde_json::from_str::<File<IgnoredAny>>(text).map_err(malformed)?.family;
    let declared: Family = declared
        .parse()
        .map_err(|error| ReadError::new(line_of("family"), format!("{error}"), &layout))?;
    if declared != family {
        let cause = format!("the file holds a {declared} instance, not a {family} one");
        return Err(ReadError::new(
            line_of("family"),
            cause,
            format!("Name {declared} as the family."),
        ));
    }
    let instance = match family {
        Family::Knapsack => serde_json::from_str(text).map(knapsack),
        Family::Scheduling => serde_json::from_str(text).map(scheduling),
        Family::SetCover => serde_json::from_str(text).map(set_cover),
        Family::Tsp => serde_json::from_str(text).map(tsp),
        Family::LinearModel => {
            let File::<Draft> { data, .. } = serde_json::from_str(text).map_err(malformed)?;
            return data.check().map(Instance::LinearModel);
        }
    };
    instance.map_err(malformed)?.map_err(|(field, fault)| {
        ReadError::new(line_of(field), format!("\"{field}\" {fault}"), &layout)
    })
}

fn plain<const SIGNED: bool>(numbers: Vec<Number<SIGNED>>) -> Vec<f64> {
    numbers.into_iter().map(|number| number.0).collect()
}

fn same_length(
    field: &'static str,
    length: usize,
    other: &str,
    expected: usize,
) -> Result<(), Inconsistency> {
    match length {
        _ if length != expected => {
            Err((field, format!("has {length} entries, but \"{other}\" has {expected}")))
        }
        ..=MOST_ITEMS => Ok(()),
        _ => Err((field, format!("has more than {MOST_ITEMS} entries"))),
    }
}

fn knapsack(File { data, .. }: File<KnapsackData>) -> Result<Instance, Inconsistency> {
    same_length("profits", data.profits.len(), "weights", data.weights.len())?;
    Ok(Instance::Knapsack(Knapsack {
        weights: plain(data.weights),
        profits: plain(data.profits),
        capacity: data.capacity.0,
    }))
}

fn scheduling(File { data, .. }: File<SchedulingData>) -> Result<Instance, Inconsistency> {
    let jobs = data.processing_times.len();
    let weights = data.weights.map_or_else(|| vec![1.0; jobs], plain);
    same_length("due_dates", data.due_dates.len(), "processing_times", jobs)?;
    same_length("weights", weights.len(), "processing_times", jobs)?;
    let (processing_times, due_dates) = (plain(data.processing_times), plain(data.due_dates));
    Ok(Instance::Scheduling(Scheduling { processing_times, due_dates, weights }))
}

fn set_cover(File { data, .. }: File<SetCoverData>) -> Result<Instance, Inconsistency> {
    same_length("costs", data.costs.len(), "subsets", data.subsets.len())?;
    let size = data.universe_size.0;
    let subset = |(number, elements): (usize, Vec<Whole>)| {
        let mut elements: Vec<usize> = elements.into_iter().map(|element| element.0).collect();
        elements.sort_unstable();
        elements.dedup();
        match elements.last() {
            Some(&last) if last >= size => Err((
                "subsets",
                format!(
                    "has element {last} in subset {number}, but elements count from 0 and stay below {size}"
                ),
            )),
            _ => Ok(elements),
        }
    };
    let subsets = data.subsets.into_iter().enumerate().map(subset).collect::<Result<_, _>>()?;
    Ok(Instance::SetCover(SetCover { subsets, costs: plain(data.costs), universe_size: size }))
}

fn tsp(File { data, .. }: File<TspData>) -> Result<Instance, Inconsistency> {
    let coordinates: Option<Vec<_>> =
        data.coordinates.map(|points| points.into_iter().map(|[x, y]| [x.0, y.0]).collect());
    let cities =
        data.distances.as_ref().map(Vec::len).or(coordinates.as_ref().map(Vec::len)).unwrap_or(0);
    same_length("coordinates", coordinates.as_ref().map_or(cities, Vec::len), "distances", cities)?;
    let distances = match (data.distances, &coordinates) {
        (Some(rows), _) => {
            if let Some(row) = rows.iter().position(|row| row.len() != cities) {
                return Err((
                    "distances",
                    format!("has {cities} rows, but row {row} has {} entries", rows[row].len()),
                ));
            }
            Distances::from_table(cities, rows.into_iter().flat_map(plain).collect())
        }
        (None, Some(coordinates)) => {
            let metric =
                data.metric.map_or(Ok(Metric::Euclidean), |name| look_up(&METRICS, "value", &name));
            Distances::from_coordinates(metric.map_err(|fault| ("metric", fault))?, coordinates)
        }
        (None, None) => {
            return Err(("data", "has neither \"distances\" nor \"coordinates\"".to_owned()));
        }
    };
    Ok(Instance::Tsp(Tsp { distances, coordinates }))
}

impl Instance {
    /// The instance as JSON, which [`Family::parse`] reads back unchanged.
    pub fn to_json(&self) -> Value {
        let data = match self {
            Self::Knapsack(Knapsack { weights, profits, capacity }) => {
                json!({ "weights": weights, "profits": profits, "capacity": capacity })
            }
            Self::Scheduling(Scheduling { processing_times, due_dates, weights }) => {
                json!({ "processing_times": processing_times, "due_dates": due_dates, "weights": weights })
            }
            Self::SetCover(SetCover { subsets, costs, universe_size }) => {
                json!({ "subsets": subsets, "costs": costs, "universe_size": universe_size })
            }
            Self::LinearModel(model) => json!(Draft::from(model)),
            Self::Tsp(Tsp { distances, coordinates }) => {
                match METRICS.iter().find(|named| Some(named.1) == distances.metric()) {
                    Some((name, _)) => json!({ "coordinates": coordinates, "metric": name }),
                    None => {
                        let cities = 0..distances.cities();
                        let row = |from| {
                            cities.clone().map(|to| distances.get(from, to)).collect::<Vec<_>>()
                        };
                        json!({ "distances": cities.clone().map(row).collect::<Vec<_>>(), "coordinates": coordinates })
                    }
                }
            }
        };
        // The macro would copy all of the data.
        Value::from_iter([("family", self.family().name().into()), ("data", data)])
    }
}
