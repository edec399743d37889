use super::{EACH_LINE, reply, scripted};
use crate::fixture::is_running;

const SETTINGS: &str = "mode = \"resident\"\nwarmup = 3\ntolerance = 1e-9";

#[test]
fn start_up_and_warm_up_are_not_timed_and_no_process_is_timed_on_a_case_that_it_has_seen() {
    for backend in ["auto", "landlock"] {
        let Some(project) = scripted(SETTINGS, &format!("sum(range(5_000_000))\n{EACH_LINE}"))
        else {
            return;
        };
        project.task("[sandbox]", &format!("[sandbox]\nbackend = \"{backend}\""));
        let remembering = "```python\nimport functools\n@functools.cache\ndef _known(n):\n    return sum(i / n for i in range(n)) + 0 * sum(range(n // 2))\ndef work(n):\n    return _known(n)\n```";
        project.submit(remembering).exits(1).says("reason", "no_gain");
        let closed = project.submit(&reply("return (n - 1) / 2")).exits(0);
        assert!(closed.json["public"]["estimate"].as_f64().unwrap() > 10.0, "{}", closed.json);
        assert!(!is_running(&project.top.path().display().to_string()));
    }
}

#[test]
fn a_resident_that_loops_grows_dies_or_talks_out_of_turn_is_rejected_and_the_run_goes_on() {
    let Some(project) = scripted(SETTINGS, EACH_LINE) else { return };
    for (body, reason, sign) in [
        ("while True:\n    pass", "limit", "time limit"),
        ("kept = []\nwhile True:\n    kept.append(b'x' * 10**6)", "limit", "memory"),
        ("return 1 // 0", "crash", "ZeroDivisionError"),
        ("return 'one\\ntwo'", "crash", "more than one line"),
    ] {
        project.submit(&reply(body)).exits(1).says("reason", reason).says("detail", sign);
    }
    project.submit(&reply("return (n - 1) / 2")).exits(0);
}

#[test]
fn a_driver_or_case_that_breaks_the_line_protocol_is_explained() {
    let Some(project) = scripted(SETTINGS, "print(work(int(sys.stdin.read())))") else { return };
    project.hardwon(&["check"]).exits(3).says("remedy", "flushes");
    project.write("driver.py", "from work import work\nprint(work(int(input())))\n");
    project.hardwon(&["check"]).exits(3).says("error", "ended instead of answering");
    project
        .write("driver.py", &format!("import sys\nfrom work import work\n{EACH_LINE}"))
        .write("public/0", "\u{feff}200000\r\n\r\n");
    project.hardwon(&["check"]).exits(0);
    project.write("public/0", "1\n2\n");
    project.hardwon(&["check"]).exits(2).says("error", "more than one line");
}
