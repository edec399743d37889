//! Solves for 1 s as `hardwon solve` does, but always with the general decoder, and prints the
//! objective. The benchmarks compare the evolved decoders with it.

use std::error::Error;

use hardwon_problems::{BuiltIn, Family, solve};
use hardwon_rko::Search;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [family, file, index, target @ ..] = &arguments[..] else {
        return Err("give FAMILY FILE INDEX [TARGET]".into());
    };
    let instances = family.parse::<Family>()?.read(file.as_ref())?;
    let instance = &instances[index.parse::<usize>()? - 1];
    let target = target.first().map(|target| target.parse()).transpose()?;
    let search = Search::new(instance.n_keys()).seconds(1.0);
    println!("{}", solve(instance, BuiltIn::General, search, 1, target)?.score.objective);
    Ok(())
}
