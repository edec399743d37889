//! The built-in decoders. Each is one file with the signature that [`crate::api`] describes, so a
//! user's decoder can start from one, and take its place.
//!
//! None searches on its own. Each builds one solution, with at most two improving passes over it
//! and repair steps that only add or only remove.

pub mod evolved;
pub mod knapsack;
pub mod linear_model;
pub mod scheduling;
pub mod seed;
pub mod set_cover;
pub mod tsp;

use crate::api::{Keys, sorted_by};
use crate::{Decoding, Family, Instance};

/// Which of a family's decoders to use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum BuiltIn {
    /// The [`evolved`] one on instances where it does better, and else the general one.
    #[default]
    Default,
    /// One for any instance, in about linear time.
    General,
    /// The plain reference, which takes things in the order of their keys.
    Seed,
}

/// A decoder at work on one instance.
pub type Decode<'a> = Box<dyn FnMut(Keys, &mut Vec<usize>) + 'a>;

/// A built-in decoder that has done its preparation for one instance.
pub struct Prepared<'a> {
    instance: &'a Instance,
    wants_order: bool,
    copy: Box<dyn Fn() -> Decode<'a> + Send + Sync + 'a>,
}

impl<'a> Prepared<'a> {
    /// An objective with scratch space of its own, for one thread.
    pub fn decoding(&self) -> Decoding<'a, Decode<'a>> {
        Decoding::new(self.instance, self.wants_order, (self.copy)())
    }
}

impl BuiltIn {
    /// Whether this stands for the evolved decoder on that instance.
    pub fn is_evolved_on(self, instance: &Instance) -> bool {
        self == Self::Default && evolved::suits(instance)
    }

    /// Runs the decoder's preparation. It panics for a linear model, whose constructors
    /// [`construct`](crate::linear::construct) runs.
    pub fn prepare(self, instance: &Instance) -> Prepared<'_> {
        macro_rules! prepared {
            ($($module:ident)::+, $state:expr) => {
                prepared!($($module)::+, $state, $($module)::+::WANTS_ORDER)
            };
            ($($module:ident)::+, $state:expr, $wants_order:expr) => {{
                let state = $state;
                let copy = move || -> Decode {
                    let mut state = Clone::clone(&state);
                    Box::new(move |keys, out| $($module)::+::decode(keys, &mut state, out))
                };
                Prepared { instance, wants_order: $wants_order, copy: Box::new(copy) }
            }};
        }
        let is_evolved = self.is_evolved_on(instance);
        match (self, instance) {
            (_, Instance::Knapsack(items)) if is_evolved => {
                prepared!(evolved::knapsack, evolved::knapsack::prepare(items), false)
            }
            (_, Instance::Scheduling(jobs)) if is_evolved => {
                prepared!(evolved::scheduling, evolved::scheduling::prepare(jobs), false)
            }
            (_, Instance::SetCover(cover)) if is_evolved => {
                prepared!(evolved::set_cover, evolved::set_cover::prepare(cover), false)
            }
            (_, Instance::Tsp(cities)) if is_evolved => {
                prepared!(evolved::tsp, evolved::tsp::prepare(cities), false)
            }
            (Self::Default | Self::General, Instance::Knapsack(items)) => {
                prepared!(knapsack, knapsack::prepare(items))
            }
            (Self::Default | Self::General, Instance::Scheduling(jobs)) => {
                prepared!(scheduling, scheduling::prepare(jobs))
            }
            (Self::Default | Self::General, Instance::SetCover(cover)) => {
                prepared!(set_cover, set_cover::prepare(cover))
            }
            (Self::Default | Self::General, Instance::Tsp(cities)) => {
                prepared!(tsp, tsp::prepare(cities))
            }
            (Self::Seed, Instance::Knapsack(items)) => prepared!(seed::knapsack, items),
            (Self::Seed, Instance::Scheduling(jobs)) => prepared!(seed::scheduling, jobs),
            (Self::Seed, Instance::SetCover(cover)) => prepared!(seed::set_cover, cover),
            (Self::Seed, Instance::Tsp(cities)) => prepared!(seed::tsp, cities),
            (_, Instance::LinearModel(_)) => panic!("a linear model's solutions are no indices"),
        }
    }

    /// The source of the seed or of the general decoder. It builds against [`crate::API_SOURCE`] alone.
    pub fn source(self, family: Family) -> &'static str {
        match (self, family) {
            (Self::Default | Self::General, Family::Knapsack) => include_str!("knapsack.rs"),
            (Self::Default | Self::General, Family::Scheduling) => include_str!("scheduling.rs"),
            (Self::Default | Self::General, Family::SetCover) => include_str!("set_cover.rs"),
            (Self::Default | Self::General, Family::Tsp) => include_str!("tsp.rs"),
            (Self::Default | Self::General, Family::LinearModel) => include_str!("linear_model.rs"),
            (Self::Seed, Family::LinearModel) => include_str!("seed/linear_model.rs"),
            (Self::Seed, Family::Knapsack) => include_str!("seed/knapsack.rs"),
            (Self::Seed, Family::Scheduling) => include_str!("seed/scheduling.rs"),
            (Self::Seed, Family::SetCover) => include_str!("seed/set_cover.rs"),
            (Self::Seed, Family::Tsp) => include_str!("seed/tsp.rs"),
        }
    }

    /// Keys that a search with this decoder does well to start from.
    pub fn starts(self, instance: &Instance) -> Vec<Vec<f64>> {
        match (self, instance) {
            (Self::Seed, _) | (_, Instance::Tsp(_) | Instance::LinearModel(_)) => Vec::new(),
            _ if self.is_evolved_on(instance) => vec![vec![0.5; instance.n_keys()]],
            // Keys of one half leave a greedy rule as it is, and a key of zero forces a subset in.
            (_, Instance::Knapsack(_)) => vec![vec![0.5; instance.n_keys()]],
            (_, Instance::SetCover(_)) => {
                let mut starts = vec![vec![0.5; instance.n_keys()]; 2];
                instance.baseline().into_iter().for_each(|subset| starts[1][subset] = 0.0);
                starts
            }
            // If any order has no late job, the order by due date has none.
            (_, Instance::Scheduling(jobs)) => {
                let by_due_date = sorted_by(instance.n_keys(), |job| jobs.due_dates[job]);
                vec![
                    keys_for(instance.baseline()),
                    keys_for(by_due_date.into_iter().map(|job| job as usize).collect()),
                ]
            }
        }
    }
}

/// Evenly spaced keys that sort into this order.
fn keys_for(order: Vec<usize>) -> Vec<f64> {
    let mut keys = vec![0.0; order.len()];
    for (place, &index) in order.iter().enumerate() {
        keys[index] = (place as f64 + 0.5) / order.len() as f64;
    }
    keys
}
