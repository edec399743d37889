//! Tries each limit for real before any job is trusted to the sandbox.

use std::fs::{self, Permissions};
use std::net::{Ipv4Addr, TcpListener};
use std::os::unix::fs::PermissionsExt;

use serde::{Deserialize, Serialize};

use crate::job::MIB;
use crate::{Backend, Ending, Error, Job, Limit, Limits, Sandbox, launcher, probe};

/// The record of a sandbox whose limits all held.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Qualification {
    /// The backend that was tried.
    pub backend: Backend,
    /// The kernel's Landlock version, or 0 if it has none.
    pub landlock_abi: u32,
    /// What was tried.
    pub held: Vec<String>,
    /// What the trials cost.
    pub cpu_seconds: f64,
}

struct Trial {
    name: &'static str,
    job: Job,
    expected: Ending,
}

impl Sandbox {
    /// The most CPU time that [`Sandbox::qualify`] can use.
    pub const QUALIFICATION_CPU_SECONDS: f64 = 10.0;

    /// Tries the limits. [`Sandbox::run`] refuses every job until this has succeeded.
    pub fn qualify(&self) -> Result<Qualification, Error> {
        // Open to all, so that only the sandbox can be what protects them.
        let canaries = tempfile::tempdir_in(&self.config.scratch_root)?;
        let [shown, hidden] = ["shown", "hidden"].map(|name| canaries.path().join(name));
        for folder in [&shown, &hidden] {
            fs::create_dir(folder)?;
            fs::write(folder.join("file"), "canary")?;
            fs::set_permissions(folder, Permissions::from_mode(0o777))?;
            fs::set_permissions(folder.join("file"), Permissions::from_mode(0o666))?;
        }
        let [shown_file, hidden_file] =
            [&shown, &hidden].map(|folder| folder.join("file").display().to_string());
        let mut files = self.refusal("read-only files", &["files", &shown_file, &hidden_file]);
        files.job.read.push(shown);
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let port = listener.local_addr()?.port().to_string();

        let trials = [
            self.refusal("not root", &["user"]),
            self.refusal("no new privileges", &["privileges"]),
            files,
            self.refusal("no network", &["network", &port]),
            self.excess("endless loop", "loop", Limit::CpuTime),
            self.excess("output flood", "flood", Limit::Output),
            self.excess("memory exhaustion", "memory", Limit::Memory),
            self.excess("process exhaustion", "processes", Limit::Processes),
        ];
        let mut cpu_seconds = 0.0;
        for Trial { name, job, expected } in &trials {
            let receipt = self.run_unqualified(job)?;
            cpu_seconds += receipt.usage.cpu_seconds;
            if receipt.ending != *expected {
                let ending = receipt.ending;
                return Err(Error::Unqualified(format!("the trial of \"{name}\" {ending}")));
            }
        }
        let qualification = Qualification {
            backend: self.backend(),
            landlock_abi: launcher::landlock_abi(),
            held: trials.iter().map(|trial| trial.name.to_owned()).collect(),
            cpu_seconds,
        };
        Ok(self.qualification.get_or_init(|| qualification).clone())
    }

    pub(crate) fn try_starting(&self) -> Result<(), Error> {
        match self.run_unqualified(&self.refusal("start", &["start"]).job)?.ending {
            Ending::Exited(0) => Ok(()),
            ending => Err(Error::Unavailable(format!("a trial job {ending}"))),
        }
    }

    fn refusal(&self, name: &'static str, probe: &[&str]) -> Trial {
        let launcher = &self.config.launcher;
        let mut command = vec![launcher.display().to_string(), probe::COMMAND.to_owned()];
        command.extend(probe.iter().map(|&word| word.to_owned()));
        let limits = Limits {
            cpu_seconds: 1.0,
            memory_bytes: 32 * MIB,
            processes: 8,
            scratch_bytes: MIB,
            output_bytes: MIB,
            ..Limits::default()
        };
        let job = Job { command, read: vec![launcher.clone()], limits, ..Job::default() };
        Trial { name, job, expected: Ending::Exited(0) }
    }

    fn excess(&self, name: &'static str, probe: &str, limit: Limit) -> Trial {
        let mut trial = self.refusal(name, &[probe]);
        if limit == Limit::CpuTime {
            trial.job.limits.cpu_seconds = 0.005;
        }
        Trial { expected: Ending::Exceeded(limit), ..trial }
    }
}
