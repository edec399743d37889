//! Chooses an algorithm's parameters for each step: fixed, or by Q-learning over a grid.

use crate::random::Random;

const LEARNING_RATE: f64 = 0.2;
const DISCOUNT: f64 = 0.8;
const LEAST_EXPLORATION: f64 = 0.1;

/// How the algorithms' parameters are chosen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Adaptation {
    /// Each stays at its default.
    Fixed,
    /// Each moves among its choices, towards settings that brought gains.
    #[default]
    QLearning,
}

/// A number that shapes an algorithm. None depends on the objective's scale.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Parameter {
    /// Its name.
    pub name: &'static str,
    /// The values that learning chooses from. The first is the default.
    pub choices: &'static [f64],
    /// The least and the greatest value that it may be pinned to.
    pub bounds: (f64, f64),
}

impl Parameter {
    /// A share or a probability.
    pub(crate) const fn share(name: &'static str, choices: &'static [f64]) -> Self {
        Self { name, choices, bounds: (1e-6, 1.0) }
    }

    /// A number of members or steps.
    pub(crate) const fn count(name: &'static str, choices: &'static [f64]) -> Self {
        Self { name, choices, bounds: (2.0, 10_000.0) }
    }
}

/// A state is one choice for each parameter, and an action changes one of them.
pub(crate) struct Tuner {
    values: Vec<f64>,
    actions: Vec<Action>,
    /// The worth of each action in each state.
    worth: Vec<f64>,
    state: usize,
    /// The entry of `worth` that led to the present state.
    taken: Option<usize>,
    exploration: f64,
    last_reached: f64,
}

/// States are numbered in mixed radix, with one digit for each free parameter.
struct Action {
    parameter: usize,
    value: f64,
    digit: usize,
    radix: usize,
    stride: usize,
}

impl Tuner {
    pub fn new(
        parameters: &[Parameter],
        adaptation: Adaptation,
        pinned: impl Fn(&str) -> Option<f64>,
    ) -> Self {
        let values = parameters.iter().map(|p| pinned(p.name).unwrap_or(p.choices[0])).collect();
        let (mut actions, mut stride) = (Vec::new(), 1);
        for (parameter, Parameter { name, choices, .. }) in parameters.iter().enumerate() {
            if adaptation == Adaptation::QLearning && pinned(name).is_none() {
                let radix = choices.len();
                let action = |(digit, &value)| Action { parameter, value, digit, radix, stride };
                actions.extend(choices.iter().enumerate().map(action));
                stride *= radix;
            }
        }
        let worth = vec![0.0; stride * actions.len()];
        Self {
            values,
            actions,
            worth,
            state: 0,
            taken: None,
            exploration: 1.0,
            last_reached: f64::INFINITY,
        }
    }

    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// Takes in the cost that a step reached, and moves to the setting for the next. Rewards come
    /// from comparisons alone, so that the objective's scale can't matter.
    pub fn learn(&mut self, reached: f64, new_best: bool, random: &mut Random) {
        let count = self.actions.len();
        if count == 0 {
            return;
        }
        let reward = f64::from(new_best) + 0.2 * f64::from(reached < self.last_reached);
        self.last_reached = reached;
        let row = self.state * count;
        let by_worth = |a: &usize, b: &usize| self.worth[row + a].total_cmp(&self.worth[row + b]);
        let greedy = (0..count).max_by(by_worth).unwrap_or(0);
        if let Some(taken) = self.taken {
            let expected = reward + DISCOUNT * self.worth[row + greedy];
            self.worth[taken] += LEARNING_RATE * (expected - self.worth[taken]);
        }
        self.exploration = (self.exploration * 0.99).max(LEAST_EXPLORATION);
        let chosen = if random.chance(self.exploration) { random.below(count) } else { greedy };
        let Action { parameter, value, digit, radix, stride } = self.actions[chosen];
        self.state = self.state - self.state / stride % radix * stride + digit * stride;
        self.values[parameter] = value;
        self.taken = Some(row + chosen);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const GRID: [Parameter; 2] =
        [Parameter::share("a", &[0.1, 0.2, 0.3]), Parameter::share("b", &[0.4, 0.5, 0.6])];

    fn steps_on_the_paying_setting(adaptation: Adaptation, pin_b: Option<f64>) -> usize {
        let mut random = Random::new(0, 0);
        let mut tuner = Tuner::new(&GRID, adaptation, |name| pin_b.filter(|_| name == "b"));
        let pays = |_: &usize| {
            let pays = tuner.values() == [0.3, 0.5];
            tuner.learn(0.0, pays, &mut random);
            pays
        };
        (0..2_000).filter(pays).count()
    }

    #[test]
    fn q_learning_settles_on_the_setting_that_pays() {
        assert!(steps_on_the_paying_setting(Adaptation::QLearning, None) > 1_400);
    }

    #[test]
    fn fixed_and_pinned_parameters_never_move() {
        assert_eq!(steps_on_the_paying_setting(Adaptation::Fixed, None), 0);
        assert_eq!(steps_on_the_paying_setting(Adaptation::QLearning, Some(0.4)), 0);
    }
}
