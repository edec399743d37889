//! A decoder task as the user's files give it, before anything is run.

use std::path::{Path, PathBuf};

use hardwon_core::{Blobs, Digest, Error, RelPath, Result, Snapshot, Work};
use hardwon_jobs::SandboxSettings;
use serde_json::{Value, json};

use crate::bench::Bench;
use crate::corpus::{Case, Corpus, Generator, InstanceFile, References};
use crate::kit::{Kit, read_source};
use crate::{DecoderSettings, Problem};

/// A decoder task whose files have been found and read.
pub struct Project {
    pub(crate) settings: DecoderSettings,
    pub(crate) sandbox: SandboxSettings,
    pub(crate) kit: Kit,
    pub(crate) instances: Instances,
    seed: String,
}

/// Where a task's instances come from.
pub(crate) struct Instances {
    pub generator: Option<Generator>,
    pub public: Vec<InstanceFile>,
    pub sealed: Vec<InstanceFile>,
    pub references: Option<References>,
    /// A built-in family's are read at once. The user's own problem needs the sandbox for that.
    corpus: std::sync::OnceLock<Corpus>,
}

impl Project {
    /// Reads the task in `root`, and refuses one that could prove nothing.
    pub fn inspect(
        root: &Path,
        settings: DecoderSettings,
        sandbox: SandboxSettings,
    ) -> Result<Self> {
        settings.validate()?;
        let inside = |key: &str, path: &Path| {
            let name = path.to_string_lossy().replace('\\', "/");
            RelPath::new(name.trim_start_matches("./")).map_err(|cause| {
                Error::input(
                    format!("`{key}`: {cause}"),
                    "Keep the file inside the project, and name it from there.",
                )
            })
        };
        let seed_path = inside("seed", &settings.seed)?;
        let seed = read_source(&root.join(&seed_path))?;
        let problem = match (
            settings.family,
            settings.problem.as_deref().map(|path| inside("problem", path)),
        ) {
            (Some(family), _) => Problem::Family(family),
            (_, path) => path
                .expect("the settings name one of the two")
                .and_then(|path| Problem::read(&root.join(&path), path))?,
        };
        let kit = Kit::new(problem, seed_path, settings.python.as_deref(), root, &sandbox)?;

        let own_files =
            [Some(&settings.seed), settings.problem.as_ref(), settings.references.as_ref()];
        let others: Vec<PathBuf> = own_files
            .into_iter()
            .flatten()
            .flat_map(|path| root.join(path).canonicalize())
            .collect();
        let instances = Instances {
            generator: settings
                .indexed_family()
                .map(|family| Generator::new(family, &settings, kit.is_python())),
            public: InstanceFile::matching(root, "public", &settings.public, &others)?,
            sealed: InstanceFile::matching(root, "sealed", &settings.sealed, &others)?,
            references: settings
                .references
                .as_ref()
                .map(|path| References::read(&root.join(path), path.display().to_string()))
                .transpose()?,
            corpus: std::sync::OnceLock::new(),
        };
        match settings.family {
            Some(family) => instances.gather(|file| file.cases(family))?,
            None => instances.refuse_shared_files()?,
        }
        if settings.is_linear() {
            instances.require_references()?;
        }
        Ok(Self { settings, sandbox, kit, instances, seed })
    }

    /// All that must stay the same for a run to go on.
    pub fn identity(&self) -> Value {
        let Instances { public, sealed, references, .. } = &self.instances;
        let digest = |files: &[InstanceFile]| {
            Digest::of_value(
                &files.iter().map(|file| (&file.name, file.digest())).collect::<Vec<_>>(),
            )
        };
        json!({
            "decoder": self.settings,
            "sandbox": self.sandbox,
            "problem": self.kit.problem.digest(),
            "instances": [digest(public), digest(sealed)],
            "references": references.as_ref().map(|references| references.digest),
            "toolchain": self.kit.versions,
        })
    }

    /// Stores the seed and the user's own problem, which are all that a candidate is made of.
    pub fn snapshot(&self, blobs: &Blobs) -> Result<Snapshot> {
        let snapshot = Snapshot::default()
            .with(self.kit.file.path().clone(), blobs.put(self.seed.as_bytes())?);
        Ok(match &self.kit.problem {
            Problem::Own { path, source } => {
                snapshot.with(path.clone(), blobs.put(source.as_bytes())?)
            }
            Problem::Family(_) => snapshot,
        })
    }
}

impl Instances {
    pub fn corpus(&self) -> &Corpus {
        self.corpus.get().expect("the instances are read before they are used")
    }

    pub fn generated_sealed(&self) -> usize {
        self.generator.as_ref().map_or(0, |generator| generator.sealed)
    }

    /// Has the user's own problem read its files, in a job that holds no decoder.
    pub fn read_own(&self, bench: &Bench, work: &Work) -> Result<()> {
        if self.corpus.get().is_some() {
            return Ok(());
        }
        let files: Vec<_> = self
            .public
            .iter()
            .chain(&self.sealed)
            .map(|file| (file.file_name(), &file.bytes))
            .collect();
        let mut contents = bench
            .inspect(
                &files.iter().map(|(name, bytes)| (name.as_str(), &bytes[..])).collect::<Vec<_>>(),
                work,
            )?
            .into_iter();
        self.gather(|file| match contents.next().expect("a job's last result is its failure") {
            Ok(contents) => file.own_cases(contents),
            Err(rejection) => {
                // The message of an error may quote the file.
                let is_sealed = self.sealed.iter().any(|sealed| sealed.path == file.path);
                let cause = if is_sealed {
                    "to see why, name a copy of it under `public`"
                } else {
                    &rejection.detail
                };
                Err(Error::input(
                    format!("the problem's code fails on {}: {cause}", file.name),
                    "Mend `read`, `n_keys` or `baseline`, or the file.",
                ))
            }
        })
    }

    fn gather(
        &self,
        mut read: impl FnMut(&InstanceFile) -> Result<Vec<(usize, Case)>>,
    ) -> Result<()> {
        let mut cases = |files: &[InstanceFile]| -> Result<Vec<Case>> {
            let mut cases = Vec::new();
            for file in files {
                for (index, case) in read(file)? {
                    let declared = self
                        .references
                        .as_ref()
                        .map(|table| table.find(&file.path, index, case.sense))
                        .transpose()?;
                    cases.push(Case { declared: declared.flatten(), ..case });
                }
            }
            Ok(cases)
        };
        let (mut public, sealed) = (cases(&self.public)?, cases(&self.sealed)?);
        public.extend(self.generator.iter().flat_map(Generator::public));
        let corpus = Corpus::new(public, sealed, self.generated_sealed())?;
        self.corpus.get_or_init(|| corpus);
        Ok(())
    }

    /// A model has no baseline to stand in for a reference.
    fn require_references(&self) -> Result<()> {
        match self.corpus().public.iter().find(|case| case.declared.is_none()) {
            Some(case) => Err(Error::input(
                format!("the public model {} has no reference value", case.name),
                "Name a table under `references`, with the columns file, value and source. A solver's best will do.",
            )),
            None => Ok(()),
        }
    }

    /// A job of the user's own problem gets the whole file, so no file may be split.
    fn refuse_shared_files(&self) -> Result<()> {
        let public: std::collections::HashSet<Digest> =
            self.public.iter().map(InstanceFile::digest).collect();
        match self.sealed.iter().find(|file| public.contains(&file.digest())) {
            Some(file) => Err(Error::input(
                format!("the sealed file {} is public too", file.name),
                "Keep each file of your own problem on one side only.",
            )),
            None => Ok(()),
        }
    }
}
