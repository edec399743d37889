//! A randomised descent over the four local searches, until none of them gains.

use super::Sweep;
use super::nelder_mead::NelderMead;
use crate::context::Context;
use crate::meter::Stop;
use crate::point::Point;

/// Keys that can be refined without end would otherwise keep one descent going for ever.
const MOST_SEARCHES: usize = 64;

pub(crate) struct Descent {
    visits: Vec<u32>,
    nelder_mead: NelderMead,
}

/// One neighbourhood to search.
#[derive(Clone, Copy)]
pub(crate) enum LocalSearch {
    Sweep(Sweep),
    NelderMead,
}

impl Descent {
    pub const ALL: [LocalSearch; 4] = [
        LocalSearch::Sweep(Sweep::Swap),
        LocalSearch::Sweep(Sweep::Mirror),
        LocalSearch::Sweep(Sweep::Farey),
        LocalSearch::NelderMead,
    ];

    pub fn new(n_keys: usize) -> Self {
        Self { visits: (0..n_keys as u32).collect(), nelder_mead: NelderMead::new(n_keys) }
    }

    /// Descends with all four searches, and offers the result to the pool.
    pub fn run(&mut self, context: &mut Context, point: &mut Point) -> Result<(), Stop> {
        self.run_with(&Self::ALL, context, point)
    }

    /// Descends with only some of the searches.
    pub fn run_with(
        &mut self,
        searches: &[LocalSearch],
        context: &mut Context,
        point: &mut Point,
    ) -> Result<(), Stop> {
        let mut failures = 0;
        let mut next = context.random.below(searches.len());
        for _ in 0..MOST_SEARCHES {
            if failures == searches.len() || context.turn_left() == 0 {
                break;
            }
            let before = point.cost;
            match searches[next % searches.len()] {
                LocalSearch::Sweep(sweep) => {
                    context.random.shuffle(&mut self.visits);
                    sweep.run(context, point, &self.visits)?;
                }
                LocalSearch::NelderMead => self.nelder_mead.run(context, point)?,
            }
            (failures, next) = if point.cost < before {
                (0, context.random.below(searches.len()))
            } else {
                (failures + 1, next + 1)
            };
        }
        context.pool.offer(point.keys(), point.cost);
        Ok(())
    }
}
