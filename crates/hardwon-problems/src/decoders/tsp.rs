//! Inserts the cities in the order of their keys, each where it lengthens the tour least.

use crate::api::{Distances, Keys, Nearby, Tsp, sorted_by};

/// Has the engine keep the keys sorted.
pub const WANTS_ORDER: bool = true;

/// A city may go on either side of this many of its nearest cities in the tour.
const NEIGHBOURS_TRIED: usize = 4;
/// Cities of the first wave list all the others as neighbours, and later ones only a few.
const FIRST_WAVE: usize = 1024;
const NEIGHBOURS_KEPT: usize = 10;
const ABSENT: u32 = u32::MAX;

/// Each city's wave and neighbours, with the tour under construction.
#[derive(Clone)]
pub struct Prepared<'a> {
    distances: &'a Distances,
    /// Large instances are built in waves, each spread over the whole map and four times the
    /// size of the last, so that a short list of neighbours always has some in the tour.
    waves: Vec<u8>,
    wave_count: u8,
    /// The nearest cities of the same or an earlier wave, nearest first.
    neighbours: Vec<Vec<u32>>,
    links: Vec<Link>,
}

#[derive(Clone, Copy)]
struct Link {
    previous: u32,
    next: u32,
    /// The distance to `next`.
    length: f64,
}

/// Deals the cities into waves, and finds their neighbours.
pub fn prepare(instance: &Tsp) -> Prepared<'_> {
    let (distances, count) = (&instance.distances, instance.distances.cities());
    // Golden-ratio hashing takes an even sample, however the file is sorted.
    let mut cities: Vec<u32> = (0..count as u32).collect();
    cities.sort_by_key(|city| city.wrapping_mul(0x9e37_79b9));
    let (mut waves, mut neighbours) = (vec![0; count], vec![Vec::new(); count]);
    let (mut wave_count, mut start, mut earlier, mut found) = (0, 0, None::<Nearby>, Vec::new());
    while start < count {
        let end = (4 * start).max(FIRST_WAVE).min(count);
        let nearby = Nearby::new(distances, &cities[..end]);
        cities[start..end].iter().for_each(|&city| waves[city as usize] = wave_count);
        // In the index's own order, one search finds the last one's memory still in the cache.
        for city in nearby.cities().filter(|&city| waves[city] == wave_count) {
            let Some(earlier) = &earlier else {
                let places = sorted_by(end, |place| distances.get(city, cities[place] as usize));
                let others = places.iter().map(|&place| cities[place as usize]);
                neighbours[city] = others.filter(|&other| other as usize != city).collect();
                continue;
            };
            nearby.nearest(city, NEIGHBOURS_KEPT, &mut found);
            neighbours[city] = found.iter().map(|&(_, other)| other).collect();
            // Only a city of an earlier wave is sure to be in the tour.
            if found.iter().all(|&(_, other)| waves[other as usize] == wave_count) {
                earlier.nearest(city, 1, &mut found);
                neighbours[city].push(found[0].1);
            }
        }
        (wave_count, start, earlier) = (wave_count + 1, end, Some(nearby));
    }
    let links = vec![Link { previous: ABSENT, next: ABSENT, length: 0.0 }; count];
    Prepared { distances, waves, wave_count, neighbours, links }
}

/// Builds the tour.
pub fn decode(keys: Keys, prepared: &mut Prepared, out: &mut Vec<usize>) {
    let order = keys.order();
    prepared.links.iter_mut().for_each(|link| link.next = ABSENT);
    for wave in 0..prepared.wave_count {
        for &city in order.iter() {
            if prepared.waves[city as usize] == wave {
                prepared.insert(city);
            }
        }
    }
    let mut city = 0;
    out.extend((0..order.len()).map(|_| {
        let next = prepared.links[city].next as usize;
        std::mem::replace(&mut city, next)
    }));
}

impl Prepared<'_> {
    fn insert(&mut self, city: u32) {
        let (mut after, mut least) = (city, f64::INFINITY);
        let placed = self.neighbours[city as usize]
            .iter()
            .filter(|&&other| self.links[other as usize].next != ABSENT);
        for &other in placed.take(NEIGHBOURS_TRIED) {
            for from in [other, self.links[other as usize].previous] {
                let link = self.links[from as usize];
                let detour =
                    self.distance(from, city) + self.distance(city, link.next) - link.length;
                if detour < least {
                    (after, least) = (from, detour);
                }
            }
        }
        let next = if after == city { city } else { self.links[after as usize].next };
        self.join(after, city);
        self.join(city, next);
    }

    #[inline]
    fn join(&mut self, from: u32, to: u32) {
        self.links[from as usize].length = self.distance(from, to);
        self.links[from as usize].next = to;
        self.links[to as usize].previous = from;
    }

    #[inline]
    fn distance(&self, from: u32, to: u32) -> f64 {
        self.distances.get(from as usize, to as usize)
    }
}
