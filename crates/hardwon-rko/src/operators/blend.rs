//! Blending: a child takes each key from one of two parents, and a few at random.

use crate::keys::mirror;
use crate::random::Random;

#[derive(Clone, Copy)]
pub(crate) struct Blend {
    /// The chance that a key comes from the first parent.
    pub bias: f64,
    /// The expected share of keys that are drawn anew.
    pub mutation: f64,
    /// Whether the second parent's keys are mirrored, which leads away from it.
    pub mirrored: bool,
}

impl Blend {
    pub fn apply(self, child: &mut [f64], first: &[f64], second: &[f64], random: &mut Random) {
        // One draw decides eight keys, and the choice is a select, so the loop vectorises.
        let threshold = (self.bias * 256.0) as u16;
        for ((child, first), second) in
            child.chunks_mut(8).zip(first.chunks(8)).zip(second.chunks(8))
        {
            let draws = random.bits().to_le_bytes();
            for (((child, &first), &second), draw) in
                child.iter_mut().zip(first).zip(second).zip(draws)
            {
                let second = if self.mirrored { mirror(second) } else { second };
                *child =
                    std::hint::select_unpredictable(u16::from(draw) < threshold, first, second);
            }
        }
        for _ in 0..(self.mutation * child.len() as f64 + random.unit()) as usize {
            child[random.below(child.len())] = random.unit();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_child_inherits_by_the_bias_and_mutates_at_the_rate() {
        let mut child = vec![0.0; 10_001];
        let blend = Blend { bias: 0.7, mutation: 0.02, mirrored: true };
        blend.apply(&mut child, &[0.5; 10_001], &[0.25; 10_001], &mut Random::new(0, 0));
        let count = |key: f64| child.iter().filter(|&&other| other == key).count();
        assert!((6_700..7_000).contains(&count(0.5)));
        assert!((190..=201).contains(&(child.len() - count(0.5) - count(0.75))));
    }
}
