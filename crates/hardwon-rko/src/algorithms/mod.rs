//! The algorithms by name. Each supplies a start and a step; the driver does the rest.

mod annealing;
mod brkga;
mod clustering;
mod genetic;
mod grasp;
mod guided;
mod iterated;
mod large_neighbourhood;
mod population;
mod relinking;
mod restarts;
mod swarm;

use std::fmt;
use std::str::FromStr;

use crate::context::Context;
use crate::meter::Stop;
use crate::operators::Descent;
use crate::{Error, Parameter};

/// An algorithm's state between steps.
pub(crate) trait Metaheuristic: Send {
    /// Does one round of work, and returns the cost that it reached.
    /// `parameters` follows the order of [`Algorithm::parameters`].
    fn step(&mut self, context: &mut Context, parameters: &[f64]) -> Result<f64, Stop>;
}

/// Declares the enum and its table from one list.
macro_rules! algorithms {
    ($($(#[$doc:meta])* $variant:ident = $name:literal, $parameters:expr, $start:expr;)*) => {
        /// A way to search. Each works alone or in a portfolio with others.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Algorithm {
            $($(#[$doc])* $variant,)*
        }

        impl Algorithm {
            /// Every algorithm.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// Its short name, which [`str::parse`] takes back.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }

            /// The numbers that shape it.
            pub fn parameters(self) -> &'static [Parameter] {
                match self {
                    $(Self::$variant => $parameters,)*
                }
            }

            pub(crate) fn start(self, context: &Context) -> Box<dyn Metaheuristic> {
                match self {
                    $(Self::$variant => Box::new($start(context)),)*
                }
            }
        }
    };
}

algorithms! {
    /// Annealing that learns which moves and keys pay. It leads the default portfolio.
    Guided = "guided", &[], guided::Guided::new;
    /// Simulated annealing over the four shakes.
    Annealing = "sa", annealing::PARAMETERS, annealing::Annealing::new;
    /// Iterated local search.
    IteratedLocalSearch = "ils", iterated::ILS_PARAMETERS, iterated::Iterated::new;
    /// Variable neighbourhood search.
    VariableNeighbourhood = "vns", iterated::VNS_PARAMETERS, iterated::Iterated::new;
    /// Large neighbourhood search.
    LargeNeighbourhood = "lns", large_neighbourhood::PARAMETERS, large_neighbourhood::LargeNeighbourhood::new;
    /// Greedy randomised adaptive search, on a grid that gets finer.
    Grasp = "grasp", grasp::PARAMETERS, grasp::Grasp::new;
    /// A genetic algorithm with tournaments.
    Genetic = "ga", genetic::PARAMETERS, genetic::Genetic::new;
    /// Particle swarm optimisation.
    ParticleSwarm = "pso", swarm::PARAMETERS, swarm::Swarm::new;
    /// The biased random-key genetic algorithm.
    Brkga = "brkga", brkga::PARAMETERS, brkga::Brkga::new;
    /// BRKGA, with a local search in each promising cluster of its elite.
    BrkgaClustering = "brkga-cs", brkga::PARAMETERS, clustering::Clustering::new;
    /// Implicit path relinking between elite solutions.
    PathRelinking = "ipr", relinking::PARAMETERS, relinking::Relinking::new;
    /// A descent from random keys, again and again.
    MultiStart = "multi-start", &[], |context| restarts::Restarts::new(context, &Descent::ALL);
    /// Multi-start with the swap search alone.
    SwapSearch = "swap", &[], |context| restarts::Restarts::new(context, &Descent::ALL[0..1]);
    /// Multi-start with the mirror search alone.
    MirrorSearch = "mirror", &[], |context| restarts::Restarts::new(context, &Descent::ALL[1..2]);
    /// Multi-start with the Farey search alone.
    FareySearch = "farey", &[], |context| restarts::Restarts::new(context, &Descent::ALL[2..3]);
    /// Multi-start with the Nelder-Mead search alone.
    NelderMead = "nelder-mead", &[], |context| restarts::Restarts::new(context, &Descent::ALL[3..4]);
    /// Independent random keys: the control that shows what searching is worth.
    RandomKeys = "random", &[], restarts::Sampling::new;
}

impl Algorithm {
    /// The default: the guided annealer and the eleven metaheuristics.
    pub const PORTFOLIO: &[Self] = Self::ALL.split_at(12).0;

    pub(crate) fn check_parameter(self, name: &str, value: f64) -> Result<(), String> {
        let Some(parameter) = self.parameters().iter().find(|parameter| parameter.name == name)
        else {
            let known: Vec<_> = self.parameters().iter().map(|parameter| parameter.name).collect();
            return Err(format!("{self} has no parameter {name:?}; it has {known:?}"));
        };
        let (least, greatest) = parameter.bounds;
        if (least..=greatest).contains(&value) {
            Ok(())
        } else {
            Err(format!("{name} of {self} must be from {least} to {greatest}, not {value}"))
        }
    }
}

impl fmt::Display for Algorithm {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

impl FromStr for Algorithm {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let wanted = name.to_ascii_lowercase().replace('_', "-");
        Self::ALL.iter().copied().find(|algorithm| algorithm.name() == wanted).ok_or_else(|| {
            let known: Vec<_> = Self::ALL.iter().map(|algorithm| algorithm.name()).collect();
            Error::Settings(format!(
                "there is no algorithm {name:?}; choose from {}",
                known.join(", ")
            ))
        })
    }
}

/// Names the parameters of a step.
fn unpack<const N: usize>(parameters: &[f64]) -> [f64; N] {
    std::array::from_fn(|index| parameters[index])
}
