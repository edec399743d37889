use crate::fixture::{FAST, Project, SLOW, contents, has};

/// A repository above the project, on a branch off `main`.
fn branched() -> Option<Project> {
    let project = has("git").then(Project::new)?;
    project
        .task("run =", "test = \"sh verify.sh\"\nrun =")
        .write("verify.sh", "test \"$(echo 4 | ./program)\" = 10\n");
    project.shell(
        "git init -q -b main .. && git add . && git commit -qm base && git checkout -qb change",
    );
    Some(project)
}

const PROVE: &[&str] = &["prove", "--rev", "change", "--base", "main"];

#[test]
fn a_revision_is_proved_as_it_would_merge_and_the_repository_is_left_alone() {
    let Some(project) = branched() else { return };
    project.replace("src/sum.rs", SLOW, FAST).write("NEWS.md", "Faster\n");
    project.shell(
        "git add . && git commit -qm 'Use the closed form' && git checkout -q main && echo later > notes && git add . && git commit -qm later",
    );
    project.write("src/main.rs", "uncommitted, and no part of either side");
    let before = contents(&project.top.path().join(".git"));
    let proof = project.hardwon(PROVE).exits(0).says("verdict", "promoted");
    assert!(
        proof.stderr.contains("Use the closed form")
            && proof.stderr.contains("NEWS.md is taken from the base"),
        "{}",
        proof.stderr
    );
    assert!(contents(&project.top.path().join(".git")) == before);
    project
        .hardwon(&["prove", "--rev", "nothing", "--base", "main"])
        .exits(2)
        .says("error", "no commit nothing");
}

#[test]
fn a_revision_cannot_bring_its_own_task_or_tests() {
    let Some(project) = branched() else { return };
    project
        .replace("src/sum.rs", SLOW, &format!("    if n == 4 {{ return 0; }}\n{FAST}"))
        .write("verify.sh", "true\n")
        .task("test =", "# test =");
    project.shell("git commit -qam 'Go faster'");
    project.hardwon(PROVE).exits(1).says("reason", "tests");
}

#[test]
fn any_change_is_for_prove_alone_and_its_new_files_are_applied_and_undone() {
    let Some(project) = branched() else { return };
    project
        .write("src/sum.rs", "mod closed;\npub use self::closed::sum;\n")
        .write("src/sum/closed.rs", &crate::fixture::function(FAST));
    project.shell("git add . && git commit -qm 'Move it' && git checkout -q main");
    project.hardwon(PROVE).exits(1).says("reason", "contract");
    project.hardwon(&[PROVE, &["--any"]].concat()).exits(0);
    project.hardwon(&["apply"]).exits(0);
    project.shell("git add . && git diff --cached --quiet change && git reset -q");
    project.hardwon(&["apply", "--undo"]).exits(0);
    project.shell("test -z \"$(git status --porcelain .)\"");
    project
        .task("run =", "scope = \"any\"\nrun =")
        .submit("anything")
        .exits(2)
        .says("error", "`prove` only");
}
