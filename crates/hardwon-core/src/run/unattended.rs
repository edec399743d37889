//! The unattended search: who is asked next, what overlaps with what, and when it stops.

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc;

use super::Run;
use super::generate::{Call, Slot};
use crate::search::choose_proposer;
use crate::{Error, ErrorKind, Outcome, Phase, Proposer, Result, Review};

/// Exchanges that may break in a row, for each that is under way at once, before a provider counts as down.
const MAX_BROKEN_EXCHANGES: usize = 2;
/// These are made one by one, so that a wrong key or model costs little and the first failures are learned from.
const SERIAL_ATTEMPTS: usize = 2;

/// A proposer, and how it is asked.
pub enum Member<'p> {
    /// Between evaluations, one request at a time.
    InTurn(&'p mut dyn Proposer),
    /// While candidates are evaluated, one request for each copy. It must leave the machine's cores alone.
    Overlapping(Vec<&'p mut (dyn Proposer + Send)>),
}

/// When a search stops before its budget does.
#[derive(Clone, Copy, Debug, Default)]
pub struct Stopping {
    /// A result that is good enough, in the task's own units.
    pub target: Option<f64>,
    /// How many proposals in a row may bring no new best.
    pub patience: Option<u32>,
}

/// Why a search ended.
#[derive(Clone, Debug)]
pub enum Stop {
    /// No proposer has more replies.
    Exhausted,
    /// The budget has no room for another proposal.
    Budget(Error),
    /// The finalist was frozen earlier.
    Frozen,
    /// The target was reached.
    Target,
    /// Nothing has improved for too long.
    Stagnation,
}

impl Member<'_> {
    /// Nothing, while all its copies are at work.
    fn idle(&mut self) -> Option<&mut dyn Proposer> {
        match self {
            Self::InTurn(proposer) => Some(&mut **proposer),
            Self::Overlapping(copies) => copies.last_mut().map(|copy| &mut **copy as _),
        }
    }
}

impl Run {
    /// Takes proposals from one proposer until it or the budget runs out.
    pub fn search(&mut self, proposer: &mut dyn Proposer) -> Result<Stop> {
        self.search_with(vec![Member::InTurn(proposer)], Stopping::default())
    }

    /// Shares the budget among `team`. A reply that was paid for is always evaluated.
    pub fn search_with(&mut self, mut team: Vec<Member>, stopping: Stopping) -> Result<Stop> {
        if self.journal.state().phase == Phase::Confirming {
            return Ok(Stop::Frozen);
        }
        self.prepare()?;
        let mut names: Vec<String> = Vec::new();
        for name in team.iter_mut().filter_map(|member| Some(member.idle()?.name())) {
            names.push(if names.contains(&name) {
                format!("{name} ({})", names.len() + 1)
            } else {
                name
            });
        }
        let width = team
            .iter()
            .map(|member| if let Member::Overlapping(copies) = member { copies.len() } else { 1 })
            .max()
            .unwrap_or(1);
        let (journal, (sender, replies)) = (self.journal.clone(), mpsc::channel());
        let (mut broken, mut merged) = (Vec::new(), BTreeSet::new());

        let ending = std::thread::scope(|scope| {
            let mut ending: Option<Result<Stop>> = None;
            loop {
                let width = if self.journal.state().search.attempts.len() < SERIAL_ATTEMPTS {
                    1
                } else {
                    width
                };
                let mut arrived = None;
                if ending.is_none() && self.in_flight.len() < width {
                    match self.next_slot(&mut team, &names, stopping, &mut merged) {
                        Ok(Next::Judged) => continue,
                        Ok(Next::Ask(index, slot)) => match &mut team[index] {
                            Member::InTurn(proposer) => {
                                arrived = Some((
                                    index,
                                    slot.number(),
                                    Call::new(&journal, &slot).ask(&mut **proposer),
                                ))
                            }
                            Member::Overlapping(copies) => {
                                let (copy, sender, journal) =
                                    (copies.pop().expect("it was idle"), sender.clone(), &journal);
                                self.in_flight.insert(slot.number());
                                scope.spawn(move || {
                                    // The loop waits for this thread's word, so a panic must give one too.
                                    let asked = catch_unwind(AssertUnwindSafe(|| {
                                        Call::new(journal, &slot).ask(&mut *copy)
                                    }));
                                    let asked = asked.unwrap_or_else(|_| {
                                        Err(Error::infrastructure("a proposer panicked"))
                                    });
                                    sender.send((index, slot.number(), asked, copy))
                                });
                                continue;
                            }
                        },
                        // What is under way may yet give its reservation back, or be worth merging.
                        Ok(Next::Stop(Stop::Budget(_) | Stop::Exhausted))
                            if !self.in_flight.is_empty() => {}
                        Ok(Next::Stop(stop)) => ending = Some(Ok(stop)),
                        Err(error) => ending = Some(Err(error)),
                    }
                }
                let (index, number, asked) = match arrived {
                    Some(arrived) => arrived,
                    None if self.in_flight.is_empty() => {
                        break ending.expect("it stopped with nothing under way");
                    }
                    None => {
                        let (index, number, asked, copy) =
                            replies.recv().expect("this thread holds a sender");
                        if let Member::Overlapping(copies) = &mut team[index] {
                            copies.push(copy);
                        }
                        self.in_flight.remove(&number);
                        (index, number, asked)
                    }
                };
                // After a failure, replies stay on record for the next start.
                let has_failed =
                    matches!(&ending, Some(Err(error)) if error.kind != ErrorKind::Review);
                let judged = asked.and_then(|()| {
                    if has_failed {
                        Ok(())
                    } else {
                        self.judge(number, team[index].idle(), &mut broken)
                    }
                });
                let down = (broken.len() >= MAX_BROKEN_EXCHANGES * width)
                    .then(|| Error::provider(&broken[0]));
                match judged.err().or(down).filter(|_| !has_failed) {
                    Some(error) if error.kind == ErrorKind::Budget => {
                        ending = Some(Ok(Stop::Budget(error)))
                    }
                    Some(error) => ending = Some(Err(error)),
                    None => {}
                }
            }
        });
        match broken
            .last()
            .filter(|_| ending.is_ok() && self.journal.state().search.best().is_none())
        {
            Some(detail) => Err(Error::provider(detail)),
            None => ending,
        }
    }

    fn judge(
        &mut self,
        number: u32,
        proposer: Option<&mut dyn Proposer>,
        broken: &mut Vec<String>,
    ) -> Result<()> {
        self.decide(number)?;
        let attempt = self.attempt_numbered(number);
        match &attempt.outcome {
            Some(Outcome::GenerationUnknown { detail }) => broken.push(detail.clone()),
            _ => broken.clear(),
        }
        proposer.into_iter().for_each(|proposer| proposer.hear(self.standing(&attempt)));
        self.check_leader()
    }

    fn next_slot(
        &mut self,
        team: &mut [Member],
        names: &[String],
        stopping: Stopping,
        merged: &mut BTreeSet<(u32, u32)>,
    ) -> Result<Next> {
        self.refuse_while_pending()?;
        if let Some(stop) = self.reason_to_stop(stopping)? {
            return Ok(Next::Stop(stop));
        }
        let mut next = || {
            if self.merge(merged)? {
                return self.check_leader().map(|()| Next::Judged);
            }
            let (ready, accounts): (Vec<usize>, Vec<_>) = {
                let search = &self.journal.state().search;
                let has_reply = |&index: &usize| {
                    team[index]
                        .idle()
                        .is_some_and(|proposer| proposer.has_reply(search.turns_of(&names[index])))
                };
                (0..names.len())
                    .filter(has_reply)
                    .map(|index| {
                        (index, search.accounts.get(&names[index]).cloned().unwrap_or_default())
                    })
                    .unzip()
            };
            let (mut refusal, chosen) =
                (None, if ready.len() > 1 { choose_proposer(&accounts, self.luck()) } else { 0 });
            // A cheaper proposer may still fit the budget.
            for &index in ready.iter().cycle().skip(chosen).take(ready.len()) {
                let proposer = team[index].idle().expect("it is ready");
                match self.take_slot(
                    proposer,
                    names[index].clone(),
                    if proposer.needs_review() { Review::Required } else { Review::None },
                    None,
                ) {
                    Err(error) if error.kind == ErrorKind::Budget => refusal = Some(error),
                    slot => return slot.map(|slot| Next::Ask(index, slot)),
                }
            }
            refusal.map_or(Ok(Next::Stop(Stop::Exhausted)), Err)
        };
        match next() {
            Err(error) if error.kind == ErrorKind::Budget => Ok(Next::Stop(Stop::Budget(error))),
            next => next,
        }
    }

    fn reason_to_stop(&mut self, Stopping { target, patience }: Stopping) -> Result<Option<Stop>> {
        let is_reached = |run: &Self| {
            let (state, mut measuring) = (
                run.journal.state(),
                run.task.verifiers.iter().filter(|verifier| verifier.measures().is_some()),
            );
            let needed = target
                .zip(measuring.next_back())
                .map(|(target, verifier)| verifier.gain_at(target, &state.calibration))
                .transpose()?;
            Ok::<_, Error>(needed.is_some_and(|needed| {
                state.search.best().and_then(|best| best.score()).unwrap_or(0.0) >= needed
            }))
        };
        // A search doesn't end on the strength of one measurement.
        if is_reached(self)? && self.settle_leader().and_then(|()| is_reached(self))? {
            return Ok(Some(Stop::Target));
        }
        let search = &self.journal.state().search;
        Ok(patience
            .filter(|&patience| search.attempts.len() as u32 - search.last_advance >= patience)
            .map(|_| Stop::Stagnation))
    }
}

enum Next {
    /// A slot is taken for the member with this index.
    Ask(usize, Box<Slot>),
    /// An attempt was made and judged without any proposer.
    Judged,
    Stop(Stop),
}
