//! Keeps as many Slurm tasks as there is work for, and notices those that end.
//!
//! A task serves job after job, since a queue takes far longer to start one than most jobs take.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use hardwon_core::{Error, Result, Work};

use super::link::Link;
use super::mailbox::Mailbox;
use super::slurm::Slurm;

pub(super) const PULSE: &str = "pulse";
pub(super) const PULSE_INTERVAL: Duration = Duration::from_secs(5);
const TICK: Duration = Duration::from_millis(100);
/// Longer than most model calls, so that a search keeps its nodes.
const LONGEST_IDLE: Duration = Duration::from_secs(120);
/// Rounds in which tasks end before they report, once any task has worked.
const MOST_FAILED_STARTS: u32 = 3;

#[derive(Debug, Default)]
struct Roster {
    /// Every task that Slurm has, as far as is known.
    tasks: HashMap<String, Task>,
    /// With the time since which each has been idle. The most recently used is last.
    idle: Vec<(Link, Instant)>,
    /// Tasks that are yet to be cancelled.
    dismissed: Vec<String>,
    waiting_threads: usize,
    queue_reason: String,
    failed_starts: u32,
    has_worked: bool,
    failure: Option<Error>,
    is_closed: bool,
}

#[derive(Debug, Default)]
struct Task {
    /// Its host and its core there, once it has started.
    seat: Option<(String, usize)>,
    is_nearly_over: bool,
}

#[derive(Debug, Default)]
struct Shared {
    roster: Mutex<Roster>,
    changed: Condvar,
}

#[derive(Debug)]
pub(super) struct Pool {
    shared: Arc<Shared>,
    threads: Vec<JoinHandle<()>>,
}

impl Pool {
    pub fn start(slurm: Slurm, folder: PathBuf, most_tasks: usize) -> Self {
        let shared = Arc::<Shared>::default();
        let keeper = Keeper { shared: shared.clone(), slurm, folder: folder.clone(), most_tasks };
        // On a thread of its own, so that a slow queue doesn't make the nodes give the controller up.
        let heart = shared.clone();
        let pulse = std::thread::spawn(move || {
            while !heart.roster().is_closed {
                beat(&folder);
                std::thread::park_timeout(PULSE_INTERVAL);
            }
        });
        Self { shared, threads: vec![pulse, std::thread::spawn(move || keeper.run())] }
    }

    /// Waits for a task that has nothing to do.
    pub fn take(&self, work: &Work) -> Result<Link> {
        let mut roster = self.shared.roster();
        roster.waiting_threads += 1;
        let taken = loop {
            if let Some((link, _)) = roster.idle.pop() {
                break Ok(link);
            } else if let Some(error) = work.check_interrupt().err().or(roster.failure.clone()) {
                break Err(error);
            } else if roster.working() == 0 {
                work.progress(
                    &format!("waiting for a node of the cluster{}", roster.queue_reason),
                    0,
                    0,
                );
            }
            roster = self
                .shared
                .changed
                .wait_timeout(roster, 5 * TICK)
                .expect("no thread panics at the roster")
                .0;
        };
        roster.waiting_threads -= 1;
        taken
    }

    pub fn put_back(&self, link: Link, is_sound: bool) {
        let mut roster = self.shared.roster();
        match is_sound && roster.tasks.get(&link.task).is_some_and(|task| !task.is_nearly_over) {
            true => roster.idle.push((link, Instant::now())),
            false => roster.dismiss(link.task),
        }
        self.shared.changed.notify_one();
    }

    pub fn has(&self, task: &str) -> bool {
        self.shared.roster().tasks.contains_key(task)
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.shared.roster().is_closed = true;
        for thread in self.threads.drain(..) {
            thread.thread().unpark();
            let _ = thread.join();
        }
    }
}

/// Renaming also keeps the folder young, so that no controller elsewhere clears it away.
fn beat(folder: &Path) {
    let (draft, pulse) = (folder.join("pulse.draft"), hardwon_core::Digest::random());
    let _ = fs::write(&draft, pulse.short()).and_then(|()| fs::rename(draft, folder.join(PULSE)));
}

impl Shared {
    fn roster(&self) -> MutexGuard<'_, Roster> {
        self.roster.lock().expect("no thread panics at the roster")
    }
}

impl Roster {
    fn working(&self) -> usize {
        self.tasks.values().filter(|task| task.seat.is_some()).count()
    }

    fn dismiss(&mut self, task: String) {
        self.dismissed.extend(self.tasks.remove(&task).map(|_| task));
    }

    /// Unless work is still getting done, since a limit on jobs at once is no reason to stop.
    fn fail_to_start(&mut self, error: Error) {
        self.failed_starts += 1;
        if !self.has_worked || self.failed_starts >= MOST_FAILED_STARTS && self.working() == 0 {
            self.failure = Some(error);
        }
    }
}

/// The one thread that talks to Slurm.
struct Keeper {
    shared: Arc<Shared>,
    slurm: Slurm,
    folder: PathBuf,
    most_tasks: usize,
}

impl Keeper {
    fn run(self) {
        let (mut surveyed, mut submitted) = (Instant::now(), Instant::now());
        while !self.shared.roster().is_closed {
            // The pause gathers the threads of one stage into one array.
            std::thread::park_timeout(TICK);
            self.greet();
            if surveyed.elapsed() >= PULSE_INTERVAL {
                self.survey();
                surveyed = Instant::now();
            }
            let (dismissed, failed_starts) = {
                let mut roster = self.shared.roster();
                (std::mem::take(&mut roster.dismissed), roster.failed_starts)
            };
            self.slurm.cancel(&dismissed);
            if submitted.elapsed() >= PULSE_INTERVAL * failed_starts && self.submit() {
                submitted = Instant::now();
            }
        }
    }

    fn greet(&self) {
        let is_queued = |name: &String| {
            self.shared.roster().tasks.get(name).is_some_and(|task| task.seat.is_none())
        };
        if self.shared.roster().tasks.values().all(|task| task.seat.is_some()) {
            return;
        }
        let entries = fs::read_dir(Mailbox::all_in(&self.folder)).into_iter().flatten().flatten();
        for name in entries.flat_map(|entry| entry.file_name().into_string()).filter(is_queued) {
            let Some(mut link) = Link::to_arrival(&self.folder, name.clone()) else { continue };
            let mut roster = self.shared.roster();
            // Where Slurm doesn't bind tasks to cores, those on one host must still not share one.
            let is_free = |&core: &usize| {
                roster.tasks.values().all(|task| task.seat != Some((link.host.clone(), core)))
            };
            link.core = (0..).find(is_free).expect("the numbers are endless");
            roster.tasks.entry(name).or_default().seat = Some((link.host.clone(), link.core));
            (roster.has_worked, roster.failed_starts) = (true, 0);
            roster.idle.insert(0, (link, Instant::now()));
            self.shared.changed.notify_one();
        }
    }

    fn survey(&self) {
        if self.shared.roster().tasks.is_empty() {
            return;
        }
        // A queue that doesn't answer says nothing about its jobs.
        let Ok(listed) = self.slurm.list() else { return };
        let (mut roster, mut silent) = (self.shared.roster(), None);
        let roster = &mut *roster;
        roster.tasks.retain(|name, task| {
            match listed.get(name) {
                Some(listing) if task.seat.is_none() && listing.reason != "None" => {
                    roster.queue_reason = format!(" ({})", listing.reason)
                }
                Some(listing) => task.is_nearly_over = listing.is_nearly_over,
                None if task.seat.is_none() => silent = Some(name.clone()),
                None => {}
            }
            listed.contains_key(name)
        });
        let is_spent = |(link, since): &mut (Link, Instant)| {
            since.elapsed() > LONGEST_IDLE
                || roster.tasks.get(&link.task).is_none_or(|task| task.is_nearly_over)
        };
        let spent: Vec<_> = roster.idle.extract_if(.., is_spent).collect();
        spent.into_iter().for_each(|(link, _)| roster.dismiss(link.task));
        if let Some(task) = silent {
            let cause = format!(
                "the Slurm job {task} ended before it reported: {}",
                self.slurm.last_words(&task)
            );
            roster.fail_to_start(Error::infrastructure(cause).remedy(
                "Nodes must see hardwon, the toolchain and `folder` under [cluster] by the names that they have here. Check `setup` too.",
            ));
        }
    }

    /// Returns whether there was anything to ask for.
    fn submit(&self) -> bool {
        let wanted = {
            let roster = self.shared.roster();
            let coming = roster.idle.len() + roster.tasks.len() - roster.working();
            let room = if roster.failure.is_some() || roster.is_closed {
                0
            } else {
                self.most_tasks - roster.tasks.len()
            };
            // A site may limit the jobs that one user has.
            let smaller = |count: usize| count.div_ceil(1 << roster.failed_starts.min(10));
            smaller(roster.waiting_threads.saturating_sub(coming).min(room))
        };
        match (wanted > 0).then(|| self.slurm.submit(wanted)) {
            Some(Ok(tasks)) => self
                .shared
                .roster()
                .tasks
                .extend(tasks.into_iter().map(|name| (name, Task::default()))),
            Some(Err(error)) => self.shared.roster().fail_to_start(error),
            None => {}
        }
        wanted > 0
    }
}
