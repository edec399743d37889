//! A proposer's processes, named so that a later controller can tell whether any is left.

use std::fs;

use serde::{Deserialize, Serialize};

/// A process group on this machine.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ProcessGroup {
    /// Its id, which is its first process's.
    pub id: u32,
    boot: String,
    /// When that process started, which tells it from a later one with its id.
    started: Option<String>,
}

impl ProcessGroup {
    /// The group that the live process `id` leads.
    pub fn led_by(id: u32) -> Self {
        Self { id, boot: boot(), started: status(&id.to_string()).map(|status| status.started) }
    }

    /// Whether none of its processes can still run.
    pub fn is_gone(&self) -> bool {
        let id = self.id.to_string();
        let is_reused = status(&id).is_some_and(|leader| Some(leader.started) != self.started);
        let is_member = |entry: fs::DirEntry| {
            status(&entry.file_name().to_string_lossy())
                .is_some_and(|process| process.group == id && !process.has_ended)
        };
        boot() != self.boot
            || is_reused
            || fs::read_dir("/proc").is_ok_and(|processes| !processes.flatten().any(is_member))
    }
}

struct Status {
    has_ended: bool,
    group: String,
    started: String,
}

fn status(id: &str) -> Option<Status> {
    let line = fs::read(format!("/proc/{id}/stat")).ok()?;
    let line = String::from_utf8_lossy(&line);
    let fields: Vec<&str> = line.rsplit_once(") ")?.1.split(' ').collect();
    Some(Status {
        has_ended: matches!(fields[0], "Z" | "X"),
        group: fields.get(2)?.to_string(),
        started: fields.get(19)?.to_string(),
    })
}

fn boot() -> String {
    fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default().trim().to_owned()
}
