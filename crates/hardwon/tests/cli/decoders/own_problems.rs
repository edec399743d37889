use serde_json::json;

use crate::fixture::{Project, has_package};

const PYTHON_CHEAPEST: &str = "\
def decode(keys, instance):
    costs, uses, room = instance['costs'], instance['uses'], instance['capacities'].tolist()
    ranked, agents = (costs + 2 * uses).argsort(axis=0).T.tolist(), [0] * len(keys)
    for job in keys.argsort().tolist():
        agents[job] = next((agent for agent in ranked[job] if uses[agent, job] <= room[agent]), 0)
        room[agents[job]] -= uses[agents[job], job]
    return agents
";

const RUST_CHEAPEST: &str = "\
pub fn decode(keys: Keys, instance: &crate::problem::Instance, out: &mut Vec<usize>) {
    let mut room = instance.capacities.clone();
    out.resize(keys.len(), 0);
    for job in keys.order().iter().map(|&job| job as usize) {
        let price = |&agent: &usize| (instance.costs[agent][job] + 2.0 * instance.uses[agent][job]) as u64;
        out[job] = (0..room.len()).filter(|&agent| instance.uses[agent][job] <= room[agent]).min_by_key(price).unwrap_or(0);
        room[out[job]] -= instance.uses[out[job]][job];
    }
}
";

#[test]
fn the_assignment_example_goes_from_a_few_lines_to_a_replayed_bundle_in_both_languages() {
    for (name, extension, better) in
        [("gap-rust", "rs", RUST_CHEAPEST), ("gap", "py", PYTHON_CHEAPEST)]
    {
        if extension == "py" && !has_package("numpy") {
            return;
        }
        let project = Project::example(name, "evaluations = 30\nseeds = 1");
        let lines = |file: &str| {
            project
                .read(file)
                .lines()
                .filter(|line| !line.trim().is_empty() && !line.trim().starts_with(['#', '/']))
                .count()
        };
        assert!(
            lines(&format!("problem.{extension}"))
                + lines(&format!("decoder.{extension}"))
                + lines("hardwon.toml")
                < 60
        );
        let empty = if extension == "py" {
            "def decode(keys, instance):\n    return []\n"
        } else {
            "fn decode(_: Keys, _: &crate::problem::Instance, _: &mut Vec<usize>) {}"
        };
        project
            .submit_decoder(empty)
            .exits(1)
            .says("reason", "malformed")
            .says("detail", "one agent's index for each job");
        project.submit_decoder(better).exits(0);
        project.hardwon(&["confirm"]).exits(0).says("verdict", "promoted");
        project.hardwon(&["export", "best", "bundle"]).exits(0);

        project.write(
            "two.txt",
            " 2\r\n1 1\r\n5\r\n1\r\n1\r\n2 2\r\n1 9\r\n9 2\r\n1 1\r\n1 1\r\n5 5\r\n",
        );
        std::fs::remove_file(project.root.join(format!("problem.{extension}"))).unwrap();
        let replayed = project
            .hardwon(&["replay", "bundle", "two.txt", "--index", "2", "--target", "3"])
            .exits(0)
            .says("stopped", "target")
            .json;
        assert_eq!((&replayed["solution"], &replayed["objective"]), (&json!([0, 1]), &json!(3.0)));
        let first_keys_suffice = ["replay", "bundle", "two.txt", "--index", "2", "--target", "18"];
        assert_eq!(project.hardwon(&first_keys_suffice).exits(0).json["evaluations"], 1);
        let (problem, decoder) =
            (format!("bundle/problem.{extension}"), format!("decoder.{extension}"));
        project
            .write("cut.txt", "2 2\n1 9\n")
            .hardwon(&["solve", &problem, "cut.txt", "--decoder", &decoder])
            .exits(2)
            .says("error", "cut.txt");
    }
}

const ROUTES: &str = "\
import json
MAXIMIZE = True
def read(path): return json.load(open(path))
def n_keys(instance): return len(instance['prizes'])
def baseline(instance): return [[0], []]
def evaluate(routes, instance):
    first, second = routes
    return sum(instance['prizes'][stop] for stop in set(first + second)), max(0, len(first) - 2) + max(0, len(second) - 1)
";

#[test]
fn a_problem_chooses_its_own_shape_and_sense_and_no_decoder_alters_its_score() {
    if !has_package("numpy") {
        return;
    }
    let project = Project::empty();
    let task = "[decoder]\nproblem = \"problem.py\"\nseed = \"seed.py\"\npublic = \"a.json\"\nevaluations = 200\nfeasibility = \"feasibility_first\"";
    project
        .write("hardwon.toml", task)
        .write("problem.py", ROUTES)
        .write("a.json", "{\"prizes\": [1, 7, 3, 9, 5]}");
    project
        .write("seed.py", "def decode(keys, instance):\n    return [[int(keys.argmax())], []]\n");
    let submit = |body: &str| {
        project.submit_decoder(&format!(
            "def decode(keys, instance):\n    order = keys.argsort().tolist()\n    {body}\n"
        ))
    };
    submit("instance['prizes'].append(99)").exits(1).says("reason", "contract");
    submit("return [order, []]")
        .exits(1)
        .says("reason", "infeasible")
        .says("detail", "no search found");
    // It is a list while it is scored beside the decoder, and is no list when it is scored again.
    submit("return [type('Lying', (list,), {'__len__': lambda _: 0})(order), []]")
        .exits(1)
        .says("reason", "contract");
    submit("return [order[:2 + int(keys[0] > 0.5)], order[4:]]").exits(0);
    project.hardwon(&["confirm"]).exits(0).says("verdict", "shortlisted");
    project.hardwon(&["export", "best", "bundle"]).exits(0).says("status", "shortlisted");
    let replayed =
        project.hardwon(&["replay", "bundle", "a.json", "--evaluations", "500"]).exits(0).json;
    assert_eq!(
        (&replayed["objective"], replayed["solution"][0].as_array().unwrap().len()),
        (&json!(21.0), 2)
    );

    project
        .write("problem.py", &ROUTES.replace("def n_keys", "def keys"))
        .hardwon(&["check"])
        .exits(3)
        .says("error", "`n_keys`");
}
