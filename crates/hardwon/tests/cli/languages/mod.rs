//! Speed tasks in Python, C, C++ and C#.

mod answers;
mod compiled;
mod init;
mod python;
mod resident;
mod revisions;

use crate::fixture::{Project, has, skip};

fn example(name: &str) -> Project {
    let project = Project::empty();
    project.hardwon(&["init", "--example", name]).exits(0);
    project
}

fn has_dotnet() -> bool {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let found = std::env::split_paths(&path)
        .any(|folder| folder.join("dotnet").exists() || folder.join("../lib/dotnet").exists());
    if !found {
        skip("dotnet is not installed");
    }
    found
}

/// A Python program whose `work` takes a few milliseconds, with a few cases and no sealed ones.
pub fn scripted(settings: &str, driver: &str) -> Option<Project> {
    let project = has("python3").then(Project::empty)?;
    project.write("hardwon.toml", &format!("[speed]\nedit = [\"work.py\"]\nscope = \"private\"\nrun = \"python3 -S driver.py\"\npublic = \"public\"\n{settings}\n[budget]\nproposals = 30\n[sandbox]\nseconds = 2\nmemory_mb = 128\n"));
    project
        .write("work.py", &work("return sum(i / n for i in range(n))"))
        .write("driver.py", &format!("import sys\nfrom work import work\n{driver}\n"));
    for case in 0..8 {
        project.write(&format!("public/{case}"), &format!("{}\n", 200_001 + case));
    }
    Some(project)
}

fn work(body: &str) -> String {
    format!("def work(n):\n    {}\n", body.replace('\n', "\n    "))
}

fn reply(body: &str) -> String {
    format!("```python\n{}```", work(body))
}

pub const EACH_LINE: &str = "for line in sys.stdin:\n    print(work(int(line)), flush=True)";
