//! Scheduling files with a line for each job. Only a header says which column is which.

use super::ReadError;
use super::numbers::{Numbers, is_separator};
use crate::api::Scheduling;

const LAYOUT: &str = "For a line for each job, name the columns in a header such as p,w,d (processing time, weight, \
                      due date). Otherwise give all processing times, then all weights, then all due dates.";
/// Lines of more numbers than this are no jobs.
const WIDEST_JOB: usize = 5;

#[derive(Clone, Copy, PartialEq)]
enum Column {
    Time,
    Weight,
    Due,
    Label,
}

fn column(title: &str) -> Option<Column> {
    let title: String = title.to_lowercase().chars().filter(|c| c.is_alphabetic()).collect();
    match title.as_str() {
        "p" | "pj" | "pi" | "time" | "duration" => Some(Column::Time),
        "w" | "wj" | "wi" => Some(Column::Weight),
        "d" | "dj" | "di" => Some(Column::Due),
        "j" | "i" | "id" | "index" | "name" => Some(Column::Label),
        _ if title.starts_with("proc") => Some(Column::Time),
        _ if title.contains("weight") => Some(Column::Weight),
        _ if title.starts_with("due") => Some(Column::Due),
        _ => title.starts_with("job").then_some(Column::Label),
    }
}

/// The columns that a line names, if it names the times and the due dates, and nothing unknown.
fn header(line: &str) -> Option<Vec<Column>> {
    let by = |separates: fn(char) -> bool| {
        let titles = line.split(separates).filter(|title| !title.trim().is_empty());
        let columns: Vec<Column> = titles.map(column).collect::<Option<_>>()?;
        let count = |kind| columns.iter().filter(|&&column| column == kind).count();
        (count(Column::Time) == 1 && count(Column::Due) == 1 && count(Column::Weight) <= 1)
            .then_some(columns)
    };
    by(|c| c != ' ' && c != '"' && is_separator(c)).or_else(|| by(is_separator))
}

/// The jobs of a table. Any other file gives `None`, unless it could be taken for one.
pub(super) fn parse(text: &str) -> Result<Option<Scheduling>, ReadError> {
    let mut numbers = Numbers::new(text, LAYOUT);
    let (mut columns, mut declared) = (None, None);
    while let Some(line) = numbers.peek_line() {
        if !numbers.has_number() && columns.is_none() {
            columns = header(line);
            numbers.take_line();
        } else if numbers.has_number() && declared.is_none() && numbers.words_ahead(2) == 1 {
            declared = Some(numbers.count("the number of jobs")?);
        } else {
            break;
        }
    }
    match columns {
        Some(columns) if numbers.words_ahead(usize::MAX) == columns.len() => {
            read_jobs(numbers, &columns, declared).map(Some)
        }
        _ => refuse_unnamed_columns(numbers, declared).map(|()| None),
    }
}

fn read_jobs(
    mut numbers: Numbers,
    columns: &[Column],
    declared: Option<usize>,
) -> Result<Scheduling, ReadError> {
    let (mut processing_times, mut weights, mut due_dates) = (Vec::new(), Vec::new(), Vec::new());
    while !numbers.is_finished() {
        let (job, found) = (due_dates.len() + 1, numbers.words_ahead(usize::MAX));
        if found != columns.len() {
            let named = columns.len();
            let cause = format!("job {job} has {found} values, but the header names {named}");
            return Err(numbers.error(cause));
        } else if job > super::MOST_ITEMS {
            return Err(numbers.error(format!("there are more than {} jobs", super::MOST_ITEMS)));
        }
        for column in columns {
            match column {
                Column::Time => processing_times
                    .push(numbers.amount(format_args!("the processing time of job {job}"))?),
                Column::Weight => {
                    weights.push(numbers.amount(format_args!("the weight of job {job}"))?)
                }
                Column::Due => {
                    due_dates.push(numbers.signed(format_args!("the due date of job {job}"))?)
                }
                Column::Label => _ = numbers.take_word(),
            }
        }
    }
    let jobs = due_dates.len();
    if let Some(declared) = declared.filter(|&declared| declared != jobs) {
        return Err(numbers.error(format!("the file declares {declared} jobs, but lists {jobs}")));
    }
    weights.resize(jobs, 1.0);
    Ok(Scheduling { processing_times, weights, due_dates })
}

/// Read in the other layout, such lines would give another instance without any error.
fn refuse_unnamed_columns(mut numbers: Numbers, declared: Option<usize>) -> Result<(), ReadError> {
    let (width, first, mut lines) = (numbers.words_ahead(WIDEST_JOB + 1), numbers.line, 0);
    while !numbers.is_finished() {
        if numbers.words_ahead(WIDEST_JOB + 1) != width {
            return Ok(());
        }
        numbers.take_line();
        lines += 1;
    }
    let is_table = (2..=WIDEST_JOB).contains(&width)
        && declared.map_or(lines > 3, |jobs| jobs > 1 && jobs != width && lines % jobs == 0);
    let cause = "this looks like a line for each job, but no header names the columns, or it names an unknown one";
    if is_table { Err(ReadError::new(first, cause, LAYOUT)) } else { Ok(()) }
}
