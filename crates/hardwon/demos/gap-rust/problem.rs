//! Generalized assignment: give each job an agent, within capacity, at the least cost.

use std::error::Error;
use std::path::Path;

/// `costs` and `uses` have a row for each agent, with a number for each job.
pub struct Instance {
    pub costs: Vec<Vec<f64>>,
    pub uses: Vec<Vec<f64>>,
    pub capacities: Vec<f64>,
}

/// OR-Library's format. A file of several instances begins with their count.
pub fn read(path: &Path) -> Result<Vec<Instance>, Box<dyn Error>> {
    let text = std::fs::read_to_string(path)?.replace('\u{feff}', "");
    let numbers: Vec<f64> = text.split_whitespace().map(str::parse).collect::<Result<_, _>>()?;
    let header = text.trim().lines().next().unwrap_or_default();
    let has_count = header.split_whitespace().count() == 1;
    let (mut rest, mut instances) = (&numbers[usize::from(has_count)..], Vec::new());
    while !rest.is_empty() {
        let mut row =
            |count| rest.split_off(..count).map(<[f64]>::to_vec).ok_or("the file ends early");
        let (agents, jobs) = (row(1)?[0] as usize, row(1)?[0] as usize);
        let mut table = || (0..agents).map(|_| row(jobs)).collect::<Result<_, _>>();
        instances.push(Instance { costs: table()?, uses: table()?, capacities: row(agents)? });
    }
    Ok(instances)
}

pub fn n_keys(instance: &Instance) -> usize {
    instance.costs[0].len()
}

/// A solution is each job's agent. Returns its cost, and the load past capacity.
pub fn evaluate(solution: &[usize], instance: &Instance) -> Result<(f64, f64), &'static str> {
    let (mut cost, mut room) = (0.0, instance.capacities.clone());
    if solution.len() != n_keys(instance) || solution.iter().any(|&agent| agent >= room.len()) {
        return Err("a solution is one agent's index for each job");
    }
    for (job, &agent) in solution.iter().enumerate() {
        cost += instance.costs[agent][job];
        room[agent] -= instance.uses[agent][job];
    }
    Ok((cost, room.iter().map(|left| (-left).max(0.0)).sum()))
}
