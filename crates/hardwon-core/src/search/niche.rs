//! Tells kinds of candidate apart, so that the archive keeps the best of each.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use crate::{Blobs, Result, Snapshot};

/// How far a candidate is from the baseline, and how much it has grown. Each step is a factor of about 1.5.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Niche(pub i8, pub i8);

impl Niche {
    pub(crate) fn of(candidate: &Snapshot, baseline: &Snapshot, blobs: &Blobs) -> Result<Self> {
        let (mut new_lines, mut growth) = (0, 0);
        for (path, entry) in candidate.differences(baseline) {
            let (before, after) = (
                baseline.get(path).map_or(Ok(Vec::new()), |entry| blobs.read(entry.content))?,
                blobs.read(entry.content)?,
            );
            let [before, after] = [&before, &after].map(|text| {
                text.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii).collect::<Vec<_>>()
            });
            growth += after.len() as i64 - before.len() as i64;
            let known: HashSet<&[u8]> = before.into_iter().collect();
            new_lines += after.iter().filter(|line| !known.contains(*line)).count() as i64;
        }
        let step = |count: i64| (count.signum() as f64 * (1.0 + count.abs() as f64).log(1.5)) as i8;
        Ok(Self(step(new_lines), step(growth / 4)))
    }
}
