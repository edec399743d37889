//! Work that comes before a task is complete, on a ledger that is thrown away with its run.

use std::sync::Arc;

use hardwon_core::{
    Cost, Error, ErrorKind, Generation, Journal, Ledger, Observer, Proposer, Purpose, Reply,
    Request, Result, Setback,
};
use hardwon_jobs::Host;
use hardwon_sandbox::remove_tree;
use hardwon_speed::scaffold::Size;

use crate::kind::Inspected;
use crate::{Opening, Project};

const SIZING_CPU_SECONDS: f64 = 3600.0;

impl Project {
    /// Tries the driver that `init` wrote, on cases no longer than `longest`.
    pub fn choose_size(&self, longest: u64, observer: Arc<dyn Observer>) -> Result<Size> {
        let Inspected::Speed(project) = self.inspect()? else {
            unreachable!("only speed tasks have drivers")
        };
        self.in_passing(observer, |journal| {
            let baseline = journal.baseline(|blobs| project.capture().snapshot(blobs))?;
            let lab = project.into_lab(
                &baseline,
                &Host { cluster: None, ..self.host() },
                journal.blobs(),
            )?;
            let chosen = journal.spend(
                Purpose::SetUp,
                "sizing the cases",
                Cost::cpu(SIZING_CPU_SECONDS),
                |work| lab.choose_size(&baseline, longest, work),
            );
            chosen.map_err(|setback| match setback {
                Setback::Failed(error) => error,
                Setback::Rejected(rejection) => Error::new(ErrorKind::Baseline, rejection.detail)
                    .remedy("Mend that, and run the same command again."),
            })
        })
    }

    /// One try at `request` within the task's budget, and what it cost.
    pub fn ask_once(
        &self,
        proposer: &mut dyn Proposer,
        request: &Request,
        observer: Arc<dyn Observer>,
    ) -> Result<(Reply, Ledger)> {
        self.in_passing(observer, |journal| {
            match journal.spend(
                Purpose::SetUp,
                &proposer.name(),
                proposer.maximum(request),
                |work| proposer.propose(request, 0, work),
            )? {
                Generation::Replied(reply) => Ok((reply, journal.state().ledger.clone())),
                Generation::Failed(_, detail) => {
                    Err(Error::infrastructure(detail).remedy("Mend that, and ask again."))
                }
            }
        })
    }

    fn in_passing<T>(
        &self,
        observer: Arc<dyn Observer>,
        work: impl FnOnce(&Journal) -> Result<T>,
    ) -> Result<T> {
        let journal = self.create(&Opening::Check, serde_json::Value::Null, observer)?;
        let result = work(&journal);
        remove_tree(journal.folder())?;
        result
    }
}
