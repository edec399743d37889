//! What one Slurm task does: it qualifies a sandbox, and runs the controller's jobs one at a time.

use std::collections::HashMap;
use std::error::Error;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use hardwon_core::Digest;
use hardwon_sandbox::{Job, Receipt, Resident, Sandbox};

use super::mailbox::{Briefing, Mailbox, Order, Reply};
use super::pool::{PULSE, PULSE_INTERVAL};
use crate::Workspace;

pub(crate) const COMMAND: &str = "__node";
/// A controller that is silent for this long has died with its machine.
const LONGEST_SILENCE: Duration = Duration::from_secs(120);
/// Slurm signals a task's processes one by one, and a job's may come first.
const SIGNAL_GAP: Duration = Duration::from_millis(300);

type Result<T> = std::result::Result<T, Box<dyn Error>>;

struct Node {
    residents: HashMap<u64, Resident>,
    sandbox: Option<Sandbox>,
    // Last, so that it outlasts what works in it.
    workspace: Workspace,
    shared: PathBuf,
    stop: Arc<AtomicBool>,
    was_suspended: Arc<AtomicBool>,
}

pub(crate) fn main(shared: PathBuf) -> ! {
    let served = serve(shared).inspect_err(|error| eprintln!("{error}"));
    std::process::exit(served.is_err().into())
}

fn serve(shared: PathBuf) -> Result<()> {
    let [array, task] = ["SLURM_ARRAY_JOB_ID", "SLURM_ARRAY_TASK_ID"].map(std::env::var);
    let mut mailbox = Mailbox::of(&shared, &format!("{}_{}", array?, task?));
    let [stop, was_suspended] = <[Arc<AtomicBool>; 2]>::default();
    signal_hook::flag::register(signal_hook::consts::SIGCONT, was_suspended.clone())?;
    signal_hook::flag::register(signal_hook::consts::SIGTERM, stop.clone())?;
    let workspace = Workspace::create(&std::env::temp_dir(), Digest::random())?;
    let mut node = Node {
        residents: HashMap::new(),
        sandbox: None,
        workspace,
        shared: shared.clone(),
        stop: stop.clone(),
        was_suspended,
    };
    let flag = stop.clone();
    std::thread::spawn(move || {
        outlast_controller(&shared);
        flag.store(true, Relaxed);
    });

    fs::create_dir(&mailbox.folder)?;
    let host = rustix::system::uname().nodename().to_string_lossy().into();
    mailbox.send(Mailbox::REPLY, &Reply::Arrived { host }, io::empty())?;
    let input = node.workspace.folder("private")?.join("input");
    loop {
        mailbox.turn += 1;
        let keep = |order, bytes: &mut dyn Read| {
            io::copy(bytes, &mut File::create(&input)?).map(|_| order)
        };
        let Some(order) = mailbox.receive(Mailbox::ORDER, || !stop.load(Relaxed), keep)? else {
            return Ok(());
        };
        let (reply, receipt) = match order {
            Order::Qualify(briefing) => node.qualify(briefing).map(|reply| (reply, None)),
            Order::Run { job, resident, living_residents } => {
                node.residents.retain(|id, _| living_residents.contains(id));
                node.run(job, resident, &input).map(|receipt| {
                    let (ending, usage) = (receipt.ending.clone(), receipt.usage);
                    (
                        Reply::Ran { ending, usage, output_bytes: receipt.stdout.len() },
                        Some(receipt),
                    )
                })
            }
        }
        .unwrap_or_else(|error| (Reply::Failed(error.to_string()), None));
        // What Slurm did to a job is not the candidate's doing.
        if receipt.as_ref().is_some_and(|receipt| !receipt.ending.is_success()) {
            std::thread::sleep(SIGNAL_GAP);
        }
        match (stop.load(Relaxed), receipt) {
            (true, _) => return Ok(()),
            (_, Some(ran)) => mailbox.send(
                Mailbox::REPLY,
                &reply,
                ran.stdout.reader()?.chain(ran.stderr.reader()?),
            )?,
            (_, None) => mailbox.send(Mailbox::REPLY, &reply, io::empty())?,
        }
    }
}

impl Node {
    fn qualify(&mut self, Briefing { sandbox, mut hidden, programs }: Briefing) -> Result<Reply> {
        // A compiler need not be here, since builds stay with the controller.
        for (path, digest) in programs.iter().filter(|(path, _)| path.exists()) {
            if Digest::of_reader(File::open(path)?)? != *digest {
                return Err(format!("{} is another program there than here", path.display()).into());
            }
        }
        hidden.push(self.workspace.folder("private")?);
        let sandbox =
            sandbox.start(std::env::current_exe()?, &self.workspace, hidden, self.stop.clone())?;
        Ok(Reply::Qualified(self.sandbox.insert(sandbox).qualify()?))
    }

    fn run(&mut self, mut job: Job, resident: Option<u64>, input: &Path) -> Result<Receipt> {
        let sandbox = self.sandbox.as_ref().ok_or("it is not qualified")?;
        for path in std::mem::take(&mut job.read) {
            // Opening a path also makes NFS look at it afresh.
            match File::open(&path) {
                Ok(_) => job.read.push(path),
                // What only builds need is not on every node.
                Err(error)
                    if error.kind() == io::ErrorKind::NotFound
                        && !path.starts_with(&self.shared) => {}
                Err(error) => return Err(format!("{}: {error}", path.display()).into()),
            }
        }
        self.was_suspended.store(false, Relaxed);
        let limits = job.limits;
        let receipt = match resident {
            None => sandbox.run(&Job { input: Some(input.to_owned()), ..job })?,
            Some(id) => {
                let resident =
                    self.residents.entry(id).or_insert_with(|| Resident::new(job.clone()));
                resident.job = job;
                sandbox.ask(resident, &fs::read(input)?)?
            }
        };
        if self.was_suspended.load(Relaxed) {
            return Err("it was suspended during a job, whose times are therefore wrong".into());
        }
        self.workspace.check_room(&receipt, &limits)?;
        Ok(receipt)
    }
}

/// It compares no clocks, which may differ between machines.
fn outlast_controller(shared: &Path) {
    let (mut last, mut changed) = (None, Instant::now());
    while changed.elapsed() < LONGEST_SILENCE && shared.exists() {
        std::thread::sleep(PULSE_INTERVAL);
        let pulse = fs::read(shared.join(PULSE)).ok();
        if pulse != last {
            (last, changed) = (pulse, Instant::now());
        }
    }
}
