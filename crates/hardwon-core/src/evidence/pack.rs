//! Small files, compressed and kept in the run's database, where they are committed with the
//! record that names them.
//!
//! A run's requests, replies and sources are much like one another, so each is compressed against
//! a recent one, its base.

use rusqlite::{Connection, OptionalExtension, params};
use zstd::bulk::{Compressor, Decompressor};

use crate::{Digest, Error, Result};

pub(super) const SCHEMA: &str = "
    CREATE TABLE files (hash BLOB NOT NULL UNIQUE, base INTEGER, content BLOB NOT NULL);
    CREATE TRIGGER no_file_update BEFORE UPDATE ON files BEGIN SELECT RAISE(ABORT, 'append-only'); END;
    CREATE TRIGGER no_file_delete BEFORE DELETE ON files BEGIN SELECT RAISE(ABORT, 'append-only'); END;";

pub(super) const MAX_BYTES: usize = 256 << 10;
const SMALLEST_BASE: usize = 1500;
const FILES_FOR_EACH_BASE: u32 = 200;
const LEVEL: i32 = 1;

#[derive(Default)]
pub(super) struct Pack {
    base: Option<Base>,
}

struct Base {
    row: i64,
    bytes: usize,
    uses: u32,
    compressor: Compressor<'static>,
}

impl Pack {
    pub fn put(&mut self, connection: &Connection, digest: Digest, bytes: &[u8]) -> Result<()> {
        // A request holds the source too, so the largest file of an attempt is the best base.
        let serves = |base: &&mut Base| {
            bytes.len() < 3 * base.bytes / 2
                && (base.uses < FILES_FOR_EACH_BASE || bytes.len() < base.bytes * 3 / 4)
        };
        let (base, content) = match self.base.as_mut().filter(serves) {
            Some(base) => {
                base.uses += 1;
                (Some(base.row), base.compressor.compress(bytes)?)
            }
            None => (None, zstd::bulk::compress(bytes, LEVEL)?),
        };
        let mut insert =
            connection.prepare_cached("INSERT OR IGNORE INTO files VALUES (?1, ?2, ?3)")?;
        if insert.execute(params![digest.bytes(), base, content])? == 1
            && base.is_none()
            && bytes.len() >= SMALLEST_BASE
        {
            let compressor = Compressor::with_dictionary(LEVEL, &as_dictionary(bytes))?;
            self.base = Some(Base {
                row: connection.last_insert_rowid(),
                bytes: bytes.len(),
                uses: 0,
                compressor,
            });
        }
        Ok(())
    }
}

/// The caller checks the hash.
pub(super) fn get(connection: &Connection, digest: Digest) -> Result<Option<Vec<u8>>> {
    let mut select = connection.prepare_cached("SELECT file.content, base.content FROM files AS file LEFT JOIN files AS base ON base.rowid = file.base WHERE file.hash = ?1")?;
    let Some((content, base)): Option<(Vec<u8>, Option<Vec<u8>>)> =
        select.query_row([digest.bytes()], |row| row.try_into()).optional()?
    else {
        return Ok(None);
    };
    let unpack = || match base {
        Some(base) => Decompressor::with_dictionary(&as_dictionary(&zstd::bulk::decompress(
            &base, MAX_BYTES,
        )?))?
        .decompress(&content, MAX_BYTES),
        None => zstd::bulk::decompress(&content, MAX_BYTES),
    };
    unpack().map(Some).map_err(|_| Error::evidence(format!("the file {digest} can't be unpacked")))
}

/// With a zero before it, no content is taken for a dictionary in zstd's own format.
fn as_dictionary(base: &[u8]) -> Vec<u8> {
    [&[0], base].concat()
}
