use std::process::Command;

use super::example;
use crate::fixture::{Project, has, has_package};

#[test]
fn the_example_is_promoted_verified_and_applied() {
    if !has("python3") {
        return;
    }
    let project = example("python");
    project.task("mode =", "warmup = 2\nmode =").task("python3 cases", "python3 -S cases");
    project.hardwon(&["run"]).exits(0).says("verdict", "promoted");
    project.hardwon(&["verify"]).exits(0);
    project.hardwon(&["apply"]).exits(0);
    assert!(
        project
            .read("words.py")
            .ends_with("first appear.\"\"\"\n    return list(dict.fromkeys(words))\n")
    );
}

#[test]
fn imports_resolve_to_the_snapshot_though_the_package_is_installed_in_the_projects_environment() {
    if !has_package("pytest") {
        return;
    }
    let project = Project::empty();
    let python = |code: &str| {
        String::from_utf8(
            Command::new("python3")
                .args(["-c", code])
                .current_dir(&project.root)
                .output()
                .unwrap()
                .stdout,
        )
        .unwrap()
    };
    let site = python(
        "import venv, glob; venv.create('.venv', symlinks=True); print(glob.glob('.venv/lib/*/site-packages')[0], end='')",
    );
    let pytests_home =
        python("import pytest, os; print(os.path.dirname(pytest.__path__[0]), end='')");
    let source =
        "from only_here import ONE\n\n\ndef count(n):\n    return sum(ONE for _ in range(n))\n";
    project
        .write("src/tally/__init__.py", source)
        .write(&format!("{site}/tally/__init__.py"), source);
    project
        .write(&format!("{site}/only_here.py"), "ONE = 1\n")
        .write(&format!("{site}/more.pth"), &pytests_home);
    project.write(
        "tests/test_tally.py",
        "from tally import count\n\n\ndef test_none():\n    assert count(-1) == 0\n",
    );
    project
        .write("tools/main.py", "from tally import count\nprint(count(int(input())))\n")
        .write("public/1", "900000\n");
    project.write("hardwon.toml", &format!("[speed]\nedit = \"src/**/*.py\"\ntest = \"pytest -q\"\nrun = \"python tools/main.py\"\npublic = \"public\"\n[sandbox]\nread = [{pytests_home:?}]\n"));

    let submit = |body: &str| project.submit(&format!("```python\ndef count(n):\n    {body}\n```"));
    submit("return n").exits(1).says("reason", "tests").says("detail", "test_none");
    submit("await n").exits(1).says("reason", "build").says("detail", "src/tally/__init__.py:5");
    submit("return max(n, 0)").exits(0);
}
