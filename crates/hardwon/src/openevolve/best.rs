//! The `best/` folder that users of OpenEvolve expect.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use hardwon_core::{Context, Evidence, RelPath, Result, Snapshot};
use serde_json::json;

/// Writes the best program of the run in `run` below `output`, or the baseline if none is better. Returns its path.
pub fn write_best(run: &Path, program: &RelPath, output: &Path) -> Result<PathBuf> {
    let evidence = Evidence::open(run)?;
    let (state, blobs) = (evidence.state()?, evidence.blobs()?);
    let (search, best) = (&state.search, state.search.best());
    let id = best.and_then(|best| best.candidate).unwrap_or(search.baseline);
    let source = blobs
        .read(blobs.value::<Snapshot>(id)?.get(program).expect("no edit removes it").content)?;
    let metrics = match best.and_then(|best| best.measurement.as_ref()) {
        Some(measurement) => measurement.figures["metrics"].clone(),
        None => state
            .calibration
            .findings()
            .map(|(_, finding)| finding.notes["metrics"].clone())
            .find(|metrics| !metrics.is_null())
            .unwrap_or_default(),
    };
    let extension = Path::new(program.as_str()).extension().unwrap_or_default().to_string_lossy();
    let info = json!({
        "id": id,
        "generation": std::iter::successors(best, |attempt| search.shortlisted(attempt.parent)).count(),
        "iteration": best.map_or(0, |best| best.number),
        "timestamp": state.updated_at,
        "parent_id": best.map(|best| best.parent),
        "metrics": metrics,
        "language": if extension == "py" { "python" } else { &extension },
        "saved_at": SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64(),
        "self_reported": true,
        "run": run,
    });
    let (folder, file) =
        (output.join("best"), output.join("best/best_program").with_extension(&*extension));
    let written = fs::create_dir_all(&folder)
        .and_then(|()| fs::write(&file, source))
        .and_then(|()| fs::write(folder.join("best_program_info.json"), format!("{info:#}\n")));
    written.context(|| format!("could not write {}", folder.display())).map(|()| file)
}
