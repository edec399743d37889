//! Instances, task files and bundles.

use std::fs;
use std::process::Command;

use hardwon::{Example, TaskFile};
use hardwon_core::Digest;
use hardwon_decoders::{Bundle, Manifest};
use hardwon_problems::linear::Effort;
use hardwon_problems::{BuiltIn, Family, solve_with};
use hardwon_rko::Search;
use serde_json::{Value, json};

use crate::fuzz;

const INSTANCES: &[(Family, &str)] = &[
    (Family::Knapsack, "3 10\n6 5\n5 5.5\n8 7\n1 0 1\n"),
    (Family::Scheduling, "3\n4 2 6\n1 3 2\n5 4 9\n"),
    (Family::Scheduling, "processing_time,due_date,weight\n4,5,1\n2,4,3\n"),
    // Both its ratio and its slack are infinite.
    (Family::Scheduling, "processing_time,due_date,weight\n1e-320,5,1\n"),
    (Family::SetCover, "3 2\n7 9\n1 1\n2 1 2\n1 2\n"),
    (
        Family::Tsp,
        "NAME: a\nTYPE: TSP\nDIMENSION: 4\nEDGE_WEIGHT_TYPE: GEO\nNODE_COORD_SECTION\n1 0 0\n2 3 0\n3 3 4.4\n4 1 9\nEOF\n",
    ),
    (
        Family::Tsp,
        "DIMENSION: 4\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: UPPER_ROW\nEDGE_WEIGHT_SECTION\n1 2 3\n4 5\n6\nEOF\n",
    ),
    (
        Family::LinearModel,
        "NAME a\nOBJSENSE\n MAX\nROWS\n N gain\n L r\n E e\nCOLUMNS\n m 'MARKER' 'INTORG'\n x gain 3 r 1\n m 'MARKER' 'INTEND'\n y gain -1 e 2\n \
         z e 1 r 1\nRHS\n s gain -10 r 4\n s e 2\nRANGES\n s r 3\nBOUNDS\n UP b x 3\n LO b y -1\n BV b z\nENDATA\n",
    ),
    (
        Family::LinearModel,
        "\\ note\nMaximize\n gain: 3x + 2 s - y + 10\nSubject To\n r: 1 <= x + s <= 4\n e: 2e+0 y - s + b = 2\nBounds\n x <= 3\n -1 <= s <= 9\nGeneral\n x s\nBinary\n b\nEnd\n",
    ),
];

#[test]
fn an_instance_is_refused_in_printable_words_or_can_be_solved() {
    let mut seeds = Vec::new();
    for &(family, text) in INSTANCES {
        let as_json = family.parse(text.as_bytes()).unwrap()[0].to_json().to_string();
        seeds.extend([(family, text.into()), (family, as_json.into_bytes())]);
    }
    fuzz(20_000, &seeds, |family, bytes| match family.parse(bytes) {
        Ok(instances) => {
            let search = Search::new(instances[0].n_keys()).evaluations(4);
            let solved =
                solve_with(&instances[0], BuiltIn::Default, search, Effort::default()).unwrap();
            assert!(solved.score.objective.is_finite());
            true
        }
        Err(error) => {
            assert!(
                !error.remedy.is_empty() && !error.to_string().contains(char::is_control),
                "{error:?}"
            );
            false
        }
    });
}

#[test]
fn a_task_file_is_read_or_refused_with_a_remedy() {
    let task = |name: &String| {
        let folder = tempfile::tempdir().unwrap();
        Example::named(name).unwrap().write_to(folder.path()).unwrap();
        ((), fs::read(folder.path().join("hardwon.toml")).unwrap())
    };
    let seeds: Vec<_> = Example::names().iter().map(task).collect();
    fuzz(3000, &seeds, |(), bytes| {
        TaskFile::parse(&String::from_utf8_lossy(bytes))
            .inspect_err(|error| assert!(error.remedy.is_some()))
            .is_ok()
    });
}

/// The hashes are made to fit again, or they would stop every input at the door.
#[test]
fn a_bundle_never_gives_another_decoder_than_its_evidence_names() {
    let folder = tempfile::tempdir().unwrap();
    let archive = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/formats/1.tar.gz");
    assert!(
        Command::new("tar")
            .args(["-xf", archive, "bundle"])
            .current_dir(&folder)
            .status()
            .unwrap()
            .success()
    );
    let bundle = folder.path().join("bundle");
    let seeds = ["manifest.json", "evidence.jsonl", "decoder.py"]
        .map(|name| (name, fs::read(bundle.join(name)).unwrap()));
    let original = Bundle::open(&bundle).unwrap().manifest;
    fuzz(150, &seeds, |&damaged, bytes| {
        let content =
            |index: usize| if seeds[index].0 == damaged { bytes } else { &seeds[index].1 };
        (0..3).for_each(|index| fs::write(bundle.join(seeds[index].0), content(index)).unwrap());
        if let Ok(Value::Object(mut fields)) = serde_json::from_slice(content(0))
            && fields.remove("sha256").is_some()
            && let Ok(mut manifest) = serde_json::from_value::<Manifest>(fields.into())
        {
            for (path, digest) in &mut manifest.files {
                *digest = fs::read(bundle.join(path)).map_or(*digest, Digest::of);
            }
            let mut sealed = json!(manifest);
            sealed["sha256"] = json!(Digest::of_value(&manifest));
            fs::write(bundle.join("manifest.json"), sealed.to_string()).unwrap();
        }
        let opened = Bundle::open(&bundle).inspect_err(|error| assert!(error.remedy.is_some()));
        opened
            .inspect(|opened| {
                assert!(opened.manifest.candidate == original.candidate && content(2) == seeds[2].1)
            })
            .is_ok()
    });
}
