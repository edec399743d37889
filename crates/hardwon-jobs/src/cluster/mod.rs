//! Jobs on a Slurm cluster. The controller and its nodes share a folder, and nothing else.

mod link;
mod mailbox;
pub(crate) mod node;
mod pool;
mod settings;
mod slurm;

use std::fs::{DirBuilder, File};
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;

use hardwon_core::{Context, Digest, Result, Work};

pub(crate) use link::{Link, Loss};
use mailbox::{Briefing, Mailbox};
use pool::Pool;
pub use settings::ClusterSettings;
use slurm::Slurm;

use crate::{Host, SandboxSettings, Workspace};

#[derive(Debug)]
pub(crate) struct Cluster {
    // First, so that its jobs are cancelled before their folder goes.
    pool: Pool,
    pub workspace: Workspace,
    pub briefing: Briefing,
    pub width: usize,
}

impl Cluster {
    /// Submits nothing until a node is wanted.
    pub fn new<'a>(
        settings: &ClusterSettings,
        host: &Host,
        sandbox: &SandboxSettings,
        mut hidden: Vec<PathBuf>,
        programs: impl Iterator<Item = &'a PathBuf>,
    ) -> Result<Self> {
        let root = settings.folder.clone().unwrap_or_else(|| host.home.join("cluster"));
        let created = DirBuilder::new().recursive(true).mode(0o700).create(&root);
        created.context(|| format!("could not create {}", root.display()))?;
        let workspace = Workspace::create(&root, Digest::random())?;
        let (folder, mail) = (workspace.path().to_owned(), Mailbox::all_in(workspace.path()));
        std::fs::create_dir(&mail)?;
        hidden.push(mail);
        let hashed = |path: &PathBuf| Ok((path.clone(), Digest::of_reader(File::open(path)?)?));
        let programs = programs.map(hashed).collect::<Result<_>>()?;
        let slurm = Slurm::new(settings, &host.launcher, &folder)?;
        Ok(Self {
            pool: Pool::start(slurm, folder, settings.jobs),
            workspace,
            briefing: Briefing { sandbox: sandbox.clone(), hidden, programs },
            width: settings.jobs,
        })
    }

    /// Waits for a node, which is the caller's until it is put back.
    pub fn take(&self, work: &Work) -> Result<Link> {
        self.pool.take(work)
    }

    /// A node that isn't sound is cancelled.
    pub fn put_back(&self, link: Link, is_sound: bool) {
        self.pool.put_back(link, is_sound);
    }

    /// Whether Slurm still had `task` when it was last asked.
    pub fn has(&self, task: &str) -> bool {
        self.pool.has(task)
    }
}
