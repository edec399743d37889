//! Carries out one of the guided annealer's moves on a point.

use super::moves::{Move, Pick, Stretch};
use crate::keys::{TOP, clamp, mirror};
use crate::learning::KeyMemory;
use crate::point::Point;
use crate::random::Random;

/// The finest nudge is this many halvings of the whole range.
const NUDGE_OCTAVES: usize = 32;

/// The keys that a move was aimed at, each with whether it was meant to rise.
#[derive(Clone, Copy, Default)]
pub(crate) struct Touched {
    keys: [(u32, bool); 3],
    count: u8,
    /// Whether one key alone went all the way to an end, so that the result tells of that key.
    pub is_probe: bool,
}

impl Touched {
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = (usize, bool)> {
        self.keys.iter().take(self.count.into()).map(|&(key, raised)| (key as usize, raised))
    }

    #[inline]
    fn push(&mut self, key: usize, raised: bool) {
        self.keys[usize::from(self.count)] = (key as u32, raised);
        self.count += 1;
    }
}

pub(crate) struct Mover<'a> {
    point: &'a mut Point,
    memory: &'a KeyMemory,
    random: &'a mut Random,
    n_keys: usize,
    touched: Touched,
}

impl<'a> Mover<'a> {
    #[inline]
    pub fn new(point: &'a mut Point, memory: &'a KeyMemory, random: &'a mut Random) -> Self {
        Self { n_keys: point.keys().len(), point, memory, random, touched: Touched::default() }
    }

    /// Sends a key to one end, most likely the further, to learn what that does.
    #[inline]
    pub fn probe(mut self, key: usize) -> Touched {
        let raise = !self.random.chance(self.value(key));
        self.send(key, raise);
        self.touched
    }

    #[inline]
    pub fn make(mut self, kind: Move) -> Touched {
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
            Move::Send(raised, lowered) => {
                for (place, &pick) in raised.iter().chain(lowered).enumerate() {
                    let key = self.pick(pick, place < raised.len());
                    self.send(key, place < raised.len());
                }
            }
            Move::Shift(pick) => self.step(pick, self.octaves()),
            Move::Nudge(pick) => self.step(pick, NUDGE_OCTAVES),
            Move::Swap(first, second) => {
                let (a, b) = (self.pick(first, true), self.pick(second, false));
                self.swap(a, b);
            }
            Move::SwapNear(pick) => {
                let a = self.pick(pick, true);
                let others = [(); 4].map(|()| self.random.two_below(self.n_keys));
                // A gap of zero wraps round to the worst, since that swap would do nothing.
                let gap =
                    |&b: &usize| (self.value(a) - self.value(b)).abs().to_bits().wrapping_sub(1);
                self.swap(a, others.into_iter().flatten().min_by_key(gap).unwrap_or(a));
            }
            Move::Reverse => {
                let [a, b] = self.random.two_below(self.n_keys).map(|key| self.value(key));
                self.point.reverse(a.min(b), a.max(b));
            }
            Move::Rotate => {
                let (start, goal) = (self.random.unit(), self.random.unit());
                let mut cuts =
                    [start, clamp(start + self.random.log_uniform(self.octaves()) / 2.0), goal];
                cuts.sort_unstable_by(f64::total_cmp);
                self.point.rotate(cuts[0], cuts[1], cuts[2]);
            }
            Move::Sort(stretch) => self.sort(stretch),
        }
        self.touched
    }

    #[inline]
    fn pick(&mut self, pick: Pick, to_raise: bool) -> usize {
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
    fn send(&mut self, key: usize, raise: bool) {
        let margin = 2.0 * self.random.unit() / (self.n_keys + 4) as f64;
        self.point.set(key, if raise { TOP - margin } else { margin });
        self.touched.push(key, raise);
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
        self.touched.push(key, value > self.value(key));
        self.point.set(key, value);
    }

    #[inline]
    fn swap(&mut self, a: usize, b: usize) {
        let a_rises = self.value(b) > self.value(a);
        self.touched.push(a, a_rises);
        self.touched.push(b, !a_rises);
        self.point.swap(a, b);
    }

    fn sort(&mut self, stretch: Stretch) {
        let key = self.pick(Pick::Live, matches!(stretch, Stretch::Back));
        let (low, high) = match stretch {
            Stretch::All => (0.0, TOP),
            Stretch::Back => (self.value(key), TOP),
            Stretch::Front => (0.0, self.value(key)),
        };
        let count = self.point.keys().iter().filter(|&key| (low..=high).contains(key)).count();
        let (step, mut value) = ((high - low) / (count + 1) as f64, low);
        for key in self.memory.leanings() {
            if (low..=high).contains(&self.value(key)) {
                value += step;
                self.point.set(key, clamp(value));
            }
        }
    }
}
