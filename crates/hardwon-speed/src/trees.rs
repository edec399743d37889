//! Artifacts laid out as folders, which jobs may read and never change.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use hardwon_core::{Artifact, Blobs, Digest, FileKind, Result, Snapshot};
use hardwon_sandbox::remove_tree;

use crate::build::is_shared_library;

/// A challenge needs the baseline, a parent and a candidate.
const KEPT: usize = 4;

#[derive(Clone, Debug)]
pub(crate) struct Tree {
    pub root: PathBuf,
    pub artifact: Digest,
    /// The folders of its shared libraries, as a search path.
    pub libraries: String,
}

pub(crate) struct Trees {
    folder: PathBuf,
    /// The most recently used is last.
    laid_out: Vec<(Tree, Snapshot)>,
}

impl Trees {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, laid_out: Vec::new() }
    }

    /// Every byte is checked against the artifact's hashes as it is written.
    pub fn get(&mut self, artifact: &Artifact, blobs: &Blobs) -> Result<Tree> {
        let digest = artifact.digest();
        let entry = match self.laid_out.iter().position(|(tree, _)| tree.artifact == digest) {
            Some(index) => self.laid_out.remove(index),
            None => self.lay_out(artifact, blobs)?,
        };
        if self.laid_out.len() == KEPT {
            remove_tree(&self.laid_out.remove(0).0.root)?;
        }
        self.laid_out.push(entry);
        Ok(self.laid_out[self.laid_out.len() - 1].0.clone())
    }

    fn lay_out(&self, artifact: &Artifact, blobs: &Blobs) -> Result<(Tree, Snapshot)> {
        // Paths of one length keep the stack at one offset on both sides.
        let root = self.folder.join(artifact.digest().short());
        remove_tree(&root)?;
        let outputs = artifact.outputs();
        let source: Snapshot = artifact
            .source()
            .iter()
            .filter(|(path, _)| outputs.get(path).is_none())
            .map(|(path, entry)| (path.clone(), *entry))
            .collect();
        outputs.write_to(blobs, &root)?;
        for (path, entry) in source.iter() {
            let target = root.join(path);
            match self
                .laid_out
                .last()
                .filter(|(_, other)| other.get(path) == Some(entry) && entry.kind != FileKind::Link)
            {
                Some((other, _)) => {
                    fs::create_dir_all(root.join(path.folder()))?;
                    fs::hard_link(other.root.join(path), target)?;
                }
                None => entry.write_to(blobs, &target)?,
            }
        }
        let folders: BTreeSet<_> = outputs
            .iter()
            .filter(|(path, _)| is_shared_library(path))
            .map(|(path, _)| root.join(path.folder()).display().to_string())
            .collect();
        Ok((
            Tree {
                root,
                artifact: artifact.digest(),
                libraries: Vec::from_iter(folders).join(":"),
            },
            source,
        ))
    }
}
