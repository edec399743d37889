//! Which user a job runs as. Root ignores the process limit, so root's jobs get another id.

use std::fs;
use std::sync::atomic::{AtomicU32, Ordering};

use serde::{Deserialize, Serialize};

/// Far above the ranges that distributions give to users, services and containers.
const FIRST_PRIVATE_ID: u32 = 1_500_000_000;
const IDS_PER_CONTROLLER: u32 = 128;
const NOBODY: u32 = 65_534;

/// One count for all sandboxes of this process, since they draw on the same ids.
static JOBS: AtomicU32 = AtomicU32::new(0);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Identity {
    /// The caller's own id.
    Caller,
    /// An id that other processes may have too.
    Shared(u32),
    /// An id that no other process has.
    Private(u32),
}

impl Identity {
    pub fn id(self) -> Option<u32> {
        match self {
            Self::Caller => None,
            Self::Shared(id) | Self::Private(id) => Some(id),
        }
    }
}

#[derive(Debug)]
pub(crate) struct Identities {
    /// Owns the writable folders, which outlast a job.
    pub owner: Identity,
}

impl Identities {
    pub fn for_this_process() -> Self {
        let private = FIRST_PRIVATE_ID + std::process::id() * IDS_PER_CONTROLLER;
        let owner = if !rustix::process::geteuid().is_root() {
            Identity::Caller
        } else if is_mapped(private + IDS_PER_CONTROLLER) {
            Identity::Private(private)
        } else if is_mapped(NOBODY) {
            Identity::Shared(NOBODY)
        } else {
            Identity::Caller
        };
        Self { owner }
    }

    /// An id for jobs that write nothing lasting, so that parallel jobs don't share a count.
    pub fn next(&self) -> Identity {
        let Identity::Private(first) = self.owner else {
            return self.owner;
        };
        let turn = JOBS.fetch_add(1, Ordering::Relaxed) % (IDS_PER_CONTROLLER - 1);
        Identity::Private(first + 1 + turn)
    }
}

/// A container may map only some ids.
fn is_mapped(id: u32) -> bool {
    let Ok(map) = fs::read_to_string("/proc/self/uid_map") else {
        return true;
    };
    map.lines().any(|line| {
        let fields: Vec<u64> = line.split_whitespace().flat_map(str::parse).collect();
        matches!(fields[..], [first, _, count] if (first..first + count).contains(&u64::from(id)))
    })
}
