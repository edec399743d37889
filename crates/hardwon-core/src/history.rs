//! What confirmations leave behind for later runs: used significance, barred candidates, and the
//! cases that caught them. It lives outside every project and run.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rusqlite::{Connection, OptionalExtension, TransactionBehavior, params};

use crate::digest::to_json;
use crate::evidence::{create_private_folder, open_database};
use crate::{Blobs, Digest, Result};

/// The chance of any false promotion among all confirmations that share a subject.
const FAMILY_ALPHA: f64 = 0.01;

const SCHEMA: &str = "
    CREATE TABLE IF NOT EXISTS confirmations (
        run TEXT PRIMARY KEY, task TEXT, step INTEGER, replications INTEGER, replica INTEGER);
    CREATE TABLE IF NOT EXISTS subjects (subject TEXT, run TEXT, PRIMARY KEY (subject, run));
    CREATE TABLE IF NOT EXISTS barred (fingerprint TEXT PRIMARY KEY);
    CREATE TABLE IF NOT EXISTS private_cases (run TEXT, content TEXT, PRIMARY KEY (run, content));";

const SHARING_RUNS: &str =
    "SELECT run FROM subjects WHERE subject IN (SELECT value FROM json_each(?1))";

/// The history of confirmations. Any number of processes may share it.
#[derive(Debug)]
pub struct History {
    database: PathBuf,
    cases: Blobs,
}

impl History {
    /// Opens the history in `folder`, creating it if need be.
    pub fn open(folder: &Path) -> Result<Self> {
        create_private_folder(folder)?;
        let history = Self {
            database: folder.join("history.sqlite"),
            cases: Blobs::create(&folder.join("cases"))?,
        };
        history.connect()?.execute_batch(SCHEMA)?;
        Ok(history)
    }

    /// The significance level of the `step`-th confirmation, split among its `replications`.
    pub fn alpha(step: u32, replications: u32) -> f64 {
        FAMILY_ALPHA / (f64::from(step) * f64::from(step + 1)) / f64::from(replications)
    }

    /// The step that a confirmation would take now, and which of its replications it would be.
    pub fn next_step(
        &self,
        task: Digest,
        subjects: &[Digest],
        replications: u32,
    ) -> Result<(u32, u32)> {
        next_step(&self.connect()?, task, subjects, replications)
    }

    /// Takes the next step for `run`, or returns the one that it has taken.
    pub(crate) fn take_step(
        &self,
        run: Digest,
        task: Digest,
        subjects: &[Digest],
        replications: u32,
    ) -> Result<u32> {
        let mut connection = self.connect()?;
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let (step, replica) = next_step(&transaction, task, subjects, replications)?;
        let run = run.to_string();
        transaction.execute(
            "INSERT OR IGNORE INTO confirmations VALUES (?1, ?2, ?3, ?4, ?5)",
            params![run, task.to_string(), step, replications, replica],
        )?;
        transaction.execute(
            "INSERT OR IGNORE INTO subjects SELECT value, ?2 FROM json_each(?1)",
            [&to_json(&subjects), &run],
        )?;
        let step = transaction.query_row(
            "SELECT step FROM confirmations WHERE run = ?1",
            [&run],
            |row| row.get(0),
        )?;
        transaction.commit()?;
        Ok(step)
    }

    pub(crate) fn is_barred(&self, fingerprint: Digest) -> Result<bool> {
        let connection = self.connect()?;
        let mut query = connection.prepare("SELECT 1 FROM barred WHERE fingerprint = ?1")?;
        Ok(query.exists([fingerprint.to_string()])?)
    }

    /// Bars a finalist, and keeps the case that it got wrong for later finalists.
    pub(crate) fn bar(&self, run: Digest, fingerprint: Digest, case: Option<&[u8]>) -> Result<()> {
        let connection = self.connect()?;
        connection
            .execute("INSERT OR IGNORE INTO barred VALUES (?1)", [fingerprint.to_string()])?;
        if let Some(case) = case {
            let content = self.cases.put(case)?;
            self.cases.flush()?;
            let row = [run.to_string(), content.to_string()];
            connection.execute("INSERT OR IGNORE INTO private_cases VALUES (?1, ?2)", row)?;
        }
        Ok(())
    }

    /// Copies into `blobs` the cases that caught earlier finalists on these subjects.
    pub(crate) fn private_cases(&self, subjects: &[Digest], blobs: &Blobs) -> Result<Vec<Digest>> {
        let connection = self.connect()?;
        let mut query = connection
            .prepare(&format!("SELECT content FROM private_cases WHERE run IN ({SHARING_RUNS})"))?;
        let mut cases = BTreeSet::new();
        for content in query.query_map([to_json(&subjects)], |row| row.get::<_, String>(0))? {
            let content = content?.parse().map_err(crate::Error::evidence)?;
            cases.insert(blobs.put_reader(&self.cases.read(content)?[..])?);
        }
        Ok(cases.into_iter().collect())
    }

    fn connect(&self) -> Result<Connection> {
        open_database(&self.database, true)
    }
}

fn next_step(
    connection: &Connection,
    task: Digest,
    subjects: &[Digest],
    replications: u32,
) -> Result<(u32, u32)> {
    let latest = format!(
        "SELECT task, step, replications, replica FROM confirmations WHERE run IN ({SHARING_RUNS})
         ORDER BY step DESC, replica DESC LIMIT 1"
    );
    let latest: Option<(String, u32, u32, u32)> =
        connection.query_row(&latest, [to_json(&subjects)], |row| row.try_into()).optional()?;
    Ok(match latest {
        Some((same, step, declared, replica))
            if same == task.to_string() && declared == replications && replica < declared =>
        {
            (step, replica + 1)
        }
        Some((_, step, ..)) => (step + 1, 1),
        None => (1, 1),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn steps(confirmations: &[(&str, &[&str], u32)]) -> Vec<u32> {
        let folder = tempfile::tempdir().unwrap();
        let take = |&(run, subjects, replications): &(&str, &[&str], u32)| {
            let subjects: Vec<Digest> = subjects.iter().map(Digest::of).collect();
            let history = History::open(folder.path()).unwrap();
            history.take_step(Digest::of(run), Digest::of("task"), &subjects, replications).unwrap()
        };
        confirmations.iter().map(take).collect()
    }

    #[test]
    fn sharing_a_baseline_or_one_sealed_case_takes_the_next_step() {
        let taken = steps(&[
            ("a", &["baseline", "case"], 1),
            ("b", &["baseline"], 1),
            ("c", &["other baseline", "case"], 1),
            ("d", &["unrelated"], 1),
            ("a", &["baseline", "case"], 1),
        ]);
        assert_eq!(taken, [1, 2, 2, 1, 1]);
        assert_eq!([1, 2, 4].map(|step| History::alpha(step, 1)), [0.005, 0.01 / 6.0, 0.0005]);
    }

    #[test]
    fn declared_replications_share_one_step_and_split_its_level() {
        let taken =
            steps(&[("a", &["s"], 2), ("b", &["s"], 2), ("c", &["s"], 2), ("d", &["s"], 3)]);
        assert_eq!(taken, [1, 1, 2, 3]);
        assert_eq!(History::alpha(1, 2), 0.0025);
    }
}
