//! An export: a decoder's exact bytes and its run's evidence, tied together by a manifest.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use hardwon_core::{
    Context, Decision, Digest, Error, ErrorKind, Event, Evidence, RelPath, Result, Snapshot, audit,
};
use hardwon_jobs::read_limited;
use hardwon_problems::Family;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{DecoderSettings, Problem, Solver};

const FORMAT: u32 = 1;
const MANIFEST: &str = "manifest.json";
const EVIDENCE: &str = "evidence.jsonl";
const MAX_FILE_BYTES: u64 = 1 << 30;

/// What has been shown of an exported decoder.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    /// It is the run's seed.
    Baseline,
    /// It is better on public instances, which is no claim.
    Shortlisted,
    /// It won the locked study.
    Promoted,
}

impl std::fmt::Display for Standing {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

/// What a bundle holds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    /// The version of this format.
    pub format: u32,
    /// What has been shown of the decoder.
    pub status: Standing,
    /// The hash of its snapshot.
    pub candidate: Digest,
    /// The hash of the run's task.
    pub task: Digest,
    /// The built-in family, if it is for one.
    pub family: Option<Family>,
    /// The file of the user's own problem, if it is for that.
    pub problem: Option<RelPath>,
    /// The decoder's file.
    pub decoder: RelPath,
    /// Whether someone vouched that it keeps its local work bounded.
    pub attested: bool,
    /// hardwon's version and hash, and the versions of the tools.
    pub runtime: Value,
    /// The hash of each file beside the manifest.
    pub files: BTreeMap<RelPath, Digest>,
}

/// An export whose hashes have been checked.
pub struct Bundle {
    /// Its manifest.
    pub manifest: Manifest,
    sources: BTreeMap<RelPath, String>,
}

impl Bundle {
    /// Exports the candidate called `name` from the run in `run` to `folder`, which must be new or empty.
    pub fn export(run: &Path, name: &str, folder: &Path) -> Result<Manifest> {
        let (state, evidence) = (audit(run)?.state, Evidence::open(run)?);
        let settings = DecoderSettings::deserialize(&state.charter.task["decoder"])
            .map_err(|_| Error::input("only a decoder task has bundles", "`hardwon apply --dry-run` prints the best candidate as a patch, and `hardwon verify --export FILE` writes the evidence."))?;
        let search = &state.search;
        let candidate = if name == "best" {
            let none = || {
                Error::input(
                    "there is no best candidate, since nothing has been shortlisted",
                    "Export `baseline`, or go on with the search.",
                )
            };
            search.best().ok_or_else(none)?.candidate
        } else {
            search.parent_named(name)
        };
        let candidate = candidate.filter(|_| state.baseline_artifact.is_some()).ok_or_else(|| {
            Error::input(format!("{name} is neither the baseline nor a shortlisted candidate"), "Give a hash that `hardwon status` lists as shortlisted, or `best`, or `baseline`.")
        })?;
        if fs::read_dir(folder).map_or(folder.exists(), |mut entries| entries.next().is_some()) {
            return Err(Error::input(
                format!("{} exists, and nothing is overwritten", folder.display()),
                "Name a new folder.",
            ));
        }

        let (blobs, mut lines) = (evidence.blobs()?, Vec::new());
        evidence.export(&mut lines)?;
        let snapshot: Snapshot = blobs.value(candidate)?;
        let is_problem = |path: &RelPath| {
            settings.problem.as_ref().is_some_and(|problem| {
                problem.to_string_lossy().replace('\\', "/").trim_start_matches("./")
                    == path.as_str()
            })
        };
        let paths = || snapshot.iter().map(|(path, _)| path.clone());
        let manifest = Manifest {
            format: FORMAT,
            status: standing(&lines, candidate)
                .ok_or_else(|| Error::infrastructure("the evidence doesn't name the candidate"))?,
            candidate,
            task: state.charter.task_digest(),
            family: settings.family,
            problem: paths().find(is_problem),
            decoder: paths().find(|path| !is_problem(path)).expect("a snapshot holds its decoder"),
            attested: search.shortlisted(candidate).is_some_and(|attempt| attempt.attested),
            runtime: json!({ "hardwon": state.charter.task["hardwon"], "toolchain": state.charter.task["toolchain"] }),
            files: snapshot
                .iter()
                .map(|(path, entry)| (path.clone(), entry.content))
                .chain([(evidence_path(), Digest::of(&lines))])
                .collect(),
        };
        let mut sealed = json!(manifest);
        sealed["sha256"] = json!(Digest::of_value(&manifest));
        snapshot.write_to(&blobs, folder)?;
        // Git must not change line endings. The manifest goes last, so that half a bundle is none.
        for (name, bytes) in [
            (EVIDENCE, lines),
            (".gitattributes", b"* -text\n".into()),
            (MANIFEST, format!("{sealed:#}\n").into()),
        ] {
            fs::write(folder.join(name), bytes)
                .context(|| format!("could not write {name} in {}", folder.display()))?;
        }
        Ok(manifest)
    }

    /// Reads the bundle in `folder`, and refuses one that was damaged or edited. Nothing in it is run.
    pub fn open(folder: &Path) -> Result<Self> {
        let altered = |cause: String| {
            Error::new(ErrorKind::Evidence, format!("the bundle was damaged or edited: {cause}"))
                .remedy("Export it again. To run a changed decoder, use `hardwon solve --decoder`.")
        };
        if !folder.is_dir() {
            return Err(Error::input(
                format!("{} is no folder", folder.display()),
                "Name a folder that `hardwon export` wrote.",
            ));
        }
        let read = |name: &str| {
            read_limited(&folder.join(name), MAX_FILE_BYTES, "")
                .map_err(|error| altered(error.message))
        };
        let mut sealed: serde_json::Map<String, Value> =
            serde_json::from_slice(&read(MANIFEST)?)
                .map_err(|error| altered(format!("{MANIFEST}: {error}")))?;
        if let Some(format) =
            sealed.get("format").and_then(Value::as_u64).filter(|&format| format > FORMAT.into())
        {
            return Err(Error::input(
                format!("the bundle has format {format}, and this hardwon reads up to {FORMAT}"),
                "Upgrade hardwon to open it.",
            ));
        }
        let own_hash = sealed.remove("sha256");
        let manifest = Manifest::deserialize(Value::Object(sealed))
            .map_err(|error| altered(format!("{MANIFEST}: {error}")))?;
        if own_hash != Some(json!(Digest::of_value(&manifest))) {
            return Err(altered(format!("{MANIFEST} doesn't match its own hash")));
        }

        let (mut sources, mut snapshot, mut shown) = (BTreeMap::new(), Snapshot::default(), None);
        for (path, &digest) in &manifest.files {
            let bytes = read(path.as_str())?;
            if Digest::of(&bytes) != digest {
                return Err(altered(format!("{path} doesn't match its hash")));
            } else if *path == evidence_path() {
                shown = standing(&bytes, manifest.candidate);
            } else {
                snapshot = snapshot.with(path.clone(), digest);
                sources.insert(
                    path.clone(),
                    String::from_utf8(bytes).map_err(|_| altered(format!("{path} is not text")))?,
                );
            }
        }
        let is_whole = manifest
            .problem
            .iter()
            .chain([&manifest.decoder])
            .all(|path| sources.contains_key(path))
            && manifest.problem.is_some() != manifest.family.is_some();
        if !is_whole || snapshot.digest() != manifest.candidate || shown != Some(manifest.status) {
            return Err(altered(format!(
                "its evidence doesn't show this source as {}",
                manifest.status
            )));
        }
        Ok(Self { manifest, sources })
    }

    /// A solver for the very bytes that were checked, in the recorded image if this machine has it.
    pub fn solver(&self) -> Result<Solver> {
        let Manifest { family, problem, decoder, runtime, .. } = &self.manifest;
        let image = runtime["toolchain"]["image"].as_str();
        let own = problem
            .as_ref()
            .map(|path| Problem::Own { path: path.clone(), source: self.sources[path].clone() });
        Solver::new(
            family.map(Problem::Family).or(own).expect("it was checked"),
            decoder.clone(),
            self.sources[decoder].clone(),
            image.filter(|digest| hardwon_sandbox::Image::find(digest).is_ok()),
        )
    }
}

fn evidence_path() -> RelPath {
    RelPath::new(EVIDENCE).expect("it is a plain name")
}

/// The most that exported evidence shows of `candidate`.
fn standing(evidence: &[u8], candidate: Digest) -> Option<Standing> {
    let (mut standing, mut attempts) = (None, Vec::new());
    // Lines with their sealed parts taken out are no whole events, and none of those matters here.
    for event in
        evidence.split(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok())
    {
        match event {
            Event::Captured { baseline } if baseline == candidate => {
                standing = Some(Standing::Baseline)
            }
            Event::Admitted { attempt, candidate: admitted, .. } if admitted == candidate => {
                attempts.push(attempt)
            }
            Event::Decided { attempt, outcome: hardwon_core::Outcome::Shortlisted { .. } }
                if attempts.contains(&attempt) =>
            {
                standing = Some(Standing::Shortlisted)
            }
            Event::Finished { verdict }
                if verdict.verdict == Decision::Promoted
                    && verdict.candidate == Some(candidate) =>
            {
                standing = Some(Standing::Promoted)
            }
            _ => {}
        }
    }
    standing
}
