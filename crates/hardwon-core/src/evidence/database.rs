//! A run's SQLite file, which its log and its small files share.

use std::fs::{File, Permissions};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};
use std::time::Duration;

use rusqlite::{Connection, OpenFlags};

use super::refuse_link;
use crate::{Context, Error, Result};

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
    write_ahead_log: PathBuf,
    /// A failed write may take the whole transaction with it, so a later one would leave a gap.
    first_failure: Arc<OnceLock<Error>>,
}

impl Database {
    pub fn open(path: &Path, create: bool) -> Result<Self> {
        let connection = open_database(path, create)?;
        connection.execute_batch(
            "PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 256; PRAGMA schema_version;",
        )?;
        Ok(Self {
            connection: Arc::new(connection.into()),
            write_ahead_log: write_ahead_log(path),
            first_failure: Arc::default(),
        })
    }

    /// Even a reader makes files beside a database, which a full or read-only disk refuses.
    pub fn open_copy(path: &Path) -> Result<Self> {
        let folder =
            tempfile::Builder::new().permissions(Permissions::from_mode(0o700)).tempdir()?;
        let copy = folder.path().join("copy.sqlite");
        let files =
            [(path.to_owned(), copy.clone()), (write_ahead_log(path), write_ahead_log(&copy))];
        for (from, to) in files.iter().filter(|(from, _)| from.exists()) {
            refuse_link(from)?;
            std::io::copy(&mut File::open(from)?, &mut File::create_new(to)?)?;
        }
        Self::open(&copy, false)
    }

    pub fn read(&self) -> MutexGuard<'_, Connection> {
        self.connection.lock().expect("no thread panics at the database")
    }

    pub fn write<T>(&self, change: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        self.unless_broken(|connection| {
            if connection.is_autocommit() {
                connection.prepare_cached("BEGIN IMMEDIATE")?.execute([])?;
            }
            change(connection)
        })
    }

    /// From here on, what was written survives a crash of the process.
    pub fn commit(&self) -> Result<()> {
        self.unless_broken(|connection| {
            if !connection.is_autocommit() {
                connection.prepare_cached("COMMIT")?.execute([])?;
            }
            Ok(())
        })
    }

    /// From here on, what was committed survives a power cut. SQLite holds no lock on this file.
    pub fn sync(&self) -> Result<()> {
        Ok(File::open(&self.write_ahead_log)?.sync_data()?)
    }

    fn unless_broken<T>(&self, change: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        let connection = self.read();
        match self.first_failure.get() {
            Some(failure) => Err(failure.clone()),
            None => change(&connection)
                .map_err(|error| self.first_failure.get_or_init(|| error).clone()),
        }
    }
}

fn write_ahead_log(database: &Path) -> PathBuf {
    database.with_extension("sqlite-wal")
}
