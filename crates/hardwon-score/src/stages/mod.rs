//! The public panel, and the sealed comparison.

mod panel;
mod sealed;

use hardwon_core::{Artifact, Digest, Error, Reason, Result, Work};
use hardwon_jobs::{failure, last_words};

pub(crate) use panel::{Panel, STAGE, Standing};
pub(crate) use sealed::Sealed;

use crate::Lab;

impl Lab {
    /// Stores the case for the `index`-th seed from `source`. Of a sealed one's failure, nothing is quoted.
    fn generate(
        &self,
        baseline: &Artifact,
        source: Digest,
        index: usize,
        is_sealed: bool,
        work: &Work,
    ) -> Result<Digest> {
        // Every language's generators take a seed of 31 bits.
        let seed = (source.draw("seed", index as u64) >> 33).to_string();
        let mut original = self.original.lock().expect("no thread panics at the stage");
        let command = self.project.generate.as_ref().expect("the task has a generator");
        let receipt = self.runner.run(
            self.project.toolchain.job(
                command,
                &[("{seed}", seed.clone())],
                original.show(baseline, work.blobs())?,
                self.limits(),
            ),
            work,
        )?;
        if let Some(rejection) = failure("the generator", &receipt, &self.limits(), Reason::Crash)?
        {
            let cause = if is_sealed {
                "a sealed seed".into()
            } else {
                format!("the seed {seed}\n{}", last_words(&receipt, 1500)?)
            };
            return Err(Error::input(
                format!("{} for {cause}", rejection.detail),
                "`generate` must print one case for any seed below 2^31, and exit with 0.",
            ));
        }
        work.blobs().put_reader(receipt.stdout.reader()?)
    }
}
