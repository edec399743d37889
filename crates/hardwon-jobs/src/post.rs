//! The one machine that some jobs run on: this one, or a node of the cluster.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use hardwon_core::{Cost, Error, Result, Work};
use hardwon_sandbox::{self as sandbox, Job, Limits, Receipt, Sandbox};

use crate::allowance::ran_out;
use crate::cluster::{Cluster, Link, Loss};
use crate::{Runner, sandbox_error};

/// Nodes that may be lost in a row under the same jobs.
const MOST_LOSSES: u32 = 3;

/// A job that answers line after line. It starts at its first request on a machine, and ends when it is dropped.
#[derive(Debug)]
pub struct Resident {
    here: sandbox::Resident,
    pub(crate) life: Arc<()>,
}

impl Resident {
    /// Starts nothing yet.
    pub fn new(job: Job) -> Self {
        Self { here: sandbox::Resident::new(job), life: Arc::default() }
    }

    /// What is run.
    pub fn job(&mut self) -> &mut Job {
        &mut self.here.job
    }
}

/// Runs jobs on one machine, each within a reservation and charged at what was measured.
pub struct Post<'a> {
    runner: &'a Runner,
    node: Option<(&'a Cluster, Mutex<Link>)>,
    is_lost: AtomicBool,
}

impl Runner {
    /// This machine, where everything is built.
    pub fn here(&self) -> Post<'_> {
        Post { runner: self, node: None, is_lost: AtomicBool::new(false) }
    }

    /// Gives `jobs` a machine: a node if there is a cluster. They may read [`Runner::shared`] and
    /// write nothing. If the node is lost under them, they are called again with another.
    pub fn dispatch<T, E: From<Error>>(
        &self,
        work: &Work,
        mut jobs: impl FnMut(&Post) -> Result<T, E>,
    ) -> Result<T, E> {
        let Some(cluster) = &self.cluster else { return jobs(&self.here()) };
        let mut losses = 0;
        loop {
            let post = Post { node: Some((cluster, cluster.take(work)?.into())), ..self.here() };
            let result = post.qualify(work).map_err(E::from).and_then(|()| jobs(&post));
            let (is_lost, (_, link)) =
                (post.is_lost.into_inner(), post.node.expect("it was just set"));
            cluster.put_back(link.into_inner().expect("no thread panics at a node"), !is_lost);
            losses += 1;
            if !is_lost || result.is_ok() || losses > MOST_LOSSES || work.check_interrupt().is_err()
            {
                return result;
            }
        }
    }
}

impl Post<'_> {
    /// Runs `job`. If the reservation has less room than its limit and the job needs more than
    /// that room, the result is a budget error and no judgement of the job.
    pub fn run(&self, job: Job, work: &Work) -> Result<Receipt> {
        self.charged(job.limits, work, |limits| {
            let job = Job { limits, ..job };
            match self.node {
                None => self.local(work, |sandbox| sandbox.run(&job)),
                Some(_) => self.remote(Runner::maximum_seconds(&limits), work, |link, goes_on| {
                    link.run(job, None, goes_on)
                }),
            }
        })
    }

    /// As [`Post::run`], for one request to a resident job.
    pub fn ask(&self, resident: &mut Resident, line: &[u8], work: &Work) -> Result<Receipt> {
        let wanted = resident.job().limits;
        let receipt = self.charged(wanted, work, |limits| {
            resident.job().limits = limits;
            match self.node {
                None => self.local(work, |sandbox| sandbox.ask(&mut resident.here, line)),
                Some(_) => self.remote(Runner::maximum_seconds(&limits), work, |link, goes_on| {
                    link.run(resident.here.job.clone(), Some((resident, line)), goes_on)
                }),
            }
        });
        resident.job().limits = wanted;
        receipt
    }

    /// A receipt counts only if the machine stayed fit to give one.
    fn charged(
        &self,
        limits: Limits,
        work: &Work,
        run: impl FnOnce(Limits) -> Result<Receipt>,
    ) -> Result<Receipt> {
        self.runner.programs.check_unchanged()?;
        let receipt = self.runner.allowance.spend(limits, work, run);
        self.runner.programs.check_unchanged()?;
        let receipt = receipt?;
        // A node looks at its own disk.
        if self.node.is_none() {
            self.runner.workspace().check_room(&receipt, &limits)?;
        }
        Ok(receipt)
    }

    fn local(
        &self,
        work: &Work,
        run: impl FnOnce(&Sandbox) -> Result<Receipt, sandbox::Error>,
    ) -> Result<Receipt> {
        run(self.runner.sandbox()).inspect_err(|_| work.lose_receipt()).map_err(sandbox_error)
    }

    /// Without an answer, `most_seconds` are charged as unknown.
    fn remote<T>(
        &self,
        most_seconds: f64,
        work: &Work,
        exchange: impl FnOnce(&mut Link, &dyn Fn() -> bool) -> Result<T, Loss>,
    ) -> Result<T> {
        let (cluster, link) = self.node.as_ref().expect("this is a node");
        let mut link = link.lock().expect("no thread panics at a node");
        let (task, name) = (link.task.clone(), name_of(&link));
        let lost = |cause: &str| {
            Error::infrastructure(format!("the Slurm job {name} failed: {cause}"))
                .remedy("Mend that, or keep off that node with options = [\"--exclude=NAME\"] under [cluster]. The same command then goes on.")
        };
        if self.is_lost.load(Relaxed) {
            return Err(lost("it gave no receipt"));
        }
        exchange(&mut link, &|| cluster.has(&task) && work.check_interrupt().is_ok()).or_else(
            |cause| {
                self.is_lost.store(true, Relaxed);
                work.lose_job(&name, &cause, &Cost::cpu(most_seconds))?;
                work.check_interrupt().and(Err(lost(&cause)))
            },
        )
    }

    fn qualify(&self, work: &Work) -> Result<()> {
        let Some((cluster, link)) = &self.node else { return Ok(()) };
        if link.lock().expect("no thread panics at a node").is_qualified {
            return Ok(());
        }
        work.charge(&Cost::cpu(0.0));
        let claim = self.runner.allowance.claim(Sandbox::QUALIFICATION_CPU_SECONDS, work);
        if claim.seconds < Sandbox::QUALIFICATION_CPU_SECONDS {
            return Err(ran_out());
        }
        let (name, qualification) = self.remote(claim.seconds, work, |link, goes_on| {
            Ok((name_of(link), link.qualify(&cluster.briefing, goes_on)?))
        })?;
        work.charge(&Cost::cpu(qualification.cpu_seconds));
        work.record_node(&name, serde_json::json!({ "sandbox": qualification }))
    }
}

fn name_of(link: &Link) -> String {
    format!("{} on {}", link.task, link.host)
}
