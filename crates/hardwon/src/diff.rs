//! The difference between two snapshots, as a patch.

use hardwon_core::{Blobs, Digest, Result, Snapshot};
use similar::TextDiff;

pub fn between(before: Digest, after: Digest, blobs: &Blobs) -> Result<String> {
    let (before, after): (Snapshot, Snapshot) = (blobs.value(before)?, blobs.value(after)?);
    let removed = before.iter().filter(|(path, _)| after.get(path).is_none());
    let mut patch = String::new();
    for (path, _) in after.differences(&before).chain(removed) {
        let side = |snapshot: &Snapshot, letter| -> Result<(String, String)> {
            Ok(match snapshot.get(path) {
                Some(entry) => (
                    format!("{letter}/{path}"),
                    String::from_utf8_lossy(&blobs.read(entry.content)?).into_owned(),
                ),
                None => ("/dev/null".into(), String::new()),
            })
        };
        let ((old_name, old), (new_name, new)) = (side(&before, 'a')?, side(&after, 'b')?);
        patch += &TextDiff::configure()
            .timeout(std::time::Duration::from_secs(2))
            .diff_lines(&old, &new)
            .unified_diff()
            .header(&old_name, &new_name)
            .to_string();
    }
    Ok(patch)
}
