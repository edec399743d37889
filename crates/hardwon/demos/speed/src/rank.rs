/// Most frequent first, then in alphabetical order.
pub fn rank(counts: Vec<(&str, usize)>) -> Vec<(&str, usize)> {
    let mut ranked: Vec<(&str, usize)> = Vec::new();
    for (word, count) in counts {
        let goes_after = |&(other, n): &(&str, usize)| n > count || n == count && other < word;
        let place = ranked.iter().take_while(|entry| goes_after(entry)).count();
        ranked.insert(place, (word, count));
    }
    ranked
}
