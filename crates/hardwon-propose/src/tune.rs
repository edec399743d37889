//! The `tune` proposer: the random-key engine searches the numbers in the source. It needs no model.
//!
//! The engine calls its objective and a proposer is called, so the engine runs on a thread of its
//! own, which waits in each evaluation until the loop has judged the proposal.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::LazyLock;
use std::sync::mpsc::{Receiver, Sender, channel};

use hardwon_core::{
    Digest, Generation, Proposer, Reason, Reply, Request, Result, SourceView, Work,
};
use hardwon_rko::{Algorithm, Keys, Search};
use regex_lite::Regex;

const MAX_CONSTANTS: usize = 256;
/// Evaluations around one parent, for each constant.
const ROUND: u64 = 6;
const WORST: f64 = 1e100;
/// Rounds in a row that may find nothing new to try.
const MAX_EMPTY_ROUNDS: usize = 100;

/// A comment, a string or a name, which are passed over; or a number.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?s:""".*?"""|/\*.*?\*/)|#.*|(?m:^\s*//.*)|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|[A-Za-z_]\w*(?:\.\d+)*|0[xXbBoO]\w+|\d+_\d[\d_]*|\.\.|((?:\d+\.\d+|\.\d+|\d+)(?:[eE][-+]?\d+)?)"#).expect("valid")
});

struct Constant {
    file: usize,
    range: Range<usize>,
    value: f64,
    is_whole: bool,
}

/// The search around one parent.
struct Round {
    parent: Digest,
    files: Vec<SourceView>,
    constants: Vec<Constant>,
    keys: Receiver<Vec<f64>>,
    costs: Sender<f64>,
    /// The cost of each set of numbers that was tried, and the set that is being judged.
    known: HashMap<Vec<String>, f64>,
    asked: Option<Vec<String>>,
}

/// The proposer.
pub struct Tune {
    round: Option<Round>,
    /// How far a constant may move, as a share of its size. It shrinks when a round finds nothing.
    reach: f64,
    is_exhausted: bool,
}

impl Default for Tune {
    fn default() -> Self {
        Self { round: None, reach: 1.0, is_exhausted: false }
    }
}

impl Constant {
    /// Keys near the middle make small steps, and the middle none.
    fn at(&self, key: f64, reach: f64, original: &str) -> String {
        let lean = 2.0 * key - 1.0;
        let step = lean * lean.abs() * reach * if self.value == 0.0 { 1.0 } else { self.value };
        let text = match self.is_whole {
            _ if step == 0.0 => return original.to_owned(),
            true => format!("{}", (self.value + step + lean.signum() * 0.5).round().max(0.0)),
            false => format!(
                "{:?}",
                format!("{:.8e}", self.value + step).parse::<f64>().unwrap_or(self.value)
            ),
        };
        if text.starts_with('-') { format!("({text})") } else { text }
    }
}

impl Round {
    fn around(request: &Request, seed: u64) -> Self {
        let (files, catalog) = (request.brief.files.clone(), &request.brief.catalog);
        let mut constants = Vec::new();
        for (file, SourceView { path, text }) in files.iter().enumerate() {
            let (mut line, mut counted) = (1, 0);
            for number in TOKEN.captures_iter(text).filter_map(|token| token.get(1)) {
                line += text[counted..number.start()].matches('\n').count();
                counted = number.start();
                let is_editable = catalog.iter().any(|entry| {
                    entry.path == *path
                        && (entry.start.0..entry.end.0 + usize::from(entry.end.1 > 1))
                            .contains(&line)
                });
                let (value, is_whole) = (
                    number.as_str().parse().unwrap_or(0.0),
                    !number.as_str().contains(['.', 'e', 'E']),
                );
                // These are nearly always structure: an index, a step, a square.
                constants.extend((is_editable && !(is_whole && value <= 2.0)).then(|| Constant {
                    file,
                    range: number.range(),
                    value,
                    is_whole,
                }));
            }
        }
        constants.sort_by_cached_key(|constant| {
            Digest::of_value(&(seed, constant.file, constant.range.start))
        });
        constants.truncate(MAX_CONSTANTS);
        constants.sort_by_key(|constant| (constant.file, constant.range.start));

        let ((ask, keys), (costs, answers), count) = (channel(), channel(), constants.len());
        std::thread::spawn(move || {
            let objective = |keys: Keys| {
                ask.send(keys.to_vec()).ok().and_then(|()| answers.recv().ok()).unwrap_or(f64::NAN)
            };
            let search = Search::new(count)
                .seed(seed)
                .evaluations(ROUND * count as u64 + ROUND)
                .warm_start(vec![0.5; count]);
            // A round that is dropped answers NaN, which ends its search.
            drop(search.algorithms([Algorithm::Annealing]).minimize(objective));
        });
        let mut round = Self {
            parent: request.parent,
            files,
            constants,
            keys,
            costs,
            known: HashMap::new(),
            asked: None,
        };
        round.known.insert(round.numbers(&vec![0.5; count], 0.0), -request.parent_gain);
        round
    }

    fn numbers(&self, keys: &[f64], reach: f64) -> Vec<String> {
        self.constants
            .iter()
            .zip(keys)
            .map(|(constant, &key)| {
                constant.at(key, reach, &self.files[constant.file].text[constant.range.clone()])
            })
            .collect()
    }

    /// Nothing, once the engine has ended.
    fn next(&mut self, reach: f64) -> Option<Reply> {
        self.hear(None);
        let numbers =
            self.keys.iter().map(|keys| self.numbers(&keys, reach)).find(|numbers| {
                self.known.get(numbers).map(|&cost| self.costs.send(cost)).is_none()
            })?;
        let (mut texts, mut changes) = (BTreeMap::new(), Vec::new());
        for (constant, number) in self.constants.iter().zip(&numbers).rev() {
            let original = &self.files[constant.file].text;
            if original[constant.range.clone()] != *number {
                changes.push(format!("{} → {number}", &original[constant.range.clone()]));
                texts
                    .entry(constant.file)
                    .or_insert_with(|| original.clone())
                    .replace_range(constant.range.clone(), number);
            }
        }
        // A patch, since the files as shown may have parts left out.
        let patch = texts.iter().map(|(&file, changed)| {
            let SourceView { path, text } = &self.files[file];
            similar::TextDiff::from_lines(text, changed)
                .unified_diff()
                .context_radius(1)
                .header(&format!("a/{path}"), &format!("b/{path}"))
                .to_string()
        });
        let more = if changes.len() > 4 {
            format!(" and {} more", changes.len() - 4)
        } else {
            String::new()
        };
        let hypothesis = format!(
            "Other numbers may do better: {}{more}",
            changes.iter().rev().take(4).cloned().collect::<Vec<_>>().join(", ")
        );
        self.asked = Some(numbers);
        Some(Reply {
            text: patch.collect(),
            hypothesis: Some(hypothesis),
            parents: vec![self.parent.to_string()],
            ..Reply::default()
        })
    }

    fn hear(&mut self, gain: Option<f64>) {
        if let Some(numbers) = self.asked.take() {
            let cost = gain.map_or(WORST, |gain| -gain);
            self.known.insert(numbers, cost);
            let _ = self.costs.send(cost);
        }
    }
}

impl Proposer for Tune {
    fn name(&self) -> String {
        "the tuner".into()
    }

    fn has_reply(&self, _: usize) -> bool {
        !self.is_exhausted
    }

    fn repairs(&self) -> bool {
        false
    }

    fn hear(&mut self, gain: Option<f64>) {
        self.round.iter_mut().for_each(|round| round.hear(gain));
    }

    fn propose(&mut self, request: &Request, turn: usize, _: &Work) -> Result<Generation> {
        for repeat in 0..MAX_EMPTY_ROUNDS {
            if let Some(reply) = self.round.as_mut().and_then(|round| round.next(self.reach)) {
                return Ok(Generation::Replied(reply));
            }
            if let Some(ended) = self.round.take() {
                let start = ended.known[&ended.numbers(&vec![0.5; ended.constants.len()], 0.0)];
                let wins = ended.known.values().filter(|&&cost| cost < start).count();
                self.reach =
                    match self.reach * if wins > ended.constants.len() { 1.0 } else { 0.35 } {
                        too_fine if too_fine < 1e-7 || ended.known.len() == 1 => 1.0,
                        reach => reach,
                    };
            }
            self.round = Some(Round::around(request, (turn + repeat * 1_000_003) as u64));
        }
        self.is_exhausted = true;
        let unusable = Some(
            Reason::Declined
                .because("the editable source has no numbers to tune, other than 0, 1 and 2"),
        );
        Ok(Generation::Replied(Reply { unusable, ..Reply::default() }))
    }
}
