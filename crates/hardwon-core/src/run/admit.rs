//! From a stored reply to a candidate. Nothing is built until all of this has passed.

use super::Run;
use crate::{
    Attempt, Blobs, Cost, Event, Judged, Niche, Proposal, Purpose, Reason, Reply, Setback,
    Snapshot, clip,
};

/// Reading and parsing are bounded by the limits on the size of sources and replies.
pub(super) const CATALOG_CPU_SECONDS: f64 = 30.0;
const MAX_HYPOTHESIS_BYTES: usize = 2000;

impl Run {
    /// Returns the shortlisted parent, unless that is the baseline, and the candidate.
    pub(super) fn admit(&mut self, attempt: u32) -> Judged<(Option<Attempt>, Snapshot)> {
        self.warm_up()?;
        let baseline = self.baseline_artifact()?;
        let (journal, policy) = (&self.journal, &self.task.policy);
        journal.spend(Purpose::Catalog, "admission", Cost::cpu(CATALOG_CPU_SECONDS), |work| {
            work.metered(|| {
                let blobs = work.blobs();
                let (proposal, parent) = self.read(attempt, blobs)?;
                let candidate = policy.admit(&proposal, &parent, blobs)?;
                if policy.contract(&candidate, blobs)? != baseline.contract() {
                    return Err(Reason::Contract
                        .because("it changes what the task freezes")
                        .into());
                }
                let fingerprint = policy.fingerprint(&candidate, blobs)?;
                if fingerprint == policy.fingerprint(&parent, blobs)? {
                    return Err(Reason::NoChange
                        .because("it changes nothing but comments and spacing")
                        .into());
                }
                journal.append(Event::Admitted {
                    attempt,
                    candidate: blobs.put_value(&candidate)?,
                    fingerprint,
                    niche: Niche::of(&candidate, baseline.source(), blobs)?,
                })?;

                let search = &journal.state().search;
                Err(match search.first_with_fingerprint.get(&fingerprint) {
                    Some(0) => Reason::Duplicate.because("it is the baseline again"),
                    Some(first) => {
                        Reason::Duplicate.because(format!("it is the same as proposal {first}"))
                    }
                    None if self.history.is_barred(fingerprint)? => Reason::WrongAnswer
                        .because("it is barred: it failed an earlier confirmation"),
                    None => return Ok((search.shortlisted(proposal.parent).cloned(), candidate)),
                }
                .into())
            })
        })
    }

    /// Reads the reply against the first of its possible parents that it fits.
    fn read(&self, number: u32, blobs: &Blobs) -> Judged<(Proposal, Snapshot)> {
        let attempt = self.attempt_numbered(number);
        let mut reply: Reply = blobs.value(attempt.reply.expect("a reply has arrived"))?;
        reply.unusable.take().map_or(Ok(()), Err)?;
        if reply.parents.is_empty() {
            reply.parents.push(attempt.parent.to_string());
        }
        let mut stale = None;
        for name in &reply.parents {
            let Some(digest) = self.journal.state().search.parent_named(name) else {
                let detail = format!(
                    "the parent {name} is neither the baseline nor a shortlisted candidate"
                );
                stale.get_or_insert(Reason::Stale.because(detail));
                continue;
            };
            let parent: Snapshot = blobs.value(digest)?;
            match self.task.reader.read(&reply, &parent, blobs) {
                Err(Setback::Rejected(rejection)) if rejection.reason == Reason::Stale => {
                    stale.get_or_insert(rejection);
                }
                read => {
                    let proposal = read?;
                    let (hypothesis, stored) = (
                        clip(&proposal.hypothesis, MAX_HYPOTHESIS_BYTES),
                        blobs.put_value(&proposal)?,
                    );
                    self.journal.append(Event::Proposed {
                        attempt: number,
                        parent: digest,
                        hypothesis,
                        proposal: stored,
                    })?;
                    proposal.check_form(digest)?;
                    return Ok((proposal, parent));
                }
            }
        }
        Err(stale.expect("at least one parent was tried").into())
    }
}
