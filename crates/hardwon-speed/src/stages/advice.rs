//! Tells the user whether the workload can show a gain, and what to change if not.

use hardwon_core::{Error, Finding, History, Result, clip};

use super::Workload;
use crate::cases::GENERATED_SEALED_CASES;
use crate::sealed::pairs_needed;
use crate::{Lab, Mode};

const MAX_FILES_EXPLAINED: usize = 4;
const LARGER: &str =
    "Make each case do more work, for instance many inputs in one case: 10 to 200 ms is ideal.";

pub(super) fn finding(workload: &Workload, lab: &Lab) -> Result<Finding> {
    let Workload { run_seconds, start_seconds, noise, sealed_cases, .. } = *workload;
    // Below the first, a run is all overhead, and no edit can gain anything.
    let (shortest, comfortable, overhead) = match lab.project.settings.mode {
        Mode::Process => (0.001, 0.005, "starting a process"),
        Mode::Resident => (0.0002, 0.002, "passing a request"),
    };
    let milliseconds = run_seconds * 1e3;
    if run_seconds < shortest {
        return Err(Error::input(
            format!(
                "the baseline leaves no headroom: a case takes {milliseconds:.2} ms, about what {overhead} costs"
            ),
            LARGER,
        ));
    }
    let mut summary = format!(
        "takes {milliseconds:.1} ms a case on {} public cases, with {:.1}% noise",
        workload.cases.len(),
        noise * 100.0
    );
    if workload.warm_up_cases > 0 {
        summary += &format!(", once warmed on {}", workload.warm_up_cases);
    }
    let needed = pairs_needed(noise, History::alpha(1, 1));
    let warnings = [
        (run_seconds < comfortable, format!("The workload is too short: {overhead} is a large part of each run, which hides gains. {LARGER}")),
        (
            run_seconds >= comfortable && start_seconds > run_seconds / 2.0,
            format!("The workload is mostly start-up: with no input the program already takes {:.1} ms. Use mode = \"resident\", or make each case do more work.", start_seconds * 1e3),
        ),
        (
            needed > GENERATED_SEALED_CASES,
            format!("The workload is too noisy: it would need {needed} pairs, and a plan has at most {GENERATED_SEALED_CASES}, so a small gain may go unproved. Stop other work on this machine, or make each case longer."),
        ),
        (
            lab.project.commands.generate.is_some() && sealed_cases < GENERATED_SEALED_CASES,
            format!("The generator repeats itself, so a confirmation will have {sealed_cases} cases and not {GENERATED_SEALED_CASES}."),
        ),
        (workload.has_non_finite_answers, "The baseline's answers hold NaN or infinity, which says little of a candidate. Give it cases with finite answers.".into()),
    ];
    let mut unparsed = lab.surface.warnings();
    if unparsed.len() > MAX_FILES_EXPLAINED + 1 {
        let others = unparsed.split_off(MAX_FILES_EXPLAINED);
        let names: Vec<&str> =
            others.iter().filter_map(|warning| warning.split(" can't").next()).collect();
        unparsed
            .push(clip(&format!("Nor can {} more files: {}", names.len(), names.join(", ")), 600));
    }
    let warnings = warnings.into_iter().filter_map(|(is_so, warning)| is_so.then_some(warning));
    Ok(Finding {
        warnings: unparsed.into_iter().chain(warnings).collect(),
        ..Finding::new(summary, workload)
    })
}
