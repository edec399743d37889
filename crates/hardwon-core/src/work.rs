//! A reservation in hand.

use std::sync::Mutex;

use rustix::time::{ClockId, clock_gettime};

use crate::{
    Blobs, Calibration, Cost, Error, Event, Journal, ProcessGroup, Purpose, Result, Totals,
};

/// Permission to spend up to a reserved maximum, and the place to report what was spent.
///
/// A reserved unit that is never charged counts as unknown and stays charged at its maximum.
/// To say that something was free, charge zero.
pub struct Work<'a> {
    journal: &'a Journal,
    calibration: Calibration,
    purpose: Purpose,
    maximum: Cost,
    meter: Mutex<Meter>,
}

#[derive(Default)]
struct Meter {
    measured: Cost,
    /// The maximum of jobs that were lost.
    lost: Cost,
    receipt_lost: bool,
}

impl<'a> Work<'a> {
    pub(crate) fn new(journal: &'a Journal, purpose: Purpose, maximum: Cost) -> Self {
        let calibration = journal.state().calibration.clone();
        Self { journal, calibration, purpose, maximum, meter: Mutex::default() }
    }

    /// Reports what a job or a provider says was used.
    pub fn charge(&self, cost: &Cost) {
        let mut meter = self.meter();
        if cost.iter().all(|(_, amount)| amount.is_finite() && amount >= 0.0) {
            meter.measured += cost;
        } else {
            meter.receipt_lost = true;
        }
    }

    /// Reports that some part has no receipt, so that the whole maximum stays charged.
    pub fn lose_receipt(&self) {
        self.meter().receipt_lost = true;
    }

    /// Records that a job on `node` gave no receipt, and charges its `maximum` as unknown. Where the
    /// budget has room, this reservation stays whole, so that the job can be sent again.
    pub fn lose_job(&self, node: &str, cause: &str, maximum: &Cost) -> Result<()> {
        self.journal.append(Event::Lost { node: node.into(), cause: cause.into() })?;
        if !self.journal.write_off(self.purpose, "a lost job", maximum)? {
            self.meter().lost += maximum;
        }
        Ok(())
    }

    /// Records that another machine will run jobs, and how its sandbox was qualified.
    pub fn record_node(&self, node: &str, runtime: serde_json::Value) -> Result<()> {
        self.journal.append(Event::Joined { node: node.into(), runtime })
    }

    /// Runs `step` on this thread, and charges the CPU time that it takes.
    pub fn metered<T>(&self, step: impl FnOnce() -> T) -> T {
        let began = clock_gettime(ClockId::ThreadCPUTime);
        let result = step();
        let used = clock_gettime(ClockId::ThreadCPUTime) - began;
        self.charge(&Cost::cpu(used.tv_sec as f64 + used.tv_nsec as f64 * 1e-9));
        result
    }

    /// How much of the reservation of `unit` is left.
    pub fn room(&self, unit: &str) -> f64 {
        let meter = self.meter();
        self.maximum.amount(unit) - meter.measured.amount(unit) - meter.lost.amount(unit)
    }

    /// The run's content-addressed files.
    pub fn blobs(&self) -> &'a Blobs {
        self.journal.blobs()
    }

    /// What has been learned from the baseline.
    pub fn calibration(&self) -> &Calibration {
        &self.calibration
    }

    /// Tells the observer that `done` of `total` steps are done.
    pub fn progress(&self, activity: &str, done: usize, total: usize) {
        self.journal.observer().progress(activity, done, total);
    }

    /// Records the processes that will generate `attempt`, before they get its request. No other
    /// generation starts until they are gone. A request outside any search has none to hold up.
    pub fn record_processes(&self, attempt: u32, group: ProcessGroup) -> Result<()> {
        if attempt == 0 { Ok(()) } else { self.journal.append(Event::Spawned { attempt, group }) }
    }

    /// Stops the run for good, because a result can't be true. Returns the error that says so.
    pub fn halt(&self, cause: String) -> Error {
        self.journal.halt(cause)
    }

    /// Fails if the user has asked to stop.
    pub fn check_interrupt(&self) -> Result<()> {
        if self.journal.observer().is_interrupted() { Err(Error::interrupted()) } else { Ok(()) }
    }

    pub(crate) fn measured(&self) -> Cost {
        self.meter().measured.clone()
    }

    pub(crate) fn settlement(&self) -> Totals {
        let Meter { measured, lost, receipt_lost } = &*self.meter();
        let unknown_of = |(unit, most): (_, f64)| match measured.get(unit).filter(|_| !receipt_lost)
        {
            Some(_) => Some((unit, lost.get(unit)?)),
            None => Some((unit, (most - measured.amount(unit)).max(0.0))),
        };
        let unknown = self.maximum.iter().filter_map(unknown_of).collect();
        Totals { measured: measured.clone(), unknown }
    }

    fn meter(&self) -> std::sync::MutexGuard<'_, Meter> {
        self.meter.lock().expect("no thread panics while it charges")
    }
}
