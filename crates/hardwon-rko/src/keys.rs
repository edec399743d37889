//! Arithmetic on whole key vectors, written without branches so that it compiles to SIMD.

/// The largest key.
pub(crate) const TOP: f64 = 1.0f64.next_down();

#[inline]
pub(crate) fn clamp(key: f64) -> f64 {
    key.clamp(0.0, TOP)
}

#[inline]
pub(crate) fn mirror(key: f64) -> f64 {
    clamp(1.0 - key)
}

/// Keys with their cost.
#[derive(Clone, Debug)]
pub(crate) struct Solution {
    pub keys: Vec<f64>,
    pub cost: f64,
}

impl Solution {
    /// Room for a solution, which any evaluated one beats.
    pub fn blank(n_keys: usize) -> Self {
        Self { keys: vec![0.0; n_keys], cost: f64::INFINITY }
    }

    pub fn assign(&mut self, keys: &[f64], cost: f64) {
        self.keys.copy_from_slice(keys);
        self.cost = cost;
    }
}

/// The squared Euclidean distance.
pub(crate) fn distance(a: &[f64], b: &[f64]) -> f64 {
    // Floating-point sums can't be reordered by the compiler, so the lanes are spelled out.
    let mut lanes = [0.0; 8];
    for (a, b) in a.chunks(lanes.len()).zip(b.chunks(lanes.len())) {
        for ((lane, a), b) in lanes.iter_mut().zip(a).zip(b) {
            *lane += (a - b) * (a - b);
        }
    }
    lanes.iter().sum()
}

/// Writes the point that lies `share` of the way from `from` to `to`, held inside the cube.
pub(crate) fn interpolate(out: &mut [f64], from: &[f64], to: &[f64], share: f64) {
    for ((out, from), to) in out.iter_mut().zip(from).zip(to) {
        *out = clamp(from + share * (to - from));
    }
}
