//! Shares one reservation among the jobs that run at once, and charges each at what was measured.

use std::sync::{Condvar, Mutex};

use hardwon_core::unit::CPU_SECONDS;
use hardwon_core::{Cost, Error, ErrorKind, Result, Work};
use hardwon_sandbox::{Ending, Limit, Limits, Receipt};

use crate::Runner;

/// A job with less CPU time than this is not worth starting.
const SHORTEST_JOB_SECONDS: f64 = 0.1;

#[derive(Debug, Default)]
pub(crate) struct Allowance {
    /// The most CPU time that the jobs now running can still be charged, and their number.
    in_flight: Mutex<(f64, usize)>,
    landed: Condvar,
}

/// Room that no other job can take until this is dropped.
pub(crate) struct Claim<'a> {
    allowance: &'a Allowance,
    pub seconds: f64,
}

impl Allowance {
    /// Calls `run` with as much of `limits` as fits. If that fails, it must itself charge what is unknown.
    pub fn spend(
        &self,
        mut limits: Limits,
        work: &Work,
        run: impl FnOnce(Limits) -> Result<Receipt>,
    ) -> Result<Receipt> {
        work.check_interrupt()?;
        work.charge(&Cost::cpu(0.0));
        let wanted = limits.cpu_seconds;
        let claim = self.claim(Runner::maximum_seconds(&limits), work);
        limits.cpu_seconds = wanted.min(claim.seconds - limits.kill_allowance_seconds() + 1e-9);
        if limits.cpu_seconds < wanted.min(SHORTEST_JOB_SECONDS) {
            return Err(ran_out());
        }
        let receipt = run(limits)?;
        work.charge(&Cost::cpu(receipt.usage.cpu_seconds));
        match receipt.ending {
            Ending::Cancelled => Err(Error::interrupted()),
            Ending::Exceeded(Limit::CpuTime) if limits.cpu_seconds < wanted => Err(ran_out()),
            // A signal to the controller may have gone to all its processes.
            Ending::Signalled(_) => work.check_interrupt().map(|()| receipt),
            _ => Ok(receipt),
        }
    }

    /// Waits until `wanted` fits beside the running jobs or none is running, and takes what there is.
    pub fn claim(&self, wanted: f64, work: &Work) -> Claim<'_> {
        let in_flight = self.in_flight.lock().expect("no thread panics while it claims");
        let is_crowded = |(claimed, jobs): &mut (f64, usize)| {
            *jobs > 0 && work.room(CPU_SECONDS) - *claimed < wanted
        };
        let mut in_flight = self
            .landed
            .wait_while(in_flight, is_crowded)
            .expect("no thread panics while it claims");
        let seconds = wanted.min(work.room(CPU_SECONDS) - in_flight.0);
        *in_flight = (in_flight.0 + seconds, in_flight.1 + 1);
        Claim { allowance: self, seconds }
    }
}

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        let mut in_flight =
            self.allowance.in_flight.lock().expect("no thread panics while it claims");
        *in_flight = (in_flight.0 - self.seconds, in_flight.1 - 1);
        self.allowance.landed.notify_all();
    }
}

pub(crate) fn ran_out() -> Error {
    Error::new(ErrorKind::Budget, "the CPU time that the budget had for this step ran out")
        .remedy("Raise cpu_minutes under [budget], or make the work smaller.")
}
