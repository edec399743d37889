//! The review gate: a proposal waits, unevaluated, until someone approves its exact hash.

use super::Run;
use crate::{
    Attempt, Digest, Error, ErrorKind, Event, Journal, Outcome, Proposer, Reason, Result, Review,
};

impl Run {
    /// Takes one slot and asks `proposer`. A reply that gives a candidate waits for review.
    pub fn propose(&mut self, proposer: &mut dyn Proposer) -> Result<Attempt> {
        self.refuse_while_pending()?;
        self.attempt_under(proposer, Review::Required)
    }

    /// Puts a pending proposal through every public gate, in the slot that it has.
    pub fn approve(&mut self, number: u32, sha256: Digest, attested: bool) -> Result<Attempt> {
        self.prepare()?;
        if self.journal.pending(number)?.proposal != Some(sha256) {
            return Err(Error::input(
                format!("that is not the SHA-256 of proposal {number}"),
                format!("Read it with `hardwon review show {number}`, which gives the hash."),
            ));
        }
        self.journal.append(Event::Approved { attempt: number, sha256, attested })?;
        self.decide(number)?;
        Ok(self.attempt_numbered(number))
    }

    pub(super) fn refuse_while_pending(&self) -> Result<()> {
        match self.journal.state().search.pending().next() {
            Some(Attempt { number, .. }) => Err(Error::new(
                ErrorKind::Review,
                format!("proposal {number} is waiting for review"),
            )
            .remedy(format!(
                "Read it with `hardwon review show {number}`, and approve or reject it."
            ))),
            None => Ok(()),
        }
    }
}

impl Journal {
    /// Turns a pending proposal down. Its slot and its charges stay.
    pub fn reject(&self, number: u32, reason: &str) -> Result<()> {
        self.check_not_halted()?;
        self.pending(number)?;
        let rejection = Reason::Declined.because(format!("the reviewer said: {reason}"));
        self.append(Event::Decided { attempt: number, outcome: Outcome::Rejected(rejection) })
    }

    /// Records the operator's word that the processes of an interrupted generation have stopped.
    /// It refunds nothing, and clears no halt.
    pub fn confirm_stopped(&self, number: u32, reason: &str) -> Result<()> {
        if self.state().search.attempt(number).is_none_or(|attempt| attempt.process.is_none()) {
            return Err(Error::input(
                format!("proposal {number} has no process on record"),
                "Leave out --confirmed-stopped.",
            ));
        }
        self.append(Event::Stopped { attempt: number, on_the_word_of: Some(reason.to_owned()) })
    }

    fn pending(&self, number: u32) -> Result<Attempt> {
        let attempt =
            self.state().search.pending().find(|attempt| attempt.number == number).cloned();
        attempt.ok_or_else(|| Error::input(format!("proposal {number} is not waiting for review"), "`hardwon status` lists the proposals. To clear an interrupted one's process, add --confirmed-stopped."))
    }
}
