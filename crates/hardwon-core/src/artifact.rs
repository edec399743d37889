//! A built candidate.

use serde::{Deserialize, Serialize};

use crate::{Blobs, Digest, Result, Snapshot};

/// The exact bytes that are checked and timed, bound by hash to all that they were made from.
#[derive(Clone, Debug)]
pub struct Artifact {
    listing: Listing,
    source: Snapshot,
    outputs: Snapshot,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Listing {
    source: Digest,
    toolchain: Digest,
    contract: Digest,
    outputs: Digest,
}

impl Artifact {
    pub(crate) fn store(
        blobs: &Blobs,
        source: Snapshot,
        outputs: Snapshot,
        toolchain: Digest,
        contract: Digest,
    ) -> Result<Self> {
        let [source_digest, outputs_digest] =
            [blobs.put_value(&source)?, blobs.put_value(&outputs)?];
        let listing =
            Listing { source: source_digest, toolchain, contract, outputs: outputs_digest };
        blobs.put_value(&listing)?;
        Ok(Self { listing, source, outputs })
    }

    /// Loads a stored artifact, checking its hashes.
    pub fn load(blobs: &Blobs, digest: Digest) -> Result<Self> {
        let listing: Listing = blobs.value(digest)?;
        Ok(Self {
            listing,
            source: blobs.value(listing.source)?,
            outputs: blobs.value(listing.outputs)?,
        })
    }

    /// The hash of its source, toolchain, contract and outputs together.
    pub fn digest(&self) -> Digest {
        Digest::of_value(&self.listing)
    }

    /// What it was built from.
    pub fn source(&self) -> &Snapshot {
        &self.source
    }

    /// The hash of [`Artifact::source`].
    pub fn source_digest(&self) -> Digest {
        self.listing.source
    }

    /// What the build emitted.
    pub fn outputs(&self) -> &Snapshot {
        &self.outputs
    }

    /// The identity of the compiler that built it.
    pub fn toolchain(&self) -> Digest {
        self.listing.toolchain
    }

    /// The hash of all that its edits could not change.
    pub fn contract(&self) -> Digest {
        self.listing.contract
    }
}
