//! A task's sandbox, workspace and cluster.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use hardwon_core::{Cost, Digest, Error, Result, Work};
use hardwon_sandbox::{self as sandbox, Job, Limits, Receipt, Sandbox};

use crate::allowance::Allowance;
use crate::cluster::Cluster;
use crate::programs::Programs;
use crate::{ClusterSettings, SandboxSettings, Toolchain, Workspace, cores};

/// What the calling program brings to every task.
#[derive(Clone, Debug)]
pub struct Host {
    /// A program that serves the hidden commands: hardwon itself.
    pub launcher: PathBuf,
    /// Where runs, history and caches live. No job sees it.
    pub home: PathBuf,
    /// Where candidates are run, if not here.
    pub cluster: Option<ClusterSettings>,
    /// Set when the user asks to stop.
    pub interrupt: Arc<AtomicBool>,
}

/// A sandbox with a workspace.
#[derive(Debug)]
pub struct Runner {
    pub(crate) cluster: Option<Cluster>,
    pub(crate) allowance: Allowance,
    pub(crate) programs: Programs,
    sandbox: Sandbox,
    workspace: Workspace,
}

impl Runner {
    /// Sets up the workspace called `name`, and a sandbox whose jobs can't see `hidden`.
    pub fn new(
        host: &Host,
        settings: &SandboxSettings,
        toolchain: &Toolchain,
        name: Digest,
        mut hidden: Vec<PathBuf>,
    ) -> Result<Self> {
        let workspace = Workspace::create(&std::env::temp_dir(), name)?;
        hidden.extend(toolchain.private_paths());
        // HARDWON_HOME may be the temporary folder itself, so only its own parts are hidden.
        let own_parts = ["runs", "history", "cache", "consent"].map(|part| host.home.join(part));
        own_parts.iter().try_for_each(std::fs::create_dir_all)?;
        hidden.extend(own_parts.into_iter().chain([workspace.folder("private")?]));
        let mut programs = toolchain.programs.clone();
        programs.watch(&host.launcher);
        // A name can be given to another image at any time.
        let image = toolchain.image.as_ref().map(|image| image.digest().to_owned());
        let settings = &SandboxSettings { image, ..settings.clone() };
        let sandbox = settings.start(
            host.launcher.clone(),
            &workspace,
            hidden.clone(),
            host.interrupt.clone(),
        )?;
        let cluster = host
            .cluster
            .as_ref()
            .map(|cluster| Cluster::new(cluster, host, settings, hidden, programs.paths()));
        Ok(Self {
            cluster: cluster.transpose()?,
            allowance: Allowance::default(),
            programs,
            sandbox,
            workspace,
        })
    }

    /// The sandbox, for all but running jobs.
    pub fn sandbox(&self) -> &Sandbox {
        &self.sandbox
    }

    /// Where to put what this machine's jobs need. No job can be shown its folder `private`.
    pub fn workspace(&self) -> &Workspace {
        &self.workspace
    }

    /// Where to put what the jobs of [`Runner::dispatch`] need.
    pub fn shared(&self) -> &Workspace {
        self.cluster.as_ref().map_or(&self.workspace, |cluster| &cluster.workspace)
    }

    /// How many calls of [`Runner::dispatch`] can each have a core.
    pub fn width(&self) -> usize {
        self.cluster.as_ref().map_or_else(cores, |cluster| cluster.width)
    }

    /// The most CPU time that [`Runner::qualify`] can use.
    pub fn qualification_seconds(&self) -> f64 {
        Sandbox::QUALIFICATION_CPU_SECONDS * if self.cluster.is_some() { 2.0 } else { 1.0 }
    }

    /// Tries the sandbox's limits, here and on one node, and returns the record of that.
    pub fn qualify(&self, work: &Work) -> Result<serde_json::Value> {
        let qualification = self.sandbox.qualify();
        work.check_interrupt()?;
        let qualification = qualification.map_err(sandbox_error)?;
        work.charge(&Cost::cpu(qualification.cpu_seconds));
        self.dispatch(work, |_| Ok(serde_json::json!(qualification)))
    }

    /// The most CPU time that a job with these limits can be charged.
    pub fn maximum_seconds(limits: &Limits) -> f64 {
        limits.cpu_seconds + limits.kill_allowance_seconds()
    }

    /// Runs `job` on this machine, as [`Post::run`](crate::Post::run) does.
    pub fn run(&self, job: Job, work: &Work) -> Result<Receipt> {
        self.here().run(job, work)
    }
}

/// A failure of the sandbox, with its remedy.
pub fn sandbox_error(error: sandbox::Error) -> Error {
    match error {
        sandbox::Error::Hidden(_) => Error::input(error, "Remove it from `read` under [sandbox]."),
        sandbox::Error::Image(_) => Error::infrastructure(error).remedy(
            "hardwon pulls nothing. As an ordinary user, build the image or `podman load` it, and name it in `image` under [sandbox].",
        ),
        sandbox::Error::Unavailable(_) | sandbox::Error::Unqualified(_) => Error::infrastructure(error).remedy(
            "Nothing is run without a sandbox. Use Linux 6.2 or later with Landlock enabled, or install \
             bubblewrap, and leave `backend` under [sandbox] at \"auto\".",
        ),
        _ => Error::infrastructure(error).remedy("Check that the temporary folder has room, and run the command again."),
    }
}
