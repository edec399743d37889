//! The swap, mirror and Farey local searches: each passes over the keys and keeps what helps.

use crate::context::Context;
use crate::keys::{clamp, mirror};
use crate::meter::Stop;
use crate::point::Point;
use crate::random::Random;
use crate::walk::{Walker, walk};

/// The Farey sequence of order 7. Between its terms lie the thresholds that decoders tend to use.
const FAREY: [f64; 19] = {
    let mut terms = [0.0; 19];
    let (mut a, mut b, mut c, mut d, mut next) = (0, 1, 1, 7, 1);
    while next < terms.len() {
        terms[next] = c as f64 / d as f64;
        let k = (7 + b) / d;
        (a, b, c, d, next) = (c, d, k * c - a, k * d - b, next + 1);
    }
    terms
};
pub(crate) const FAREY_INTERVALS: usize = FAREY.len() - 1;

/// Swapping all pairs would never finish on a large problem, so each key gets this many partners.
const MOST_PARTNERS: usize = 32;

/// A random key inside one of the Farey intervals.
pub(crate) fn farey_key(interval: usize, random: &mut Random) -> f64 {
    clamp(random.between(FAREY[interval], FAREY[interval + 1]))
}

#[derive(Clone, Copy)]
pub(crate) enum Sweep {
    Swap,
    Mirror,
    Farey,
}

impl Sweep {
    /// Tries its moves on each key of `visits`, until they or the turn run out.
    pub fn run(self, context: &mut Context, point: &mut Point, visits: &[u32]) -> Result<(), Stop> {
        let tries = match self {
            Self::Swap => (visits.len() / 2).min(MOST_PARTNERS),
            Self::Mirror => 1,
            Self::Farey => FAREY_INTERVALS,
        };
        let moves = context.turn_left().min((visits.len() * tries) as u64);
        walk(context, point, &mut Sweeper { sweep: self, visits, tries, made: 0 }, moves)
    }
}

struct Sweeper<'a> {
    sweep: Sweep,
    visits: &'a [u32],
    tries: usize,
    made: usize,
}

impl Walker for Sweeper<'_> {
    type Ticket = ();

    fn propose(&mut self, point: &mut Point, random: &mut Random) -> Option<()> {
        let (visit, attempt) = (self.made / self.tries, self.made % self.tries);
        let key = *self.visits.get(visit)? as usize;
        self.made += 1;
        match self.sweep {
            Sweep::Swap => {
                point.swap(key, self.visits[(visit + attempt + 1) % self.visits.len()] as usize)
            }
            Sweep::Mirror => point.set(key, mirror(point.keys()[key])),
            Sweep::Farey => point.set(key, farey_key(attempt, random)),
        }
        Some(())
    }

    fn judge(&mut self, (): (), rise: f64, _: &mut Random) -> bool {
        rise < 0.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_farey_terms_are_every_fraction_with_a_denominator_up_to_seven() {
        let mut fractions: Vec<f64> =
            (1..=7).flat_map(|d| (0..=d).map(move |n| f64::from(n) / f64::from(d))).collect();
        fractions.sort_by(f64::total_cmp);
        fractions.dedup();
        assert_eq!(fractions, FAREY);
    }
}
