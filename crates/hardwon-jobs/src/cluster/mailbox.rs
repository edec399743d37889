//! The letters between a controller and one node, as files in the shared folder.
//!
//! A letter is a line of JSON and then raw bytes. Each has a new name and appears whole, so no
//! cache of a network file system can show a stale one.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use hardwon_core::Digest;
use hardwon_sandbox::{Ending, Job, Usage};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::SandboxSettings;

/// Looking less often as a wait goes on adds this share to it, at most.
const DELAY_SHARE: f64 = 0.05;
const PAUSES: [Duration; 2] = [Duration::from_millis(1), Duration::from_millis(100)];

/// What a node needs to set its sandbox up as the controller's is.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Briefing {
    pub sandbox: SandboxSettings,
    pub hidden: Vec<PathBuf>,
    /// hardwon and the toolchain's programs, which must be the same there.
    pub programs: Vec<(PathBuf, Digest)>,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Order {
    Qualify(Briefing),
    /// The bytes are the job's input or, for a resident job, its request.
    Run {
        job: Job,
        resident: Option<u64>,
        living_residents: Vec<u64>,
    },
}

#[derive(Serialize, Deserialize)]
pub(super) enum Reply {
    Arrived {
        host: String,
    },
    Qualified(hardwon_sandbox::Qualification),
    /// The bytes are the standard output and then the standard error.
    Ran {
        ending: Ending,
        usage: Usage,
        output_bytes: u64,
    },
    Failed(String),
}

#[derive(Debug)]
pub(super) struct Mailbox {
    pub folder: PathBuf,
    /// The number of the exchange under way. A node's arrival is the reply to none.
    pub turn: u64,
}

impl Mailbox {
    pub const ORDER: &str = "order";
    pub const REPLY: &str = "reply";

    pub fn of(shared: &Path, task: &str) -> Self {
        Self { folder: Self::all_in(shared).join(task), turn: 0 }
    }

    /// No job is shown this folder.
    pub fn all_in(shared: &Path) -> PathBuf {
        shared.join("private")
    }

    pub fn send(&self, kind: &str, head: &impl Serialize, mut bytes: impl Read) -> io::Result<()> {
        let path = self.folder.join(format!("{kind}-{}", self.turn));
        let draft = path.with_extension("draft");
        let mut letter = BufWriter::new(File::create_new(&draft)?);
        serde_json::to_writer(&mut letter, head)?;
        letter.write_all(b"\n")?;
        io::copy(&mut bytes, &mut letter)?;
        drop(letter.into_inner()?);
        fs::rename(draft, path)
    }

    /// Hands the letter to `read` and removes it. Nothing, if it didn't come while `goes_on`.
    pub fn receive<H: DeserializeOwned, T>(
        &self,
        kind: &str,
        goes_on: impl Fn() -> bool,
        read: impl FnOnce(H, &mut dyn Read) -> io::Result<T>,
    ) -> io::Result<Option<T>> {
        let (path, began) = (self.folder.join(format!("{kind}-{}", self.turn)), Instant::now());
        loop {
            // Asked first, since a node may reply and end in one moment.
            let goes_on = goes_on();
            // NFS remembers that a name was missing, but checks a folder that is opened.
            if fs::read_dir(&self.folder)?.flatten().any(|entry| entry.path() == path) {
                break;
            } else if !goes_on {
                return Ok(None);
            }
            std::thread::sleep(began.elapsed().mul_f64(DELAY_SHARE).clamp(PAUSES[0], PAUSES[1]));
        }
        let (mut letter, mut head) = (BufReader::new(File::open(&path)?), String::new());
        letter.read_line(&mut head)?;
        let content = read(serde_json::from_str(&head)?, &mut letter)?;
        drop(letter);
        fs::remove_file(path).map(|()| Some(content))
    }
}
