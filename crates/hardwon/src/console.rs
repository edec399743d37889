//! The terminal: results on standard output, everything else on standard error.

use std::io::{IsTerminal, Write};
use std::process::ExitCode;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use hardwon_core::Result;
use indicatif::{ProgressBar, ProgressStyle};
use signal_hook::consts::{SIGINT, SIGTERM};

use crate::outcome::{Exit, Outcome};

/// Rare, so that drawing disturbs no timed job.
const REDRAW: Duration = Duration::from_millis(250);

#[derive(Clone)]
pub struct Console {
    json: bool,
    status: Arc<Mutex<Option<ProgressBar>>>,
    interrupt: Arc<OnceLock<Arc<AtomicBool>>>,
}

impl Console {
    pub fn new(json: bool) -> Self {
        Self { json, status: Arc::default(), interrupt: Arc::default() }
    }

    /// The flag that Ctrl-C sets from now on. A second Ctrl-C ends the process at once.
    pub fn interrupt(&self) -> Arc<AtomicBool> {
        let listen = || {
            let flag = Arc::new(AtomicBool::new(false));
            for signal in [SIGINT, SIGTERM] {
                signal_hook::flag::register_conditional_shutdown(
                    signal,
                    Exit::Interrupted as i32,
                    flag.clone(),
                )
                .and_then(|_| signal_hook::flag::register(signal, flag.clone()))
                .expect("these signals can be caught");
            }
            flag
        };
        self.interrupt.get_or_init(listen).clone()
    }

    /// Prints a line of progress that stays.
    pub fn say(&self, text: &str) {
        let print = || drop(writeln!(std::io::stderr(), "{}", printable(text)));
        match &*self.bar() {
            Some(bar) => bar.suspend(print),
            None => print(),
        }
    }

    /// Shows what is happening now, on a line that the next one replaces. Only a terminal shows it.
    pub fn show(&self, activity: &str) {
        let start = || {
            let style =
                ProgressStyle::with_template("{spinner} {wide_msg} {elapsed}").expect("valid");
            let bar = ProgressBar::with_draw_target(
                None,
                indicatif::ProgressDrawTarget::stderr_with_hz(4),
            )
            .with_style(style);
            bar.enable_steady_tick(REDRAW);
            bar
        };
        if self.is_live() {
            self.bar().get_or_insert_with(start).set_message(printable(activity));
        }
    }

    /// Whether [`Console::show`] shows anything.
    pub fn is_live(&self) -> bool {
        std::io::stderr().is_terminal()
    }

    /// Asks a question. Without a terminal to ask at, the answer is no.
    pub fn agrees(&self, question: &str) -> bool {
        let mut answer = String::new();
        std::io::stdin().is_terminal()
            && write!(std::io::stderr(), "{question} [y/N] ").is_ok()
            && std::io::stdin().read_line(&mut answer).is_ok()
            && matches!(answer.trim().to_lowercase().as_str(), "y" | "yes")
    }

    /// Prints the result, and gives its exit code.
    pub fn finish(&self, result: Result<Outcome>) -> ExitCode {
        self.bar().take().inspect(|bar| bar.finish_and_clear());
        let failed = result.is_err();
        let Outcome { json, text, exit } = result.unwrap_or_else(Outcome::from);
        if failed {
            self.say(&text);
        }
        // A reader that has gone away is no reason to change the exit code.
        let _ = match self.json {
            true => writeln!(std::io::stdout(), "{}", escaped(&json.to_string())),
            false if failed || text.is_empty() => Ok(()),
            false => writeln!(std::io::stdout(), "{}", printable(text.trim_end())),
        };
        ExitCode::from(exit as u8)
    }

    fn bar(&self) -> std::sync::MutexGuard<'_, Option<ProgressBar>> {
        self.status.lock().expect("no thread panics while it draws")
    }
}

/// Characters that would command a terminal, or reorder what it shows.
fn is_active(c: char) -> bool {
    c.is_control() && !matches!(c, '\n' | '\t')
        || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Models, candidates and files write much of what is shown, and it has to stay text.
fn printable(text: &str) -> String {
    text.replace("\r\n", "\n").replace(is_active, "\u{fffd}")
}

fn escaped(json: &str) -> String {
    json.chars().fold(String::new(), |mut text, c| {
        if is_active(c) {
            text += &format!("\\u{:04x}", c as u32)
        } else {
            text.push(c)
        }
        text
    })
}
