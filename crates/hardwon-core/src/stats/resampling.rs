//! Tests and bounds for paired differences that assume nothing of their distribution but symmetry.

/// Up to this many differences, every pattern of signs is tried.
const MOST_FOR_EXACT: usize = 20;

/// SplitMix64. A verdict has to be recomputable in every release, so no library's stream will do.
struct Stream(u64);

impl Stream {
    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }
}

/// The one-sided p-value of the sign-flip test that the mean of `differences` is above zero.
pub fn sign_flip(differences: &[f64], resamples: u32, seed: u64) -> f64 {
    // Flipping some signs gives a sum at least as high exactly if those differences sum to at most 0.
    let tolerance = 1e-12 * differences.iter().map(|difference| difference.abs()).sum::<f64>();
    // The sums of all subsets of each eight differences, so that a pattern costs one look-up a byte.
    let subset_sum = |eight: &[f64], bits: usize| {
        eight.iter().enumerate().filter(|(at, _)| bits >> at & 1 == 1).map(|(_, value)| value).sum()
    };
    let tables: Vec<[f64; 256]> = differences
        .chunks(8)
        .map(|eight| std::array::from_fn(|bits| subset_sum(eight, bits)))
        .collect();
    let is_as_high = |bits: &mut dyn FnMut() -> u64| {
        let sum = |tables: &[[f64; 256]]| {
            tables
                .iter()
                .zip(bits().to_le_bytes())
                .map(|(table, byte)| table[usize::from(byte)])
                .sum::<f64>()
        };
        tables.chunks(8).map(sum).sum::<f64>() <= tolerance
    };
    if differences.len() <= MOST_FOR_EXACT {
        let patterns = 1u64 << differences.len();
        return (0..patterns).filter(|&pattern| is_as_high(&mut || pattern)).count() as f64
            / patterns as f64;
    }
    let mut stream = Stream(seed);
    let as_high = (0..resamples).filter(|_| is_as_high(&mut || stream.next())).count();
    (as_high as f64 + 1.0) / (f64::from(resamples) + 1.0)
}

/// The lowest p-value that [`sign_flip`] can give for `count` differences.
pub fn lowest_p(count: usize, resamples: u32) -> f64 {
    let exact = 0.5_f64.powi(count.min(1000) as i32);
    if count <= MOST_FOR_EXACT { exact } else { exact.max(1.0 / (f64::from(resamples) + 1.0)) }
}

/// The percentile bootstrap's lower and upper bound on the mean, each one-sided at `alpha`.
pub fn bootstrap(values: &[f64], alpha: f64, resamples: u32, seed: u64) -> (f64, f64) {
    let (mut stream, count) = (Stream(seed), values.len());
    let mut draw = || values[((u128::from(stream.next()) * count as u128) >> 64) as usize];
    let mut means: Vec<f64> =
        (0..resamples).map(|_| (0..count).map(|_| draw()).sum::<f64>() / count as f64).collect();
    let rank = (alpha * f64::from(resamples - 1)) as usize;
    let last = means.len() - 1;
    let mut at = |rank| *means.select_nth_unstable_by(rank, f64::total_cmp).1;
    (at(rank), at(last - rank))
}

/// Holm's adjusted p-values, in the order given.
pub fn holm(p_values: &[f64]) -> Vec<f64> {
    let count = p_values.len();
    let stepped = |p: f64| p * (count - p_values.iter().filter(|&&other| other < p).count()) as f64;
    let adjust = |&p: &f64| {
        p_values
            .iter()
            .filter(|&&other| other <= p)
            .map(|&other| stepped(other))
            .fold(0.0, f64::max)
            .min(1.0)
    };
    p_values.iter().map(adjust).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn small_samples_are_counted_exactly_and_ties_count_against_the_claim() {
        assert_eq!(sign_flip(&[1.0, 2.0, 3.0, 4.0], 1, 0), 1.0 / 16.0);
        assert_eq!(sign_flip(&[-1.0, 1.0, 3.0], 1, 0), 3.0 / 8.0);
        assert_eq!(sign_flip(&[0.0; 70], 999, 0), 1.0);
        assert_eq!(sign_flip(&[1.0; 70], 999, 0), lowest_p(70, 999));
    }

    #[test]
    fn holm_steps_down_and_never_lets_a_larger_p_value_pass_a_smaller() {
        assert_eq!(holm(&[0.25, 0.0625, 0.5, 0.3125]), [0.75, 0.25, 0.75, 0.75]);
    }
}
