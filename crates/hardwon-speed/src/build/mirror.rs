//! Keeps a folder that jobs write equal to a pristine one, copying only what differs.
//!
//! A file counts as untouched only if its inode and change time are as they were. No job can
//! set either.

use std::collections::HashMap;
use std::fs::{self, File, Metadata, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use hardwon_sandbox::{Sandbox, remove_tree};
use walkdir::WalkDir;

/// Longer than a tick of the clock that stamps files.
const TICK: Duration = Duration::from_millis(11);
const TMPFS: i64 = 0x0102_1994;

#[derive(Clone, Copy, PartialEq)]
enum Stamp {
    Folder,
    File { inode: u64, changed: (i64, i64) },
}

impl Stamp {
    fn of(file: &Metadata) -> Self {
        if file.is_dir() {
            Self::Folder
        } else {
            Self::File { inode: file.ino(), changed: (file.ctime(), file.ctime_nsec()) }
        }
    }
}

pub(super) struct Mirror {
    pristine: PathBuf,
    working: PathBuf,
    stamps: HashMap<PathBuf, Stamp>,
    restored: Instant,
    /// The latest modification time in the pristine folder, once it is known.
    newest: Option<SystemTime>,
}

impl Mirror {
    pub fn new(pristine: PathBuf, working: PathBuf) -> Self {
        Self { pristine, working, stamps: HashMap::new(), restored: Instant::now(), newest: None }
    }

    /// Makes the working folder equal to the pristine one. No job may be running.
    pub fn restore(&mut self, sandbox: &Sandbox) -> io::Result<()> {
        fs::create_dir_all(&self.pristine)?;
        fs::create_dir_all(&self.working)?;
        // There, a write through a memory map can leave the change time as it was.
        if rustix::fs::statfs(&self.working)?.f_type == TMPFS {
            self.stamps.clear();
        }
        self.turn_back_future_times()?;
        let mut folders = vec![PathBuf::new()];
        while let Some(folder) = folders.pop() {
            fs::set_permissions(self.working.join(&folder), Permissions::from_mode(0o755))?;
            for entry in fs::read_dir(self.working.join(&folder))? {
                let entry = entry?;
                let (name, stamp) = (folder.join(entry.file_name()), Stamp::of(&entry.metadata()?));
                if self.stamps.get(&name) != Some(&stamp) {
                    remove_tree(&entry.path())?;
                } else if stamp == Stamp::Folder {
                    folders.push(name);
                }
            }
        }
        for entry in WalkDir::new(&self.pristine) {
            let entry = entry?;
            let name = relative(entry.path(), &self.pristine);
            let target = self.working.join(&name);
            if entry.depth() == 0 || target.symlink_metadata().is_err() {
                copy(entry.path(), &entry.metadata()?, &target)?;
                sandbox.hand_over(&target)?;
                self.stamps.insert(name, Stamp::of(&target.symlink_metadata()?));
            }
        }
        self.restored = Instant::now();
        Ok(())
    }

    /// After the clock is set back, old products would look newer than a candidate's source, and stay.
    fn turn_back_future_times(&mut self) -> io::Result<()> {
        let files = || {
            WalkDir::new(&self.pristine)
                .into_iter()
                .flatten()
                .filter(|entry| entry.file_type().is_file())
        };
        let modified = |file: &walkdir::DirEntry| file.metadata()?.modified();
        self.newest = self.newest.or_else(|| files().flat_map(|file| modified(&file)).max());
        if let Some(lead) =
            self.newest.and_then(|newest| newest.duration_since(SystemTime::now()).ok())
        {
            for file in files() {
                File::open(file.path())?.set_modified(modified(&file)? - lead - 100 * TICK)?;
            }
            (self.newest, self.stamps) = Default::default();
        }
        Ok(())
    }

    /// Waits until a write would change a file's stamp. It must come between `restore` and a job.
    pub fn settle(&self) {
        std::thread::sleep(TICK.saturating_sub(self.restored.elapsed()));
    }

    /// Makes the pristine folder equal to the working one, which only the baseline may have touched.
    pub fn save(&mut self) -> io::Result<()> {
        let mut stamps = HashMap::new();
        self.newest = None;
        for entry in WalkDir::new(&self.working).min_depth(1) {
            let entry = entry?;
            let (name, file) = (relative(entry.path(), &self.working), entry.metadata()?);
            if !(file.is_dir() || file.is_file() || file.is_symlink()) {
                continue;
            }
            if self.stamps.remove(&name) != Some(Stamp::of(&file)) {
                remove_tree(&self.pristine.join(&name))?;
                copy(entry.path(), &file, &self.pristine.join(&name))?;
            }
            stamps.insert(name, Stamp::of(&file));
        }
        let gone = std::mem::replace(&mut self.stamps, stamps);
        // What lay in a folder that is gone, or is now a link, went with it.
        let is_top = |name: &&PathBuf| {
            name.parent().is_some_and(|folder| {
                folder == Path::new("") || self.stamps.get(folder) == Some(&Stamp::Folder)
            })
        };
        gone.keys().filter(is_top).try_for_each(|name| remove_tree(&self.pristine.join(name)))
    }
}

fn relative(path: &Path, root: &Path) -> PathBuf {
    path.strip_prefix(root).expect("a walk stays below its root").to_owned()
}

/// Keeps the modification time, by which build tools tell what is fresh.
fn copy(source: &Path, file: &Metadata, target: &Path) -> io::Result<()> {
    if file.is_dir() {
        fs::create_dir_all(target)
    } else if file.is_symlink() {
        symlink(fs::read_link(source)?, target)
    } else {
        let mut copy = File::create_new(target)?;
        io::copy(&mut File::open(source)?, &mut copy)?;
        copy.set_permissions(Permissions::from_mode(file.mode() & 0o777))?;
        copy.set_modified(file.modified()?)
    }
}
