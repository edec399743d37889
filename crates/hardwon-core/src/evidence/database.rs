//! A run's SQLite file, which its log and its small files share.

use std::fs::File;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use rusqlite::{Connection, OpenFlags};

use super::refuse_link;
use crate::{Context, Result};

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

/// Writes gather in one transaction until [`Database::commit`].
#[derive(Clone, Debug)]
pub(super) struct Database {
    connection: Arc<Mutex<Connection>>,
    /// A commit reaches the disk when this file does.
    write_ahead_log: std::path::PathBuf,
}

impl Database {
    pub fn open(path: &Path, create: bool) -> Result<Self> {
        let connection = open_database(path, create)?;
        connection
            .execute_batch("PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 256;")?;
        Ok(Self {
            connection: Arc::new(connection.into()),
            write_ahead_log: path.with_extension("sqlite-wal"),
        })
    }

    pub fn read(&self) -> MutexGuard<'_, Connection> {
        self.connection.lock().expect("no thread panics at the database")
    }

    pub fn write(&self) -> Result<MutexGuard<'_, Connection>> {
        let connection = self.read();
        if connection.is_autocommit() {
            connection.prepare_cached("BEGIN IMMEDIATE")?.execute([])?;
        }
        Ok(connection)
    }

    /// From here on, what was written survives a crash of the process.
    pub fn commit(&self) -> Result<()> {
        let connection = self.read();
        if !connection.is_autocommit() {
            connection.prepare_cached("COMMIT")?.execute([])?;
        }
        Ok(())
    }

    /// From here on, what was committed survives a power cut. SQLite holds no lock on this file.
    pub fn sync(&self) -> Result<()> {
        Ok(File::open(&self.write_ahead_log)?.sync_data()?)
    }
}
