//! The function to minimise, and the views of keys that it is given.

use std::ops::Deref;

/// One vector of keys in `[0, 1)`. It dereferences to a slice.
#[derive(Clone, Copy, Debug)]
pub struct Keys<'a> {
    pub(crate) values: &'a [f64],
    pub(crate) order: &'a [u32],
}

impl<'a> Keys<'a> {
    /// The keys themselves.
    pub fn values(self) -> &'a [f64] {
        self.values
    }

    /// The indices by rising key, ties by index. Empty unless [`Objective::wants_order`] is true.
    pub fn order(self) -> &'a [u32] {
        self.order
    }
}

impl Deref for Keys<'_> {
    type Target = [f64];

    fn deref(&self) -> &[f64] {
        self.values
    }
}

/// Several key vectors of one length, row after row in one block of memory.
#[derive(Clone, Copy, Debug)]
pub struct Batch<'a> {
    pub(crate) values: &'a [f64],
    pub(crate) orders: &'a [u32],
    pub(crate) rows: usize,
}

impl<'a> Batch<'a> {
    /// All keys, as a row-major matrix.
    pub fn values(self) -> &'a [f64] {
        self.values
    }

    /// Each key vector in turn.
    pub fn rows(self) -> impl ExactSizeIterator<Item = Keys<'a>> {
        let (keys, ranks) = (self.values.len() / self.rows, self.orders.len() / self.rows);
        (0..self.rows).map(move |row| Keys {
            values: &self.values[row * keys..][..keys],
            order: &self.orders[row * ranks..][..ranks],
        })
    }
}

/// A cost to minimise. Any closure from [`Keys`] to `f64` is one.
///
/// The same keys must always give the same cost. To abandon a search from inside, return NaN: the
/// search ends with an error that holds the keys and the best result so far.
pub trait Objective {
    /// The cost of one key vector.
    fn cost(&mut self, keys: Keys<'_>) -> f64;

    /// Whether the engine should keep [`Keys::order`] up to date, which beats sorting in each call.
    fn wants_order(&self) -> bool {
        false
    }

    /// The most rows that [`Objective::cost_batch`] takes. Raise it where the call itself is costly.
    fn batch_size(&self) -> usize {
        1
    }

    /// Writes the cost of each row. Used in place of `cost` when the batch size is above one.
    fn cost_batch(&mut self, batch: Batch<'_>, costs: &mut [f64]) {
        for (keys, cost) in batch.rows().zip(costs) {
            *cost = self.cost(keys);
        }
    }
}

impl<F: FnMut(Keys<'_>) -> f64> Objective for F {
    fn cost(&mut self, keys: Keys<'_>) -> f64 {
        self(keys)
    }
}

/// An objective from a closure that reads [`Keys::order`].
pub fn ordered(cost: impl FnMut(Keys<'_>) -> f64) -> impl Objective {
    struct Ordered<F>(F);

    impl<F: FnMut(Keys<'_>) -> f64> Objective for Ordered<F> {
        fn cost(&mut self, keys: Keys<'_>) -> f64 {
            self.0(keys)
        }

        fn wants_order(&self) -> bool {
            true
        }
    }

    Ordered(cost)
}

/// An objective from a closure that scores up to `size` rows in a call.
pub fn batched(size: usize, costs: impl FnMut(Batch<'_>, &mut [f64])) -> impl Objective {
    struct Batched<F>(usize, F);

    impl<F: FnMut(Batch<'_>, &mut [f64])> Objective for Batched<F> {
        fn cost(&mut self, keys: Keys<'_>) -> f64 {
            let mut cost = [f64::NAN];
            self.1(Batch { values: keys.values, orders: keys.order, rows: 1 }, &mut cost);
            cost[0]
        }

        fn batch_size(&self) -> usize {
            self.0
        }

        fn cost_batch(&mut self, batch: Batch<'_>, costs: &mut [f64]) {
            self.1(batch, costs);
        }
    }

    Batched(size, costs)
}
