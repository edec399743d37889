//! A job that stays alive between requests, seen from the controller.

use std::fs::File;
use std::io::{Seek, Write};

use crate::captured::memory_file;
use crate::station::Station;
use crate::{Error, Job, Receipt, Sandbox};

/// A job that answers each line on its standard input with one line on its standard output.
///
/// It starts at the first request, and is frozen between requests. Its limits hold for each
/// request, and the first one pays for its start. It ends when it is dropped.
#[derive(Debug)]
pub struct Resident {
    /// What is run.
    pub job: Job,
    live: Option<(Station, File)>,
}

impl Resident {
    /// Starts nothing yet.
    pub fn new(job: Job) -> Self {
        Self { job, live: None }
    }
}

impl Sandbox {
    /// Sends `line` and waits for the answer. After anything but a success the job is gone, and
    /// the next request starts it afresh.
    pub fn ask(&self, resident: &mut Resident, line: &[u8]) -> Result<Receipt, Error> {
        self.check_qualified()?;
        let (mut station, errors) = match resident.live.take() {
            Some(live) => live,
            None => (self.station_for(&resident.job)?, memory_file()?),
        };
        let mut request = memory_file()?;
        request
            .write_all(line)
            .and_then(|()| request.write_all(b"\n"))
            .and_then(|()| request.rewind())?;
        let streams = [request, memory_file()?, errors.try_clone()?];
        let report = station.run(&resident.job, true, &streams, &self.config.cancel);
        let is_alive = report.as_ref().is_ok_and(|report| report.ending.is_success());
        match is_alive {
            true => resident.live = Some((station, errors)),
            false => station.close().map_err(|cause| self.disable(cause))?,
        }
        self.receipt(report, streams, &resident.job)
    }
}

impl Drop for Resident {
    fn drop(&mut self) {
        // Its scratch folder is its own, so one that can't be removed reaches no other job.
        let _ = self.live.take().map(|(station, _)| station.close());
    }
}
