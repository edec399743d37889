//! Files as they are published, as people save them, and as they break.

use hardwon_problems::Family::{self, Knapsack, Scheduling, SetCover, Tsp};
use hardwon_problems::{Class, Instance, LARGEST_FILE};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

const KNAPSACK: &str = "3 10\n6 5\n5 5.5\n8 7\n";
const SCHEDULING: &str = "3\n4 2 6\n1 3 2\n5 4 9\n";
const SET_COVER: &str = "3 2\n7 9\n1 1\n2 1 2\n1 2\n";
const TSP: &str = "NAME: three\nTYPE: TSP\nDIMENSION: 3\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION\n1 0 0\n2 3 0\n3 3 4.4\nEOF\n";
const SAMPLES: [(Family, &str); 4] =
    [(Knapsack, KNAPSACK), (Scheduling, SCHEDULING), (SetCover, SET_COVER), (Tsp, TSP)];

fn parse(family: Family, text: impl AsRef<[u8]>) -> Instance {
    family.parse(text.as_ref()).unwrap().remove(0)
}

#[track_caller]
fn assert_refused(family: Family, text: &str, line: usize, cause: &str) {
    let error = family.parse(text.as_bytes()).unwrap_err();
    assert!(
        error.line == Some(line) && error.cause.contains(cause) && !error.remedy.is_empty(),
        "{error}"
    );
}

fn table(format: &str, numbers: &str) -> String {
    format!(
        "DIMENSION: 4\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: {format}\nEDGE_WEIGHT_SECTION\n{numbers}\n"
    )
}

#[test]
fn each_native_format_reads_as_its_json_twin() {
    let twins = [
        json!({"family": "knapsack", "data": {"weights": [5, 5.5, 7], "profits": [6, 5, 8], "capacity": 10}}),
        json!({"family": "scheduling", "data": {"processing_times": [4, 2, 6], "weights": [1, 3, 2], "due_dates": [5, 4, 9]}}),
        json!({"family": "set_cover", "data": {"subsets": [[1, 0, 1], [1, 2.0]], "costs": [7, 9], "universe_size": 3}}),
        json!({"family": "TSP", "data": {"coordinates": [[0, 0], [3, 0], [3, 4.4]], "metric": "euc_2d", "name": "three"}}),
    ];
    for ((family, native), twin) in SAMPLES.into_iter().zip(twins) {
        assert_eq!(parse(family, native), parse(family, twin.to_string()));
    }
}

#[test]
fn an_instance_survives_a_round_trip_through_json() {
    let generated = Family::ALL.map(|family| family.generate(Class::Hard, 30, 1));
    for instance in generated.into_iter().chain([parse(Tsp, table("UPPER_ROW", "1 2 3 4 5 6"))]) {
        assert_eq!(parse(instance.family(), instance.to_json().to_string()), instance);
    }
}

#[test]
fn absent_job_weights_are_one_and_plain_coordinates_are_not_rounded() {
    let jobs = parse(
        Scheduling,
        r#"{"family": "scheduling", "data": {"processing_times": [4], "due_dates": [-1]}}"#,
    );
    assert_eq!(jobs.score(&[0]).unwrap().objective, 5.0);
    let cities = parse(Tsp, r#"{"family": "tsp", "data": {"coordinates": [[0, 0], [0.3, 0]]}}"#);
    assert_eq!(cities.score(&[0, 1]).unwrap().objective, 0.6);
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    for (family, text) in SAMPLES {
        let utf16 = "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes);
        assert_eq!(parse(family, utf16.collect::<Vec<_>>()), parse(family, text));
        for variant in [
            text.replace('\n', "\r\n"),
            text.replace('\n', "\r"),
            text.replace('\n', " \n\n"),
            text.replace('\n', ";;\n;;;\n"),
            text.replace(' ', "\t"),
            text.replace(' ', ","),
            text.replace(' ', ", "),
            text.replace(' ', ";"),
            text.to_lowercase(),
            text.trim_end().to_owned(),
            format!("\u{feff}{text}"),
            format!("Week 12, as planned\n# by the depot\n{text}"),
        ] {
            assert_eq!(parse(family, &variant), parse(family, text), "{variant:?}");
        }
    }
}

#[test]
fn a_knapsack_files_closing_solution_is_not_kept() {
    assert_eq!(parse(Knapsack, format!("{KNAPSACK}0 0 1\n")), parse(Knapsack, KNAPSACK));
}

#[test]
fn all_nine_table_layouts_give_the_same_distances() {
    let full = parse(Tsp, table("FULL_MATRIX", "0 1 2 3 1 0 4 5 2 4 0 6 3 5 6 0"));
    for (formats, numbers) in [
        (["UPPER_ROW", "LOWER_COL"], "1 2 3 4 5 6"),
        (["LOWER_ROW", "UPPER_COL"], "1 2 4 3 5 6"),
        (["UPPER_DIAG_ROW", "LOWER_DIAG_COL"], "0 1 2 3 0 4 5 0 6 0"),
        (["LOWER_DIAG_ROW", "UPPER_DIAG_COL"], "0 1 0 2 4 0 3 5 6 0"),
    ] {
        formats
            .iter()
            .for_each(|format| assert_eq!(parse(Tsp, table(format, numbers)), full, "{format}"));
    }
}

#[test]
fn each_tsplib_metric_gives_its_own_distance() {
    // One degree of latitude and a half, written as degrees.minutes, is 167 km.
    let metrics =
        [("EUC_2D", "30 40.4", 50.0), ("CEIL_2D", "30 40.4", 51.0), ("ATT", "30 40", 16.0)];
    let others =
        [("MAN_2D", "30 40.4", 70.0), ("MAX_2D", "30 40.6", 41.0), ("GEO", "-1.30 0", 167.0)];
    for (metric, point, distance) in metrics.into_iter().chain(others) {
        let text =
            format!("DIMENSION 2\nEDGE_WEIGHT_TYPE {metric}\nNODE_COORD_SECTION\n2 {point}\n1 0 0");
        assert_eq!(parse(Tsp, text).score(&[0, 1]).unwrap().objective, 2.0 * distance, "{metric}");
    }
}

#[test]
fn a_published_tardiness_file_is_split_by_its_size_and_never_misread_when_cut_short() {
    let line = |value: usize| format!("{value} ").repeat(20) + "\n";
    let instance = [line(60).repeat(5), line(3).repeat(5), line(900).repeat(5)].concat();
    let instances = Scheduling.parse(instance.repeat(125).as_bytes()).unwrap();
    assert_eq!((instances.len(), instances[124].n_keys()), (125, 100));
    // Fifty instances of 100 jobs hold as many numbers as 125 of 40.
    assert_refused(Scheduling, &instance.repeat(50), 750, "125 instances of 100 jobs");
    assert_eq!(parse(Scheduling, &SCHEDULING[2..]), parse(Scheduling, SCHEDULING));
}

#[test]
fn a_line_for_each_job_is_read_by_its_header_and_refused_without_one() {
    let (jobs, rows) =
        (parse(Scheduling, "4\n5 3 8 2\n1 2 3 1\n4 5 9 3\n"), "5 1 4\n3 2 5\n8 3 9\n2 1 3");
    for table in [
        format!("p w d\n{rows}"),
        format!("4\nP,W,D\r\n{}", rows.replace(' ', ",")),
        "Job;Due date;Processing time;Weight\na;4;5;1\nb;5;3;2\nc;9;8;3\nd;3;2;1\n".to_owned(),
    ] {
        assert_eq!(parse(Scheduling, table), jobs);
    }
    let many = "7,2,90\n".repeat(500);
    let instances = Scheduling.parse(format!("p,w,d\n{many}").as_bytes()).unwrap();
    assert_eq!((instances.len(), instances[0].n_keys()), (1, 500));
    assert_refused(Scheduling, &many, 1, "no header names the columns");
    assert_refused(Scheduling, &format!("4\n{rows}"), 2, "no header names the columns");
    assert_refused(Scheduling, &format!("p w d\n{rows}\n1 1"), 6, "job 5 has 2 values");
    assert_refused(Scheduling, &format!("5\np w d\n{rows}"), 6, "declares 5 jobs, but lists 4");
}

#[test]
fn a_cut_inside_the_last_number_is_refused_and_a_missing_line_end_is_not() {
    let lines = |line: fn(usize) -> String| (1..=12).map(line).collect::<String>();
    let cities = lines(|city| format!("\n{city} {city} {}", 40 + city));
    for (family, whole, line) in [
        (Tsp, format!("DIMENSION: 12\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION{cities}"), 15),
        (SetCover, format!("12 12\n{}{}", "1 ".repeat(12), lines(|_| "\n2 5 12".into())), 14),
        (Scheduling, format!("2{}", lines(|job| format!("\n{job:6}{:6}", 10 * job))), 13),
    ] {
        assert_eq!(parse(family, &whole), parse(family, format!("{whole}\n")));
        assert_refused(family, &whole[..whole.len() - 1], line, "cut inside its last number");
    }
}

#[test]
fn a_broken_native_file_is_refused_with_its_line_and_cause() {
    assert_refused(Knapsack, " \n", 1, "empty");
    assert_refused(Knapsack, "3 10\n6 5\n5 5\n\n", 3, "ends before the profit of item 3 of 3");
    assert_refused(Knapsack, "3 10\n6 5\n5\n8 7\n", 3, "item 2 has a profit but no weight");
    assert_refused(Knapsack, "2 10\n1 6 5\n2 5 5\n", 2, "line has three numbers");
    assert_refused(Knapsack, "2 10\n6 5\n5 5\n8 7\n", 4, "more than the 2 items");
    assert_refused(Knapsack, "1 10\n6 -5\n", 2, "negative");
    assert_refused(Knapsack, "1 10\n6 NaN\n", 2, "found \"NaN\"");
    assert_refused(Knapsack, "1 10\n6 1e300\n", 2, "beyond");
    assert_refused(Knapsack, "2 10\n6,5;5,5\n", 2, "comma in \"6,5\" is ambiguous");
    assert_refused(Scheduling, "3\n4 2 6\n1 3 2\n5 4\n", 4, "due date of job 3 of 3");
    assert_refused(Scheduling, "4 2 6\n1 3 2\n5 4\n", 3, "ends after 8 numbers");
    assert_refused(SetCover, "3 2\n7 9\n1 1\n2 1 3\n1 2\n", 4, "row 2 of 3 is 3");
    assert_refused(SetCover, &format!("{SET_COVER}1 1\n"), 6, "goes on after its 3 rows");
    assert_refused(Tsp, &TSP.replace("3 3 4.4\n", ""), 8, "city 3 of 3, but found \"EOF\"");
    assert_refused(
        Tsp,
        &TSP.replace("DIMENSION: 3", "DIMENSION: 2"),
        8,
        "more numbers than a DIMENSION of 2",
    );
    assert_refused(Tsp, &TSP.replace("3 3 4.4", "2 3 4.4"), 8, "city 2 is listed twice");
    assert_refused(Tsp, &TSP.replace("2 3 0", "2 3"), 7, "two coordinates");
    assert_refused(Tsp, &TSP.replace("EUC_2D", "XRAY1"), 4, "\"XRAY1\" is not one of");
    assert_refused(Tsp, &TSP.replace("TYPE: TSP", "TYPE: CVRP"), 2, "CVRP");
    assert_refused(Tsp, &TSP.replace("EOF", "FIXED_EDGES_SECTION"), 9, "not supported");
    assert_refused(Tsp, &table("UPPER_ROW", "1 2 3 4 5"), 5, "from city 3 to city 4");
}

#[test]
fn broken_json_is_refused_with_its_line_and_cause() {
    let good = "{\"family\": \"knapsack\",\n\"data\": {\"weights\": [5, 7],\n\"profits\": [6, 8],\n\"capacity\": 10}}";
    assert_refused(Knapsack, &good[..60], 3, "ends before the JSON is complete");
    assert_refused(Knapsack, &good.replace("6, 8", "6"), 3, "has 1 entries, but \"weights\" has 2");
    assert_refused(Knapsack, &good.replace("6, 8", "6, -8"), 3, "negative");
    assert_refused(Knapsack, &good.replace("capacity", "capacty"), 4, "capacty");
    assert_refused(Tsp, good, 1, "holds a knapsack instance");
    assert_refused(
        Tsp,
        r#"{"family": "tsp", "data": {"distances": [[0, 1], [1]]}}"#,
        1,
        "row 1 has 1 entries",
    );
    let stray =
        r#"{"family": "set-cover", "data": {"subsets": [[2]], "costs": [1], "universe_size": 2}}"#;
    assert_refused(SetCover, stray, 1, "element 2 in subset 0");
}

#[test]
fn huge_claims_deep_nesting_and_huge_files_are_refused_without_being_believed() {
    assert_refused(Knapsack, "1000000000 10\n1 1\n", 1, "from 0 to 10000000");
    assert_refused(Tsp, &table("FULL_MATRIX", "0").replace(": 4", ": 10000000"), 5, "ends before");
    assert_refused(
        Tsp,
        &format!(r#"{{"family": "tsp", "data": {}"#, "[".repeat(1_000_000)),
        1,
        "ends before",
    );
    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len(LARGEST_FILE + 1).unwrap();
    assert!(Tsp.read(file.path()).unwrap_err().cause.contains("larger than 512 MiB"));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 3_000, rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_damaged_file_gives_a_usable_instance_or_a_printable_error(
        (family, text) in prop::sample::select(&SAMPLES[..]),
        as_json: bool,
        damage in prop::collection::vec((any::<prop::sample::Index>(), prop::sample::select(&b"0129-. ,\n\x1b\xff\"]e"[..])), 1..4),
    ) {
        let mut bytes = if as_json { parse(family, text).to_json().to_string() } else { text.to_owned() }.into_bytes();
        for (place, byte) in damage {
            *place.get_mut(&mut bytes) = byte;
        }
        match family.parse(&bytes) {
            Ok(instances) => prop_assert!(instances[0].score(&instances[0].baseline()).unwrap().objective.is_finite()),
            Err(error) => prop_assert!(error.line.is_some() && !error.to_string().contains(char::is_control)),
        }
    }
}
