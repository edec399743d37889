use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hardwon_core::*;
use rusqlite::Connection;
use serde_json::Value;

use crate::fake::{PAIRS, Script, World};

fn finished(program: &str) -> World {
    let world = World::new();
    world.finish(&[program]);
    audit(&world.folder).unwrap();
    world
}

fn database(world: &World) -> Connection {
    Connection::open(world.folder.join("events.sqlite")).unwrap()
}

fn assert_altered(world: &World, sign: &str) {
    let error = audit(&world.folder).unwrap_err();
    assert!(error.kind == ErrorKind::Evidence && error.message.contains(sign), "{error}");
}

/// Changes records as a careful forger would, with every hash in the chain made right again.
fn forge(world: &World, change: impl Fn(&mut Value)) {
    let database = database(world);
    database.execute_batch("DROP TRIGGER no_update").unwrap();
    let mut query = database.prepare("SELECT record FROM events ORDER BY sequence").unwrap();
    let records: Vec<String> =
        query.query_map([], |row| row.get(0)).unwrap().map(|row| row.unwrap()).collect();
    let mut previous = Digest::default();
    for (record, sequence) in records.iter().zip(1..) {
        let mut record: Value = serde_json::from_str(record).unwrap();
        change(&mut record);
        record["previous"] = previous.to_string().into();
        previous = Digest::of(record.to_string());
        database
            .execute(
                "UPDATE events SET record = ?1, hash = ?2 WHERE sequence = ?3",
                (record.to_string(), hex::decode(previous.to_string()).unwrap(), sequence),
            )
            .unwrap();
    }
    fs::remove_file(world.folder.join("verdict.json")).unwrap();
}

fn stored_files(world: &World) -> Vec<PathBuf> {
    fs::read_dir(world.folder.join("files")).unwrap().map(|entry| entry.unwrap().path()).collect()
}

#[test]
fn the_log_refuses_changes_and_a_run_is_never_overwritten() {
    let world = finished("time=0.5");
    assert!(database(&world).execute("UPDATE events SET record = ''", []).is_err());
    assert!(database(&world).execute("DELETE FROM events", []).is_err());
    assert!(Journal::create(&world.folder, world.charter.clone(), Arc::new(())).is_err());
    audit(&world.folder).unwrap();
}

#[test]
fn any_stored_file_that_is_changed_missing_or_a_link_is_found() {
    let world = World::new();
    let mut run = world.open();
    run.journal().blobs().put_reader(&b"a file of its own"[..]).unwrap();
    run.search(&mut crate::fake::Script::of(&["time=0.5"])).and_then(|_| run.confirm()).unwrap();
    assert_eq!(stored_files(&world).len(), 1);
    let aside = world.home.path().join("aside");
    for file in stored_files(&world) {
        fs::rename(&file, &aside).unwrap();
        assert_altered(&world, "can't be read");
        symlink(&aside, &file).unwrap();
        assert_altered(&world, "can't be read");
        fs::remove_file(&file).unwrap();
        fs::write(&file, "other bytes").unwrap();
        assert_altered(&world, "doesn't match its hash");
        fs::rename(&aside, &file).unwrap();
    }
}

#[test]
fn a_changed_removed_or_cut_record_is_found() {
    for (change, sign) in [
        ("UPDATE events SET record = replace(record, '0.5', '0.4')", "doesn't match its hash"),
        ("DELETE FROM events WHERE sequence = 9", "chain"),
        ("DELETE FROM events WHERE sequence > 20", "verdict.json"),
    ] {
        let world = finished("time=0.5");
        database(&world)
            .execute_batch(&format!("DROP TRIGGER no_update; DROP TRIGGER no_delete; {change}"))
            .unwrap();
        assert_altered(&world, sign);
    }
}

#[test]
fn the_verdict_is_recomputed_from_the_raw_samples() {
    let world = finished("time=0.5 lucky");
    forge(&world, |record| {
        if record["event"] == "finished" {
            record["verdict"]["verdict"] = "promoted".into();
            record["verdict"]["reason"].take();
        }
    });
    assert_altered(&world, "doesn't follow from the samples");
}

#[test]
fn a_run_of_a_later_format_is_refused_with_the_remedy() {
    let world = finished("time=0.5");
    forge(&world, |record| {
        if record["event"] == "opened" {
            record["format"] = (FORMAT + 1).into();
        }
    });
    assert!(audit(&world.folder).unwrap_err().remedy.unwrap().contains("Upgrade"));
}

#[test]
fn the_export_has_every_record_and_nothing_that_gives_a_sealed_case() {
    let world = finished("time=0.5");
    let mut export = Vec::new();
    Evidence::open(&world.folder).unwrap().export(&mut export).unwrap();
    let export = String::from_utf8(export).unwrap();
    let lines: Vec<Value> =
        export.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(lines.len(), world.state().events as usize);
    assert_eq!(lines.iter().filter(|line| line["event"] == "sampled").count(), PAIRS);
    assert!(
        !export.contains(&world.state().lock.unwrap().secret.to_string())
            && !export.contains("987654321")
    );
}

#[test]
fn there_is_one_writer_at_a_time_and_readers_are_not_kept_out() {
    let world = World::new();
    let mut run = world.open();
    run.attempt(&mut Script::of(&["time=0.5"])).unwrap();
    assert!(
        Journal::open(&world.folder, Arc::new(()))
            .is_err_and(|error| error.message.contains("locked"))
    );
    assert_eq!(audit(&world.folder).unwrap().state.search.attempts.len(), 1);
    drop(run);
    assert!(Journal::open(&world.folder, Arc::new(())).is_ok());
}

#[test]
fn a_run_is_private_to_its_owner_and_is_not_opened_through_a_link() {
    let world = finished("time=0.5");
    let top = ["", "files", "events.sqlite", "verdict.json"].map(|name| world.folder.join(name));
    for path in stored_files(&world).iter().chain(&top) {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0, "{}", path.display());
    }
    let link = world.home.path().join("link");
    symlink(&world.folder, &link).unwrap();
    assert!(Journal::open(&link, Arc::new(())).is_err() && Evidence::open(&link).is_err());
}

fn apply_to(world: &World, root: &Path, direction: Direction) -> Result<Applied> {
    apply(
        &Journal::open(&world.folder, Arc::new(())).unwrap(),
        &root.canonicalize().unwrap(),
        direction,
    )
}

#[test]
fn only_a_promoted_candidate_is_applied_and_only_onto_an_unchanged_file() {
    let root = tempfile::tempdir().unwrap();
    let (file, elsewhere) = (root.path().join("program"), root.path().join("elsewhere"));
    fs::write(&file, "time=1").unwrap();
    assert_eq!(
        apply_to(&finished("time=0.5 lucky"), root.path(), Direction::Apply).unwrap_err().kind,
        ErrorKind::Refused
    );

    let world = finished("time=0.5");
    fs::rename(&file, &elsewhere).unwrap();
    symlink(&elsewhere, &file).unwrap();
    assert!(apply_to(&world, root.path(), Direction::Apply).is_err());
    fs::remove_file(&file).unwrap();
    fs::write(&file, "the user's own work").unwrap();
    assert!(apply_to(&world, root.path(), Direction::Apply).is_err());
    assert_eq!(
        [&file, &elsewhere].map(|path| fs::read_to_string(path).unwrap()),
        ["the user's own work", "time=1"]
    );

    fs::write(&file, "time=1").unwrap();
    fs::set_permissions(&file, fs::Permissions::from_mode(0o751)).unwrap();
    apply_to(&world, root.path(), Direction::Apply).unwrap();
    assert_eq!(
        (
            fs::read_to_string(&file).unwrap().as_str(),
            file.metadata().unwrap().permissions().mode() & 0o777
        ),
        ("time=0.5", 0o751)
    );
    apply_to(&world, root.path(), Direction::Undo).unwrap();
    assert_eq!(fs::read_to_string(&file).unwrap(), "time=1");
    audit(&world.folder).unwrap();
}

#[test]
fn a_small_file_that_is_changed_or_missing_in_the_database_is_found() {
    for (change, sign) in [
        ("DELETE FROM files", "can't be read"),
        ("UPDATE files SET content = (SELECT content FROM files WHERE rowid = 1)", "doesn't match"),
        ("UPDATE files SET content = x'00'", "can't be unpacked"),
    ] {
        let world = finished("time=0.5");
        assert!(database(&world).execute(change, []).is_err());
        database(&world)
            .execute_batch(&format!(
                "DROP TRIGGER no_file_update; DROP TRIGGER no_file_delete; {change} WHERE rowid = 3"
            ))
            .unwrap();
        assert_altered(&world, sign);
    }
}

#[test]
fn a_plan_may_not_be_looser_than_its_step_allows() {
    let world = finished("time=0.5");
    forge(&world, |record| {
        if record["event"] == "locked" {
            record["lock"]["step"] = 2.into();
        }
    });
    assert_altered(&world, "looser");
}

#[test]
fn the_finalists_artifact_has_to_be_of_its_source() {
    let world = finished("time=0.5");
    let state = world.state();
    let [own, other] = [state.finalist().unwrap().artifact, state.baseline_artifact]
        .map(|digest| digest.unwrap().to_string());
    forge(&world, |record| {
        *record = serde_json::from_str(&record.to_string().replace(&own, &other)).unwrap()
    });
    assert_altered(&world, "doesn't belong to its source");
}
