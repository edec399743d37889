//! The plain reference decoders, from which a campaign can start.

pub mod knapsack;
pub mod linear_model;
pub mod scheduling;
pub mod set_cover;
pub mod tsp;
