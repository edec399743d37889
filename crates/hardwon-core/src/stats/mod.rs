//! The statistics that gates and screens share.

mod resampling;

pub use resampling::{bootstrap, holm, lowest_p, sign_flip};
use statrs::distribution::{ContinuousCDF, Normal, StudentsT};

/// The arithmetic mean, summed in order.
pub fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut count = 0.0;
    values.into_iter().inspect(|_| count += 1.0).sum::<f64>() / count
}

/// The mean of some values, and how far to trust it. Nothing is trimmed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mean {
    /// The arithmetic mean.
    pub value: f64,
    /// The sample standard deviation of the values.
    pub deviation: f64,
    /// The number of values.
    pub count: usize,
}

impl Mean {
    /// The mean of `values`, if there are at least two and all are finite.
    pub fn of(values: &[f64]) -> Option<Self> {
        let count = values.len();
        let value = mean(values.iter().copied());
        let squares: f64 = values.iter().map(|each| (each - value).powi(2)).sum();
        let deviation = (squares / (count as f64 - 1.0)).sqrt();
        (count >= 2 && deviation.is_finite()).then_some(Self { value, deviation, count })
    }

    /// The ratio of two paired sums, with the deviation that the delta method gives it.
    pub fn ratio(numerators: &[f64], denominators: &[f64]) -> Option<Self> {
        let scale = Self::of(denominators)?.value;
        let ratio = Self::of(numerators)?.value / scale;
        let linearised = numerators
            .iter()
            .zip(denominators)
            .map(|(above, below)| ratio + (above - ratio * below) / scale);
        Self::of(&linearised.collect::<Vec<_>>())
    }

    /// The one-sided Student's t bound that the true mean falls below with probability `alpha`.
    pub fn lower(&self, alpha: f64) -> f64 {
        self.value - self.margin(alpha)
    }

    /// The one-sided bound from above.
    pub fn upper(&self, alpha: f64) -> f64 {
        self.value + self.margin(alpha)
    }

    fn margin(&self, alpha: f64) -> f64 {
        let t = StudentsT::new(0.0, 1.0, self.count as f64 - 1.0).expect("there are two values");
        -t.inverse_cdf(alpha) * self.deviation / (self.count as f64).sqrt()
    }
}

/// How many values with this `deviation` show, at `alpha` and with probability `power`, that
/// their mean is above a margin which it truly clears by `effect`.
pub fn sample_size(deviation: f64, effect: f64, alpha: f64, power: f64) -> usize {
    let normal = Normal::standard();
    let z = normal.inverse_cdf(power) - normal.inverse_cdf(alpha);
    (z * deviation / effect).powi(2).ceil() as usize
}

/// The largest rate of failure that `cases` independent successes leave open, at 95% confidence.
pub fn failure_rate_bound(cases: usize) -> f64 {
    1.0 - 0.05_f64.powf(1.0 / cases as f64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bounds_match_the_t_table() {
        // Mean 3 and standard error √0.5; t is 4.604 at 0.005 with 4 degrees of freedom.
        let mean = Mean::of(&[1.0, 2.0, 3.0, 4.0, 5.0]).unwrap();
        assert!((mean.lower(0.005) - (3.0 - 4.604_095 * 0.5_f64.sqrt())).abs() < 1e-5);
        assert!((mean.upper(0.005) + mean.lower(0.005) - 6.0).abs() < 1e-9);
    }

    #[test]
    fn too_few_or_non_finite_values_have_no_mean() {
        for values in [&[][..], &[1.0], &[1.0, f64::NAN], &[1.0, f64::INFINITY]] {
            assert_eq!(Mean::of(values), None);
        }
    }

    #[test]
    fn sample_sizes_and_failure_rates_match_the_textbook() {
        assert_eq!(sample_size(1.0, 0.5, 0.025, 0.8), 32);
        assert!((failure_rate_bound(300) - 0.009_936).abs() < 1e-6);
    }
}
