//! `hardwon report`

use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use hardwon::Home;
use hardwon_core::{Digest, Evidence, Result};
use serde_json::json;

use super::Context;
use crate::outcome::{Exit, Outcome};
use crate::report::{RunReport, save};

/// Watching may take this share of one core, so that it disturbs no timed job.
const WATCHING_SHARE: f64 = 0.02;

#[derive(clap::Args)]
pub struct Args {
    /// Where to write it [default: a page in hardwon's state folder, or Markdown on standard output]
    #[arg(long, short, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Keep the page current until the run ends, or until Ctrl-C
    #[arg(long, conflicts_with = "markdown")]
    watch: bool,
    /// Give a summary for a pull request in place of the page
    #[arg(long)]
    markdown: bool,
}

pub fn run(Args { out, watch, markdown }: Args, context: &Context) -> Result<Outcome> {
    let folder = context.run_folder()?;
    let mut json = json!({ "run": folder.display().to_string() });
    if markdown {
        let text = RunReport::of(&folder)?.markdown();
        out.iter().try_for_each(|path| save(path, &text))?;
        json["markdown"] = text.as_str().into();
        let text = out.map_or(text, |path| format!("Wrote {}", path.display()));
        return Ok(Outcome { json, text, exit: Exit::Done });
    }
    let path =
        std::path::absolute(out.map_or_else(|| Home::from_environment()?.report_of(&folder), Ok)?)?;
    if watch {
        context.console.say(&format!(
            "Keeping {} current. Ctrl-C stops that, and leaves the run alone.",
            path.display()
        ));
        keep_current(&folder, &path, context)?;
    }
    save(&path, &RunReport::of(&folder)?.html())?;
    json["report"] = path.display().to_string().into();
    Ok(Outcome { json, text: format!("Wrote {}", path.display()), exit: Exit::Done })
}

fn keep_current(folder: &Path, path: &Path, context: &Context) -> Result<()> {
    let (interrupt, mut shown) = (context.console.interrupt(), 0);
    while !interrupt.load(Ordering::Relaxed) {
        let began = Instant::now();
        if Evidence::open(folder)?.glance()?.events != shown {
            let mut report = RunReport::of(folder)?;
            if report.is_over {
                break;
            }
            (report.reloads, shown) = (Some(Digest::random().to_string()), report.events);
            // A browser that met half a page would lose the script, and stop reloading.
            let draft = path.with_added_extension("draft");
            save(&draft, &report.html())?;
            std::fs::rename(draft, path)?;
        }
        let next = began + began.elapsed().div_f64(WATCHING_SHARE).max(Duration::from_secs(1));
        while Instant::now() < next && !interrupt.load(Ordering::Relaxed) {
            std::thread::sleep(Duration::from_millis(100));
        }
    }
    Ok(())
}
