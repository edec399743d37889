use serde_json::{Value, json};

use crate::fixture::{FAST, HARDWON, Project, has_package, reply};

fn session(project: &Project, options: &[&str], calls: Value) -> Value {
    let calls = calls.to_string();
    let output = project
        .command_of(
            "python3".as_ref(),
            &[&["-c", include_str!("mcp_client.py"), HARDWON, &calls], options].concat(),
        )
        .output()
        .unwrap();
    serde_json::from_slice(&output.stdout)
        .unwrap_or_else(|_| panic!("{}", String::from_utf8_lossy(&output.stderr)))
}

#[test]
fn an_agent_can_request_submit_and_read_public_results_and_nothing_more() {
    if !has_package("mcp") {
        return;
    }
    let project = Project::new();
    let submit = |body: &str| json!(["submit", { "reply": reply(body), "parent": "baseline", "hypothesis": "it may help" }]);
    let told = session(
        &project,
        &[],
        json!([["request", {}], submit("    missing"), submit(FAST), ["status", {}], ["confirm", {}], ["submit", { "reply": "x" }]]),
    );
    assert_eq!(told[0], json!(["request", "submit", "status"]));
    assert!(
        told[1]["prompt"].as_str().unwrap().contains("pub fn sum")
            && told[1]["proposals_left"] == 30
    );
    assert_eq!(
        (&told[2]["reason"], &told[3]["outcome"], &told[4]["best"], &told[4]["proposals"]),
        (&json!("build"), &json!("shortlisted"), &told[3]["candidate"], &json!(2))
    );
    assert!(told[5]["error"].is_string() && told[6]["error"].as_str().unwrap().contains("parent"));

    let held = session(&project, &["--review"], json!([submit("    n")]));
    assert_eq!(held[1]["outcome"], "pending");
    project.hardwon(&["review", "reject", "3", "--reason", "no"]).exits(0);
    project.hardwon(&["confirm"]).exits(0);
    project.write("public/copy", &project.read("sealed/7"));
    let after = session(&project, &[], json!([["status", {}], ["request", {}]]));
    assert!(after[1]["state"] == "finished" && after[2]["error"].is_string());
    let all = format!("{told}{after}");
    assert!(
        ["SEALED-MARK", "sealed/", "promoted", project.home().to_str().unwrap()]
            .iter()
            .all(|secret| !all.contains(secret)),
        "{all}"
    );
}
