//! From a request to a stored reply.

use std::time::{Duration, Instant};

use super::Run;
use super::admit::CATALOG_CPU_SECONDS;
use crate::request::recollect;
use crate::{
    Cost, Error, Event, Failure, Generation, Outcome, ProcessGroup, Proposer, Purpose, Request,
    Result, Review, Work, unit,
};

/// Tries in one slot, when the provider says that its failure will pass.
const MAX_TRIES: u32 = 4;
const FIRST_WAIT: Duration = Duration::from_secs(1);
const LONGEST_WAIT: Duration = Duration::from_secs(120);

impl Run {
    /// The packet that the next proposer would get. `parent` names another parent than the run's choice.
    pub fn request(&mut self, parent: Option<&str>) -> Result<Request> {
        self.prepare()?;
        let (search, repairs) = {
            let state = self.journal.state();
            (state.search.clone(), state.charter.repairs)
        };
        let (parent, repair_of) = match parent {
            None => search.next_parent(repairs),
            Some(name) => {
                let unknown = || {
                    let message =
                        format!("{name} is neither the baseline nor a shortlisted candidate");
                    Error::input(message, "`hardwon status` lists the shortlisted candidates.")
                };
                (search.parent_named(name).ok_or_else(unknown)?, None)
            }
        };
        self.journal.spend(
            Purpose::Catalog,
            "the request",
            Cost::cpu(CATALOG_CPU_SECONDS),
            |work| {
                work.metered(|| {
                    let blobs = work.blobs();
                    let brief =
                        self.task.policy.brief(&blobs.value(parent)?, work.calibration(), blobs)?;
                    let untrusted_history = recollect(&search, repair_of, blobs)?;
                    let parent_result =
                        search.shortlisted(parent).map(|parent| parent.detail().to_owned());
                    Ok(Request {
                        parent,
                        parent_result,
                        attempt: search.attempts.len() as u32 + 1,
                        repair_of,
                        brief,
                        untrusted_history,
                    })
                })
            },
        )
    }

    /// Takes a slot and asks. No slot is taken unless the reply could also be evaluated.
    pub(super) fn generate(&mut self, proposer: &mut dyn Proposer, review: Review) -> Result<u32> {
        self.refuse_while_processes_live()?;
        let slot = Cost::of(unit::PROPOSALS, 1.0);
        self.journal.check_room(Purpose::Proposal, "another proposal", &slot)?;
        self.warm_up()?;
        self.journal.check_time(
            Purpose::Proposal,
            "another proposal",
            proposer.reserved_seconds(),
        )?;
        let request = self.request(None)?;
        let maximum = proposer.maximum(&request);
        self.journal.check_room(
            Purpose::Proposal,
            "another proposal",
            &(self.evaluation_maximum()? + &maximum),
        )?;

        let (journal, name) = (&self.journal, proposer.name());
        let Request { attempt, parent, repair_of, .. } = request;
        let turn = journal.state().search.turns_of(&name);
        let stored = journal.blobs().put_value(&request)?;
        journal.append(Event::Started {
            attempt,
            proposer: name.clone(),
            parent,
            repair_of,
            request: stored,
            review,
        })?;
        for tries in 1.. {
            self.refuse_while_processes_live()?;
            let ask = |work: &Work| proposer.propose(&request, turn, work);
            let (failure, detail) =
                match journal.spend(Purpose::Proposal, &name, maximum.clone(), ask)? {
                    Generation::Failed(failure, detail) => (failure, detail),
                    Generation::Replied(reply) => {
                        journal.append(Event::Replied {
                            attempt,
                            reply: journal.blobs().put_value(&reply)?,
                            attested: reply.attested,
                        })?;
                        break;
                    }
                };
            journal.append(Event::TryFailed { attempt, detail: detail.clone() })?;
            if let Failure::Passing(asked) = failure {
                let wait = asked.unwrap_or(FIRST_WAIT * 2u32.pow(tries - 1));
                let fits = journal.check_room(Purpose::Proposal, &name, &maximum).is_ok();
                if tries < MAX_TRIES && wait <= LONGEST_WAIT && fits {
                    self.wait(wait)?;
                    continue;
                }
            }
            let error = Error::provider(&detail);
            journal.append(Event::Decided {
                attempt,
                outcome: Outcome::GenerationUnknown { detail },
            })?;
            return if failure == Failure::Broken { Ok(attempt) } else { Err(error) };
        }
        self.note_stopped_processes()?;
        Ok(attempt)
    }

    /// Returns an attempt whose processes may still be spending, if there is one.
    fn note_stopped_processes(&self) -> Result<Option<(u32, ProcessGroup)>> {
        let recorded: Vec<_> = self
            .journal
            .state()
            .search
            .attempts
            .iter()
            .filter_map(|attempt| Some((attempt.number, attempt.process.clone()?)))
            .collect();
        let (gone, mut live): (Vec<_>, Vec<_>) =
            recorded.into_iter().partition(|(_, group)| group.is_gone());
        gone.into_iter().try_for_each(|(attempt, _)| {
            self.journal.append(Event::Stopped { attempt, on_the_word_of: None })
        })?;
        Ok(live.pop())
    }

    fn refuse_while_processes_live(&self) -> Result<()> {
        match self.note_stopped_processes()? {
            None => Ok(()),
            Some((attempt, ProcessGroup { id, .. })) => Err(Error::infrastructure(format!("the process group {id}, which was generating proposal {attempt}, is still alive"))
                .remedy(format!("Wait for it or end it. If you know that it has stopped: hardwon review reject {attempt} --confirmed-stopped --reason TEXT"))),
        }
    }

    fn wait(&self, wait: Duration) -> Result<()> {
        let (observer, began) = (self.journal.observer(), Instant::now());
        while let Some(left) = wait.checked_sub(began.elapsed()) {
            if observer.is_interrupted() {
                return Err(Error::interrupted());
            }
            observer.progress(
                "waiting to try again",
                began.elapsed().as_secs() as usize,
                wait.as_secs() as usize,
            );
            std::thread::sleep(left.min(Duration::from_millis(100)));
        }
        Ok(())
    }
}
