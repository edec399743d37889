//! A problem, with the language and the tools that its decoders need.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use hardwon_core::{Digest, Error, RelPath, Result};
use hardwon_jobs::{SandboxSettings, Toolchain, read_limited};
use hardwon_problems::Family;
use hardwon_source::PureFile;

const MAX_SOURCE_BYTES: u64 = 1 << 20;
/// Each job has one core, and a pool of threads would only count against its processes.
const ONE_THREAD: [&str; 4] =
    ["OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS"];

/// What a decoder's solutions are solutions of.
#[derive(Clone, Debug)]
pub enum Problem {
    /// A built-in family.
    Family(Family),
    /// The user's own, from one trusted file.
    Own {
        /// The file's name, whose extension gives its language.
        path: RelPath,
        /// Its text.
        source: String,
    },
}

impl Problem {
    /// Reads the file at `file`, which is to be known as `path`.
    pub fn read(file: &Path, path: RelPath) -> Result<Self> {
        Ok(Self::Own { path, source: read_source(file)? })
    }

    /// The family, if it is built in.
    pub fn family(&self) -> Option<Family> {
        if let Self::Family(family) = self { Some(*family) } else { None }
    }

    pub(crate) fn digest(&self) -> Digest {
        match self {
            Self::Family(family) => Digest::of(family.name()),
            Self::Own { source, .. } => Digest::of(source),
        }
    }
}

pub(crate) fn read_source(file: &Path) -> Result<String> {
    let bytes = read_limited(
        file,
        MAX_SOURCE_BYTES,
        "Name a Python or Rust file. `hardwon init --example knapsack` writes a whole task.",
    )?;
    String::from_utf8(bytes).map_err(|_| {
        Error::input(format!("{} is not UTF-8 text", file.display()), "Save it as UTF-8.")
    })
}

#[derive(Clone, Debug)]
pub(crate) enum Language {
    Python(PathBuf),
    Rust(PathBuf),
}

pub(crate) struct Kit {
    pub problem: Problem,
    pub language: Language,
    pub file: std::sync::Arc<PureFile>,
    pub toolchain: Toolchain,
    /// The versions that a result depends on, with no path of this machine.
    pub versions: BTreeMap<String, String>,
}

impl Kit {
    /// Finds the tools for the decoder called `decoder`, as they are in `folder`.
    pub fn new(
        problem: Problem,
        decoder: RelPath,
        python: Option<&str>,
        folder: &Path,
        sandbox: &SandboxSettings,
    ) -> Result<Self> {
        let extension = |path: &RelPath| {
            Path::new(path.as_str()).extension().map(|text| text.to_string_lossy().into_owned())
        };
        if let Problem::Own { path, .. } = &problem
            && extension(path) != extension(&decoder)
        {
            return Err(Error::input(
                format!("{path} and {decoder} are in different languages"),
                "Write your own problem and its decoders both in Python, or both in Rust.",
            ));
        }
        let file = PureFile::new(decoder.clone(), "decode").ok_or_else(|| {
            Error::input(
                format!("{decoder} is neither Python nor Rust"),
                "Give the decoder's file the extension .py or .rs.",
            )
        })?;
        let mut toolchain = Toolchain::new(folder, sandbox)?;
        let mut versions =
            BTreeMap::from_iter(toolchain.image().map(|image| ("image".into(), image.into())));
        let language = if extension(&decoder).as_deref() == Some("py") {
            let name = python.unwrap_or("python3");
            let python = toolchain.add_python(name)?;
            versions.insert("numpy".into(), toolchain.add_python_package(&python, "numpy")?);
            versions.insert(
                "python".into(),
                toolchain.identity[name].split(' ').next().unwrap_or_default().into(),
            );
            toolchain.variables.extend(ONE_THREAD.map(|name| (name.into(), "1".into())));
            Language::Python(python)
        } else {
            let rustc = toolchain.add_rust()?;
            versions.insert(
                "rustc".into(),
                toolchain.identity["rustc"].lines().next().unwrap_or_default().into(),
            );
            Language::Rust(rustc)
        };
        Ok(Self { problem, language, file: file.into(), toolchain, versions })
    }

    pub fn is_python(&self) -> bool {
        matches!(self.language, Language::Python(_))
    }

    /// What a built decoder is called, in an artifact and in a job.
    pub fn output_name(&self) -> RelPath {
        RelPath::new(if self.is_python() { "decoder.py" } else { "decoder.so" })
            .expect("it is a plain name")
    }
}
