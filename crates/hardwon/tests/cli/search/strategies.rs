use std::collections::BTreeSet;

use hardwon_core::{Outcome, Reason};

use super::{numbers, script, state_of};
use crate::fixture::{FAST, Project, SLOW, function, wait_until};
use crate::server::{Response, Server};

fn with_model(
    project: &Project,
    replies: impl IntoIterator<Item = Response>,
    search: &str,
) -> Server {
    let server = Server::start(replies.into_iter().collect());
    project.with_proposer(&format!(
        "kind = \"api\"\nmodel = \"m\"\nbase_url = \"{}\"\n[search]\n{search}",
        server.url
    ));
    server
}

fn printing(numbers: impl IntoIterator<Item = i32>) -> impl Iterator<Item = Response> {
    numbers.into_iter().map(|number| Response::chat(&script(&format!("echo {number}")), "stop"))
}

fn prompts(server: &Server) -> Vec<String> {
    server.received().iter().map(|request| request.body["messages"].to_string()).collect()
}

const RUN: &[&str] = &["run", "--consent"];

#[test]
fn best_of_n_stays_at_the_baseline_and_refine_follows_the_best_until_the_target() {
    for (strategy, last_parent) in [("best-of-n", "echo 1"), ("refine", "echo 5")] {
        let project = numbers("");
        let server = with_model(
            &project,
            printing([5, 3, 9, 20]),
            &format!("strategy = \"{strategy}\"\ntarget = 9\nconcurrency = 1"),
        );
        project.hardwon(RUN).exits(0).says("stopped", "target");
        let prompts = prompts(&server);
        assert!(
            prompts.len() == 3 && prompts[2].contains(&format!("{last_parent}\\n```")),
            "{prompts:?}"
        );
        assert_eq!(prompts[2].contains("Earlier attempts"), strategy == "refine");
    }
}

#[test]
fn islands_keep_several_lines_cross_them_and_stop_when_nothing_improves() {
    let project = numbers("");
    project.task("proposals = 30", "proposals = 200");
    let varied = |n: i32| {
        Response::chat(
            &script(&format!(
                "{}echo {}",
                ":\n".repeat(n as usize % 5 * 4),
                if n < 30 { n } else { 30 - n }
            )),
            "stop",
        )
    };
    let server =
        with_model(&project, (2..200).map(varied), "islands = 3\npatience = 40\nconcurrency = 1");
    let search = state_of(&project.hardwon(RUN).exits(0).says("stopped", "stagnation")).search;
    assert_eq!((search.best().unwrap().number, search.attempts.len()), (28, 68));
    assert_eq!(
        search.attempts.iter().map(|attempt| attempt.island).collect::<BTreeSet<_>>().len(),
        3
    );
    let parents_island = |attempt: &hardwon_core::Attempt| {
        search.shortlisted(attempt.parent).map(|parent| parent.island)
    };
    assert!(
        search
            .attempts
            .iter()
            .any(|attempt| parents_island(attempt).is_some_and(|island| island != attempt.island)),
        "nothing migrated"
    );
    let prompts = prompts(&server);
    assert!(
        prompts.iter().any(|prompt| prompt.contains("Another version follows"))
            && prompts[67].contains("Of 67 attempts: 28 shortlisted, 39 no_gain")
    );
}

#[test]
fn a_lucky_measurement_does_not_hold_the_lead() {
    let project = numbers("");
    // It scores 100 only until the test takes the file away.
    let luck = project.top.path().join("luck");
    std::fs::create_dir_all(luck.join("holds")).unwrap();
    project.task("[sandbox]", &format!("[sandbox]\nread = [{luck:?}]"));
    project
        .submit(&script(&format!("[ -d {}/holds ] && echo 100 || echo 2", luck.display())))
        .exits(0);
    std::fs::remove_dir(luck.join("holds")).unwrap();
    let steady = project.submit(&script("echo 5")).exits(0);
    let confirmed = project.hardwon(&["confirm"]).exits(0);
    assert_eq!(
        (&confirmed.json["candidate"], confirmed.json["score"].as_f64()),
        (&steady.json["candidate"], Some(5.0))
    );
}

#[test]
fn the_budget_goes_to_the_proposer_that_gains() {
    let project = numbers("");
    let servers =
        [Server::start(printing(2..60).collect()), Server::start(printing(-60..0).collect())];
    let tables = servers.each_ref().map(|server| {
        format!("[[proposers]]\nkind = \"api\"\nmodel = \"same\"\nbase_url = \"{}\"\n", server.url)
    });
    project.task("[budget]", &format!("{}[search]\nconcurrency = 1\n[budget]", tables.concat()));
    project.hardwon(RUN).exits(0);
    let [gaining, idle] = servers.map(|server| server.received().len());
    assert!(gaining >= 22 && idle >= 1 && gaining + idle == 30, "{gaining} {idle}");
    assert_eq!(project.hardwon(&["status"]).json["proposers"][1]["name"], "the model same (2)");
}

#[test]
fn calls_overlap_with_evaluation_and_a_killed_search_goes_on_with_what_it_had() {
    let project = numbers("");
    let server = with_model(
        &project,
        printing([2, 3])
            .chain([Response::Hang])
            .chain(printing(4..9))
            .chain((0..3).map(|_| Response::Hang))
            .chain(printing(9..40)),
        "",
    );
    let mut first = project.command(RUN).stderr(std::process::Stdio::null()).spawn().unwrap();
    // Five replies are judged while the third call still hangs.
    wait_until(|| {
        server.received().len() == 11
            && project.hardwon(&["status"]).json["attempts"]
                .to_string()
                .matches("\"shortlisted\"")
                .count()
                == 7
    });
    first.kill().and_then(|()| first.wait()).unwrap();
    let state = state_of(&project.hardwon(RUN).exits(0));
    let lost = state
        .search
        .attempts
        .iter()
        .filter(|attempt| matches!(attempt.outcome, Some(Outcome::GenerationUnknown { .. })));
    assert_eq!(
        (lost.count(), state.search.shortlist().len(), server.received().len()),
        (4, 26, 30)
    );
    assert!(state.ledger.total().unknown.amount("tokens") > 0.0);
}

#[test]
fn a_long_run_has_a_summary_that_the_audit_checks() {
    let project = numbers("");
    project.task("proposals = 30", "proposals = 90");
    let _server = with_model(&project, printing(2..92), "");
    let run = project.hardwon(RUN).exits(0);
    let status = project.hardwon(&["status"]).json;
    assert_eq!(
        (&status["proposals"], &status["best"], &status["result"]["score"]),
        (&90.into(), &run.json["candidate"], &91.0.into())
    );
    let database = std::path::Path::new(run.json["run"].as_str().unwrap()).join("events.sqlite");
    rusqlite::Connection::open(database)
        .unwrap()
        .execute("UPDATE glance SET summary = replace(summary, 'scores 91', 'scores 99')", [])
        .unwrap();
    project.hardwon(&["verify"]).exits(1).says("error", "summary");
}

#[test]
fn winning_edits_to_different_functions_are_merged() {
    let project = Project::new();
    let twin = |body: &str| function(body).replace("fn sum", "fn twin");
    project
        .write("src/sum.rs", &(function(SLOW) + &twin(&SLOW.replace("1..=n", "0..=n"))))
        .replace("src/main.rs", "sum::sum(n)", "sum::sum(n) + sum::twin(n)");
    project
        .write("replies/1.md", &script(&function(FAST)))
        .write("replies/2.md", &script(&twin(FAST)));
    project.with_proposer("kind = \"files\"\ndir = \"replies\"");
    let search = state_of(&project.hardwon(&["run"]).exits(0)).search;
    assert!(
        search.best().unwrap().proposer.contains("merge")
            && !search.rejections.contains_key(&Reason::Stale)
    );
    project.hardwon(&["apply"]).exits(0);
    assert_eq!(project.read("src/sum.rs"), function(FAST) + &twin(FAST));
}
