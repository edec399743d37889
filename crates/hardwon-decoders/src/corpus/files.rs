//! Finds and reads instance files.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use glob::{MatchOptions, Pattern};
use hardwon_core::{Digest, Error, Result};
use hardwon_jobs::read_limited;
use hardwon_problems::{Family, LARGEST_FILE};

use super::Case;
use crate::worker::order::Contents;

const MOST_FILES: usize = 10_000;
const MOST_BYTES: u64 = 2 << 30;

/// A file, and which of its instances are wanted.
pub(crate) struct InstanceFile {
    pub path: PathBuf,
    /// Its path as the user wrote it.
    pub name: String,
    pub wanted: Option<RangeInclusive<usize>>,
    pub bytes: Arc<Vec<u8>>,
}

impl InstanceFile {
    pub fn read(
        path: PathBuf,
        name: String,
        wanted: Option<RangeInclusive<usize>>,
    ) -> Result<Self> {
        let bytes = read_limited(&path, LARGEST_FILE, "Name an instance file.")?.into();
        Ok(Self { path, name, wanted, bytes })
    }

    /// The files that the patterns of `key` match, in order, but for `others` and notes.
    pub fn matching(
        root: &Path,
        key: &str,
        patterns: &[String],
        others: &[PathBuf],
    ) -> Result<Vec<Self>> {
        let (mut files, mut bytes) = (Vec::new(), 0);
        for written in patterns {
            let remedy = "Write paths from the project's folder, such as \"dev/*.txt\". A file's instances 1 to 20 are \"all.txt#1-20\".";
            let refuse = |problem: &dyn std::fmt::Display| {
                Error::input(format!("`{key}` has {written:?}, {problem}"), remedy)
            };
            let (pattern, wanted) = split_range(written);
            let paths = expand(root, &pattern.replace('\\', "/"))
                .map_err(|error| refuse(&format!("which can't be used: {error}")))?;
            let is_note = |path: &Path| {
                path.extension().is_some_and(|kind| kind.eq_ignore_ascii_case("md"))
                    || path.file_stem().is_some_and(|stem| stem.eq_ignore_ascii_case("readme"))
            };
            let before = files.len();
            for path in paths.into_iter().filter(|path| {
                !is_note(path) && !path.canonicalize().is_ok_and(|real| others.contains(&real))
            }) {
                bytes += path.metadata()?.len();
                if files.len() >= MOST_FILES || bytes > MOST_BYTES {
                    return Err(refuse(&format!(
                        "which brings it past {MOST_FILES} files or {} GiB",
                        MOST_BYTES >> 30
                    )));
                }
                let name = path.strip_prefix(root).unwrap_or(&path).display().to_string();
                files.push(Self::read(path, name, wanted.clone())?);
            }
            if files.len() == before {
                return Err(refuse(&"which matches no file"));
            }
        }
        Ok(files)
    }

    pub fn file_name(&self) -> String {
        self.path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// A hash that another line ending or spacing doesn't change.
    pub fn digest(&self) -> Digest {
        let bytes = self.bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&self.bytes);
        let words: Vec<&[u8]> =
            bytes.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()).collect();
        Digest::of(words.join(&b' '))
    }

    /// Its wanted instances of a built-in family, each with its place in the file.
    pub fn cases(&self, family: Family) -> Result<Vec<(usize, Case)>> {
        let instances = family
            .parse(&self.bytes)
            .map_err(|error| Error::input(format!("{}: {error}", self.name), error.remedy))?;
        self.select(instances, |name, _, instance| Case::of_instance(name, &instance, true))
    }

    /// Its wanted instances of the user's own problem, each with its place in the file.
    pub fn own_cases(&self, Contents { sense, instances }: Contents) -> Result<Vec<(usize, Case)>> {
        let digest = self.digest();
        self.select(instances, |name, index, (n_keys, constructive)| Case {
            name,
            file_name: self.file_name(),
            index,
            n_keys,
            sense,
            digest: Digest::of_value(&(digest, index)),
            is_real: true,
            bytes: self.bytes.clone(),
            declared: None,
            constructive,
        })
    }

    fn select<T>(
        &self,
        all: Vec<T>,
        case: impl Fn(String, usize, T) -> Case,
    ) -> Result<Vec<(usize, Case)>> {
        let count = all.len();
        let wanted = self.wanted.clone().unwrap_or(1..=count);
        if wanted.is_empty() || *wanted.start() < 1 || *wanted.end() > count {
            let missing = if *wanted.end() > count { wanted.end() } else { wanted.start() };
            return Err(Error::input(
                format!("{} has no instance {missing}; it holds {count}", self.name),
                "Count a file's instances from 1.",
            ));
        }
        let name =
            |index| if count > 1 { format!("{}#{index}", self.name) } else { self.name.clone() };
        Ok((1..)
            .zip(all)
            .filter(|(index, _)| wanted.contains(index))
            .map(|(index, item)| (index, case(name(index), index, item)))
            .collect())
    }
}

fn split_range(written: &str) -> (&str, Option<RangeInclusive<usize>>) {
    let split = || {
        let (pattern, range) = written.rsplit_once('#')?;
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        Some((pattern, Some(first.trim().parse().ok()?..=last.trim().parse().ok()?)))
    };
    split().unwrap_or((written, None))
}

/// A folder stands for all the files below it. Hidden ones are left out.
fn expand(root: &Path, pattern: &str) -> Result<BTreeSet<PathBuf>, Box<dyn std::error::Error>> {
    let options = MatchOptions { require_literal_leading_dot: true, ..MatchOptions::new() };
    let below = |folder: &Path, pattern: &str| {
        Path::new(&Pattern::escape(&folder.to_string_lossy()))
            .join(pattern)
            .to_string_lossy()
            .into_owned()
    };
    let matches = match root.join(pattern) {
        literal if literal.exists() => vec![literal],
        _ => glob::glob_with(&below(root, pattern), options)?
            .take(MOST_FILES + 1)
            .collect::<Result<_, _>>()?,
    };
    let mut files = BTreeSet::new();
    for path in matches {
        match path.is_dir() {
            true => files.extend(
                glob::glob_with(&below(&path, "**/*"), options)?
                    .flatten()
                    .filter(|path| path.is_file())
                    .take(MOST_FILES + 1),
            ),
            false => drop(files.insert(path)),
        }
    }
    Ok(files)
}
