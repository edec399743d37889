//! Runs jobs in the sandbox, each within a reservation and charged at what was measured.

use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Condvar, Mutex};

use hardwon_core::unit::CPU_SECONDS;
use hardwon_core::{Cost, Digest, Error, ErrorKind, Result, Work};
use hardwon_sandbox::{
    self as sandbox, Config, Ending, Job, Limit, Limits, Receipt, Resident, Sandbox,
};

use crate::{SandboxSettings, Workspace};

/// A job with less CPU time than this is not worth starting.
const SHORTEST_JOB_SECONDS: f64 = 0.1;

/// What the calling program brings to every task.
#[derive(Clone, Debug)]
pub struct Host {
    /// A program that serves the sandbox's hidden commands: hardwon itself.
    pub launcher: PathBuf,
    /// Where runs, history and caches live. No job sees it.
    pub home: PathBuf,
    /// Set when the user asks to stop.
    pub interrupt: Arc<AtomicBool>,
}

/// A sandbox with a workspace.
#[derive(Debug)]
pub struct Runner {
    sandbox: Sandbox,
    workspace: Workspace,
    /// The most CPU time that the jobs now running can still be charged, and their number.
    in_flight: Mutex<(f64, usize)>,
    landed: Condvar,
}

impl Runner {
    /// Sets up the workspace called `name`, and a sandbox whose jobs can't see `hidden`.
    pub fn new(
        host: &Host,
        settings: &SandboxSettings,
        name: Digest,
        mut hidden: Vec<PathBuf>,
    ) -> Result<Self> {
        let workspace = Workspace::create(name)?;
        let private = workspace.folder("private")?;
        // HARDWON_HOME may be the temporary folder itself, so only its own parts are hidden.
        hidden.extend(["runs", "history", "cache", "consent"].map(|part| host.home.join(part)));
        hidden
            .iter()
            .filter(|path| path.starts_with(&host.home))
            .try_for_each(std::fs::create_dir_all)?;
        hidden.push(private);
        let config = Config {
            launcher: host.launcher.clone(),
            backend: settings.backend.backend(),
            scratch_root: workspace.folder("scratch")?,
            hidden,
            cancel: host.interrupt.clone(),
        };
        let sandbox = Sandbox::new(config).map_err(sandbox_error)?;
        Ok(Self { sandbox, workspace, in_flight: Mutex::default(), landed: Condvar::new() })
    }

    /// The sandbox, for all but running jobs.
    pub fn sandbox(&self) -> &Sandbox {
        &self.sandbox
    }

    /// Where to put what jobs need. No job can be shown its folder `private`.
    pub fn workspace(&self) -> &Workspace {
        &self.workspace
    }

    /// The most that [`Runner::qualify`] can cost.
    pub fn qualification_maximum() -> Cost {
        Cost::cpu(Sandbox::QUALIFICATION_CPU_SECONDS)
    }

    /// Tries the sandbox's limits, and returns the record of that.
    pub fn qualify(&self, work: &Work) -> Result<serde_json::Value> {
        let qualification = self.sandbox.qualify();
        work.check_interrupt()?;
        let qualification = qualification.map_err(sandbox_error)?;
        work.charge(&Cost::cpu(qualification.cpu_seconds));
        Ok(serde_json::json!(qualification))
    }

    /// The most CPU time that a job with these limits can be charged.
    pub fn maximum_seconds(limits: &Limits) -> f64 {
        limits.cpu_seconds + limits.kill_allowance_seconds()
    }

    /// Runs `job`. If the reservation has less room than its limit and the job needs more than
    /// that room, the result is a budget error and no judgement of the job.
    pub fn run(&self, job: Job, work: &Work) -> Result<Receipt> {
        self.charged(job.limits, work, |limits| self.sandbox.run(&Job { limits, ..job }))
    }

    /// As [`Runner::run`], for one request to a resident job.
    pub fn ask(&self, resident: &mut Resident, line: &[u8], work: &Work) -> Result<Receipt> {
        let wanted = resident.job.limits;
        let receipt = self.charged(wanted, work, |limits| {
            resident.job.limits = limits;
            self.sandbox.ask(resident, line)
        });
        resident.job.limits = wanted;
        receipt
    }

    fn charged(
        &self,
        mut limits: Limits,
        work: &Work,
        run: impl FnOnce(Limits) -> Result<Receipt, sandbox::Error>,
    ) -> Result<Receipt> {
        work.check_interrupt()?;
        let wanted = limits.cpu_seconds;
        let claim = self.claim(Self::maximum_seconds(&limits), work);
        limits.cpu_seconds = wanted.min(claim - limits.kill_allowance_seconds() + 1e-9);
        let fits = limits.cpu_seconds >= wanted.min(SHORTEST_JOB_SECONDS);
        let receipt = fits.then(|| run(limits)).transpose();
        match &receipt {
            Ok(receipt) => work.charge(&Cost::cpu(
                receipt.as_ref().map_or(0.0, |receipt| receipt.usage.cpu_seconds),
            )),
            Err(_) => work.lose_receipt(),
        }
        self.release(claim);
        match receipt.map_err(sandbox_error)? {
            Some(Receipt { ending: Ending::Cancelled, .. }) => Err(Error::interrupted()),
            Some(receipt)
                if receipt.ending != Ending::Exceeded(Limit::CpuTime)
                    || limits.cpu_seconds == wanted =>
            {
                Ok(receipt)
            }
            _ => Err(Error::new(
                ErrorKind::Budget,
                "the CPU time that the budget had for this step ran out",
            )
            .remedy("Raise cpu_minutes under [budget], or make the work smaller.")),
        }
    }

    /// Waits until `wanted` fits beside the running jobs or none is running, and takes what there is.
    fn claim(&self, wanted: f64, work: &Work) -> f64 {
        let in_flight = self.in_flight.lock().expect("no thread panics while it claims");
        let is_crowded = |(claimed, jobs): &mut (f64, usize)| {
            *jobs > 0 && work.room(CPU_SECONDS) - *claimed < wanted
        };
        let mut in_flight = self
            .landed
            .wait_while(in_flight, is_crowded)
            .expect("no thread panics while it claims");
        let claim = wanted.min(work.room(CPU_SECONDS) - in_flight.0);
        *in_flight = (in_flight.0 + claim, in_flight.1 + 1);
        claim
    }

    fn release(&self, claim: f64) {
        let mut in_flight = self.in_flight.lock().expect("no thread panics while it claims");
        *in_flight = (in_flight.0 - claim, in_flight.1 - 1);
        self.landed.notify_all();
    }
}

/// A failure of the sandbox, with its remedy.
pub fn sandbox_error(error: sandbox::Error) -> Error {
    match error {
        sandbox::Error::Hidden(_) => Error::input(error, "Remove it from `read` under [sandbox]."),
        sandbox::Error::Unavailable(_) | sandbox::Error::Unqualified(_) => Error::infrastructure(error).remedy(
            "Nothing is run without a sandbox. Use Linux 6.2 or later with Landlock enabled, or install \
             bubblewrap, and leave `backend` under [sandbox] at \"auto\".",
        ),
        _ => Error::infrastructure(error).remedy("Check that the temporary folder has room, and run the command again."),
    }
}
