//! Verdicts, attempts and ledgers in words and in JSON.

use hardwon_core::{
    Attempt, Charter, Cost, Decision, Glance, Ledger, Outcome, Purpose, Sample, Speedup, State,
    Verdict, unit,
};
use serde_json::{Value, json};

pub fn outcome(attempt: &Attempt) -> String {
    match &attempt.outcome {
        Some(Outcome::Shortlisted { .. }) => "shortlisted".into(),
        Some(Outcome::Rejected(rejection)) => format!("rejected ({})", rejection.reason),
        Some(Outcome::GenerationUnknown { .. }) => "lost".into(),
        None if attempt.is_pending() => "waiting for review".into(),
        None => "not judged yet".into(),
    }
}

pub fn attempt(attempt: &Attempt) -> String {
    let detail = attempt.outcome.as_ref().map(|_| format!(": {}", attempt.detail()));
    outcome(attempt) + &detail.unwrap_or_default()
}

pub fn verdict(verdict: &Verdict, charter: &Charter) -> String {
    let headline = match (verdict.verdict, verdict.reason) {
        (Decision::Promoted, _) => "Promoted".into(),
        (Decision::Shortlisted, _) => "Shortlisted".into(),
        (_, reason) => format!(
            "Not promoted ({})",
            reason.map(|reason| reason.to_string()).unwrap_or_default()
        ),
    };
    format!(
        "{headline}: {}{}{}",
        verdict.detail,
        verdict
            .study
            .as_deref()
            .filter(|_| is_decoder(charter))
            .map(crate::study::tables)
            .unwrap_or_default(),
        verdict.speedup.as_ref().map(speedup).unwrap_or_default()
    )
}

pub fn is_decoder(charter: &Charter) -> bool {
    charter.task.get("decoder").is_some()
}

/// What a reader of a winning decoder's verdict has to know beside it.
pub fn caveats(verdict: &Verdict, state: &State) -> String {
    let Some(attempt) = state
        .search
        .best()
        .filter(|_| is_decoder(&state.charter) && verdict.verdict != Decision::NotPromoted)
    else {
        return String::new();
    };
    let records =
        state.samples.iter().filter_map(Sample::job).filter(|job| job.beats_best_known).count();
    let mut text = format!(
        "\nOn public instances, {}.",
        attempt.detail().lines().next_back().unwrap_or_default()
    );
    if records > 0 {
        text += &format!(
            "\n{records} of the sealed searches beat a best-known value; `study --csv` marks them."
        );
    }
    text + if attempt.attested {
        ""
    } else {
        "\nNobody has attested that its local work is bounded, so read it."
    }
}

pub fn speedup(speedup: &Speedup) -> String {
    let Speedup { estimate, lower, upper, alpha, total, wall, worst, pairs, .. } = speedup;
    format!(
        "\nSpeedup: {estimate:.2}× ({lower:.2}× to {upper:.2}×, {}% interval, {pairs} pairs)\n         \
         total time {total:.2}×, wall time {wall:.2}×, worst case {worst:.2}×",
        ((1.0 - 2.0 * alpha) * 1e6).round() / 1e4
    )
}

/// The verdict's fields. Without sealed timing, `speedup` is the public screen's, and says so.
pub fn verdict_json(verdict: &Verdict, state: &Glance) -> Value {
    let (mut json, attempt) = (json!(verdict), state.subject.as_ref());
    if state.charter.task.get("speed").is_none() {
        json["effect"] = json!(verdict.study.as_ref().and_then(|groups| groups[0].over_seed()));
        json["public"] =
            json!(attempt.and_then(|attempt| Some(&attempt.measurement.as_ref()?.figures)));
        if is_decoder(&state.charter) {
            json["attested"] = attempt.map(|attempt| attempt.attested).into();
        } else {
            json["score"] = json["public"]["score"].clone();
            json["self_reported"] = (!state.charter.task["score"]["evaluator"].is_null()).into();
        }
        return json;
    }
    if verdict.speedup.is_none() {
        let screen = attempt
            .and_then(|attempt| attempt.measurement.as_ref())
            .filter(|_| state.finalist.is_none());
        json["speedup"] = screen
            .map_or(json!({ "estimate": null, "lower": null }), |screen| screen.figures.clone());
    }
    json["speedup"]["sealed"] = verdict.speedup.is_some().into();
    json
}

/// Set-up stands apart, and what is only an upper bound is never added to a measurement.
pub fn cost(ledger: &Ledger) -> String {
    let (mut measured, mut set_up) = (Cost::default(), 0.0);
    for (purpose, totals) in ledger.by_purpose() {
        match purpose {
            Purpose::SetUp => set_up = totals.measured.amount(unit::CPU_SECONDS),
            _ => measured += &totals.measured,
        }
    }
    let slots = [&measured, ledger.limits()].map(|cost| cost.amount(unit::PROPOSALS));
    let mut text = format!(
        "Cost: {} of {} proposals, {}; set-up {set_up:.1} CPU-seconds",
        slots[0],
        slots[1],
        amounts(&measured.and(unit::CPU_SECONDS, 0.0))
    );
    let unknown = amounts(&ledger.total().unknown);
    if !unknown.is_empty() {
        text += &format!("\n      and work with no receipt, charged at its maximum: {unknown}");
    }
    text
}

fn amounts(cost: &Cost) -> String {
    let parts = [
        cost.get(unit::CPU_SECONDS).map(|seconds| format!("{seconds:.1} CPU-seconds")),
        cost.get(unit::TOKENS).map(|tokens| format!("{tokens} tokens")),
        cost.get(unit::USD).map(|usd| format!("${usd:.4}")),
        cost.get(unit::UNCOUNTED_CALLS)
            .map(|calls| format!("tokens unknown for {calls} of the calls")),
        cost.get(unit::UNPRICED_CALLS)
            .filter(|&calls| calls > 0.0)
            .map(|calls| format!("price unknown for {calls} of the calls")),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

pub fn ledger_json(ledger: &Ledger) -> Value {
    let total = ledger.total();
    json!({
        "limits": ledger.limits(),
        "control_limits": ledger.control_limits(),
        "charged": total.charged(),
        "measured": total.measured,
        "unknown": total.unknown,
        "by_purpose": ledger.by_purpose(),
    })
}
