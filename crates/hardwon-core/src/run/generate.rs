//! From a request to a stored reply.

use std::time::{Duration, Instant};

use super::Run;
use super::admit::CATALOG_CPU_SECONDS;
use crate::request::{SecondParent, digest_of, recollect};
use crate::{
    Choice, Cost, Digest, Error, Event, Failure, Generation, Journal, Outcome, ProcessGroup,
    Proposer, Purpose, Request, Result, Review, Work, unit,
};

/// Tries in one slot, when the provider says that its failure will pass.
const MAX_TRIES: u32 = 4;
const FIRST_WAIT: Duration = Duration::from_secs(1);
const LONGEST_WAIT: Duration = Duration::from_secs(120);

/// A slot that is taken, with the first try at its request reserved.
pub(super) struct Slot {
    request: Request,
    name: String,
    turn: usize,
    maximum: Cost,
    reservation: u64,
}

impl Slot {
    pub fn number(&self) -> u32 {
        self.request.attempt
    }
}

impl Run {
    /// The packet that the next proposer would get. `parent` names another parent than the run's choice.
    pub fn request(&mut self, parent: Option<&str>) -> Result<Request> {
        self.prepare()?;
        let named = |name: &str| {
            let search = &self.journal.state().search;
            let unknown = || {
                Error::input(
                    format!("{name} is neither the baseline nor a shortlisted candidate"),
                    "`hardwon status` lists the shortlisted candidates.",
                )
            };
            let parent = search.shortlisted(search.parent_named(name).ok_or_else(unknown)?);
            Ok::<_, Error>(Choice {
                parent: parent.map(|parent| parent.number),
                second_parent: None,
                island: parent.map_or(0, |parent| parent.island),
            })
        };
        let (choice, repair_of) = parent
            .map(named)
            .transpose()?
            .map_or_else(|| self.choose(true), |choice| (choice, None));
        self.request_for(choice, repair_of)
    }

    /// The only source of chance in the choices for the next attempt.
    pub(super) fn luck(&self) -> Digest {
        let state = self.journal.state();
        Digest::of_value(&(state.charter.seed, state.search.attempts.len()))
    }

    fn choose(&self, may_repair: bool) -> (Choice, Option<u32>) {
        let luck = self.luck();
        let state = self.journal.state();
        match state
            .search
            .next_repair(state.charter.repairs)
            .filter(|_| may_repair && self.strategy.learns())
        {
            Some(failed) => {
                let parent = state.search.shortlisted(failed.parent).map(|parent| parent.number);
                (Choice { parent, second_parent: None, island: failed.island }, Some(failed.number))
            }
            None => (self.strategy.choose(&state.search, luck), None),
        }
    }

    fn request_for(&self, choice: Choice, repair_of: Option<u32>) -> Result<Request> {
        let shortlisted = |number: Option<u32>| {
            let attempt = number
                .map(|number| self.attempt_numbered(number))
                .filter(|attempt| attempt.score().is_some())?;
            Some((attempt.candidate?, attempt))
        };
        let (baseline, learns) = (self.journal.state().search.baseline, self.strategy.learns());
        let (parent, second) = (shortlisted(choice.parent), shortlisted(choice.second_parent));
        self.journal.spend(
            Purpose::Catalog,
            "the request",
            Cost::cpu(CATALOG_CPU_SECONDS),
            |work| {
                work.metered(|| {
                    let blobs = work.blobs();
                    let brief_of = |snapshot| {
                        self.task.policy.brief(&blobs.value(snapshot)?, work.calibration(), blobs)
                    };
                    let digest = parent.as_ref().map_or(baseline, |&(digest, _)| digest);
                    let brief = brief_of(digest)?;
                    let second_parent = second.map(|(digest, attempt)| {
                        let files = brief_of(digest)?
                            .files
                            .into_iter()
                            .filter(|file| !brief.files.contains(file))
                            .collect();
                        Ok::<_, Error>(SecondParent {
                            result: attempt.detail().lines().next().unwrap_or_default().to_owned(),
                            files,
                        })
                    });
                    let second_parent = second_parent.transpose()?;
                    let search = &self.journal.state().search;
                    Ok(Request {
                        parent: digest,
                        parent_gain: parent
                            .as_ref()
                            .and_then(|(_, attempt)| attempt.score())
                            .unwrap_or(0.0),
                        parent_result: parent.map(|(_, attempt)| attempt.detail().to_owned()),
                        second_parent,
                        attempt: search.attempts.len() as u32 + 1,
                        repair_of,
                        brief,
                        untrusted_digest: digest_of(search).filter(|_| learns),
                        untrusted_history: if learns {
                            recollect(search, repair_of, blobs)?
                        } else {
                            Vec::new()
                        },
                    })
                })
            },
        )
    }

    /// No slot is taken unless the reply could also be evaluated.
    pub(super) fn take_slot(
        &mut self,
        proposer: &dyn Proposer,
        name: String,
        review: Review,
        choice: Option<Choice>,
    ) -> Result<Box<Slot>> {
        let journal = self.journal.clone();
        refuse_while_processes_live(&journal, |attempt| !self.in_flight.contains(&attempt))?;
        journal.check_room(
            Purpose::Proposal,
            "another proposal",
            &Cost::of(unit::PROPOSALS, 1.0),
        )?;
        self.warm_up()?;
        journal.check_time(Purpose::Proposal, "another proposal", proposer.reserved_seconds())?;
        let (choice, repair_of) =
            choice.map_or_else(|| self.choose(proposer.repairs()), |choice| (choice, None));
        let request = self.request_for(choice, repair_of)?;
        let (maximum, evaluation) = (proposer.maximum(&request), self.evaluation_maximum()?);
        let needed =
            (0..=self.in_flight.len()).fold(maximum.clone(), |needed, _| needed + &evaluation);
        journal.check_room(Purpose::Proposal, "another proposal", &needed)?;

        let turn = journal.state().search.turns_of(&name);
        journal.append(Event::Started {
            attempt: request.attempt,
            proposer: name.clone(),
            parent: request.parent,
            second_parent: choice.second_parent,
            island: choice.island,
            repair_of,
            request: journal.blobs().put_value(&request)?,
            review,
        })?;
        let reservation = journal.reserve(Purpose::Proposal, &name, maximum.clone())?;
        Ok(Box::new(Slot { request, name, turn, maximum, reservation }))
    }
}

/// The exchange with a proposer. It needs only the journal, so it can run beside evaluations.
pub(super) struct Call<'a> {
    journal: &'a Journal,
    slot: &'a Slot,
}

impl<'a> Call<'a> {
    pub fn new(journal: &'a Journal, slot: &'a Slot) -> Self {
        Self { journal, slot }
    }

    pub fn ask(&self, proposer: &mut dyn Proposer) -> Result<()> {
        let (journal, Slot { request, name, turn, maximum, .. }) = (self.journal, self.slot);
        let (attempt, mut reservation) = (request.attempt, self.slot.reservation);
        for tries in 1.. {
            let (failure, detail) =
                match journal.settle(reservation, maximum.clone(), |work: &Work| {
                    proposer.propose(request, *turn, work)
                })? {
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
                if tries < MAX_TRIES
                    && wait <= LONGEST_WAIT
                    && journal.check_room(Purpose::Proposal, name, maximum).is_ok()
                {
                    self.wait(wait)?;
                    refuse_while_processes_live(journal, |other| other == attempt)?;
                    reservation = journal.reserve(Purpose::Proposal, name, maximum.clone())?;
                    continue;
                }
            }
            let error = Error::provider(&detail);
            journal.append(Event::Decided {
                attempt,
                outcome: Outcome::GenerationUnknown { detail },
            })?;
            return if failure == Failure::Broken { Ok(()) } else { Err(error) };
        }
        note_stopped_processes(journal, |other| other == attempt).map(drop)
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

/// Returns one of the attempts `among` whose processes may still be spending, if there is one.
fn note_stopped_processes(
    journal: &Journal,
    among: impl Fn(u32) -> bool,
) -> Result<Option<(u32, ProcessGroup)>> {
    let recorded: Vec<_> = {
        let search = &journal.state().search;
        search
            .spawned
            .iter()
            .filter(|&&attempt| among(attempt))
            .filter_map(|&attempt| Some((attempt, search.attempt(attempt)?.process.clone()?)))
            .collect()
    };
    let (gone, mut live): (Vec<_>, Vec<_>) =
        recorded.into_iter().partition(|(_, group)| group.is_gone());
    gone.into_iter().try_for_each(|(attempt, _)| {
        journal.append(Event::Stopped { attempt, on_the_word_of: None })
    })?;
    Ok(live.pop())
}

fn refuse_while_processes_live(journal: &Journal, among: impl Fn(u32) -> bool) -> Result<()> {
    match note_stopped_processes(journal, among)? {
        None => Ok(()),
        Some((attempt, ProcessGroup { id, .. })) => Err(Error::infrastructure(format!("the process group {id}, which was generating proposal {attempt}, is still alive"))
            .remedy(format!("Wait for it or end it. If you know that it has stopped: hardwon review reject {attempt} --confirmed-stopped --reason TEXT"))),
    }
}
