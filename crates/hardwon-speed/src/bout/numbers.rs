//! Compares answers whose numbers may differ a little.

/// Two numbers are close if they differ by no more than either bound.
#[derive(Clone, Copy)]
pub(super) struct Tolerance {
    /// A share of the baseline's number.
    pub relative: f64,
    pub absolute: f64,
}

impl Tolerance {
    /// Where `given` first strays, as an offset into each. All but finite fractions must be the same.
    pub fn first_excess(self, expected: &[u8], given: &[u8]) -> Option<[usize; 2]> {
        let (mut wanted, mut got, mut offsets) = (words(expected), words(given), [0, 0]);
        loop {
            match (wanted.next(), got.next()) {
                (None, None) => return None,
                (Some(a), Some(b)) if a == b || self.is_close(a, b) => {
                    offsets = [offsets[0] + a.len(), offsets[1] + b.len()]
                }
                _ => return Some(offsets),
            }
        }
    }

    fn is_close(self, expected: &[u8], given: &[u8]) -> bool {
        // Counts and identifiers are never nearly right.
        let is_whole = |word: &[u8]| word.iter().all(|&byte| byte.is_ascii_digit() || byte == b'-');
        match (number(expected), number(given)) {
            (Some(a), Some(b)) if a.is_finite() && b.is_finite() => {
                (a == b && a == 0.0)
                    || !(is_whole(expected) && is_whole(given))
                        && (a - b).abs() <= self.absolute.max(self.relative * a.abs())
            }
            _ => false,
        }
    }
}

/// How often an answer says NaN or infinity, in any spelling.
pub(crate) fn count_non_finite(answer: &[u8]) -> usize {
    // Hashes and long integers can look like numbers too large for a float.
    let is_overflow = |word: &[u8]| word.contains(&b'.') || word.len() < 8;
    let is_non_finite = |word: &&[u8]| {
        number(word).is_some_and(|value| !value.is_finite())
            && (is_overflow(word) || !word.iter().any(u8::is_ascii_digit))
    };
    words(answer).filter(is_non_finite).count()
}

fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let is_inside = |byte: &u8| byte.is_ascii_alphanumeric() || b"_.+-".contains(byte);
    text.chunk_by(move |a, b| is_inside(a) == is_inside(b))
}

fn number(word: &[u8]) -> Option<f64> {
    std::str::from_utf8(word).ok()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_finite_fractions_may_differ() {
        let tolerance = Tolerance { relative: 1e-6, absolute: 0.0 };
        let passes = |expected: &str, given: &str| {
            tolerance.first_excess(expected.as_bytes(), given.as_bytes()).is_none()
        };
        assert!(passes("[1.0, 2e3, nan] ok\n", "[1.0000001, 2000, nan] ok\n"));
        for (expected, given) in [
            ("1.0", "1.00001"),
            ("1.0", "nan"),
            ("nan", "1.0"),
            ("inf", "1e308"),
            ("inf", "-inf"),
            ("1.0", "1e999"),
            ("10000000", "10000001"),
            ("1e-12", "0.0"),
            ("1.0 2.0", "1.0"),
            ("a 1.0", "b 1.0"),
        ] {
            assert!(!passes(expected, given), "{expected} {given}");
        }
    }

    #[test]
    fn every_spelling_of_a_non_finite_number_is_counted_and_no_word() {
        assert_eq!(
            count_non_finite(b"NaN,-nan [inf] -Infinity 1e999 information banana 12345e678901"),
            5
        );
    }
}
