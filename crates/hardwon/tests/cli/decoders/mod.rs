//! Decoder tasks. Budgets are evaluations, so that results don't depend on the machine.

mod bad_decoders;
mod bad_tasks;
mod campaigns;
mod linear_models;
mod own_problems;
mod solving;
mod study;

use crate::fixture::{Answer, Project};

pub const SMALL: &str = "evaluations = 200\nsizes = [30, 60]\ngenerated_public = 4\ngenerated_sealed = 20\n[sandbox]\nseconds = 1\nmemory_mb = 256\n[budget]\nproposals = 40";

pub const RUST_GREEDY: &str = "\
use crate::api::{Keys, Knapsack, sorted_by};\r
// Saved on Windows.\r
pub fn decode(keys: Keys, instance: &Knapsack, out: &mut Vec<usize>) {
    let mut room = instance.limit();
    let ratio = |item: usize| instance.profits[item] / instance.weights[item];
    for item in sorted_by(keys.len(), |item| -ratio(item) * (1.0 + 0.05 * keys[item])) {
        if instance.weights[item as usize] <= room {
            room -= instance.weights[item as usize];
            out.push(item as usize);
        }
    }
}
";

pub const PYTHON_GREEDY: &str = "\
import numpy as np

def prepare(instance):
    return instance['profits'] / instance['weights'], instance['weights'].tolist(), instance['capacity']

def decode(keys, prepared):
    ratios, weights, room = prepared
    chosen = []
    for item in np.argsort(-ratios * (1 + 0.05 * keys)):
        if weights[item] <= room:
            room -= weights[item]
            chosen.append(item)
    return chosen
";

impl Project {
    /// An example, with `settings` in place of its time for each search.
    pub fn example(name: &str, settings: &str) -> Self {
        let project = Self::empty();
        project.hardwon(&["init", "--example", name]).exits(0);
        project.task("seconds = 0.1", &format!("{settings}\n"));
        project
    }

    pub fn submit_decoder(&self, text: &str) -> Answer {
        self.submit_to("baseline", text)
    }

    pub fn submit_to(&self, parent: &str, text: &str) -> Answer {
        self.hardwon(&[
            "submit",
            &self.outside(text),
            "--parent",
            parent,
            "--hypothesis",
            "it may help",
            "--reviewed-local-work",
        ])
    }
}
