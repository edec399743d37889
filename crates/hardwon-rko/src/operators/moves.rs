//! The guided annealer's moves. No set of them suits every decoder, so a bandit picks among many.

use crate::keys::{TOP, clamp, mirror};
use crate::knob;
use crate::learning::KeyMemory;
use crate::point::Point;
use crate::random::Random;

/// How a move picks its keys.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Pick {
    Any,
    /// One that lately took part in a change.
    Recent,
    /// One whose move in the direction wanted should change the cost.
    Live,
    /// One that looks good to move in the direction wanted.
    Promising,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Move {
    /// Draws a key anew.
    Redraw(Pick),
    Mirror(Pick),
    /// Sends a key to the front of the order.
    Lower(Pick),
    /// Sends a key to the back of the order.
    Raise(Pick),
    /// Shifts a key by a few places of the order.
    Shift(Pick),
    /// Shifts a key by a step of any fineness, for decoders that read keys as amounts.
    Nudge(Pick),
    /// Swaps two keys. The first is picked for raising, the second for lowering.
    Swap(Pick, Pick),
    /// Swaps a key with one of like value.
    SwapNear(Pick),
    /// Sends the first keys to the back and the second to the front.
    Exchange(&'static [Pick], &'static [Pick]),
    /// Mirrors the interval between two keys.
    Reverse,
    /// Moves a short stretch of the order to another place.
    Rotate,
    Sort(bool, bool),
}

#[rustfmt::skip]
pub(crate) const MOVES: [Move; 34] = {
    use {Move::*, Pick::*};
    [
        Redraw(Any), Redraw(Recent), Redraw(Promising),
        Mirror(Any), Mirror(Recent),
        Lower(Recent), Lower(Live), Lower(Promising),
        Raise(Recent), Raise(Live), Raise(Promising),
        Shift(Any), Shift(Recent),
        Nudge(Any), Nudge(Recent),
        Swap(Any, Any), Swap(Recent, Any), Swap(Recent, Recent), Swap(Live, Live),
        SwapNear(Any), SwapNear(Recent),
        Exchange(&[Recent], &[Recent]),
        Exchange(&[Promising], &[Promising]),
        Exchange(&[Promising], &[Live]), Exchange(&[Live], &[Promising]),
        Exchange(&[Promising, Promising], &[Live]), Exchange(&[Live], &[Promising, Promising]),
        Exchange(&[Live, Live], &[Promising]), Exchange(&[Promising], &[Live, Live]),
        Reverse,
        Rotate,
        Sort(false, false), Sort(true, false), Sort(false, true),
    ]
};

/// The keys that a move was aimed at, each with whether it rose.
#[derive(Clone, Copy, Default)]
pub(crate) struct Touched {
    keys: [(u32, bool); 3],
    count: u8,
    /// Whether one key went all the way to an end, so that the result tells of that key.
    pub is_probe: bool,
    pub is_informed: bool,
}

impl Touched {
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = (usize, bool)> {
        self.keys.iter().take(self.count.into()).map(|&(key, raised)| (key as usize, raised))
    }
}

impl Move {
    /// Sends one key to the end of the range that it is further from, to learn what that does.
    #[inline]
    pub fn probe(key: usize, point: &mut Point, memory: &KeyMemory, random: &mut Random) -> Touched {
        let n_keys = point.keys().len();
        let mut mover = Mover { point, memory, random, n_keys, touched: Touched::default() };
        let raise = mover.value(key) < if knob!("PRAND", 1.0) > 0.0 { mover.random.unit() } else { 0.5 };
        mover.send_key(key, raise);
        mover.touched
    }

    #[inline]
    pub fn apply(self, point: &mut Point, memory: &KeyMemory, random: &mut Random) -> Touched {
        let n_keys = point.keys().len();
        let mut mover = Mover { point, memory, random, n_keys, touched: Touched::default() };
        mover.apply(self);
        mover.touched
    }
}

struct Mover<'a> {
    point: &'a mut Point,
    memory: &'a KeyMemory,
    random: &'a mut Random,
    n_keys: usize,
    touched: Touched,
}

impl Mover<'_> {
    #[inline]
    fn apply(&mut self, kind: Move) {
        match kind {
            Move::Redraw(pick) => {
                let value = self.random.unit();
                let key = self.pick(pick, value > 0.5);
                self.set(key, value);
            }
            Move::Mirror(pick) => {
                let key = self.pick(pick, true);
                self.set(key, mirror(self.value(key)));
            }
            Move::Lower(pick) => self.send_to_end(pick, false),
            Move::Raise(pick) => self.send_to_end(pick, true),
            Move::Shift(pick) => self.step(pick, self.octaves()),
            Move::Nudge(pick) => self.step(pick, 32),
            Move::Swap(first, second) => {
                let (a, b) = (self.pick(first, true), self.pick(second, false));
                self.swap(a, b);
            }
            Move::SwapNear(pick) => {
                let a = self.pick(pick, true);
                let others = [(); 4].map(|()| self.random.two_below(self.n_keys));
                let gap = |&b: &usize| (self.value(a) - self.value(b)).abs().to_bits().wrapping_sub(1);
                self.swap(a, others.into_iter().flatten().min_by_key(gap).unwrap_or(a));
            }
            Move::Exchange(raised, lowered) => {
                raised.iter().for_each(|&pick| self.send_to_end(pick, true));
                lowered.iter().for_each(|&pick| self.send_to_end(pick, false));
            }
            Move::Sort(from, to) => {
                let low = if from { let key = self.pick(Pick::Live, true); self.value(key) } else { 0.0 };
                let high = if to { let key = self.pick(Pick::Live, false); self.value(key) } else { TOP };
                let count = self.point.keys().iter().filter(|key| (low..=high).contains(*key)).count();
                let (step, mut value) = ((high - low) / (count + 1) as f64, low);
                for key in self.memory.leanings() {
                    if (low..=high).contains(&self.value(key)) {
                        value += step;
                        self.point.set(key, clamp(value));
                    }
                }
            }
            Move::Reverse => {
                let [a, b] = self.random.two_below(self.n_keys).map(|key| self.value(key));
                self.point.reverse(a.min(b), a.max(b));
            }
            Move::Rotate => {
                let (from, to) = (self.random.unit(), self.random.unit());
                let end = clamp(from + self.random.log_uniform(self.octaves()) / 2.0);
                let mut cuts = [from, end, to];
                cuts.sort_unstable_by(f64::total_cmp);
                self.point.rotate(cuts[0], cuts[1], cuts[2]);
            }
        }
    }

    #[inline]
    fn pick(&mut self, pick: Pick, to_raise: bool) -> usize {
        self.touched.is_informed |= (pick as usize as f64) > 0.0 && (pick as usize as f64) <= knob!("INF", 1.0);
        let known = match pick {
            Pick::Any => None,
            Pick::Recent => self.memory.recent(self.random),
            Pick::Live => self.memory.live(to_raise, self.random),
            Pick::Promising => self.memory.promising(to_raise, self.random),
        };
        known.unwrap_or_else(|| self.random.below(self.n_keys))
    }

    /// The halvings that lead from the whole range down to the usual gap between two keys.
    fn octaves(&self) -> usize {
        self.n_keys.ilog2() as usize + 1
    }

    #[inline]
    fn value(&self, key: usize) -> f64 {
        self.point.keys()[key]
    }

    #[inline]
    fn send_to_end(&mut self, pick: Pick, raise: bool) {
        let key = self.pick(pick, raise);
        self.send_key(key, raise);
    }

    #[inline]
    fn send_key(&mut self, key: usize, raise: bool) {
        let margin = self.random.unit() * knob!("MARGIN", 1.0) / (self.n_keys + 1) as f64;
        self.set(key, clamp(if raise { TOP - margin } else { margin }));
        // A key that already sat in the margin may have gone either way.
        self.touched.keys[usize::from(self.touched.count) - 1].1 = raise;
        self.touched.is_probe = self.touched.count == 1;
    }

    #[inline]
    fn step(&mut self, pick: Pick, octaves: usize) {
        let raise = self.random.chance(0.5);
        let key = self.pick(pick, raise);
        let step = self.random.log_uniform(octaves);
        // Bouncing off the ends, unlike stopping there, makes no ties.
        let moved = (self.value(key) + if raise { step } else { -step }).abs();
        self.set(key, clamp(moved.min(2.0 - moved)));
    }

    #[inline]
    fn set(&mut self, key: usize, value: f64) {
        self.touch(key, value);
        self.point.set(key, value);
    }

    #[inline]
    fn swap(&mut self, a: usize, b: usize) {
        self.touch(a, self.value(b));
        self.touch(b, self.value(a));
        self.point.swap(a, b);
    }

    #[inline]
    fn touch(&mut self, key: usize, value: f64) {
        self.touched.keys[usize::from(self.touched.count)] = (key as u32, value > self.value(key));
        self.touched.count += 1;
    }
}
