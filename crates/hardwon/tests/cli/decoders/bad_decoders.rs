use super::{PYTHON_GREEDY, RUST_GREEDY, SMALL};
use crate::fixture::{Project, has_package};

fn assert_each_uses_its_slot(project: &Project, cases: &[(String, &str, &str)], good: &str) {
    for (text, reason, sign) in cases {
        project.submit_decoder(text).exits(1).says("reason", reason).says("detail", sign);
    }
    assert_eq!(project.submit_decoder(good).exits(0).json["attempt"], cases.len() + 1);
    project.hardwon(&["verify"]).exits(0);
}

#[test]
fn a_bad_python_decoder_is_rejected_with_its_reason_and_the_run_goes_on() {
    if !has_package("numpy") {
        return;
    }
    let decoder = |top: &str, body: &str| {
        format!("import numpy as np\n{top}\ndef decode(keys, instance):\n    {body}\n")
    };
    let cases = [
        ("", "while True: pass", "limit", "line 4"),
        ("", "return [np.ones(10**7) for _ in range(10**6)]", "limit", "memory"),
        ("", "print('x' * 5000); return []", "limit", "output"),
        ("import os", "return []", "contract", "imports `os`"),
        ("from numpy import random", "return []", "contract", "numpy.random"),
        ("", "return np.random.permutation(1)", "contract", "np.random"),
        ("other = np", "return []", "contract", "as a value"),
        ("", "return open('/etc/passwd').readlines()[:0]", "contract", "`open`"),
        ("", "keys[0] = 0; return []", "contract", "changes its inputs"),
        ("", "instance['weights'].setflags(write=True)", "contract", "changes its inputs"),
        ("", "instance['capacity'] = 1e9", "contract", "changes its inputs"),
        (
            "calls = []",
            "calls.append(1); return [np.argmin(instance['weights'])][: len(calls) > 5]",
            "contract",
            "decoded again",
        ),
        ("", "return [i for i in range(30) if keys[i] > 1]", "crash", "any"),
        ("", "return [0, 0]", "malformed", "more than once"),
        ("", "return [-1]", "malformed", "negative"),
        ("", "return np.array([0.0])", "malformed", "float64"),
        ("", "return [float('nan')]", "malformed", "nan"),
        ("", "return 12345.0", "malformed", "never a score"),
        ("", "return [0], 99", "malformed", "never a score"),
        ("", "return range(len(keys))", "infeasible", "breaks a constraint"),
        ("", "raise SystemExit(0)", "crash", "SystemExit"),
        ("1 / 0", "return []", "build", "ZeroDivisionError"),
        ("", "return (", "malformed", "line"),
    ];
    let project = Project::example("knapsack", SMALL);
    assert_each_uses_its_slot(
        &project,
        &cases.map(|(top, body, reason, sign)| (decoder(top, body), reason, sign)),
        PYTHON_GREEDY,
    );
    let crash = project
        .submit_decoder(&decoder("", "return [1 // int(keys[0] > 0)][:0]"))
        .says("detail", "decoder.py, line 4, in decode: return [1 //");
    crash.says("input", "keys that are all 0").says("input", "\"weights\"");
}

#[test]
fn a_bad_rust_decoder_is_rejected_with_its_reason_and_the_run_goes_on() {
    let decoder = |top: &str, body: &str| {
        format!(
            "{top}\npub fn decode(keys: Keys, instance: &Knapsack, out: &mut Vec<usize>) {{\n    {body}\n}}\n"
        )
    };
    let cases = [
        ("", "loop { std::hint::black_box(0); }", "limit", "CPU time"),
        ("", "loop { out.extend([1; 4096]) }", "limit", "memory"),
        ("", "loop { println!(\"{keys:?}\") }", "limit", "output"),
        ("", "unsafe { out.set_len(0) }", "contract", "`unsafe`"),
        ("use std::{mem, time::Instant};", "", "contract", "std::time"),
        ("use std as library;", "", "contract", "another name"),
        ("", "include!(\"/etc/passwd\");", "contract", "include"),
        ("", "crate::exports::instance();", "contract", "crate::exports"),
        (
            "use std::collections::HashSet;",
            "out.extend(instance.by_ratio().iter().map(|&i| i as usize).collect::<HashSet<_>>().into_iter().filter(|&i| instance.weights[i] < instance.capacity).take(1))",
            "contract",
            "decoded again",
        ),
        ("", "assert!(keys[29] >= 0.0);", "crash", "decoder.rs:3"),
        ("", "decode(keys, instance, out); out.push(0)", "crash", "signal"),
        ("", "out.extend([1, 1])", "malformed", "more than once"),
        ("", "out.push(1.5)", "build", "decoder.rs:3:14: error[E0308]"),
        ("pub fn prepare(_: &Knapsack) {}", "", "build", "signatures"),
    ];
    assert_each_uses_its_slot(
        &Project::example("knapsack-rust", SMALL),
        &cases.map(|(top, body, reason, sign)| (decoder(top, body), reason, sign)),
        RUST_GREEDY,
    );
}
