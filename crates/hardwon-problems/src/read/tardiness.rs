//! OR-Library's weighted-tardiness files, which don't say how many jobs an instance has.

use super::ReadError;
use super::numbers::Numbers;
use crate::api::Scheduling;

const LAYOUT: &str = "An instance is its processing times, then its weights, then its due dates; unless the file has \
                      125 instances as in OR-Library, start it with a line that holds the number of jobs.";
const PUBLISHED_INSTANCES: usize = 125;
const PUBLISHED_SIZES: [usize; 3] = [40, 50, 100];
const PUBLISHED_LINE_WIDTH: usize = 20;
const HEAVIEST_PUBLISHED_WEIGHT: f64 = 10.0;

pub(super) fn parse(text: &str) -> Result<Vec<Scheduling>, ReadError> {
    if let Some(jobs) = super::job_table::parse(text)? {
        return Ok(vec![jobs]);
    }
    let open = || Numbers::new(text, LAYOUT).after_title();
    let mut numbers = open();
    let jobs = match numbers.words_ahead(2) {
        1 => numbers.whole("the number of jobs", 1, super::MOST_ITEMS)?,
        _ => infer_jobs(open())?,
    };
    let mut instances = Vec::new();
    while instances.is_empty() || !numbers.is_finished() {
        let instance = instances.len() + 1;
        let mut row = |what: &str, signed: bool| {
            let number = |job| {
                let what = format_args!("the {what} of job {job} of {jobs} in instance {instance}");
                if signed { numbers.signed(what) } else { numbers.amount(what) }
            };
            (1..=jobs).map(number).collect::<Result<Vec<_>, _>>()
        };
        let (processing_times, weights) = (row("processing time", false)?, row("weight", false)?);
        instances.push(Scheduling { processing_times, weights, due_dates: row("due date", true)? });
    }
    Ok(instances)
}

fn infer_jobs(mut numbers: Numbers) -> Result<usize, ReadError> {
    let (width, mut values, mut lines) = (numbers.words_ahead(usize::MAX), Vec::new(), Vec::new());
    while values.is_empty() || !numbers.is_finished() {
        values.push(numbers.signed("a number")?);
        if lines.last().is_none_or(|&(line, _)| line != numbers.line) {
            lines.push((numbers.line, values.len() - 1));
        }
    }
    // A published file that is cut short can divide evenly into smaller instances, which would be
    // nonsense. Where its small weights sit gives its true size away.
    let is_published_size = |&jobs: &usize| {
        let mut weights = values.chunks(jobs).skip(1).step_by(3).flatten();
        let light = |value: &f64| *value <= HEAVIEST_PUBLISHED_WEIGHT;
        values.len() > jobs && weights.all(light) && !values[..jobs].iter().all(light)
    };
    let published = PUBLISHED_SIZES.into_iter().find(is_published_size);
    let three_rows =
        lines.iter().map(|line| line.1).eq([0, width, 2 * width]) && values.len() == 3 * width;
    let whole = |jobs: usize| 3 * PUBLISHED_INSTANCES * jobs;
    match published {
        _ if three_rows && (width != PUBLISHED_LINE_WIDTH || published.is_none()) => Ok(width),
        Some(jobs) if values.len() < whole(jobs) => Err(numbers.error(format!(
            "the file ends after {} numbers, but {PUBLISHED_INSTANCES} instances of {jobs} jobs take {}",
            values.len(),
            whole(jobs)
        ))),
        _ if values.len().is_multiple_of(whole(1)) => Ok(values.len() / whole(1)),
        _ => Err(numbers.error(format!(
            "the file ends after {} numbers, which make neither three equal rows nor {PUBLISHED_INSTANCES} instances",
            values.len()
        ))),
    }
}
