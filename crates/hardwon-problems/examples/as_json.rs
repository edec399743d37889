//! Prints the instances in a file as lines of JSON, for the other solvers in `benchmarks/engine/solvers.py`.

use std::error::Error;

use hardwon_problems::{Family, Instance};

fn main() -> Result<(), Box<dyn Error>> {
    let [family, file] = &std::env::args().skip(1).collect::<Vec<_>>()[..] else {
        return Err("give FAMILY FILE".into());
    };
    for instance in family.parse::<Family>()?.read(file.as_ref())? {
        let mut data = instance.to_json()["data"].take();
        if let Instance::Tsp(cities) = instance {
            data["table"] = cities.distances.to_table().into();
        }
        println!("{data}");
    }
    Ok(())
}
