//! The event log on disk, and reading a run back from it.

use std::io::Write;
use std::path::{Path, PathBuf};

use rusqlite::{OptionalExtension, params};
use serde::{Deserialize, Serialize};

use super::database::Database;
use super::{pack, refuse_link};
use crate::digest::to_json;
use crate::{Blobs, Digest, Error, ErrorKind, Event, FORMAT, Glance, Result, State};

/// Records that are read at once.
const PAGE: u32 = 512;

pub(super) const DATABASE: &str = "events.sqlite";
pub(super) const FILES: &str = "files";

const SCHEMA: &str = "
    PRAGMA journal_mode = WAL;
    CREATE TABLE events (sequence INTEGER PRIMARY KEY, record TEXT NOT NULL, hash BLOB NOT NULL);
    CREATE TABLE glance (id INTEGER PRIMARY KEY, summary TEXT NOT NULL);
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
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<Digest>,
    /// What happened.
    #[serde(flatten)]
    pub event: Event,
}

/// A run folder, opened for reading. A writer may be at work meanwhile.
pub struct Evidence {
    folder: PathBuf,
    pub(super) database: Database,
}

impl Evidence {
    /// Opens the run in `folder`.
    pub fn open(folder: &Path) -> Result<Self> {
        Self::open_in_place(folder).or_else(|error| match error.kind {
            ErrorKind::Infrastructure => Database::open_copy(&folder.join(DATABASE))
                .map(|database| Self { folder: folder.to_owned(), database })
                .map_err(|_| error),
            _ => Err(error),
        })
    }

    pub(super) fn open_in_place(folder: &Path) -> Result<Self> {
        refuse_link(folder)?;
        if folder.join(DATABASE).symlink_metadata().is_err() {
            return Err(Error::evidence(format!("{} has no {DATABASE}", folder.display())));
        }
        Ok(Self {
            folder: folder.to_owned(),
            database: Database::open(&folder.join(DATABASE), false)?,
        })
    }

    pub(super) fn create(folder: &Path) -> Result<Self> {
        let database = Database::open(&folder.join(DATABASE), true)?;
        database.read().execute_batch(&[SCHEMA, pack::SCHEMA].concat())?;
        Ok(Self { folder: folder.to_owned(), database })
    }

    /// The run's stored files.
    pub fn blobs(&self) -> Result<Blobs> {
        Blobs::open(&self.folder.join(FILES), Some(self.database.clone()))
    }

    /// Where the run stands, in brief. While a long run is being written, this may be a moment behind.
    pub fn glance(&self) -> Result<Glance> {
        let events: u32 = self
            .database
            .read()
            .query_row("SELECT max(sequence) FROM events", [], |row| row.get(0))
            .map_err(Error::evidence)?;
        let is_recent =
            |glance: &Glance| glance.events == events || crate::Journal::is_locked(&self.folder);
        match self.saved_glance()?.filter(is_recent) {
            Some(glance) => Ok(glance),
            None => Ok(Glance::from(&self.state()?)),
        }
    }

    pub(super) fn saved_glance(&self) -> Result<Option<Glance>> {
        let saved: Option<String> = self
            .database
            .read()
            .query_row("SELECT summary FROM glance", [], |row| row.get(0))
            .optional()
            .map_err(Error::evidence)?;
        Ok(saved.and_then(|text| serde_json::from_str(&text).ok()))
    }

    pub(super) fn save_glance(&self, state: &State) -> Result<()> {
        let summary = to_json(&Glance::from(state));
        self.database.write(|connection| {
            connection.execute("REPLACE INTO glance VALUES (1, ?1)", [summary])?;
            Ok(())
        })
    }

    fn page(&self, after: u32) -> Result<Vec<(u32, String, Vec<u8>)>> {
        let connection = self.database.read();
        let mut query = connection.prepare_cached("SELECT sequence, record, hash FROM events WHERE sequence > ?1 ORDER BY sequence LIMIT ?2").map_err(Error::evidence)?;
        Ok(query.query_map([after, PAGE], |row| row.try_into())?.collect::<Result<_, _>>()?)
    }

    /// Where the run stands.
    pub fn state(&self) -> Result<State> {
        self.replay(|_, _| Ok(()))
    }

    /// Adds the records up, checking their chain of hashes. `visit` sees each with the state after it.
    pub fn replay(&self, mut visit: impl FnMut(&Record, &State) -> Result<()>) -> Result<State> {
        let (mut state, mut rows, mut read): (Option<State>, _, _) =
            (None, Vec::new().into_iter(), 0);
        loop {
            if rows.len() == 0 {
                rows = self.page(read)?.into_iter();
            }
            let Some((row, text, hash)) = rows.next() else { break };
            read = row;
            let (digest, sequence) =
                (Digest::of(&text), state.as_ref().map_or(1, |state| state.events + 1));
            if digest.bytes()[..] != hash {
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
            .database
            .read()
            .query_row("PRAGMA integrity_check(1)", [], |row| row.get::<_, String>(0))?
        {
            report if report == "ok" => Ok(()),
            report => Err(Error::evidence(report)),
        }
    }

    pub(super) fn append(&self, record: &Record) -> Result<Digest> {
        let text = to_json(record);
        let digest = Digest::of(&text);
        self.database.write(|connection| {
            connection
                .prepare_cached("INSERT INTO events VALUES (?1, ?2, ?3)")?
                .execute(params![record.sequence, text, digest.bytes()])?;
            Ok(digest)
        })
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
