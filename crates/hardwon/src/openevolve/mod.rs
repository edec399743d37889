//! An OpenEvolve project as a score task.

mod best;
mod config;

use std::path::{Path, PathBuf};

use hardwon_core::{Error, RelPath, Result};
use hardwon_jobs::SandboxSettings;
use hardwon_score::{Evaluator, ScoreSettings};

pub use best::write_best;
pub use config::Config;

use crate::{BudgetSettings, Home, Project, SearchSettings, TaskFile, TaskSettings};

const OUTPUT_FOLDER: &str = "openevolve_output";
/// That tool's defaults.
const ITERATIONS: f64 = 10_000.0;
const EVALUATION_SECONDS: f64 = 300.0;
const THRESHOLDS: [f64; 3] = [0.5, 0.75, 0.9];
/// It sets no limit, and a sandbox needs one.
const MEMORY_MB: f64 = 1024.0;

/// An initial program and its evaluator.
#[derive(Debug)]
pub struct OpenEvolve {
    /// The task.
    pub project: Project,
    /// The program, as a path in the project.
    pub program: RelPath,
    /// Where `best/` goes.
    pub output: PathBuf,
}

impl OpenEvolve {
    /// Takes from `config` what has an effect, and leaves the rest in it.
    pub fn read(
        program: &Path,
        evaluator: &Path,
        output: Option<&Path>,
        config: &mut Config,
        home: Home,
    ) -> Result<Self> {
        let real = |path: &Path| {
            path.canonicalize().ok().filter(|real| real.is_file()).ok_or_else(|| {
                Error::input(
                    format!("there is no file {}", path.display()),
                    "Give the initial program, and then the evaluator.",
                )
            })
        };
        let (program, evaluator) = (real(program)?, real(evaluator)?);
        let root = program
            .ancestors()
            .skip(1)
            .find(|folder| evaluator.starts_with(folder))
            .expect("both are below /")
            .to_owned();
        let inside = |path: &Path| {
            RelPath::new(&path.strip_prefix(&root).expect("it is above both").to_string_lossy())
                .map_err(|cause| Error::input(cause, "Rename it."))
        };
        let output = std::path::absolute(
            output.map_or(program.with_file_name(OUTPUT_FOLDER), ToOwned::to_owned),
        )?;
        let (program, evaluator) = (inside(&program)?, inside(&evaluator)?);

        let (iterations, seconds) = (
            config.number("max_iterations")?.unwrap_or(ITERATIONS),
            config.number("evaluator.timeout")?.unwrap_or(EVALUATION_SECONDS),
        );
        let thresholds = config.take("evaluator.cascade_thresholds")?.unwrap_or(THRESHOLDS.into());
        let evaluator = Evaluator {
            path: evaluator,
            thresholds: config
                .take("evaluator.cascade_evaluation")?
                .unwrap_or(true)
                .then_some(thresholds),
            shows_artifacts: config.take("evaluator.enable_artifacts")?.unwrap_or(true)
                & config.take("prompt.include_artifacts")?.unwrap_or(true),
            features: config.take("database.feature_dimensions")?.unwrap_or_default(),
            arguments: config.take("evaluator.evaluator_args")?.unwrap_or_default(),
        };
        let score = ScoreSettings {
            edit: vec![program.to_string()],
            include: [&program, &evaluator.path].map(|path| path.as_str().into()).into(),
            // With no space in it, it is the name of one of that tool's templates.
            goal: config
                .take::<String>("prompt.system_message")?
                .filter(|message| message.contains(' ')),
            evaluator: Some(evaluator),
            ..ScoreSettings::default()
        };
        let sandbox = SandboxSettings {
            seconds,
            memory_mb: config.number("evaluator.memory_limit_mb")?.unwrap_or(MEMORY_MB) as u64,
            ..SandboxSettings::default()
        };
        let search = SearchSettings {
            islands: config.number("database.num_islands")?.map(|islands| islands as u32),
            patience: config
                .number("early_stopping_patience")?
                .filter(|&patience| patience >= 1.0)
                .map(|patience| patience as u32),
            target: config.number("target_score")?,
            seed: config.number("random_seed")?.unwrap_or(0.0) as u64,
            ..SearchSettings::default()
        };
        // Only the number of iterations limits such a run.
        let budget = BudgetSettings {
            proposals: iterations as u32,
            cpu_minutes: Some(120.0 + (iterations + 10.0) * seconds),
            ..BudgetSettings::default()
        };
        let file = TaskFile {
            task: TaskSettings::Score(score),
            proposers: config.proposers()?,
            search,
            budget,
            cluster: None,
            sandbox,
        }
        .validated()?;
        // A configuration may hold a key, so none is in the snapshot.
        let outputs = [output.clone(), root.join(program.folder()).join(OUTPUT_FOLDER)]
            .into_iter()
            .flat_map(|folder| folder.canonicalize());
        let project = Project {
            not_source: outputs.chain(config.files_with_keys(&root)).collect(),
            ..Project::of(&root, file, home)?
        };
        Ok(Self { project, program, output })
    }
}
