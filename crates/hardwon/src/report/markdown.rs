//! A run's summary for a pull request. Only code blocks hold the words of users and models.

use hardwon_core::clip;
use hardwon_propose::fenced;

use super::RunReport;

/// GitHub takes comments of up to 65,536 characters.
const MOST_DIFF_BYTES: usize = 40_000;

impl RunReport {
    pub fn markdown(&self) -> String {
        let facts = self.interval.iter().chain([&self.cost]).chain(&self.caveats);
        let mut parts = vec![
            format!("### {}\n", self.headline),
            facts.map(|fact| format!("- {fact}\n")).collect(),
        ];
        parts.extend((!self.detail.is_empty()).then(|| fenced("text", &self.detail)));
        for table in &self.study {
            let rows: String =
                table.rows.iter().map(|cells| format!("| {} |\n", cells.join(" | "))).collect();
            parts.push(format!(
                "| {} | {} |\n|---|--:|---|--:|---|\n{rows}",
                table.title,
                table.columns.join(" | ")
            ));
        }
        if let Some(best) = &self.best {
            let patch: String = best.diff.iter().map(|(_, lines)| &**lines).collect();
            parts.push(format!(
                "<details><summary>Proposal {}: its hypothesis and its change</summary>\n\n{}\n{}\n</details>\n",
                best.number,
                fenced("text", &best.hypothesis),
                fenced("diff", &clip(&patch, MOST_DIFF_BYTES))
            ));
        }
        parts.push(format!("The evidence ends at record `{}`.\n", self.last_record.short()));
        parts.join("\n")
    }
}
