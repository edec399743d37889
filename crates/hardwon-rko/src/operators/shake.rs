//! The four shakes: a random key, a mirrored key, a swap, and a swap with the next key.

use crate::keys::mirror;
use crate::point::Point;
use crate::random::Random;

/// Makes one shake. Kinds count round the four.
#[inline(always)]
pub(crate) fn shake_once(point: &mut Point, kind: usize, random: &mut Random) {
    let n_keys = point.keys().len();
    let [a, b] = random.two_below(n_keys);
    match kind % 4 {
        0 => point.set(a, random.unit()),
        1 => point.set(a, mirror(point.keys()[a])),
        2 => point.swap(a, b),
        _ => point.swap(a, if a + 1 == n_keys { 0 } else { a + 1 }),
    }
}

/// Shakes between half of and all of the share `strength` of the keys, and at least two.
pub(crate) fn shake(point: &mut Point, strength: f64, random: &mut Random) {
    let shakes = point.keys().len() as f64 * strength.min(1.0) * random.between(0.5, 1.0);
    for _ in 0..(shakes as usize).max(2) {
        shake_once(point, random.below(4), random);
    }
}
