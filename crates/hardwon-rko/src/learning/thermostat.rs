//! Metropolis acceptance at a temperature steered by the acceptance rate, and so free of scale.

use crate::random::Random;

pub(crate) struct Thermostat {
    /// Zero until the first uphill move gives a scale.
    pub temperature: f64,
    warming: f64,
    chilling: f64,
}

impl Thermostat {
    pub fn new() -> Self {
        Self { temperature: 0.0, warming: 1.0, chilling: 1.0 }
    }

    /// Aims to accept the share `rate` of uphill moves, and to get there within about `moves`.
    pub fn aim(&mut self, rate: f64, moves: f64) {
        let step = (1.0 / (rate * moves)).clamp(0.005, 0.4);
        (self.warming, self.chilling) = ((step * rate).exp(), (step * (rate - 1.0)).exp());
    }

    /// Stops steering, and keeps this temperature.
    pub fn hold(&mut self, temperature: f64) {
        *self =
            Self { temperature: temperature.max(f64::MIN_POSITIVE), warming: 1.0, chilling: 1.0 };
    }

    #[inline]
    pub fn accepts(&mut self, rise: f64, random: &mut Random) -> bool {
        if rise <= 0.0 {
            return true;
        }
        if !self.temperature.is_normal() {
            self.temperature = rise / 64.0;
        }
        // Most rises are hopeless, and need no logarithm.
        let accepted =
            rise < 12.0 * self.temperature && rise < -self.temperature * random.unit().ln();
        self.temperature *= if accepted { self.chilling } else { self.warming };
        accepted
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_acceptance_rate_reaches_its_aim_at_any_scale() {
        for scale in [1e-200, 1.0, 1e200] {
            let (mut thermostat, mut random) = (Thermostat::new(), Random::new(0, 0));
            thermostat.aim(0.05, 500.0);
            let accepts = |_: &u32| thermostat.accepts(scale * (1.0 + random.unit()), &mut random);
            let accepted = (0..100_000).filter(accepts).count();
            assert!((4_700..5_300).contains(&accepted), "{accepted} at scale {scale}");
        }
    }
}
