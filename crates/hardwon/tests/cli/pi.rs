//! The real Pi, against a local stand-in for its provider. `HARDWON_TEST_PI` names its executable.

use serde_json::json;

use crate::fixture::{FAST, Project, holds, reply, skip};
use crate::server::{Response, Server};

const KEY: &str = "sk-test-0123456789abcdef";

fn project(server: &Server) -> Option<Project> {
    let Ok(pi) = std::env::var("HARDWON_TEST_PI") else {
        skip("HARDWON_TEST_PI is not set");
        return None;
    };
    let project = Project::new();
    project.hardwon(&["pi-profile", "profile"]).exits(0);
    let provider = json!({ "baseUrl": server.url, "api": "openai-completions", "apiKey": KEY, "models": [{ "id": "small-model", "maxTokens": 900 }] });
    project
        .write("profile/models.json", &json!({ "providers": { "local": provider } }).to_string());
    project.with_proposer(&format!("kind = \"pi\"\nexecutable = {pi:?}\nprofile = \"profile\"\nprovider = \"local\"\nmodel = \"small-model\"\nseconds = 20"));
    Some(project)
}

#[test]
fn pi_makes_one_request_with_no_tools_and_its_proposal_waits_for_review() {
    let usage = json!({ "prompt_tokens": 400, "completion_tokens": 50, "prompt_tokens_details": { "cached_tokens": 100 } });
    let server = Server::start(vec![Response::stream(
        json!({ "content": reply(FAST), "reasoning_content": "THOUGHT" }),
        "stop",
        usage,
    )]);
    let Some(project) = project(&server) else { return };
    project.write("AGENTS.md", "AMBIENT").hardwon(&["run"]).exits(2).says("error", "consent");

    let pending = project.hardwon(&["run", "--consent"]).exits(5).json;
    let [request] = &server.received()[..] else { panic!("one request") };
    let sent = request.body.to_string();
    assert!(
        request.body["tools"].is_null()
            && sent.contains("pub fn sum")
            && !sent.contains("AMBIENT")
            && !sent.contains("prøject"),
        "{sent}"
    );
    assert_eq!(
        (&pending["ledger"]["measured"]["tokens"], &pending["ledger"]["unknown"]),
        (&json!(450.0), &json!({}))
    );
    project
        .hardwon(&["review", "approve", "1", "--sha256", pending["sha256"].as_str().unwrap()])
        .exits(0);
    assert!(!holds(&project.home(), KEY) && !holds(&project.home(), "THOUGHT"));
}

#[test]
fn only_hardwon_retries_and_what_pi_does_not_count_is_unknown() {
    let call = json!({ "tool_calls": [{ "index": 0, "id": "1", "type": "function", "function": { "name": "bash", "arguments": "{}" } }] });
    let server = Server::start(vec![
        Response::json(401, json!({ "error": { "message": KEY } })),
        Response::json(500, json!({ "error": { "message": "down" } })),
        Response::stream(json!({ "content": reply(FAST) }), "length", json!(null)),
        Response::stream(
            call,
            "tool_calls",
            json!({ "prompt_tokens": 400, "completion_tokens": 50 }),
        ),
        Response::Hang,
    ]);
    let Some(project) = project(&server) else { return };
    let refused =
        project.hardwon(&["propose", "--consent"]).exits(4).says("error", "key was refused");
    assert!(server.received().len() == 1 && !refused.stderr.contains(KEY));
    let cut = project.hardwon(&["propose"]).exits(1).says("detail", "cut off");
    assert!(
        server.received().len() == 3
            && cut.json["ledger"]["measured"]["tokens"].is_null()
            && cut.json["ledger"]["unknown"]["unpriced_calls"] == 3.0
    );
    assert_eq!(
        project.hardwon(&["propose"]).exits(1).says("detail", "calls a tool").json["ledger"]["measured"]
            ["tokens"],
        450.0
    );
    assert!(!holds(&project.home(), KEY));
}

#[test]
fn a_drifted_profile_a_loose_model_name_and_a_key_on_the_subscription_route_are_refused() {
    let server = Server::start(vec![Response::Hang]);
    let Some(project) = project(&server) else { return };
    let refuses =
        |cause| drop(project.hardwon(&["run", "--consent"]).exits(2).says("error", cause));
    project.shell("chmod g+r profile");
    refuses("read by others");
    project.write("profile/AGENTS.md", "").shell("chmod g-r profile");
    refuses("remove its AGENTS.md");
    project.shell("rm profile/AGENTS.md");
    project.replace("profile/settings.json", "\"sse\"", "\"sse\", \"deviceId\": \"mine\"");
    refuses("`deviceId`");
    project
        .replace("profile/settings.json", "mine", "0b7e3f0c-52a1-4d6e-9c3b-7a8f1e2d4c5b")
        .task("small-model", "small");
    refuses("called exactly local/small");
    project.replace("profile/settings.json", "\"off\"", "\"idle\"");
    refuses("`cacheWarming`");

    let credentials = json!({ "openai-codex": { "type": "api_key", "key": KEY } }).to_string();
    project.write("profile/auth.json", &credentials).hardwon(&["pi-profile", "profile"]).exits(0);
    assert!(
        project.read("profile/auth.json") == credentials
            && project.read("profile/settings.json").contains("0b7e3f0c")
    );
    project.task("\"local\"", "\"openai-codex\"");
    refuses("an API key is refused");
    project.hardwon(&["pi-profile", "src"]).exits(2);
    assert!(server.received().is_empty());
}

#[test]
fn pi_needs_an_absolute_path_a_tested_version_and_a_bounded_time() {
    let project = Project::new();
    project.hardwon(&["pi-profile"]).exits(0);
    project.with_proposer(
        "kind = \"pi\"\nexecutable = \"pi\"\nprovider = \"p\"\nmodel = \"m\"\nseconds = 601",
    );
    project.hardwon(&["run", "--consent"]).exits(2).says("error", "absolute");
    project
        .task("executable = \"pi\"", "executable = \"/bin/true\"")
        .hardwon(&["run", "--consent"])
        .exits(2)
        .says("error", "out of range");
    project
        .task("601", "600")
        .hardwon(&["run", "--consent"])
        .exits(2)
        .says("error", "tested version");
}
