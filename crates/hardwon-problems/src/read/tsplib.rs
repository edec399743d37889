//! TSPLIB files: a header of keywords, then coordinates or a table of distances.

use super::numbers::{Numbers, is_separator};
use super::{MOST_ITEMS, ReadError, quote};
use crate::api::{Distances, Metric, Tsp};

const LAYOUT: &str = "A TSPLIB file has DIMENSION and EDGE_WEIGHT_TYPE, then a NODE_COORD_SECTION with each city's \
                      number and two coordinates, or an EDGE_WEIGHT_FORMAT and an EDGE_WEIGHT_SECTION.";

/// The first name is not TSPLIB's. It serves JSON, where distances are unrounded by default.
pub(super) const METRICS: [(&str, Metric); 7] = [
    ("EUCLIDEAN", Metric::Euclidean),
    ("EUC_2D", Metric::Rounded),
    ("CEIL_2D", Metric::Ceiling),
    ("ATT", Metric::PseudoEuclidean),
    ("MAN_2D", Metric::Manhattan),
    ("MAX_2D", Metric::Maximum),
    ("GEO", Metric::Geographic),
];

/// Whether a table holds the cell at a row and column. A triangle by columns is its mirror by rows.
type Holds = fn(usize, usize) -> bool;
const TABLES: [(&str, Holds); 9] = [
    ("FULL_MATRIX", |_, _| true),
    ("UPPER_ROW", |row, column| column > row),
    ("LOWER_COL", |row, column| column > row),
    ("LOWER_ROW", |row, column| column < row),
    ("UPPER_COL", |row, column| column < row),
    ("UPPER_DIAG_ROW", |row, column| column >= row),
    ("LOWER_DIAG_COL", |row, column| column >= row),
    ("LOWER_DIAG_ROW", |row, column| column <= row),
    ("UPPER_DIAG_COL", |row, column| column <= row),
];

pub(super) fn look_up<T: Copy>(
    choices: &[(&str, T)],
    keyword: &str,
    name: &str,
) -> Result<T, String> {
    choices
        .iter()
        .find(|choice| choice.0.eq_ignore_ascii_case(name))
        .map(|choice| choice.1)
        .ok_or_else(|| {
            let known: Vec<_> = choices.iter().map(|choice| choice.0).collect();
            format!("{keyword} {} is not one of {}", quote(name), known.join(", "))
        })
}

pub(super) fn parse(text: &str) -> Result<Tsp, ReadError> {
    let mut numbers = Numbers::new(text, LAYOUT);
    let (mut dimension, mut metric, mut holds) = (None, None, None);
    let (mut coordinates, mut table) = (None, None);
    while let Some(line) = numbers.take_line() {
        let mut words =
            line.split(|c| is_separator(c) || c == ':' || c == '=').filter(|word| !word.is_empty());
        let keyword = words.next().unwrap_or("").to_ascii_uppercase();
        let value = words.next().unwrap_or("").to_ascii_uppercase();
        let cities = dimension
            .ok_or_else(|| numbers.error(format!("{} comes before DIMENSION", quote(&keyword))));
        match (keyword.as_str(), value.as_str()) {
            ("EOF", _) => break,
            ("TYPE", "TSP" | "ATSP")
            | ("EDGE_WEIGHT_TYPE", "EXPLICIT")
            | ("EDGE_WEIGHT_FORMAT", "FUNCTION") => {}
            ("TYPE", _) => {
                return Err(numbers.error(format!("TYPE is {}, not TSP or ATSP", quote(&value))));
            }
            ("DIMENSION", _) => {
                let cause = || {
                    format!(
                        "DIMENSION is {}, but must come once and be from 0 to {MOST_ITEMS}",
                        quote(&value)
                    )
                };
                let cities = value
                    .parse()
                    .ok()
                    .filter(|&cities| cities <= MOST_ITEMS && dimension.is_none());
                dimension = Some(cities.ok_or_else(|| numbers.error(cause()))?);
            }
            ("EDGE_WEIGHT_TYPE", _) => {
                metric = Some(
                    look_up(&METRICS, &keyword, &value).map_err(|cause| numbers.error(cause))?,
                )
            }
            ("EDGE_WEIGHT_FORMAT", _) => {
                holds =
                    Some(look_up(&TABLES, &keyword, &value).map_err(|cause| numbers.error(cause))?)
            }
            ("NODE_COORD_SECTION", _) => {
                coordinates = Some(read_coordinates(&mut numbers, cities?)?)
            }
            ("DISPLAY_DATA_SECTION", _) => {
                _ = coordinates.get_or_insert(read_coordinates(&mut numbers, cities?)?)
            }
            ("EDGE_WEIGHT_SECTION", _) => {
                let holds = holds.ok_or_else(|| {
                    numbers.error("EDGE_WEIGHT_SECTION comes before EDGE_WEIGHT_FORMAT")
                })?;
                table = Some(read_table(&mut numbers, cities?, holds)?);
            }
            // Passing over a section, such as one of fixed edges, would solve another problem.
            _ if keyword.ends_with("_SECTION") => {
                return Err(numbers.error(format!("{} is not supported", quote(&keyword))));
            }
            _ if keyword.parse::<f64>().is_ok() => {
                return Err(numbers.error(
                    match dimension.filter(|_| coordinates.is_some() || table.is_some()) {
                        Some(cities) => {
                            format!("there are more numbers than a DIMENSION of {cities} calls for")
                        }
                        None => "these numbers are in no section".to_owned(),
                    },
                ));
            }
            _ => {}
        }
    }
    let distances = match (table, metric, &coordinates) {
        (Some(table), ..) => table,
        (None, Some(metric), Some(coordinates)) => Distances::from_coordinates(metric, coordinates),
        (None, None, Some(_)) => {
            return Err(
                numbers.error("there is no EDGE_WEIGHT_TYPE, such as EUC_2D, for the coordinates")
            );
        }
        _ => {
            return Err(
                numbers.error("the file ends with no NODE_COORD_SECTION or EDGE_WEIGHT_SECTION")
            );
        }
    };
    Ok(Tsp { distances, coordinates })
}

fn read_coordinates(numbers: &mut Numbers, cities: usize) -> Result<Vec<[f64; 2]>, ReadError> {
    let mut rows = Vec::new();
    for row in 1..=cities {
        let words = if numbers.has_number() { numbers.words_ahead(4) } else { 3 };
        let city =
            numbers.whole(format_args!("the number of city {row} of {cities}"), 0, cities)?;
        if words != 3 {
            return Err(numbers.error(format!("city {city} doesn't have two coordinates")));
        }
        let mut coordinate = || numbers.signed(format_args!("a coordinate of city {city}"));
        rows.push((city, [coordinate()?, coordinate()?], numbers.line));
    }
    rows.sort_by_key(|row| row.0);
    // Cities may count from 0 or from 1, in any order.
    if let Some(pair) = rows.windows(2).find(|pair| pair[1].0 != pair[0].0 + 1) {
        let cause = match pair[0].0 {
            city if city == pair[1].0 => format!("city {city} is listed twice"),
            city => format!("city {} is missing", city + 1),
        };
        return Err(ReadError::new(pair[1].2, cause, LAYOUT));
    }
    Ok(rows.into_iter().map(|row| row.1).collect())
}

fn read_table(numbers: &mut Numbers, cities: usize, holds: Holds) -> Result<Distances, ReadError> {
    let cells = || {
        (0..cities)
            .flat_map(|row| (0..cities).map(move |column| (row, column)))
            .filter(|&(r, c)| holds(r, c))
    };
    let read = |(row, column)| {
        numbers.amount(format_args!("the distance from city {} to city {}", row + 1, column + 1))
    };
    // The square is allocated only once the file has shown that it holds the numbers.
    let mut table = cells().map(read).collect::<Result<Vec<_>, _>>()?;
    if table.len() < cities * cities {
        let triangle = std::mem::replace(&mut table, vec![0.0; cities * cities]);
        for ((row, column), distance) in cells().zip(triangle) {
            (table[row * cities + column], table[column * cities + row]) = (distance, distance);
        }
    }
    Ok(Distances::from_table(cities, table))
}
