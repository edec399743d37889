use serde_json::json;

use crate::fixture::{FAST, Project, holds, reply};
use crate::server::{Response, Server};

const KEY: &str = "sk-test-0123456789abcdef";

fn project(server: &Server, proposals: u32) -> Project {
    let mut project = Project::new();
    project.environment.push(("MY_KEY", KEY.into()));
    let table = format!(
        "kind = \"api\"\nmodel = \"m\"\nbase_url = \"{}/v1\"\napi_key_env = \"MY_KEY\"\nseconds = 2\nusd_per_million = {{ input = 2.0, output = 10.0 }}",
        server.url
    );
    project.with_proposer(&table).task("proposals = 30", &format!("proposals = {proposals}"));
    project
}

#[test]
fn a_model_repairs_its_edit_with_every_token_charged_and_no_secret_kept() {
    let limited = Response::Http {
        status: 429,
        headers: "retry-after: 0\r\n",
        body: json!({ "error": { "message": KEY } }).to_string(),
    };
    let broken = format!("<think>PRIVATE-THOUGHT</think>\n{KEY}\n{}", reply("    n * missing"));
    let server = Server::start(vec![
        limited,
        Response::chat(&broken, "stop"),
        Response::chat(&reply(FAST), "length"),
        Response::chat(&reply(FAST), "stop"),
    ]);
    let project = project(&server, 3);

    let run = project.hardwon(&["run", "--consent"]).exits(0);

    let [first, again, repair, after_cut] = &server.received()[..] else { panic!("four requests") };
    assert!(
        first.head.starts_with("POST /v1/chat/completions ")
            && first.head.contains(&format!("Bearer {KEY}"))
    );
    assert_eq!((&first.body, first.body.get("temperature")), (&again.body, None));
    let prompt = repair.body["messages"][1]["content"].as_str().unwrap();
    assert!(
        prompt.contains("src/sum.rs:2:9: error[E0425]")
            && prompt.contains("n * missing")
            && prompt.contains("untrusted"),
        "{prompt}"
    );
    assert!(after_cut.body.to_string().contains("cut off"));
    assert!(
        server.received().iter().all(|request| !request.body.to_string().contains("SEALED-MARK"))
    );

    let ledger = &run.json["ledger"];
    assert_eq!(
        (&ledger["measured"]["tokens"], &ledger["measured"]["proposals"]),
        (&json!(1350.0), &json!(3.0))
    );
    assert!((ledger["measured"]["usd"].as_f64().unwrap() - 3.0 * 0.0013).abs() < 1e-12);
    assert!(
        ledger["unknown"]["tokens"].as_f64().unwrap() > 8192.0,
        "the refused try has no receipt"
    );
    assert!(
        !holds(&project.home(), KEY)
            && !holds(&project.home(), "PRIVATE-THOUGHT")
            && !run.stderr.contains(KEY)
    );
}

#[test]
fn nothing_is_sent_without_consent_to_exactly_these_settings() {
    let server = Server::start((0..3).map(|_| Response::chat("No idea.", "stop")).collect());
    let project = project(&server, 1);
    project
        .hardwon(&["run"])
        .exits(2)
        .says("error", &server.url)
        .says("error", "$MY_KEY")
        .says("remedy", "--consent");
    assert!(server.received().is_empty());

    project.hardwon(&["run", "--consent"]).exits(1).says("reason", "malformed");
    project.hardwon(&["run"]).exits(1);
    project.task("MY_KEY", "HOME").hardwon(&["run"]).exits(2);

    let clone = Project::new();
    clone.write("hardwon.toml", &project.task("HOME", "MY_KEY").read("hardwon.toml"));
    let mut command = clone.command(&["run"]);
    command.env("HARDWON_HOME", project.home());
    crate::fixture::answer(command).exits(2).says("error", "consent");
    assert_eq!(server.received().len(), 2);
}

#[test]
fn a_broken_exchange_ends_in_time_charged_as_unknown_with_no_candidate() {
    let refusal = |status, error| Response::json(status, json!({ "error": error }));
    let redirect =
        Response::Http { status: 307, headers: "location: /elsewhere\r\n", body: String::new() };
    let cases = [
        (Response::Hang, "within 2 s"),
        (Response::Cut, "connection failed"),
        (Response::Endless, "larger than"),
        (Response::json(200, json!("not a completion")), "format"),
        (refusal(200, json!({ "message": KEY })), "in place of a reply"),
        (refusal(401, json!({ "message": KEY })), "key was refused"),
        (refusal(429, json!({ "code": "insufficient_quota" })), "quota"),
        (redirect, "redirect"),
    ];
    let (responses, signs): (Vec<_>, Vec<_>) = cases.into_iter().unzip();
    let server = Server::start(responses);
    let project = project(&server, 1);
    for (sign, requests) in signs.into_iter().zip(1..) {
        let run = project.hardwon(&["run", "--consent", "--new"]).exits(4).says("error", sign);
        let status = project.hardwon(&["status"]).json;
        assert_eq!(
            (server.received().len(), &status["best"], &status["attempts"][0]["outcome"]),
            (requests, &json!(null), &json!("generation_unknown"))
        );
        assert!(
            status["ledger"]["unknown"]["usd"].as_f64().unwrap() > 0.08
                && status["ledger"]["measured"]["usd"].is_null()
        );
        assert!(!run.stderr.contains(KEY) && !holds(&project.home().join("runs"), KEY));
    }
}

#[test]
fn missing_usage_is_unknown_and_a_call_that_might_not_fit_is_never_made() {
    let server = Server::start(vec![Response::json(
        200,
        json!({ "choices": [{ "message": { "content": "Hm." } }] }),
    )]);
    let project = project(&server, 5);
    let run = project
        .task("proposals = 5", "proposals = 5\nusd = 0.1")
        .hardwon(&["run", "--consent"])
        .exits(1);
    assert!(
        run.json["ledger"]["unknown"]["tokens"].as_f64().unwrap() > 8192.0
            && run.json["ledger"]["measured"]["tokens"].is_null()
    );
    assert_eq!((server.received().len(), &run.json["proposals"]), (1, &json!(1)));
    project
        .task("usd_per_million = { input = 2.0, output = 10.0 }", "")
        .hardwon(&["run", "--consent"])
        .exits(2)
        .says("error", "price is unknown");
}
