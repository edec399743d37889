//! Long searches, score tasks and OpenEvolve projects.

mod openevolve;
mod scores;
mod strategies;

use std::path::Path;

use hardwon_core::{State, audit};

use crate::fixture::{Answer, Project};

/// A shell program that prints a number, which is its score. It needs nothing installed.
pub fn numbers(more: &str) -> Project {
    let project = Project::empty();
    project.write("hardwon.toml", &format!("[score]\nedit = \"*.sh\"\nrun = \"sh guess.sh\"\njudge = \"sh judge.sh {{answer}}\"\n{more}\n[budget]\nproposals = 30\n[sandbox]\nseconds = 2\nmemory_mb = 64\n"));
    project
        .write("guess.sh", "echo 1\n")
        .write("judge.sh", "echo \"{\\\"score\\\": $(head -n 1 \"$1\")}\"\n");
    project
}

pub fn script(text: &str) -> String {
    format!("An idea.\n```\n{text}\n```\n")
}

/// The run that a command reported, audited.
fn state_of(answer: &Answer) -> State {
    audit(Path::new(answer.json["run"].as_str().unwrap())).unwrap().state
}
