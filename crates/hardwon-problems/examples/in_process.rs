//! Runs a built-in decoder with no sandbox, for `benchmarks/decoders/native.py` to compare with.
//!
//! It takes a family, a file, `seed` or `default`, seconds and a seed. It prints the decoder's source
//! and its evaluations a second as JSON.

use std::error::Error;

use hardwon_problems::{BuiltIn, Family};
use hardwon_rko::Search;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [family, file, decoder, seconds, seed] = &arguments[..] else {
        return Err("give FAMILY FILE seed|default SECONDS SEED".into());
    };
    let family: Family = family.parse()?;
    let instance = family.read(file.as_ref())?.swap_remove(0);
    let decoder = if decoder == "seed" { BuiltIn::Seed } else { BuiltIn::General };
    let outcome = Search::new(instance.n_keys())
        .seconds(seconds.parse::<f64>()?)
        .seed(seed.parse()?)
        .minimize(decoder.prepare(&instance).decoding())?;
    let rate = outcome.evaluations as f64 / outcome.elapsed.as_secs_f64();
    println!("{}", serde_json::json!({ "source": decoder.source(family), "rate": rate }));
    Ok(())
}
