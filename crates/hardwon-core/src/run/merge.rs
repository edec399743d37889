//! Joins winning edits that touch different nodes. It takes a slot, and no model.

use std::collections::BTreeSet;

use super::Run;
use super::admit::CATALOG_CPU_SECONDS;
use super::generate::Call;
use crate::{
    Attempt, Choice, Cost, Generation, Proposal, Proposer, Purpose, Reply, Request, Result, Review,
    Setback, Snapshot, Work,
};

/// How far down the shortlist partners for the leader are sought.
const PARTNERS: usize = 8;

struct Merged(Reply);

impl Proposer for Merged {
    fn name(&self) -> String {
        "a merge of two winners".into()
    }

    fn propose(&mut self, _: &Request, _: usize, _: &Work) -> Result<Generation> {
        Ok(Generation::Replied(self.0.clone()))
    }
}

impl Run {
    /// Tries another winner's edits on the leader, if they fit it. `tried` holds the pairs that were looked at.
    pub(super) fn merge(&mut self, tried: &mut BTreeSet<(u32, u32)>) -> Result<bool> {
        if !(self.task.policy.merges() && self.strategy.learns()) {
            return Ok(false);
        }
        let winners: Vec<Attempt> =
            self.journal.state().search.shortlist().take(1 + PARTNERS).cloned().collect();
        let Some((leader, others)) = winners.split_first() else { return Ok(false) };
        for other in others.iter().filter(|other| tried.insert((leader.number, other.number))) {
            if let Some(proposal) = self.merged(leader, other)? {
                let mut proposer = Merged(Reply {
                    attested: leader.attested && other.attested,
                    ..Reply::from(&proposal)
                });
                let choice = Choice {
                    parent: Some(leader.number),
                    second_parent: Some(other.number),
                    island: leader.island,
                };
                let slot =
                    self.take_slot(&proposer, proposer.name(), Review::None, Some(choice))?;
                Call::new(&self.journal, &slot).ask(&mut proposer)?;
                return self.decide(slot.number()).map(|()| true);
            }
        }
        Ok(false)
    }

    /// An edit names its node by hash, so it fits wherever that node is as it was.
    fn merged(&self, leader: &Attempt, other: &Attempt) -> Result<Option<Proposal>> {
        let (parent, policy) = (leader.candidate.expect("it is shortlisted"), &self.task.policy);
        self.journal.spend(Purpose::Catalog, "a merge", Cost::cpu(CATALOG_CPU_SECONDS), |work| {
            work.metered(|| {
                let blobs = work.blobs();
                let Proposal { hypothesis, edits, .. } =
                    blobs.value(other.proposal.expect("it is shortlisted"))?;
                let proposal = Proposal {
                    hypothesis: format!(
                        "Proposal {} on top of {}: {hypothesis}",
                        other.number, leader.number
                    ),
                    parent,
                    edits,
                };
                let fingerprint =
                    match policy.admit(&proposal, &blobs.value::<Snapshot>(parent)?, blobs) {
                        Ok(candidate) => policy.fingerprint(&candidate, blobs)?,
                        Err(Setback::Rejected(_)) => return Ok(None),
                        Err(Setback::Failed(error)) => return Err(error),
                    };
                Ok((!self.journal.state().search.first_with_fingerprint.contains_key(&fingerprint))
                    .then_some(proposal))
            })
        })
    }
}
