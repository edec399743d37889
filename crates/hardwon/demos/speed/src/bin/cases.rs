//! Prints a text of made-up words for the seed in its argument.

fn main() {
    let mut state: u64 =
        std::env::args().nth(1).and_then(|seed| seed.parse().ok()).expect("a seed");
    let mut below = |bound: u64| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 33) % bound
    };
    let mut vocabulary = Vec::new();
    for _ in 0..1200 + below(600) {
        let letters = (0..3 + below(5)).map(|_| char::from(b'a' + below(26) as u8));
        vocabulary.push(letters.collect::<String>());
    }
    let size = vocabulary.len() as u64;
    let words: Vec<&str> = (0..5 * size).map(|_| &*vocabulary[below(size) as usize]).collect();
    println!("{}", words.join(" "));
}
