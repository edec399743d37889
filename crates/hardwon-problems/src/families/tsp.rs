//! TSP: the length of a round trip, nearest neighbour, and the optimum by Held and Karp's method.

use super::{Problem, members};
use crate::Score;
use crate::api::{Nearby, Tsp};
use crate::score::Marks;

const MOST_CITIES_FOR_EXACT: usize = 17;

impl Problem for Tsp {
    fn n_keys(&self) -> usize {
        self.distances.cities()
    }

    fn measure(&self, tour: &[usize], _: &mut Marks) -> Score {
        let mut objective = 0.0;
        if let &[_, .., mut previous] = tour {
            for &city in tour {
                objective += self.distances.get(previous, city);
                previous = city;
            }
        }
        Score { objective, violation: 0.0 }
    }

    fn baseline(&self) -> Vec<usize> {
        let cities: Vec<u32> = (0..self.n_keys() as u32).collect();
        let (mut unvisited, mut found) = (Nearby::new(&self.distances, &cities), Vec::new());
        let next = |&city: &usize| {
            unvisited.remove(city);
            unvisited.nearest(city, 1, &mut found);
            found.first().map(|&(_, next)| next as usize)
        };
        std::iter::successors((!cities.is_empty()).then_some(0), next).collect()
    }

    fn exact(&self) -> Option<f64> {
        let home = match self.n_keys() {
            0 | 1 => return Some(0.0),
            cities @ ..=MOST_CITIES_FOR_EXACT => cities - 1,
            _ => return None,
        };
        // The shortest path from home through each set of the other cities, by where it ends.
        let mut shortest = vec![0.0; home << home];
        let reach = |shortest: &[f64], through: usize, city: usize| {
            let paths = members(through)
                .map(|last| shortest[through * home + last] + self.distances.get(last, city));
            paths.reduce(f64::min).unwrap_or(self.distances.get(home, city))
        };
        for set in 1..1 << home {
            for last in members(set) {
                shortest[set * home + last] = reach(&shortest, set ^ 1 << last, last);
            }
        }
        Some(reach(&shortest, (1 << home) - 1, home))
    }
}
