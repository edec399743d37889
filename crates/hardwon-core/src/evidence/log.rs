//! The event log on disk, and reading a run back from it.

use std::fs::File;
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::{Connection, OpenFlags, params};
use serde::{Deserialize, Serialize};

use super::refuse_link;
use crate::digest::to_json;
use crate::{Blobs, Context, Digest, Error, Event, FORMAT, Result, State};

pub(super) const DATABASE: &str = "events.sqlite";
pub(super) const FILES: &str = "files";

const SCHEMA: &str = "
    PRAGMA journal_mode = WAL;
    CREATE TABLE events (sequence INTEGER PRIMARY KEY, record TEXT NOT NULL, hash TEXT NOT NULL);
    CREATE TRIGGER no_update BEFORE UPDATE ON events BEGIN SELECT RAISE(ABORT, 'append-only'); END;
    CREATE TRIGGER no_delete BEFORE DELETE ON events BEGIN SELECT RAISE(ABORT, 'append-only'); END;";

/// An event in its place in the log.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    /// Its position, from 1.
    pub sequence: u32,
    /// Seconds since 1970. It never goes backwards, even if the clock does.
    pub time: f64,
    /// The hash of the record before it.
    pub previous: Digest,
    /// The files stored since the record before it.
    pub files: Vec<Digest>,
    /// What happened.
    #[serde(flatten)]
    pub event: Event,
}

pub(crate) fn open_database(path: &Path, create: bool) -> Result<Connection> {
    refuse_link(path)?;
    // SQLite would let others read a file that it creates. Closing any handle on the file drops
    // this process's locks on it, so an existing one is left alone.
    if create && !path.exists() {
        let file = File::options().append(true).create(true).mode(0o600).open(path);
        file.context(|| format!("could not create {}", path.display()))?;
    }
    let connection = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
    connection.busy_timeout(Duration::from_secs(30))?;
    connection.execute_batch("PRAGMA trusted_schema = OFF; PRAGMA cache_size = -512;")?;
    Ok(connection)
}

/// A run folder, opened for reading. A writer may be at work meanwhile.
pub struct Evidence {
    folder: PathBuf,
    connection: Connection,
}

impl Evidence {
    /// Opens the run in `folder`.
    pub fn open(folder: &Path) -> Result<Self> {
        refuse_link(folder)?;
        if folder.join(DATABASE).symlink_metadata().is_err() {
            return Err(Error::evidence(format!("{} has no {DATABASE}", folder.display())));
        }
        Ok(Self {
            folder: folder.to_owned(),
            connection: open_database(&folder.join(DATABASE), false)?,
        })
    }

    pub(super) fn create(folder: &Path) -> Result<Self> {
        let connection = open_database(&folder.join(DATABASE), true)?;
        connection.execute_batch(SCHEMA)?;
        Ok(Self { folder: folder.to_owned(), connection })
    }

    /// The run's stored files.
    pub fn blobs(&self) -> Result<Blobs> {
        Blobs::open(&self.folder.join(FILES))
    }

    /// Where the run stands.
    pub fn state(&self) -> Result<State> {
        self.replay(|_, _| Ok(()))
    }

    /// Adds the records up, checking their chain of hashes. `visit` sees each with the state after it.
    pub fn replay(&self, mut visit: impl FnMut(&Record, &State) -> Result<()>) -> Result<State> {
        let mut query = self
            .connection
            .prepare("SELECT record, hash FROM events ORDER BY sequence")
            .map_err(Error::evidence)?;
        let mut rows = query.query([])?;
        let mut state: Option<State> = None;
        while let Some(row) = rows.next()? {
            let (text, hash): (String, String) = row.try_into()?;
            let (digest, sequence) =
                (Digest::of(&text), state.as_ref().map_or(1, |state| state.events + 1));
            if digest.to_string() != hash {
                return Err(Error::evidence(format!("record {sequence} doesn't match its hash")));
            }
            if state.is_none() {
                check_format(&text)?;
            }
            let record: Record = serde_json::from_str(&text).map_err(Error::evidence)?;
            let state = match &mut state {
                Some(state) => state,
                None => state.insert(State::opened_by(&record)?),
            };
            state.advance(&record, digest).map_err(Error::evidence)?;
            visit(&record, state)?;
        }
        state.ok_or_else(|| Error::evidence("the log is empty"))
    }

    /// Writes the records as JSON Lines, without what gives sealed cases or their answers.
    pub fn export(&self, mut writer: impl Write) -> Result<()> {
        self.replay(|record, state| {
            let mut line = serde_json::to_value(record).expect("records have a JSON form");
            line["hash"] = state.head.to_string().into();
            for sealed in ["/lock/secret", "/sample/seed", "/sample/objective", "/sample/reference"]
            {
                line.pointer_mut(sealed).map(serde_json::Value::take);
            }
            Ok(writeln!(writer, "{line}")?)
        })?;
        Ok(writer.flush()?)
    }

    pub(super) fn check_pages(&self) -> Result<()> {
        match self
            .connection
            .query_row("PRAGMA integrity_check(1)", [], |row| row.get::<_, String>(0))?
        {
            report if report == "ok" => Ok(()),
            report => Err(Error::evidence(report)),
        }
    }

    pub(super) fn append(&self, record: &Record) -> Result<Digest> {
        let text = to_json(record);
        let digest = Digest::of(&text);
        let safety = if record.event.must_survive_power_loss() { "FULL" } else { "NORMAL" };
        self.connection.pragma_update(None, "synchronous", safety)?;
        let row = params![record.sequence, text, digest.to_string()];
        self.connection.execute("INSERT INTO events VALUES (?1, ?2, ?3)", row)?;
        Ok(digest)
    }
}

fn check_format(first_record: &str) -> Result<()> {
    #[derive(Deserialize)]
    struct Header {
        format: u32,
    }
    match serde_json::from_str(first_record).map_err(Error::evidence)? {
        Header { format } if format > FORMAT => Err(Error::input(
            format!("the run is stored in format {format}, and this hardwon reads up to {FORMAT}"),
            "Upgrade hardwon to open it.",
        )),
        _ => Ok(()),
    }
}
