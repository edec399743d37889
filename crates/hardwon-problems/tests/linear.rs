//! Linear models: their files, their scoring and repair, and the search for an assignment.

use std::io::Write;

use hardwon_problems::api::{Keys, LinearModel, Variable};
use hardwon_problems::decoders::linear_model::{decode, prepare};
use hardwon_problems::linear::{
    Draft, DraftRow, Effort, MOST_NON_ZEROS, ModelScorer, ModelSolved, construct, construct_with,
};
use hardwon_problems::{BuiltIn, Class, Family, Malformed, SolveError};
use hardwon_rko::{Search, StopReason};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// Maximisation, a constant, a range, an equality, an empty row, and a fixed and an implied bound.
const MPS: &str = "NAME all
OBJSENSE
 MAX
ROWS
 N gain
 L range
 E equal
 L empty
COLUMNS
 m 'MARKER' 'INTORG'
 x gain 3 range 1
 s1 gain 2 range 1
 s1 equal -1
 m 'MARKER' 'INTEND'
 y gain -1 equal 2
 fixed equal 1
RHS
 r gain -10 range 4
 r equal 2 empty 1
RANGES
 r range 3
BOUNDS
 UP b x 3
 UP b s1 9
 FX b fixed 2
ENDATA
";
const LP: &str = "\\* a * comment *\\
Maximize
 gain: 3x + 2 s1-y + 10
Subject To
 range: 1 <= x + s1 <= 4
 equal: 2e+0 y-s1 + fixed = 2
 empty: 0 x <= 1
Bounds
 x<=3
 s1>=0
 s1 <= 9
 fixed = 2
General
 x s1
End
";

fn parse(text: impl AsRef<[u8]>) -> LinearModel {
    Family::LinearModel.parse(text.as_ref()).unwrap()[0].model().unwrap().clone()
}

fn search(model: &LinearModel, constructor: BuiltIn, evaluations: u64) -> ModelSolved {
    let search = Search::new(model.n_keys()).evaluations(evaluations);
    construct(model, constructor, search, Effort::default()).unwrap()
}

#[test]
fn every_format_gives_one_model_however_it_was_saved() {
    let model = parse(MPS);
    assert_eq!(model.names, ["x", "s1", "y", "fixed"]);
    assert_eq!(
        (&model.row_lower[..2], &model.row_upper[..]),
        (&[1.0, 2.0][..], &[4.0, 2.0, 1.0][..])
    );
    let json = Family::LinearModel.parse(MPS.as_bytes()).unwrap()[0].to_json();
    assert_eq!(
        json["data"]["rows"][2],
        serde_json::json!({"terms": [], "lower": null, "upper": 1.0})
    );
    let by_comment = format!("*SENSE:Maximize\n{}", MPS.replace("OBJSENSE\n MAX\n", ""));
    for text in [MPS, LP, &json.to_string(), &MPS.replace("\n MAX", "\nMAX"), &by_comment] {
        let mut zipped = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        zipped.write_all(text.as_bytes()).unwrap();
        assert_eq!(parse(zipped.finish().unwrap()), model);
        for ending in ["\r\n", "\r", " \n\n"] {
            assert_eq!(parse(format!("\u{feff}{}", text.trim_end().replace('\n', ending))), model);
        }
    }
    assert_eq!(parse(json.to_string().replace("[[0,", "[[0.0,")), model);
    assert_eq!(parse(MPS.to_lowercase()), model);
    assert_eq!(parse(LP.to_lowercase()), model);
}

#[test]
fn what_would_be_skipped_or_misread_is_refused_by_name() {
    let section = |lines: &str| MPS.replace("ENDATA", &format!("{lines}\nENDATA"));
    for (text, cause) in [
        (
            section("QUADOBJ\n x y 1"),
            "line 27: the section QUADOBJ, which names \"x y 1\", is not linear",
        ),
        (section("SOS\n S1 set\n x 1"), "SOS"),
        (section("LAZYCONS\n L more"), "LAZYCONS is not supported"),
        (section(" SC b y 4"), "semi-continuous variable \"y\""),
        (section(" UP other y 4"), "two sets"),
        (section(" UP b z 4"), "\"z\", which is no column"),
        (section(" UP b fixed 4"), "\"fixed\" has a BV, FR or FX bound and another"),
        (section(" LO b x 7"), "\"x\" has the lower bound 7"),
        (MPS.replace("gain 3 range 1", "gain 3 range NaN"), "\"x\" in the row \"range\" is NaN"),
        (MPS.replace("gain 3", "gain 3,5"), "line 11: expected a number, but found \"3,5\""),
        (MPS.replace("gain -1 equal 2", "gain -1"), "\"y\" has no upper bound"),
        (MPS.replace("2\nENDATA\n", ""), "without ENDATA"),
        (LP.replace("End\n", ""), "without End"),
        (
            LP.replace("0 x <=", "[ x ^ 2 ] <="),
            "line 7: \"empty: [ x ^ 2 ] <= 1\" in \"empty\" is not linear",
        ),
        (LP.replace("x<=3", "x <= nan"), "line 9"),
        (LP.replace("x<=3", "0.2 <= x <= 0.8"), "no whole number"),
        (LP.replace("End", "SOS\n set: S1:: x:1 y:2\nEnd"), "special ordered set \"set\""),
        (LP.replace("+ 10", "+ 10\n other: x"), "second objective, \"other\""),
    ] {
        let error = Family::LinearModel.parse(text.as_bytes()).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
    let row = DraftRow { terms: vec![(0, 1.0); MOST_NON_ZEROS + 1], ..DraftRow::default() };
    let error = Draft { rows: vec![row], ..Draft::default() }.check().unwrap_err();
    assert!(error.cause.contains("more than 10000000 non-zeros"));
}

#[test]
fn rows_imply_absent_bounds_along_a_chain_and_fixed_variables_take_no_key() {
    let model = parse(
        "Min\n a\nst\n c - b <= 1\n b - 2 a <= 0\n d + c = 3\nBounds\n a <= 2.4\n d free\n e = 7\nGeneral\n c\nEnd",
    );
    let domain = |lower, upper, integer| Variable { lower, upper, integer };
    let (a, b, c) = (domain(0.0, 2.4, false), domain(0.0, 4.8, false), domain(0.0, 5.0, true));
    assert_eq!(model.variables, [a, c, b, domain(-2.0, 3.0, false), domain(7.0, 7.0, false)]);
    assert_eq!(model.free, [0, 1, 2, 3]);
}

#[test]
fn both_constructors_find_the_optimum_in_the_models_own_sense() {
    for constructor in [BuiltIn::Default, BuiltIn::Seed] {
        let best = search(&parse(MPS), constructor, 3_000).best_feasible.unwrap();
        assert_eq!((&best.values[..2], best.values[3]), (&[3.0, 1.0][..], 2.0));
        assert!((best.score.objective - 20.5).abs() < 1e-5, "{best:?}");
    }
}

#[test]
fn a_model_with_no_keys_is_checked_without_search() {
    for (rows, is_feasible) in [("", true), (" G never\n", false)] {
        let right = if is_feasible { "" } else { " r never 1\n" };
        let model = parse(format!("ROWS\n N cost\n{rows}COLUMNS\nRHS\n r cost -4\n{right}ENDATA"));
        let ModelSolved { best_feasible, best_search, outcome } =
            search(&model, BuiltIn::Default, 99);
        assert_eq!((outcome.evaluations, outcome.stop), (1, StopReason::NoKeys));
        assert_eq!((best_feasible.is_some(), best_search.score.objective), (is_feasible, 4.0));
    }
}

#[test]
fn a_malformed_assignment_ends_the_search() {
    let model = parse(MPS);
    for (values, cause) in [
        (vec![1.0, 0.0, 0.0], "3 values for 4 variables"),
        (vec![4.0, 0.0, 0.0, 2.0], "(\"x\") has the value 4"),
        (vec![0.5, 0.0, 0.0, 2.0], "whole number"),
        (vec![1.0, 0.0, f64::NAN, 2.0], "NaN"),
        (vec![1.0, 0.0, 0.0, 0.0], "(\"fixed\")"),
    ] {
        let make = || |_: Keys, out: &mut Vec<f64>| out.extend(&values);
        let ended = construct_with(&model, make, Search::new(3).seconds(600.0), Effort::default());
        assert!(
            matches!(ended, Err(SolveError::Malformed(fault)) if fault.to_string().contains(cause))
        );
    }
}

#[test]
fn repair_moves_only_continuous_variables_for_at_most_its_sweeps_and_a_check_moves_nothing() {
    let model =
        parse("Min\n a\nst\n a + b + n = 6\n a + 2 b = 8\nBounds\n n <= 1\nGeneral\n n\nEnd");
    let repaired = |sweeps| {
        let mut values = [0.0, 0.0, 1.0];
        (ModelScorer::new(&model, sweeps).repair_and_score(&mut values).unwrap(), values)
    };
    let (score, [a, b, n]) = repaired(1024);
    assert!(score.is_feasible() && (a - 2.0).abs() < 1e-4 && (b - 3.0).abs() < 1e-4 && n == 1.0);
    assert!(!repaired(1).0.is_feasible());
    let mut scorer = ModelScorer::new(&model, 1024);
    assert_eq!(scorer.score(&[0.0, 0.0, 1.0]).unwrap().violation, 13.0);
    assert!(scorer.score(&[2.0 + 5e-7, 3.0, 1.0]).unwrap().is_feasible());
    assert!(!scorer.score(&[2.0 + 5e-6, 3.0, 1.0]).unwrap().is_feasible());
    assert!(matches!(scorer.score(&[]), Err(Malformed::Length { .. })));
    for repair_sweeps in [0, 10_001] {
        let effort = Effort { repair_sweeps, ..Effort::default() };
        assert!(construct(&model, BuiltIn::Seed, Search::new(3).evaluations(1), effort).is_err());
    }
}

#[test]
fn with_nothing_feasible_no_target_is_reached_and_only_the_searchs_best_is_kept() {
    let model = parse("Min\n a + b\nst\n 2 a + 2 b = 3\nBinary\n a b\nEnd");
    let effort = Effort { target: Some(1e9), ..Effort::default() };
    let solved =
        construct(&model, BuiltIn::Default, Search::new(2).evaluations(200), effort).unwrap();
    assert_eq!((solved.best_feasible, solved.outcome.stop), (None, StopReason::Evaluations));
    assert_eq!(solved.best_search.score.status(), "no_feasible_found");
}

#[test]
fn the_default_constructor_is_feasible_at_once_where_the_mapper_finds_nothing() {
    let instance = Family::LinearModel.generate(Class::Hard, 500, 0);
    let model = instance.model().unwrap();
    assert!(search(model, BuiltIn::Default, 1).best_feasible.is_some());
    assert!(search(model, BuiltIn::Seed, 200).best_feasible.is_none());
    let source = BuiltIn::Default.source(Family::LinearModel);
    let mut code = source.lines().filter(|line| !line.trim_start().starts_with("//"));
    assert!(!code.any(|line| line.contains("while ") || line.contains("loop {")));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2_000, rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_damaged_file_gives_a_printable_error_or_a_model_whose_constructor_keeps_to_its_domains(
        text in prop::sample::select(&[MPS, LP][..]),
        damage in prop::collection::vec((any::<prop::sample::Index>(), prop::sample::select(&b"0129-.: \n\x1b\xffex<"[..])), 1..3),
        keys in prop::collection::vec(prop_oneof![Just(0.0), Just(1.0f64.next_down()), 0.0..1.0], 12),
    ) {
        let mut bytes = text.as_bytes().to_vec();
        for (place, byte) in damage {
            *place.get_mut(&mut bytes) = byte;
        }
        match Family::LinearModel.parse(&bytes) {
            Err(error) => prop_assert!(!error.to_string().contains(char::is_control)),
            Ok(instances) => {
                let model = instances[0].model().unwrap();
                let (mut prepared, mut outs) = (prepare(model), [Vec::new(), Vec::new(), Vec::new()]);
                for (out, start) in outs.iter_mut().zip([0, 5, 0]) {
                    decode(Keys::new(&keys[start..][..model.n_keys()], &[]), &mut prepared, out);
                    prop_assert!(ModelScorer::new(model, 1).score(out).is_ok());
                }
                prop_assert_eq!(&outs[0], &outs[2]);
            }
        }
    }
}
