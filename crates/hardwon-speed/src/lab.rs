//! What all parts of a speed task share: the sandbox, the build bench and the limits.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};

use hardwon_core::{
    Artifact, Blobs, Digest, Finding, Metric, Reader, Result, Snapshot, Task, Verifier, Work,
};
use hardwon_jobs::{Command, Host, MAX_CASE_BYTES, MIB, Resident, Runner, cores, refuse_copies};
use hardwon_sandbox::{Job, Limits};
use hardwon_source::{Rules, Surface};

use crate::Project;
use crate::build::{Bench, Builder, Cache};
use crate::policy::Policy;
use crate::sealed::Sealed;
use crate::stages::{Reach, Screen, Tests};
use crate::trees::{Tree, Trees};

/// Untimed jobs at once. Each needs room on the ledger for its whole limit.
const MAX_WORKERS: usize = 4;

/// A speed task on one baseline, ready to run jobs.
pub struct Lab {
    pub(crate) project: Project,
    pub(crate) surface: Arc<Surface>,
    // Before the runner, so that it ends before its folders go.
    pub(crate) roslyn: Mutex<Option<Resident>>,
    pub(crate) runner: Runner,
    pub(crate) workers: usize,
    /// Hashes by which later runs recognise this baseline.
    pub(crate) subjects: Vec<Digest>,
    pub(crate) home: PathBuf,
    trees: Mutex<Trees>,
    // After the runner, so that the cache stays claimed until the workspace is gone.
    bench: Mutex<Bench>,
}

impl Project {
    /// Catalogs `baseline`, which must be a snapshot of this project, and sets up the sandbox.
    pub fn into_lab(self, baseline: &Snapshot, host: &Host, blobs: &Blobs) -> Result<Arc<Lab>> {
        refuse_copies(&self.sealed, baseline, blobs)?;
        let sealed = self.sealed.iter().map(|case| case.digest);
        let rules = Rules {
            edit: self.settings.edit.clone(),
            focus: self.settings.focus.clone(),
            scope: self.settings.scope,
            frozen: self.frozen.clone(),
        };
        let surface = Arc::new(Surface::new(rules, baseline, blobs)?);
        // The first survives new comments, and the second a change to `edit`.
        let kinds: BTreeSet<_> =
            surface.files().map(|path| Path::new(path.as_str()).extension()).collect();
        let sources = baseline
            .iter()
            .filter(|(path, _)| kinds.contains(&Path::new(path.as_str()).extension()));
        let sources: BTreeSet<Digest> = sources.map(|(_, entry)| entry.content).collect();
        let subjects = [surface.fingerprint(baseline, blobs)?, Digest::of_value(&sources)]
            .into_iter()
            .chain(sealed)
            .collect();

        let root = &self.root;
        let key = (
            root,
            &self.toolchain.identity,
            &self.settings.build,
            &self.settings.test,
            std::env::temp_dir(),
        );
        let cache = Cache::claim(&host.home.join("cache"), Digest::of_value(&key))?;
        let hidden = self.sealed_folders.clone();
        let runner = Runner::new(host, &self.sandbox, &self.toolchain, cache.name(), hidden)?;
        Ok(Arc::new(Lab {
            bench: Mutex::new(Bench::new(cache, baseline.clone(), &self, runner.workspace())?),
            trees: Mutex::new(Trees::new(runner.shared().folder("trees")?)),
            home: host.home.clone(),
            roslyn: Mutex::default(),
            workers: runner.width().min(MAX_WORKERS),
            project: self,
            surface,
            runner,
            subjects,
        }))
    }
}

impl Lab {
    /// The source that proposals may change.
    pub fn surface(&self) -> Arc<Surface> {
        self.surface.clone()
    }

    /// The parts for the loop.
    pub fn task(self: &Arc<Self>, reader: Box<dyn Reader>) -> Task {
        let Project { commands, sealed, .. } = &self.project;
        let mut verifiers: Vec<Box<dyn Verifier>> =
            vec![Box::new(Screen(self.clone())), Box::new(Reach(self.clone()))];
        if !commands.test.is_empty() {
            verifiers.insert(0, Box::new(Tests(self.clone())));
        }
        let has_sealed = commands.generate.is_some() || !sealed.is_empty();
        Task {
            reader,
            policy: Box::new(Policy(self.clone())),
            compiler: Box::new(Builder(self.clone())),
            verifiers,
            sealed: has_sealed.then(|| Box::new(Sealed(self.clone())) as _),
        }
    }

    pub(crate) fn bench(&self) -> MutexGuard<'_, Bench> {
        self.bench.lock().expect("no thread panics at the bench")
    }

    pub(crate) fn tree(&self, artifact: &Artifact, work: &Work) -> Result<Tree> {
        self.trees.lock().expect("no thread panics among the trees").get(artifact, work.blobs())
    }

    /// A job that runs `command` in `root`, which it can read and not change.
    pub(crate) fn job(
        &self,
        command: &Command,
        values: &[(&str, String)],
        root: &Path,
        limits: Limits,
    ) -> Job {
        let mut job = self.project.toolchain.job(command, values, root, limits);
        self.project.kit.point_imports_at(root, &mut job.environment);
        job.environment.extend(command.environment.clone());
        job
    }

    /// As [`Lab::job`]. The artifact's libraries were built on the bench, and are no longer there.
    pub(crate) fn job_in(
        &self,
        command: &Command,
        values: &[(&str, String)],
        tree: &Tree,
        limits: Limits,
    ) -> Job {
        let mut job = self.job(command, values, &tree.root, limits);
        if !tree.libraries.is_empty() {
            job.environment
                .entry("LD_LIBRARY_PATH".into())
                .or_insert_with(|| tree.libraries.clone());
        }
        job
    }

    /// For one run of a candidate.
    pub(crate) fn run_limits(&self) -> Limits {
        let sandbox = &self.project.sandbox;
        let threads = if self.project.settings.metric == Metric::Wall { cores() } else { 1 };
        Limits {
            wall_seconds: sandbox.seconds,
            cpu_seconds: sandbox.seconds * threads as f64,
            memory_bytes: sandbox.memory_mb * MIB,
            processes: sandbox.processes.unwrap_or(32 + 2 * cores() as u64),
            scratch_bytes: 64 * MIB,
            output_bytes: MAX_CASE_BYTES,
        }
    }

    /// For the generator and the checker, which are the user's own and often scripts.
    pub(crate) fn helper_limits(&self) -> Limits {
        let limits = self.run_limits();
        let seconds = limits.wall_seconds.max(10.0);
        Limits {
            wall_seconds: 3.0 * seconds,
            cpu_seconds: seconds,
            memory_bytes: limits.memory_bytes.max(2048 * MIB),
            processes: limits.processes + 64,
            ..limits
        }
    }

    /// For a build or the tests. A candidate gets a multiple of what `baseline` took.
    pub(crate) fn bench_limits(&self, baseline: Option<&Finding>, spare_seconds: f64) -> Limits {
        let (sandbox, cores) = (&self.project.sandbox, cores() as u64);
        let (wall_seconds, cpu_seconds) = match baseline {
            None => (sandbox.build_seconds, sandbox.build_seconds * cores as f64),
            Some(Finding { cost, seconds, .. }) => {
                let cpu_seconds =
                    spare_seconds + 4.0 * cost.amount(hardwon_core::unit::CPU_SECONDS);
                // Elapsed time also depends on what else the machine is doing.
                (3.0 * spare_seconds + 8.0 * seconds, cpu_seconds)
            }
        };
        Limits {
            wall_seconds,
            cpu_seconds,
            memory_bytes: sandbox.build_memory_mb.unwrap_or(1024 * cores.max(4)) * MIB,
            processes: 256 + 64 * cores,
            scratch_bytes: 32 * 1024 * MIB,
            output_bytes: 64 * MIB,
        }
    }

    /// The room that a stage needs, beyond its expected cost, for jobs that run to their limits.
    pub(crate) fn spare_seconds(&self) -> f64 {
        let longest = Runner::maximum_seconds(&self.run_limits())
            .max(Runner::maximum_seconds(&self.helper_limits()));
        (self.workers + 1) as f64 * longest
    }
}
