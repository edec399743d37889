//! Removes what a job left behind, however it arranged it.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

/// Removes a file, link or folder. Follows no link, and minds neither permissions nor depth.
pub fn remove_tree(path: &Path) -> io::Result<()> {
    match fs::symlink_metadata(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        Ok(metadata) if !metadata.is_dir() => fs::remove_file(path),
        _ => fs::remove_dir(path).or_else(|_| remove_by_flattening(path)),
    }
}

/// Moves each inner folder to the top before emptying it, so that no path gets long.
fn remove_by_flattening(top: &Path) -> io::Result<()> {
    let open_up = |folder: &Path| fs::set_permissions(folder, Permissions::from_mode(0o700));
    open_up(top)?;
    let mut folders = vec![top.to_owned()];
    let mut free_names = (0u64..).map(|n| top.join(n.to_string()));
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(&folder)?.collect::<io::Result<Vec<_>>>()? {
            let mut path = entry.path();
            if !entry.file_type()?.is_dir() {
                fs::remove_file(path)?;
                continue;
            }
            open_up(&path)?;
            if folder != top {
                let free = free_names.find(|name| name.symlink_metadata().is_err());
                let free = free.expect("the names are endless");
                fs::rename(&path, &free)?;
                path = free;
            }
            folders.push(path);
        }
        if folder != top {
            fs::remove_dir(folder)?;
        }
    }
    fs::remove_dir(top)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_locked_folder_deeper_than_any_path_is_removed_and_links_are_not_followed() {
        let root = tempfile::tempdir().unwrap();
        let (top, spare, kept) =
            (root.path().join("t"), root.path().join("s"), root.path().join("k"));
        fs::create_dir(&kept).unwrap();
        fs::write(kept.join("file"), "kept").unwrap();
        fs::create_dir(&top).unwrap();
        std::os::unix::fs::symlink(&kept, top.join("link")).unwrap();
        for _ in 0..3000 {
            fs::create_dir(&spare).unwrap();
            fs::rename(&top, spare.join("0")).unwrap();
            fs::set_permissions(spare.join("0"), Permissions::from_mode(0o000)).unwrap();
            fs::rename(&spare, &top).unwrap();
        }

        remove_tree(&top).unwrap();

        assert!(!top.exists());
        assert!(kept.join("file").exists());
    }
}
