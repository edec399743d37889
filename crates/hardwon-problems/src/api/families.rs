//! Keys, and the instances whose solutions are indices.

use std::borrow::Cow;
use std::ops::Deref;

/// In kilometres, as TSPLIB has it.
const EARTH_RADIUS: f64 = 6378.388;

/// One key in `[0, 1)` for each item, job, subset or city. It dereferences to a slice.
#[derive(Clone, Copy, Debug)]
pub struct Keys<'a> {
    values: &'a [f64],
    order: &'a [u32],
}

impl<'a> Keys<'a> {
    /// Wraps keys, with their sorted order if that is known and an empty slice if not.
    pub fn new(values: &'a [f64], order: &'a [u32]) -> Self {
        Self { values, order }
    }

    /// The indices by rising key, ties by index. Without `WANTS_ORDER`, each call sorts.
    pub fn order(self) -> Cow<'a, [u32]> {
        if self.order.len() == self.values.len() {
            return Cow::Borrowed(self.order);
        }
        Cow::Owned(sorted_by(self.values.len(), |index| self.values[index]))
    }
}

impl Deref for Keys<'_> {
    type Target = [f64];

    fn deref(&self) -> &[f64] {
        self.values
    }
}

/// The indices `0..count` by rising `value`, ties by index.
pub fn sorted_by(count: usize, value: impl Fn(usize) -> f64) -> Vec<u32> {
    // Integers sort fastest. These rise with the value, and then with the index.
    let rank = |index: usize| {
        let bits = (value(index) + 0.0).to_bits();
        let rising = if bits >> 63 == 0 { bits | 1 << 63 } else { !bits };
        u128::from(rising) << 32 | index as u128
    };
    let mut ranks: Vec<u128> = (0..count).map(rank).collect();
    ranks.sort_unstable();
    ranks.iter().map(|&rank| rank as u32).collect()
}

/// Choose items of the greatest total profit that fit. A solution is distinct item indices.
#[derive(Clone, Debug, PartialEq)]
pub struct Knapsack {
    /// The weight of each item.
    pub weights: Vec<f64>,
    /// The profit of each item.
    pub profits: Vec<f64>,
    /// The most that the chosen items may weigh.
    pub capacity: f64,
}

impl Knapsack {
    /// The capacity, with room for rounding so that weights of 0.1 and 0.2 fit into 0.3.
    pub fn limit(&self) -> f64 {
        self.capacity + (self.capacity * 1e-12).min(0.25)
    }

    /// The items by falling profit for their weight, ties by index. Weightless items come first.
    pub fn by_ratio(&self) -> Vec<u32> {
        sorted_by(self.weights.len(), |item| match self.weights[item] {
            0.0 => f64::NEG_INFINITY,
            weight => -self.profits[item] / weight,
        })
    }
}

/// Order jobs on one machine for the least weighted tardiness. A solution is every job index once.
#[derive(Clone, Debug, PartialEq)]
pub struct Scheduling {
    /// How long each job takes.
    pub processing_times: Vec<f64>,
    /// When each job should be finished.
    pub due_dates: Vec<f64>,
    /// What each job costs for a unit of time late.
    pub weights: Vec<f64>,
}

/// Cover every element at the least total cost. A solution is distinct subset indices.
#[derive(Clone, Debug, PartialEq)]
pub struct SetCover {
    /// The elements of each subset, rising and without repeats.
    pub subsets: Vec<Vec<usize>>,
    /// The cost of each subset.
    pub costs: Vec<f64>,
    /// The elements are `0..universe_size`.
    pub universe_size: usize,
}

/// Visit every city on the shortest round trip. A solution is every city index once.
#[derive(Clone, Debug, PartialEq)]
pub struct Tsp {
    /// The distance from each city to each other.
    pub distances: Distances,
    /// Where each city lies, if that is known.
    pub coordinates: Option<Vec<[f64; 2]>>,
}

/// A square table of distances. A large one that follows from coordinates is never stored.
#[derive(Clone, Debug, PartialEq)]
pub struct Distances {
    cities: usize,
    table: Vec<f64>,
    metric: Option<Metric>,
    points: Vec<[f64; 2]>,
}

impl Distances {
    /// Distances given row by row. Panics unless there are `cities` squared of them.
    pub fn from_table(cities: usize, table: Vec<f64>) -> Self {
        assert_eq!(table.len(), cities * cities, "a table of distances is square");
        Self { cities, table, metric: None, points: Vec::new() }
    }

    /// Distances that follow from coordinates.
    pub fn from_coordinates(metric: Metric, coordinates: &[[f64; 2]]) -> Self {
        let points: Vec<_> = coordinates.iter().map(|&point| metric.project(point)).collect();
        let mut distances =
            Self { cities: points.len(), table: Vec::new(), metric: Some(metric), points };
        // Past this size a table would miss the cache, and outgrow the instance.
        if distances.cities <= 1024 {
            distances.table = distances.to_table();
        }
        distances
    }

    /// All distances, row by row.
    pub fn to_table(&self) -> Vec<f64> {
        let mut table = Vec::with_capacity(self.cities * self.cities);
        for from in 0..self.cities {
            table.extend((0..self.cities).map(|to| self.get(from, to)));
        }
        table
    }

    /// The number of cities.
    pub fn cities(&self) -> usize {
        self.cities
    }

    /// The rule that the distances follow, unless they were given as a table.
    pub fn metric(&self) -> Option<Metric> {
        self.metric
    }

    /// The distance from one city to another.
    #[inline]
    pub fn get(&self, from: usize, to: usize) -> f64 {
        match self.metric {
            Some(_) if self.table.is_empty() && from == to => 0.0,
            Some(metric) if self.table.is_empty() => {
                metric.between(self.points[from], self.points[to])
            }
            _ => self.table[from * self.cities + to],
        }
    }
}

/// A rule for the distance between two coordinates. All but the first are TSPLIB's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Metric {
    /// The straight line.
    Euclidean,
    /// The straight line, rounded to the nearest whole number.
    Rounded,
    /// The straight line, rounded up.
    Ceiling,
    /// The straight line over the root of ten, rounded up.
    PseudoEuclidean,
    /// The sum of the two offsets, rounded.
    Manhattan,
    /// The larger of the two offsets, rounded.
    Maximum,
    /// Kilometres on a globe, from latitude and longitude written as degrees.minutes.
    Geographic,
}

impl Metric {
    /// Every rule, in the order of their declaration.
    pub const ALL: [Self; 7] = [
        Self::Euclidean,
        Self::Rounded,
        Self::Ceiling,
        Self::PseudoEuclidean,
        Self::Manhattan,
        Self::Maximum,
        Self::Geographic,
    ];

    #[allow(clippy::approx_constant, reason = "published tour lengths rest on this value of pi")]
    fn project(self, point: [f64; 2]) -> [f64; 2] {
        match self {
            Self::Geographic => {
                point.map(|x| 3.141592 * (x.trunc() + 5.0 * x.fract() / 3.0) / 180.0)
            }
            _ => point,
        }
    }

    #[inline]
    fn between(self, a: [f64; 2], b: [f64; 2]) -> f64 {
        // Casts, because `floor` and `ceil` are library calls on baseline x86-64.
        let down = |x: f64| x as i64 as f64;
        let up = |x: f64| down(x) + f64::from(down(x) < x);
        let (dx, dy) = ((a[0] - b[0]).abs(), (a[1] - b[1]).abs());
        let squared = dx * dx + dy * dy;
        match self {
            Self::Euclidean => squared.sqrt(),
            Self::Rounded => down(squared.sqrt() + 0.5),
            Self::Ceiling => up(squared.sqrt()),
            Self::PseudoEuclidean => up((squared / 10.0).sqrt()),
            Self::Manhattan => down(dx + dy + 0.5),
            Self::Maximum => down(dx.max(dy) + 0.5),
            Self::Geographic => {
                let cosine =
                    0.5 * ((1.0 + dy.cos()) * dx.cos() - (1.0 - dy.cos()) * (a[0] + b[0]).cos());
                down(EARTH_RADIUS * cosine.clamp(-1.0, 1.0).acos() + 1.0)
            }
        }
    }
}

/// Finds the nearest among a set of cities: with a k-d tree where coordinates give the distances.
pub struct Nearby<'a> {
    distances: &'a Distances,
    /// The middle of each range splits that range along its axis.
    nodes: Vec<Node>,
    /// The place of each city in `nodes`.
    places: Vec<u32>,
}

#[derive(Clone, Copy, Default)]
struct Node {
    position: [f64; 3],
    city: u32,
    /// Cities of its range that have not been removed.
    present: u32,
    axis: u8,
    removed: bool,
}

/// A search for the `count` cities nearest to `city`.
struct Query<'a> {
    city: usize,
    position: [f64; 3],
    count: usize,
    found: &'a mut Vec<(f64, u32)>,
}

impl<'a> Nearby<'a> {
    /// An index of these cities.
    pub fn new(distances: &'a Distances, cities: &[u32]) -> Self {
        let mut nearby = Self { distances, nodes: Vec::new(), places: vec![0; distances.cities] };
        let node = |&city: &u32| Node {
            position: nearby.position(city as usize),
            city,
            ..Node::default()
        };
        nearby.nodes = cities.iter().map(node).collect();
        nearby.build(0, cities.len());
        nearby
    }

    /// Its cities, with those that lie close together mostly close in the list.
    pub fn cities(&self) -> impl Iterator<Item = usize> {
        self.nodes.iter().map(|node| node.city as usize)
    }

    /// Takes one of its cities out of later answers.
    pub fn remove(&mut self, city: usize) {
        let (place, mut start, mut end) = (self.places[city] as usize, 0, self.nodes.len());
        while !self.nodes[place].removed {
            let middle = (start + end) / 2;
            self.nodes[middle].present -= 1;
            self.nodes[middle].removed |= middle == place;
            (start, end) = if place < middle { (start, middle) } else { (middle + 1, end) };
        }
    }

    /// Fills `found` with the distance to and index of the `count` cities nearest to `city`,
    /// nearest first. Ties go by index, except among cities at no distance.
    pub fn nearest(&self, city: usize, count: usize, found: &mut Vec<(f64, u32)>) {
        found.clear();
        if count > 0 {
            self.search(
                0,
                self.nodes.len(),
                &mut Query { city, position: self.position(city), count, found },
            );
        }
    }

    /// Cities on a globe lie on the unit sphere, and those of a table all in one spot.
    fn position(&self, city: usize) -> [f64; 3] {
        match (self.distances.metric, self.distances.points.get(city)) {
            (Some(Metric::Geographic), Some([north, east])) => {
                [north.cos() * east.cos(), north.cos() * east.sin(), north.sin()]
            }
            (_, Some(&[x, y])) => [x, y, 0.0],
            _ => [0.0; 3],
        }
    }

    /// The least distance between two cities whose positions are so far apart on one axis.
    #[inline]
    fn at_least(&self, offset: f64) -> f64 {
        match self.distances.metric {
            Some(Metric::Geographic) => EARTH_RADIUS * offset.abs(),
            Some(metric) => metric.between([0.0; 2], [offset, 0.0]),
            None => 0.0,
        }
    }

    fn build(&mut self, start: usize, end: usize) {
        let (middle, nodes) = ((start + end) / 2, &mut self.nodes[start..end]);
        if nodes.is_empty() {
            return;
        }
        let spreads = [0, 1, 2].map(|axis| {
            let values = nodes.iter().map(|node| node.position[axis]);
            values.clone().fold(f64::MIN, f64::max) - values.fold(f64::MAX, f64::min)
        });
        let axis = (0..3).max_by(|&a, &b| spreads[a].total_cmp(&spreads[b])).unwrap_or(0);
        let along_axis = |a: &Node, b: &Node| a.position[axis].total_cmp(&b.position[axis]);
        let (_, node, _) = nodes.select_nth_unstable_by(middle - start, along_axis);
        (node.axis, node.present) = (axis as u8, (end - start) as u32);
        self.places[node.city as usize] = middle as u32;
        self.build(start, middle);
        self.build(middle + 1, end);
    }

    fn search(&self, start: usize, end: usize, query: &mut Query) {
        let middle = (start + end) / 2;
        let Some(node) = self.nodes.get(middle).filter(|node| start < end && node.present > 0)
        else {
            return;
        };
        let offsets = [0, 1, 2].map(|axis| query.position[axis] - node.position[axis]);
        let offset = offsets[usize::from(node.axis)];
        let (below, above) = ((start, middle), (middle + 1, end));
        let (near, far) = if offset > 0.0 { (above, below) } else { (below, above) };
        self.search(near.0, near.1, query);

        let furthest = query.found.get(query.count - 1).copied().unwrap_or((f64::INFINITY, 0));
        if furthest.0 == 0.0 || self.at_least(offset) > furthest.0 {
            return;
        }
        let widest = offsets.iter().fold(0.0, |widest, offset| offset.abs().max(widest));
        if !node.removed && node.city as usize != query.city && self.at_least(widest) <= furthest.0
        {
            let entry = (self.distances.get(query.city, node.city as usize), node.city);
            if entry < furthest {
                query.found.truncate(query.count - 1);
                let place = query.found.iter().take_while(|&&known| known < entry).count();
                query.found.insert(place, entry);
            }
        }
        self.search(far.0, far.1, query);
    }
}
