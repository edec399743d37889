//! What a model is told when it drafts a driver and a generator.

use hardwon_core::{Brief, Request, SourceView, clip};
use hardwon_source::{is_test, language_name};

use super::{Folder, Function, GENERATOR, Harness};

const MAX_FILE_BYTES: usize = 12_000;
const MAX_EXAMPLES: usize = 3;

impl Folder {
    /// The request for a draft: the function's file, and tests and benchmarks that call it.
    pub fn draft_request(&self, function: &Function, harness: &Harness) -> Request {
        let around_use = |text: String| {
            let start = text.find(function.name()).unwrap_or(0).saturating_sub(MAX_FILE_BYTES / 2);
            clip(&text[text.floor_char_boundary(start)..], MAX_FILE_BYTES)
        };
        let examples = self.files.iter().filter(|file| {
            is_test(file)
                && language_name(file).is_some()
                && self.text(file).contains(function.name())
        });
        let shown = [&function.path].into_iter().chain(examples.take(MAX_EXAMPLES));
        let contract = format!(
            "Write a workload for {function}, so that faster versions of it can be timed and checked.\n\n\
             The generator, {GENERATOR}, is Python 3 with the standard library only. Its one argument is a seed. It prints one case on one \
             line: many distinct, realistic inputs, like those in the tests and benchmarks, all drawn from the seed.\n\
             The driver, {}, reads lines until its input ends. For each line it calls the function on every input, prints all results \
             on one line in a form that doesn't change from run to run, and flushes. A case should take about 20 ms, nearly all of it in the function. \
             It uses no package that the project lacks. It is built and run by this task:\n\n{}",
            harness.driver, harness.table
        );
        let brief = Brief {
            contract,
            how_to_reply: "Reply with exactly two fenced code blocks: first the whole driver, then the whole generator.".into(),
            files: shown.map(|path| SourceView { path: path.clone(), text: around_use(self.text(path)) }).collect(),
            ..Brief::default()
        };
        Request::outside_search(brief)
    }
}
