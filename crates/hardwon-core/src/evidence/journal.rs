//! The one writer of a run: it records events, and lets no work start without a reservation.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};

use super::clock::Clock;
use super::log::FILES;
use super::{create_private_folder, refuse_link};
use crate::{
    Blobs, Charter, Context, Cost, Digest, Error, ErrorKind, Event, Evidence, FORMAT, Phase,
    Purpose, Record, Result, Snapshot, State, Totals, Work,
};

const CAPTURE_CPU_SECONDS: f64 = 600.0;
/// A shorter log is read whole in milliseconds, and needs no glance.
const LONG_LOG: u32 = 1000;
const GLANCE_SECONDS: f64 = 0.5;

/// Hears what a run is doing. It may be called from any thread.
pub trait Observer: Send + Sync {
    /// An event was recorded, and gave `state`.
    fn recorded(&self, _event: &Event, _state: &State) {}

    /// `done` of `total` steps of some activity are done.
    fn progress(&self, _activity: &str, _done: usize, _total: usize) {}

    /// Whether the run should stop as soon as it can.
    fn is_interrupted(&self) -> bool {
        false
    }
}

impl Observer for () {}

/// A run folder, opened for writing. The lock on it dies with the process.
pub struct Journal {
    folder: PathBuf,
    blobs: Blobs,
    log: Evidence,
    clock: Clock,
    state: Mutex<State>,
    observer: Arc<dyn Observer>,
    glanced_at: Mutex<f64>,
    _lock: File,
}

impl Journal {
    /// Opens a new run in `folder`, which must not exist yet.
    pub fn create(folder: &Path, charter: Charter, observer: Arc<dyn Observer>) -> Result<Self> {
        let creating = || format!("could not create the run {}", folder.display());
        if folder.symlink_metadata().is_ok() {
            let message = format!("{} exists, and a run is never overwritten", folder.display());
            return Err(Error::input(message, "Choose another folder."));
        }
        // Made under another name, so that a crash never leaves a run without its first record.
        let draft = folder.with_file_name(format!(".{}", charter.id));
        create_private_folder(&draft.join(FILES))?;
        let lock = lock(&draft)?;
        let event = Event::Opened { format: FORMAT, charter };
        let record = Record {
            sequence: 1,
            time: Clock::starting_after(0.0).now(),
            previous: Digest::default(),
            files: Vec::new(),
            event,
        };
        let log = Evidence::create(&draft)?;
        log.append(&record).and_then(|_| log.database.commit())?;
        drop(log);
        fs::rename(&draft, folder).context(creating)?;
        Self::locked(folder, lock, observer)
    }

    /// Opens an existing run. Work that a dead writer left open is charged at its maximum.
    pub fn open(folder: &Path, observer: Arc<dyn Observer>) -> Result<Self> {
        refuse_link(folder)?;
        Self::locked(folder, lock(folder)?, observer)
    }

    /// Whether a live process is writing the run in `folder`.
    pub fn is_locked(folder: &Path) -> bool {
        File::open(folder).is_ok_and(|folder| folder.try_lock_shared().is_err())
    }

    fn locked(folder: &Path, lock: File, observer: Arc<dyn Observer>) -> Result<Self> {
        let log = Evidence::open_in_place(folder)?;
        let (blobs, state) = (log.blobs()?, log.state()?);
        let journal = Self {
            folder: folder.to_owned(),
            blobs,
            log,
            clock: Clock::starting_after(state.updated_at),
            state: Mutex::new(state),
            observer,
            glanced_at: Mutex::default(),
            _lock: lock,
        };
        let lost = journal.state().ledger.open_reservations();
        for (id, unknown) in lost {
            journal
                .append(Event::Settled { id, charge: Totals { unknown, ..Totals::default() } })?;
        }
        Ok(journal)
    }

    /// The run's folder.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The run's content-addressed files.
    pub fn blobs(&self) -> &Blobs {
        &self.blobs
    }

    /// Where the run stands. Nothing can be recorded while the guard is held.
    pub fn state(&self) -> impl std::ops::Deref<Target = State> {
        self.state_mut()
    }

    /// The baseline, which `capture` takes if the run has none yet.
    pub fn baseline(&self, capture: impl FnOnce(&Blobs) -> Result<Snapshot>) -> Result<Snapshot> {
        if self.state().search.baseline == Digest::default() {
            let maximum = self.capped(Purpose::SetUp, &Cost::cpu(CAPTURE_CPU_SECONDS));
            // Copying can't be stopped at a limit, so it must not start on almost nothing.
            self.check_room(Purpose::SetUp, "the snapshot", &Cost::cpu(5.0))?;
            let take = |work: &Work| work.metered(|| self.blobs.put_value(&capture(&self.blobs)?));
            let baseline = self.spend(Purpose::SetUp, "the snapshot", maximum, take)?;
            self.append(Event::Captured { baseline })?;
        }
        let baseline = self.state().search.baseline;
        self.blobs.value(baseline)
    }

    /// Reserves `maximum`, runs `step`, and settles at what it reports, whether or not it succeeds.
    pub fn spend<T, E: From<Error>>(
        &self,
        purpose: Purpose,
        label: &str,
        maximum: Cost,
        step: impl FnOnce(&Work) -> Result<T, E>,
    ) -> Result<T, E> {
        let id = self.reserve(purpose, label, maximum.clone())?;
        self.settle(id, maximum, step)
    }

    /// Returns the reservation's number, which must go to [`Journal::settle`].
    pub(crate) fn reserve(&self, purpose: Purpose, label: &str, maximum: Cost) -> Result<u64> {
        self.check_not_halted()?;
        self.check_time(purpose, label, 0.0)?;
        if self.observer.is_interrupted() {
            return Err(Error::interrupted());
        }
        // One lock over both, or two threads could take the same room.
        let state = self.state_mut();
        state.ledger.check_room(purpose, label, &maximum)?;
        let id = state.ledger.next_reservation();
        self.record(state, Event::Reserved { id, purpose, label: label.to_owned(), maximum })
            .map(|()| id)
    }

    pub(crate) fn settle<T, E: From<Error>>(
        &self,
        id: u64,
        maximum: Cost,
        step: impl FnOnce(&Work) -> Result<T, E>,
    ) -> Result<T, E> {
        let purpose = self.state().ledger.purpose_of(id).expect("the reservation is open");
        let work = Work::new(self, purpose, maximum);
        let result = step(&work);
        self.append(Event::Settled { id, charge: work.settlement() })?;
        self.check_not_halted()?;
        result
    }

    /// Charges `maximum` as unknown under a reservation of its own, if the budget has room for one.
    pub(crate) fn write_off(&self, purpose: Purpose, label: &str, maximum: &Cost) -> Result<bool> {
        let state = self.state_mut();
        if state.ledger.check_room(purpose, label, maximum).is_err() {
            return Ok(false);
        }
        let (id, label, unknown) = (state.ledger.next_reservation(), label.into(), maximum.clone());
        self.record(state, Event::Reserved { id, purpose, label, maximum: maximum.clone() })?;
        self.append(Event::Settled { id, charge: Totals { unknown, ..Totals::default() } })?;
        Ok(true)
    }

    /// As much of `maximum` as is left. It is for work that can hold itself to a smaller limit.
    pub(crate) fn capped(&self, purpose: Purpose, maximum: &Cost) -> Cost {
        let state = self.state();
        maximum
            .iter()
            .map(|(unit, most)| (unit, most.min(state.ledger.available(purpose, unit))))
            .collect()
    }

    pub(crate) fn check_room(&self, purpose: Purpose, label: &str, maximum: &Cost) -> Result<()> {
        self.check_not_halted()?;
        self.check_time(purpose, label, 0.0)?;
        self.state().ledger.check_room(purpose, label, maximum)
    }

    pub(crate) fn check_time(&self, purpose: Purpose, label: &str, seconds: f64) -> Result<()> {
        let state = self.state();
        let elapsed = self.clock.now() - state.opened_at;
        let needed = match purpose {
            Purpose::Saving => f64::NEG_INFINITY,
            Purpose::Proposal => elapsed + seconds + state.held_seconds,
            _ => elapsed + seconds,
        };
        if let Some(limit) = state.charter.wall_seconds.filter(|&limit| needed >= limit) {
            let message = format!(
                "{label} doesn't fit the elapsed limit of {limit:.0} s, of which {elapsed:.0} s are gone"
            );
            return Err(Error::new(ErrorKind::Budget, message)
                .remedy("Raise wall_minutes under [budget], and start a new run with --new."));
        }
        Ok(())
    }

    pub(crate) fn check_not_halted(&self) -> Result<()> {
        match &*self.state() {
            State { phase: Phase::Halted, cause: Some(cause), .. } => Err(Error::infrastructure(
                format!("the run is halted: {cause}"),
            )
            .remedy(
                "A halted run promotes nothing. Mend the cause, and start a new run with --new.",
            )),
            _ => Ok(()),
        }
    }

    /// Stops the run for good, and returns the error that says so.
    pub(crate) fn halt(&self, cause: String) -> Error {
        let halted = self.append(Event::Halted { cause }).and_then(|()| self.check_not_halted());
        halted.expect_err("the run was just halted")
    }

    pub(crate) fn append(&self, event: Event) -> Result<()> {
        self.record(self.state_mut(), event)
    }

    fn record(&self, mut state: MutexGuard<State>, event: Event) -> Result<()> {
        state.check(&event).map_err(Error::infrastructure)?;
        let (sequence, time) = (state.events + 1, self.clock.now());
        let record =
            Record { sequence, time, previous: state.head, files: self.blobs.flush()?, event };
        let digest = self.log.append(&record)?;
        state.advance(&record, digest).map_err(Error::infrastructure)?;
        let mut glanced_at = self.glanced_at.lock().expect("it is held only with the state");
        if sequence >= LONG_LOG && time - *glanced_at >= GLANCE_SECONDS {
            self.log.save_glance(&state)?;
            *glanced_at = time;
        }
        drop(glanced_at);
        if !record.event.is_followed_at_once() {
            self.log.database.commit()?;
        }
        self.observer.recorded(&record.event, &state);
        drop(state);
        if record.event.must_survive_power_loss() { self.log.database.sync() } else { Ok(()) }
    }

    pub(crate) fn observer(&self) -> &dyn Observer {
        &*self.observer
    }

    fn state_mut(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("no thread panics while it records")
    }
}

impl Drop for Journal {
    fn drop(&mut self) {
        if let Some(state) = self.state.get_mut().ok().filter(|state| state.events >= LONG_LOG) {
            let _ = self.log.save_glance(state);
        }
        let _ = self.log.database.commit();
    }
}

fn lock(folder: &Path) -> Result<File> {
    let locking = || format!("could not lock {}", folder.display());
    let file = File::open(folder).context(locking)?;
    // A reader's test of the lock, or a child between fork and exec, holds it for a moment.
    for _ in 0..10 {
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => {
                std::thread::sleep(std::time::Duration::from_millis(20))
            }
            locked => return locked.map(|()| file).context(locking),
        }
    }
    Err(Error::infrastructure(format!("the run {} is locked by another hardwon", folder.display()))
        .remedy("Wait for that one to end. `hardwon status` works meanwhile."))
}
