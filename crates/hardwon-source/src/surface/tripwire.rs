//! Plants code that shows which bodies really run.

use std::path::PathBuf;

use hardwon_core::{Blobs, Result, Snapshot};

use super::{Surface, reparse, text};
use crate::FileBody;
use crate::languages::language_of;

/// A folder in which planted code leaves a mark for each body that it enters.
#[derive(Clone, Debug)]
pub struct Tripwire {
    /// The folder. Jobs that run the planted code must be able to write to it.
    pub folder: PathBuf,
}

impl Tripwire {
    /// What a body that can't leave a mark fails with instead.
    pub const MESSAGE: &str = "hardwon's planted failure";

    /// The file that the `id`-th planted body creates.
    pub fn mark(&self, id: usize) -> PathBuf {
        self.folder.join(id.to_string())
    }

    /// While this file exists, a planted body also ends the program.
    pub fn switch(&self) -> PathBuf {
        self.folder.join("fail")
    }
}

impl FileBody {
    /// Whether a planted copy leaves a mark and goes on. If not, it fails with [`Tripwire::MESSAGE`].
    pub fn can_leave_mark(&self) -> bool {
        !self.body.function.is_constant
    }
}

impl Surface {
    /// A copy of `snapshot` in which each of `bodies`, which must be in order, sets off `tripwire`.
    pub fn plant(
        &self,
        snapshot: &Snapshot,
        bodies: &[FileBody],
        tripwire: &Tripwire,
        blobs: &Blobs,
    ) -> Result<Snapshot> {
        let (mut planted, mut next_id) = (snapshot.clone(), 0);
        for in_file in bodies.chunk_by(|a, b| a.path == b.path) {
            let (path, ids) = (&in_file[0].path, next_id..next_id + in_file.len());
            let (language, source) =
                (language_of(path).expect("it is source"), text(snapshot, path, blobs)?);
            let (syntax, [mut changed, after]) =
                (reparse(language, &source)?, language.around_planted(tripwire, ids.clone()));
            let mut copied = source.len() - source.trim_start_matches('\u{feff}').len();
            next_id = ids.end;
            for (FileBody { body, .. }, id) in in_file.iter().zip(ids) {
                changed.extend([
                    &source[copied..body.range().start],
                    &language.planted(&syntax, &body.function, tripwire, id),
                ]);
                copied = body.range().end;
            }
            planted = planted
                .with(path.clone(), blobs.put((changed + &source[copied..] + &after).as_bytes())?);
        }
        Ok(planted)
    }
}
