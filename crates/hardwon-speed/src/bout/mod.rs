//! Runs two artifacts on the same cases, and judges their answers from outside both.

mod judge;
mod numbers;
mod player;

use std::collections::HashSet;
use std::fs::File;
use std::io::Read;
use std::sync::atomic::{AtomicBool, Ordering};

use hardwon_core::{
    Digest, Error, Judged, Metric, Pair, PairKind, Rejection, Result, Side, Work, clip,
};
use hardwon_jobs::{CaseFile, Post, map_in_parallel};

pub(crate) use numbers::count_non_finite;
pub(crate) use player::Player;

use crate::trees::Tree;
use crate::{Lab, Mode};

const SHOWN_INPUT_BYTES: u64 = 1000;
const UNTIMED_PER_SITTING: usize = 20;
const SITTINGS_AT_ONCE: usize = 40;

#[derive(Clone, Copy)]
pub(crate) struct Bout<'a> {
    pub lab: &'a Lab,
    /// The user's original program. The checker runs from it.
    pub original: &'a Tree,
    /// The program to beat.
    pub holder: &'a Tree,
    pub challenger: &'a Tree,
    pub nonce: Digest,
    /// What decides which side starts each pair.
    pub order: Digest,
    /// The public cases, and how many of them warm a resident process.
    pub warm_up: (&'a [Digest], usize),
    /// The timed cases that one pair of resident processes answers.
    pub timed_per_sitting: usize,
    pub work: &'a Work<'a>,
}

/// A pair, and for a fault the words that explain it. Those words are as secret as the case.
pub(crate) struct Round {
    pub pair: Pair,
    pub complaint: Option<Rejection>,
}

impl Round {
    /// The pair, or its fault with the start of the case, which must be public.
    pub fn public(self, work: &Work) -> Judged<Pair> {
        let Some(complaint) = self.complaint else {
            return Ok(self.pair);
        };
        let mut start = Vec::new();
        File::open(work.blobs().path(self.pair.case))?
            .take(SHOWN_INPUT_BYTES + 4)
            .read_to_end(&mut start)?;
        Err(Rejection {
            input: Some(clip(&String::from_utf8_lossy(&start), SHOWN_INPUT_BYTES as usize)),
            ..complaint
        }
        .into())
    }
}

impl Bout<'_> {
    /// Plays `cases` as the pairs from number `first` on, and hands each round in order to `goes_on`
    /// until that says no or a side is at fault.
    pub fn play<E: From<Error>>(
        &self,
        role: PairKind,
        first: usize,
        cases: &[CaseFile],
        mut goes_on: impl FnMut(usize, Round) -> Result<bool, E>,
    ) -> Result<(), E> {
        let numbered: Vec<(usize, &CaseFile)> = (first..).zip(cases).collect();
        let sittings: Vec<_> = numbered.chunks(self.sitting_length(role, cases)).collect();
        // Timed pairs have the machine to themselves, and wall time means nothing in a crowd.
        if role == PairKind::Timed || self.lab.project.settings.metric == Metric::Wall {
            for sitting in sittings {
                if !self.sit(role, sitting, &mut goes_on)? {
                    break;
                }
            }
            return Ok(());
        }
        let is_open = AtomicBool::new(true);
        for some in sittings.chunks(SITTINGS_AT_ONCE) {
            let played = map_in_parallel(self.lab.workers, some, |sitting| {
                let mut rounds = Vec::new();
                let mut keep = |index, round| {
                    rounds.push((index, round));
                    Ok::<_, Error>(true)
                };
                if is_open.load(Ordering::Relaxed) && !self.sit(role, sitting, &mut keep)? {
                    is_open.store(false, Ordering::Relaxed);
                }
                Ok(rounds)
            })?;
            for (index, round) in played.into_iter().flatten() {
                let is_sound = round.complaint.is_none();
                if !(goes_on(index, round)? && is_sound) {
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    /// Plays public cases for their answers alone.
    pub fn check(&self, role: PairKind, cases: &[Digest]) -> Judged<()> {
        self.play(role, 0, &CaseFile::all_stored(cases, self.work), |_, round| {
            round.public(self.work).map(|_| true)
        })
    }

    /// No process may see a timed case twice, its warm-up included.
    fn sitting_length(&self, role: PairKind, cases: &[CaseFile]) -> usize {
        let wanted = match (self.lab.project.settings.mode, role) {
            (Mode::Process, _) | (_, PairKind::Extra) => return 1,
            (_, PairKind::Timed) => self.timed_per_sitting,
            (_, PairKind::Untimed) => UNTIMED_PER_SITTING,
        };
        let (distinct, (public, _)) =
            (cases.iter().map(|case| case.digest).collect::<HashSet<_>>(), self.warm_up);
        let spared = if public.iter().any(|case| distinct.contains(case)) {
            public.len() / 2
        } else {
            wanted
        };
        wanted.min(distinct.len()).min(spared).max(1)
    }

    /// Plays `cases` on one machine. If that is lost, fresh players on another take up the rest.
    fn sit<E: From<Error>>(
        &self,
        role: PairKind,
        mut cases: &[(usize, &CaseFile)],
        goes_on: &mut impl FnMut(usize, Round) -> Result<bool, E>,
    ) -> Result<bool, E> {
        self.lab.runner.dispatch(self.work, |post| {
            self.sit_at(post, role, cases, &mut |index, round| {
                cases = &cases[1..];
                goes_on(index, round)
            })
        })
    }

    /// Plays the cases that one pair of players answers, and says whether to go on.
    fn sit_at<E: From<Error>>(
        &self,
        post: &Post,
        role: PairKind,
        cases: &[(usize, &CaseFile)],
        goes_on: &mut impl FnMut(usize, Round) -> Result<bool, E>,
    ) -> Result<bool, E> {
        let (number, opening) = cases[0];
        let is_warmed = self.lab.project.settings.mode == Mode::Resident && role != PairKind::Extra;
        let fresh =
            self.warm_up.0.iter().filter(|&&public| {
                is_warmed && cases.iter().all(|(_, case)| case.digest != public)
            });
        let warm_up: Vec<_> = fresh
            .cycle()
            .take(self.warm_up.1)
            .map(|&case| CaseFile::stored(case, self.work))
            .collect();
        let mut players = map_in_parallel(
            if is_warmed { self.lab.workers } else { 1 },
            [self.holder, self.challenger],
            |tree| {
                let mut player = Player::new(self.lab, post, tree, opening.digest);
                player.warm_up(&warm_up, self.work).map(|failure| (player, failure))
            },
        )?;

        for &(index, mut case) in cases {
            let first = first_side(self.order, index);
            let core =
                (role == PairKind::Timed).then(|| self.order.draw("core", number as u64) as u16);
            players.iter_mut().for_each(|(player, _)| player.wake_on(core.map(usize::from)));
            // A failure in the warm-up stands in for the pair.
            case = players
                .iter()
                .find_map(|(_, failure)| failure.as_ref())
                .map_or(case, |&(warming, _)| warming);
            let mut answer = |side: Side| {
                let (player, failure) = &mut players[usize::from(side == Side::Finalist)];
                failure.take().map_or_else(
                    || player.answer(&case.path, self.work),
                    |(_, receipt)| Ok(receipt),
                )
            };
            // Nothing is stored between the two runs, so that both meet the same machine.
            let receipts = match first {
                Side::Baseline => [answer(Side::Baseline)?, answer(Side::Finalist)?],
                Side::Finalist => {
                    let challenged = answer(Side::Finalist)?;
                    [answer(Side::Baseline)?, challenged]
                }
            };
            let mut round = self.judge(role, case, first, receipts, (post, opening.digest))?;
            round.pair.sitting = is_warmed.then_some(number);
            let is_sound = round.complaint.is_none();
            if !(goes_on(index, round)? && is_sound) {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

/// Which side starts the `index`-th pair: at random, and each as often as the other.
fn first_side(source: Digest, index: usize) -> Side {
    let coin = source.draw("order", index as u64 / 2) % 2;
    if coin == index as u64 % 2 { Side::Baseline } else { Side::Finalist }
}
