//! The public instances in `../shared/instances`, where that folder exists.

use std::collections::HashMap;
use std::path::Path;

use hardwon_problems::{BuiltIn, Family, solve};
use hardwon_rko::Search;

#[test]
fn every_public_instance_reads_and_its_best_known_value_is_approached_but_never_beaten() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/instances");
    let Ok(table) = std::fs::read_to_string(folder.join("best_known.csv")) else {
        return eprintln!("skipped: ../shared/instances is absent");
    };
    let (mut files, mut checked) = (HashMap::new(), 0);
    for row in table.lines().skip(1) {
        let [file, index, _, value, _] = row.split(',').collect::<Vec<_>>()[..] else {
            panic!("bad row {row}")
        };
        let family = match file.split('/').next().unwrap() {
            "weighted_tardiness" => Family::Scheduling,
            "gap" | "mip" => continue,
            name => name.parse().unwrap(),
        };
        let instances =
            files.entry(file).or_insert_with(|| family.read(&folder.join(file)).unwrap());
        let (instance, best) =
            (&instances[index.parse().unwrap_or(1) - 1], value.parse::<f64>().unwrap());

        // A misread instance would be far off, or beat the record.
        let evaluations = if family == Family::Scheduling { 20_000 } else { 2_000 };
        let search = Search::new(instance.n_keys()).evaluations(evaluations);
        let score = solve(instance, BuiltIn::Default, search, 1, None).unwrap().score;
        let loss = instance.sense().loss(score.objective, best);
        let is_near = loss < 0.15
            || score.objective - best < 500.0 && family == Family::Scheduling && best > 0.0;
        assert!(score.is_feasible() && loss > -1e-7 && is_near, "{row}: {score:?}");
        if instance.n_keys() <= 1_000
            && let Some(exact) = instance.exact()
        {
            assert!(instance.sense().loss(exact, best).abs() < 1e-7, "{row}: {exact}");
        }
        checked += 1;
    }
    assert!(checked > 0);
}
