//! `hardwon.toml`.

use std::path::Path;

use hardwon_core::{Cost, Error, Ledger, Result, unit};
use hardwon_decoders::{DecoderSettings, Preset};
use hardwon_jobs::{ClusterSettings, SandboxSettings, read_limited};
use hardwon_propose::ProposerSettings;
use hardwon_score::ScoreSettings;
use hardwon_speed::SpeedSettings;
use serde::{Deserialize, Serialize};

use crate::SearchSettings;

/// The name of the task file.
pub const TASK_FILE: &str = "hardwon.toml";
const MAX_TASK_FILE_BYTES: u64 = 1 << 20;

/// What to improve, with which proposer, and within what budget.
#[derive(Clone, Debug)]
pub struct TaskFile {
    /// What to improve.
    pub task: TaskSettings,
    /// Where `run` gets proposals.
    pub proposers: Vec<ProposerSettings>,
    /// How it spends its budget.
    pub search: SearchSettings,
    /// What a run may spend.
    pub budget: BudgetSettings,
    /// The sandbox and its limits.
    pub sandbox: SandboxSettings,
    /// Where candidates are run, if not on this machine.
    pub cluster: Option<ClusterSettings>,
}

/// The table that says what to improve.
#[derive(Clone, Debug)]
pub enum TaskSettings {
    /// `[speed]`
    Speed(SpeedSettings),
    /// `[decoder]`
    Decoder(DecoderSettings),
    /// `[score]`
    Score(ScoreSettings),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Tables {
    speed: Option<SpeedSettings>,
    decoder: Option<DecoderSettings>,
    score: Option<ScoreSettings>,
    proposer: Option<ProposerSettings>,
    #[serde(default)]
    proposers: Vec<ProposerSettings>,
    #[serde(default)]
    search: SearchSettings,
    #[serde(default)]
    budget: BudgetSettings,
    #[serde(default)]
    sandbox: SandboxSettings,
    cluster: Option<ClusterSettings>,
}

/// The `[budget]` table.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct BudgetSettings {
    /// Proposal slots.
    pub proposals: u32,
    /// US dollars.
    pub usd: Option<f64>,
    /// Input and output tokens together.
    pub tokens: Option<u64>,
    /// CPU time of all jobs; by default, 120.
    pub cpu_minutes: Option<f64>,
    /// CPU time for set-up, the baseline and other controls, which then leave `cpu_minutes` alone.
    pub control_cpu_minutes: Option<f64>,
    /// Elapsed time from the run's opening.
    pub wall_minutes: Option<f64>,
    /// How many repairs may follow one failed proposal.
    pub repairs: u32,
}

impl Default for BudgetSettings {
    fn default() -> Self {
        Self {
            proposals: 10,
            usd: None,
            tokens: None,
            cpu_minutes: None,
            control_cpu_minutes: None,
            wall_minutes: None,
            repairs: 2,
        }
    }
}

impl BudgetSettings {
    /// A ledger with these limits and nothing spent.
    pub fn ledger(&self) -> Ledger {
        let limits = [
            (unit::PROPOSALS, Some(f64::from(self.proposals))),
            (unit::CPU_SECONDS, Some(self.cpu_minutes.unwrap_or(120.0) * 60.0)),
            (unit::TOKENS, self.tokens.map(|tokens| tokens as f64)),
            (unit::USD, self.usd),
        ];
        let control = self.control_cpu_minutes.map(|minutes| Cost::cpu(minutes * 60.0));
        Ledger::new(limits.into_iter().filter_map(|(unit, limit)| Some((unit, limit?))).collect())
            .with_control_limits(control.unwrap_or_default())
    }

    fn validate(&self) -> Result<()> {
        let amounts = [
            ("proposals", Some(self.proposals.into())),
            ("tokens", self.tokens.map(|tokens| tokens as f64)),
            ("cpu_minutes", self.cpu_minutes),
            ("control_cpu_minutes", self.control_cpu_minutes),
            ("wall_minutes", self.wall_minutes),
            // A budget of no dollars suits a model that costs none.
            ("usd", self.usd.filter(|&usd| usd != 0.0)),
        ];
        match amounts
            .iter()
            .find(|(_, amount)| amount.is_some_and(|amount| !(amount > 0.0 && amount < 1e15)))
        {
            Some((key, _)) => Err(Error::input(
                format!("[budget] {key} must be a finite number above zero"),
                "Correct it, or remove it.",
            )),
            None => Ok(()),
        }
    }
}

impl TaskFile {
    /// Reads and checks the task file of the project at `root`.
    pub fn read(root: &Path) -> Result<Self> {
        let path = root.join(TASK_FILE);
        if !path.exists() {
            return Err(Error::input(
                format!("there is no {TASK_FILE} in {}", root.display()),
                "Write one there with `hardwon init`, or name the project's folder with -C.",
            ));
        }
        let bytes = read_limited(
            &path,
            MAX_TASK_FILE_BYTES,
            "Keep it readable, with cases and data in files of their own.",
        )?;
        Self::parse(&encoding_rs::UTF_8.decode(&bytes).0)
    }

    /// Whether it is a decoder task.
    pub fn is_decoder(&self) -> bool {
        matches!(self.task, TaskSettings::Decoder(_))
    }

    /// How many runs of this task share one significance step.
    pub fn replications(&self) -> u32 {
        match &self.task {
            TaskSettings::Speed(settings) => settings.replications,
            TaskSettings::Decoder(settings) => settings.replications,
            TaskSettings::Score(settings) => settings.replications,
        }
        .unwrap_or(1)
    }

    /// The files, or patterns for them, that a proposer is shown.
    pub fn shown_source(&self) -> Vec<String> {
        match &self.task {
            TaskSettings::Speed(settings) => settings.edit.clone(),
            TaskSettings::Score(settings) => settings.edit.clone(),
            TaskSettings::Decoder(settings) => [&settings.seed]
                .into_iter()
                .chain(&settings.problem)
                .map(|path| path.display().to_string())
                .collect(),
        }
    }

    /// Parses and checks the text of a task file.
    pub fn parse(text: &str) -> Result<Self> {
        let Tables {
            speed,
            decoder,
            score,
            proposer,
            proposers,
            search,
            mut budget,
            sandbox,
            cluster,
        } = toml::from_str(text).map_err(|error| explain(&error, text))?;
        if decoder.as_ref().is_some_and(|decoder| decoder.preset == Some(Preset::Pilot)) {
            budget.cpu_minutes.get_or_insert(20.0);
            budget.control_cpu_minutes.get_or_insert(10.0);
            budget.wall_minutes.get_or_insert(90.0);
        }
        let mut tasks = [
            speed.map(TaskSettings::Speed),
            decoder.map(TaskSettings::Decoder),
            score.map(TaskSettings::Score),
        ]
        .into_iter()
        .flatten();
        match (tasks.next(), tasks.next()) {
            (Some(task), None) => Self {
                task,
                proposers: proposer.into_iter().chain(proposers).collect(),
                search,
                budget,
                sandbox,
                cluster,
            }
            .validated(),
            (first, _) => Err(Error::input(
                format!(
                    "{TASK_FILE} has {} in it",
                    if first.is_none() { "no task" } else { "more than one task" }
                ),
                "Give it one of the tables [speed], [decoder] and [score]. `hardwon init` writes one.",
            )),
        }
    }

    pub(crate) fn validated(self) -> Result<Self> {
        self.search.validate()?;
        if !(1..=1000).contains(&self.replications()) {
            return Err(Error::input("`replications` is out of range", "Keep it from 1 to 1000."));
        }
        self.budget.validate()?;
        self.sandbox.validate()?;
        self.cluster.iter().try_for_each(ClusterSettings::validate)?;
        for proposer in &self.proposers {
            proposer.validate()?;
            if !proposer.bounds_tokens()
                && (self.budget.tokens.is_some() || self.budget.usd.is_some())
            {
                return Err(Error::input(
                    "[budget] tokens and usd can't be kept, because a command's usage and price are unknown",
                    "Limit `proposals` in their place.",
                ));
            } else if self.budget.usd.is_some() && !proposer.bounds_usd() {
                return Err(Error::input(
                    "[budget] usd can't be kept, because the model's price is unknown",
                    "Add usd_per_million = { input = …, output = … } under [proposer].",
                ));
            }
        }
        Ok(self)
    }
}

/// Gives the line but not its text, where a key may have been pasted by mistake.
fn explain(error: &toml::de::Error, text: &str) -> Error {
    let problem = error.message().trim();
    let quoted: Vec<&str> = problem.split('`').skip(1).step_by(2).collect();
    let mut line = error
        .span()
        .map_or(1, |span| text[..text.floor_char_boundary(span.start)].matches('\n').count() + 1);
    let (problem, remedy) = match (
        &quoted[..],
        problem.split('`').next().unwrap_or_default().trim(),
    ) {
        ([given, known @ ..], kind @ ("unknown field" | "unknown variant")) => {
            // Inside a table that `kind` selects, the span is the whole table's.
            line += text.lines().skip(line - 1).position(|text| text.contains(given)).unwrap_or(0);
            let likeness = |name: &str| strsim::jaro_winkler(&given.to_lowercase(), name);
            let nearest =
                known.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b))).unwrap_or(given);
            let what = if kind == "unknown field" { "key" } else { "value" };
            (
                format!("unknown {what} `{given}`; the nearest known one is `{nearest}`"),
                format!("Use one of: {}.", known.join(", ")),
            )
        }
        ([key], "missing field") => {
            (format!("the key `{key}` is missing"), format!("Add `{key}` to that table."))
        }
        _ => (
            problem.to_owned(),
            "Correct that line. Text goes in quotes, numbers don't, and paths use forward slashes."
                .into(),
        ),
    };
    Error::input(format!("{TASK_FILE}, line {line}: {problem}"), remedy)
}
