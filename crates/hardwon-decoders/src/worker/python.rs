//! Python decoders. Each runs in a process forked from a template, and the engine stays here.

use std::io;
use std::os::fd::OwnedFd;
use std::path::Path;
use std::process::Command;

use bytemuck::cast_slice;
use hardwon_core::Reason;
use hardwon_problems::{Instance, Score, linear};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::channel::{Channel, Kind};
use super::order::{Assignment, Judgement};
use super::scoring::Scoring;
use super::search::{self, Decoder};
use super::transcript::Transcript;
use super::{Clock, Inspection, Runtime, broken, cpu_time};

const TEMPLATE: &str = include_str!("../../guest/template.py");
/// A Python decoder gets distances as one array, of which there are two copies for a moment.
const MOST_CITIES: usize = 16_000;

pub(super) struct Template {
    channel: Channel,
    is_warm: bool,
}

impl Template {
    /// The outer error is Python's own, and the inner one the problem file's.
    pub fn start(python: &Path, problem: Option<&Path>) -> io::Result<Judgement<Self>> {
        let (channel, other_end) = Channel::pair()?;
        // It ends when this process does, since that closes its channel.
        #[allow(clippy::zombie_processes)]
        Command::new(python)
            .args(["-u", "-c", TEMPLATE])
            .stdin(OwnedFd::from(other_end))
            .stdout(io::stderr())
            .spawn()?;
        let mut template = Self { channel, is_warm: false };
        template.channel.reply::<()>().map_err(|_| io::Error::other("Python could not start"))?;
        let loaded = problem.map_or(Ok(()), |path| template.ask(json!(["load_problem", path])));
        Ok(loaded.map(|()| template))
    }

    fn ask<T: DeserializeOwned>(&mut self, command: Value) -> Judgement<T> {
        self.channel.command(command)?;
        self.channel.reply()
    }
}

/// One entry of the mapping that a decoder gets: its name, its kind, its shape and its bytes.
/// A ragged one has the offsets of its rows for a shape.
type Field<'a> = (&'static str, &'static str, Vec<usize>, &'a [u8]);

fn real<'a>(name: &'static str, values: &'a [f64]) -> Field<'a> {
    (name, "real", vec![values.len()], cast_slice(values))
}

fn of_a_model<'a>(name: &'static str, field: &'a linear::Field) -> Field<'a> {
    match field {
        linear::Field::Reals(values) => real(name, values),
        linear::Field::Wholes(values) => (name, "whole", vec![values.len()], cast_slice(values)),
        linear::Field::Flags(values) => (name, "flag", vec![values.len()], cast_slice(values)),
        linear::Field::Real(value) => (name, "real", Vec::new(), bytemuck::bytes_of(value)),
        linear::Field::Whole(value) => (name, "whole", Vec::new(), bytemuck::bytes_of(value)),
        linear::Field::Flag(value) => (name, "flag", Vec::new(), bytemuck::bytes_of(value)),
    }
}

impl Runtime for Template {
    fn open_instance(&mut self, instance: &Instance) -> Judgement<()> {
        let n_keys = instance.n_keys();
        let (elements, table, of_model);
        let fields: Vec<Field> = match instance {
            Instance::Knapsack(items) => vec![
                real("weights", &items.weights),
                real("profits", &items.profits),
                ("capacity", "real", Vec::new(), bytemuck::bytes_of(&items.capacity)),
            ],
            Instance::Scheduling(jobs) => vec![
                real("processing_times", &jobs.processing_times),
                real("due_dates", &jobs.due_dates),
                real("weights", &jobs.weights),
            ],
            Instance::SetCover(cover) => {
                elements = cover.subsets.concat();
                let ends = cover
                    .subsets
                    .iter()
                    .scan(0, |end, subset| Some(*end + subset.len()).inspect(|&next| *end = next));
                vec![
                    (
                        "subsets",
                        "ragged",
                        [0].into_iter().chain(ends).collect(),
                        cast_slice(&elements),
                    ),
                    real("costs", &cover.costs),
                    (
                        "universe_size",
                        "whole",
                        Vec::new(),
                        bytemuck::bytes_of(&cover.universe_size),
                    ),
                ]
            }
            Instance::LinearModel(model) => {
                of_model = linear::fields(model);
                of_model.iter().map(|(name, field)| of_a_model(name, field)).collect()
            }
            Instance::Tsp(_) if n_keys > MOST_CITIES => {
                return Err(Reason::Limit.because(format!(
                    "a Python decoder takes at most {MOST_CITIES} cities; use a Rust one"
                )));
            }
            Instance::Tsp(cities) => {
                table = cities.distances.to_table();
                let coordinates = cities.coordinates.iter().map(|points| {
                    ("coordinates", "real", vec![n_keys, 2], cast_slice(points.as_flattened()))
                });
                [("distances", "real", vec![n_keys; 2], cast_slice(&table))]
                    .into_iter()
                    .chain(coordinates)
                    .collect()
            }
        };
        let described: Vec<_> =
            fields.iter().map(|(name, kind, shape, _)| (name, kind, shape)).collect();
        self.channel.command(json!(["open_fields", described]))?;
        fields.iter().try_for_each(|(.., bytes)| self.channel.send(Kind::Bytes, bytes))?;
        self.channel.reply()
    }

    fn open_file(&mut self, path: &Path, index: usize) -> Judgement<()> {
        self.ask(json!(["open_file", path, index]))
    }

    fn inspect(&mut self, path: &Path) -> Judgement<Inspection> {
        self.ask(json!(["inspect", path]))
    }

    fn judge(&mut self, solution: &Value) -> Judgement<((f64, f64), Value)> {
        self.ask(json!(["judge", solution]))
    }

    fn with_decoder<T: Serialize + DeserializeOwned>(
        &mut self,
        assignment: &Assignment,
        instance: Option<&Instance>,
        step: impl FnOnce(&mut dyn Decoder, &Clock) -> Judgement<T>,
    ) -> Judgement<T> {
        let Assignment { decoder, n_keys, method, .. } = assignment;
        let (transcript, (channel, other_end)) =
            (Transcript::begin(), Channel::pair().map_err(broken)?);
        self.channel.command(json!(["fork", decoder, n_keys, method.limit_seconds]))?;
        self.channel.hand_over(other_end)?;
        let (child, mut theirs) = (self.channel.reply()?, 0);
        // SAFETY: the call writes only to `theirs`.
        unsafe { libc::clock_getcpuclockid(child, &mut theirs) };

        let mut remote = Remote {
            channel,
            scorer: instance.map(|instance| Scoring::new(instance, method.repair_sweeps)),
        };
        let began = cpu_time(libc::CLOCK_THREAD_CPUTIME_ID);
        let clock = || cpu_time(libc::CLOCK_THREAD_CPUTIME_ID) - began + cpu_time(theirs);
        let result = remote.channel.reply().and_then(|()| step(&mut remote, &clock));
        drop(remote);
        let (status, cpu_seconds) = self.channel.reply()?;
        transcript.judge(result, status, cpu_seconds, method)
    }

    fn warm_up(&mut self, assignment: &Assignment) {
        if !std::mem::replace(&mut self.is_warm, true) {
            let solution = self.with_decoder(assignment, None, |decoder, _| {
                decoder.solution(&vec![0.5; assignment.n_keys])
            });
            // Whatever is wrong here, the search will say.
            drop(solution.and_then(|solution| self.judge(&solution)));
        }
    }
}

struct Remote<'a> {
    channel: Channel,
    scorer: Option<Scoring<'a>>,
}

impl Decoder for Remote<'_> {
    fn wants_order(&self) -> bool {
        false
    }

    fn is_remote(&self) -> bool {
        true
    }

    fn score(
        &mut self,
        keys: &[f64],
        _: &[u32],
        rows: usize,
        scores: &mut Vec<Score>,
    ) -> Judgement<()> {
        self.channel.send(Kind::Score, cast_slice(keys))?;
        // A batch that is cut short is followed by its failure.
        while scores.len() < rows {
            let mut words = self.channel.words()?;
            while let Some((&bytes, rest)) = words.split_first() {
                let answer;
                (answer, words) = rest
                    .split_at_checked(bytes as usize / 8)
                    .ok_or_else(|| broken("its answer is incomplete"))?;
                scores.push(search::score_words(self.scorer.as_mut(), answer)?);
            }
        }
        if scores.len() > rows {
            Err(broken("it gave more answers than it had keys for"))
        } else {
            Ok(())
        }
    }

    fn solution(&mut self, keys: &[f64]) -> Judgement<Value> {
        self.channel.send(Kind::Solution, cast_slice(keys))?;
        let answer = self.channel.reply()?;
        match &mut self.scorer {
            Some(scorer) => scorer.solution(answer),
            None => Ok(answer),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use hardwon_problems::{Class, Family};
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// A message of any kind, with a length that may be a lie.
    fn message() -> impl Strategy<Value = Vec<u8>> {
        let word = prop::sample::select(vec![
            0,
            1,
            2,
            8,
            16,
            24,
            25,
            u64::MAX,
            f64::NAN.to_bits(),
            1f64.to_bits(),
        ]);
        let words = prop::collection::vec(word, 0..9).prop_map(|words| cast_slice(&words).to_vec());
        let text = r#"\{"(Ok|Err)":(null|\[([0-3],|-1,|1e99,|\[\],){0,3}2\]|\{"reason":"(crash|x)","detail":""\})\}"#;
        let lie = prop_oneof![8 => Just(0), 1 => any::<u32>(), 1 => 0..9_u32];
        (0..3_u32, lie, prop_oneof![words, text.prop_map(String::into_bytes)]).prop_map(
            |(kind, lie, body)| [cast_slice(&[kind, body.len() as u32 ^ lie]), &body[..]].concat(),
        )
    }

    #[test]
    fn two_answers_to_one_row_of_keys_are_refused() {
        let (channel, mut sender) = Channel::pair().unwrap();
        let answers: &[u64] = &[16, 0, 0, 16, 0, 0];
        sender
            .write_all(
                &[cast_slice(&[Kind::Bytes as u32, 48]), cast_slice::<_, u8>(answers)].concat(),
            )
            .unwrap();
        let refusal = Remote { channel, scorer: None }.score(&[0.5], &[], 1, &mut Vec::new());
        assert!(refusal.unwrap_err().detail.contains("more answers"));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn whatever_a_decoders_process_sends_is_rejected_or_gives_one_finite_score_for_each_row(
            family in prop::option::of(prop::sample::select(&[Family::Knapsack, Family::Tsp, Family::LinearModel][..])),
            messages in prop::collection::vec(message(), 0..4),
            rows in 1..3_usize,
        ) {
            let (instance, (channel, mut sender)) = (family.map(|family| family.generate(Class::Easy, 3, 0)), Channel::pair()?);
            sender.write_all(&messages.concat())?;
            sender.shutdown(std::net::Shutdown::Write)?;
            let (mut remote, mut scores) = (Remote { channel, scorer: instance.as_ref().map(|instance| Scoring::new(instance, 2)) }, Vec::new());
            if remote.score(&vec![0.5; 3 * rows], &[], rows, &mut scores).is_ok() {
                prop_assert!(scores.len() == rows && scores.iter().all(|score| score.objective.is_finite()));
            }
            if let (Ok(solution), Some(scorer)) = (remote.solution(&[0.5; 3]), &mut remote.scorer) {
                prop_assert!(scorer.check(&solution).is_ok());
            }
        }
    }
}
