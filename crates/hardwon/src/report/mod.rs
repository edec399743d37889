//! Pages that work offline. Templates escape all text, and the pages allow no script but their own.

mod chart;
mod markdown;
mod plots;
mod run;
mod solution;

use std::fs::File;
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use hardwon_core::{Error, Result};
use minijinja::Environment;
use minijinja::value::Serde;
use serde::Serialize;

pub use run::RunReport;
pub use solution::SolutionReport;

const TEMPLATES: [(&str, &str); 5] = [
    ("page.html", include_str!("templates/page.html")),
    ("style.css", include_str!("templates/style.css")),
    ("parts.html", include_str!("templates/parts.html")),
    ("run.html", include_str!("templates/run.html")),
    ("solution.html", include_str!("templates/solution.html")),
];

fn render(template: &str, content: &impl Serialize) -> String {
    let mut environment = Environment::new();
    for (name, source) in TEMPLATES {
        environment.add_template(name, source).expect("the templates are valid");
    }
    let page = environment.get_template(template).and_then(|page| page.render(Serde(content)));
    page.expect("each template fits its content")
}

/// A report holds source, so a new one is private.
pub fn save(path: &Path, text: &str) -> Result<()> {
    let file = File::options().write(true).create(true).truncate(true).mode(0o600).open(path);
    file.and_then(|mut file| file.write_all(text.as_bytes())).map_err(|error| {
        Error::input(format!("{}: {error}", path.display()), "Name a file that can be written.")
    })
}
