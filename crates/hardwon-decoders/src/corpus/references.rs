//! The table of optimal and best-known values.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use hardwon_core::{Digest, Error, Result, clip};
use hardwon_jobs::read_limited;
use hardwon_problems::Sense;

const MAX_BYTES: u64 = 16 << 20;
const REMEDY: &str = "Give it a header line with the columns file and value, and optionally index, kind (optimal or best_known), sense (min or max) and source.";

/// A value that the user gives for an instance.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Declared {
    pub value: f64,
    /// How far the true value may be from what was written.
    pub rounding: f64,
    pub is_optimal: bool,
    /// The table and its line, and the source that the line gives.
    pub provenance: String,
}

#[derive(Debug)]
struct Row {
    file: PathBuf,
    index: usize,
    sense: Option<Sense>,
    declared: Declared,
    line: u64,
}

#[derive(Debug)]
pub(crate) struct References {
    name: String,
    /// By the file's name without its extension.
    rows: HashMap<String, Vec<Row>>,
    pub digest: Digest,
}

impl References {
    pub fn read(path: &Path, name: String) -> Result<Self> {
        Self::parse(&read_limited(path, MAX_BYTES, REMEDY)?, name)
    }

    fn parse(bytes: &[u8], name: String) -> Result<Self> {
        let text = encoding_rs::UTF_8.decode(bytes).0;
        let refuse = |line: u64, problem: String| {
            Error::input(format!("{name}, line {line}: {problem}"), REMEDY)
        };
        let table = |separator| {
            csv::ReaderBuilder::new()
                .delimiter(separator)
                .has_headers(false)
                .flexible(true)
                .trim(csv::Trim::All)
                .from_reader(text.as_bytes())
                .into_records()
        };
        let column = |header: &csv::StringRecord, name: &str| {
            header.iter().position(|cell| cell.eq_ignore_ascii_case(name))
        };
        // The header is the first line that names both columns, whatever separates them.
        let (header, records, separator) = [b',', b';', b'\t']
            .into_iter()
            .find_map(|separator| {
                let mut records = table(separator);
                let header =
                    records.by_ref().take(20).flatten().find(|record| {
                        column(record, "file").and(column(record, "value")).is_some()
                    })?;
                Some((header, records, separator))
            })
            .ok_or_else(|| refuse(1, "no header names the columns file and value".into()))?;

        let mut rows: HashMap<String, Vec<Row>> = HashMap::new();
        for record in records {
            let record = record.map_err(|error| {
                refuse(error.position().map_or(1, csv::Position::line), error.to_string())
            })?;
            let line = record.position().map_or(1, csv::Position::line);
            let cell = |name| {
                column(&header, name).and_then(|index| record.get(index)).unwrap_or_default()
            };
            if record.iter().all(str::is_empty) || record[0].starts_with('#') {
                continue;
            } else if record.iter().skip(header.len()).any(|cell| !cell.is_empty()) {
                return Err(refuse(line, "it has more cells than the header".into()));
            }
            let unreadable =
                |name| refuse(line, format!("the {name} {:?} can't be read", clip(cell(name), 40)));
            let (value, rounding) =
                number(cell("value"), separator).ok_or_else(|| unreadable("value"))?;
            let word = |name| cell(name).to_lowercase().replace(['-', ' '], "_");
            let row = Row {
                file: cell("file").replace('\\', "/").trim_start_matches("./").into(),
                index: match cell("index").trim_end_matches(".0") {
                    "" => 1,
                    index => index
                        .parse()
                        .ok()
                        .filter(|&index| index > 0)
                        .ok_or_else(|| unreadable("index"))?,
                },
                sense: match word("sense").get(..3) {
                    None if cell("sense").is_empty() => None,
                    Some("min") => Some(Sense::Minimize),
                    Some("max") => Some(Sense::Maximize),
                    _ => return Err(unreadable("sense")),
                },
                declared: Declared {
                    value,
                    rounding,
                    is_optimal: match &*word("kind") {
                        "optimal" | "optimum" | "opt" => true,
                        "" | "best_known" | "best" | "bks" => false,
                        _ => return Err(unreadable("kind")),
                    },
                    provenance: match cell("source") {
                        "" => format!("{name}, line {line}"),
                        source => format!("{name}, line {line}: {}", clip(source, 200)),
                    },
                },
                line,
            };
            rows.entry(stem(&row.file)).or_default().push(row);
        }
        Ok(Self { name, rows, digest: Digest::of(bytes) })
    }

    /// The value for one instance. Of several rows, those that give most of its path count.
    pub fn find(&self, path: &Path, index: usize, sense: Sense) -> Result<Option<Declared>> {
        let same = |a: std::path::Component, b: std::path::Component| {
            a.as_os_str().eq_ignore_ascii_case(b)
        };
        let likeness = |row: &Row| {
            row.file
                .components()
                .rev()
                .zip(path.components().rev())
                .take_while(|&(a, b)| same(a, b))
                .count()
        };
        let fits = |row: &&Row| {
            row.index == index
                && row.sense.is_none_or(|own| own == sense)
                && (likeness(row) > 0 || row.file.extension().is_none())
        };
        let mut rows: Vec<&Row> =
            self.rows.get(&stem(path)).into_iter().flatten().filter(fits).collect();
        let most = rows.iter().map(|row| likeness(row)).max();
        rows.retain(|row| Some(likeness(row)) == most);
        match rows.iter().find(|row| row.declared.value != rows[0].declared.value) {
            Some(other) => Err(Error::input(
                format!(
                    "{}: lines {} and {} give different values for {}",
                    self.name,
                    rows[0].line,
                    other.line,
                    path.display()
                ),
                "Keep one, or tell them apart by their folder, index or sense.",
            )),
            None => Ok(rows.first().map(|row| row.declared.clone())),
        }
    }
}

fn stem(path: &Path) -> String {
    let is_zipped = path.extension().is_some_and(|kind| kind.eq_ignore_ascii_case("gz"));
    let path = if is_zipped { path.with_extension("") } else { path.to_owned() };
    path.file_stem().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// A number, and half a unit of its last digit.
fn number(text: &str, separator: u8) -> Option<(f64, f64)> {
    // "1,234" could be a thousand times more or less, so it is no number.
    let is_decimal_comma =
        separator != b',' && text.split_once(',').is_some_and(|(_, decimals)| decimals.len() != 3);
    let text = if is_decimal_comma { text.replacen(',', ".", 1) } else { text.to_lowercase() };
    let (digits, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    let decimals = digits.split_once('.').map_or(0, |(_, decimals)| decimals.len() as i32);
    let value = text.parse().ok().filter(|value: &f64| value.is_finite())?;
    Some((value, 0.5 * 10_f64.powi(exponent.parse::<i32>().ok()?.saturating_sub(decimals))))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn value(table: &str, path: &str, index: usize) -> Result<Option<Declared>> {
        References::parse(table.as_bytes(), "table".into())?.find(
            Path::new(path),
            index,
            Sense::Minimize,
        )
    }

    #[test]
    fn a_table_reads_the_same_however_it_was_saved() {
        for table in [
            "file,value,kind\na.txt,12.5,optimal\n",
            "\u{feff}Best values\r\n\r\nFile;Value;Kind\r\n;;\r\ndev\\A.txt;12,5;Optimal\r\n",
            "kind\tvalue\tfile\tnote\noptimal\t 1.25e1 \t\"a\"\tproved\n",
            "sep=;\nfile;index;sense;value;kind\na.txt;1;max;99;optimal\na.txt;1;min;12.5;optimal\na.txt;2;min;7;optimal",
        ] {
            assert_eq!(
                value(table, "/project/dev/a.txt", 1).unwrap().map(|found| (
                    found.value,
                    found.rounding,
                    found.is_optimal
                )),
                Some((12.5, 0.05, true)),
                "{table}"
            );
        }
    }

    #[test]
    fn what_is_ambiguous_is_refused_with_its_line() {
        for (table, cause) in [
            ("file,value\na,1\na,2", "lines 2 and 3"),
            ("file;value\na;1,234", "line 2: the value"),
            ("file,value\na,1,234", "more cells"),
            ("file,value\na,nan", "line 2: the value"),
            ("name,best\na,1", "no header"),
        ] {
            let error = value(table, "a", 1).unwrap_err();
            assert!(error.message.contains(cause), "{error}");
        }
        assert_eq!(value("file,value\nx/a,1\ny/a,2", "/y/a", 1).unwrap().unwrap().value, 2.0);
    }
}
