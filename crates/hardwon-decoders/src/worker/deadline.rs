//! A model's job has one allowance for loading, preparation, construction and checking.

use hardwon_core::Reason;

use super::order::Judgement;

const EVIDENCE_SECONDS: f64 = 0.05;
/// Each witness is decoded in both processes and then scored, and the last call runs over.
const CALLS_TO_CHECK: f64 = 16.0;

/// What is left of `allowance` for the search, whose clock showed `prepared` before its first call
/// and `called` after it. The check prepares the decoder once more.
pub(super) fn search_seconds(allowance: f64, loading: f64, prepared: f64, called: f64) -> f64 {
    let checking = prepared + CALLS_TO_CHECK * (called - prepared);
    (allowance - EVIDENCE_SECONDS.min(allowance / 2.0) - loading - checking).max(0.0)
}

pub(super) fn refuse_overrun(allowance: f64, used: f64) -> Judgement<()> {
    match used <= allowance {
        true => Ok(()),
        false => Err(Reason::Limit.because(format!(
            "loading, preparation, construction and checking took {used:.3} s, past the allowance of {allowance} s"
        ))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_search_gets_what_loading_checking_and_evidence_leave() {
        assert_eq!(search_seconds(1.0, 0.0, 0.0, 0.0), 0.95);
        assert_eq!(search_seconds(0.06, 0.0, 0.0, 0.0), 0.03);
        assert!((search_seconds(1.0, 0.2, 0.1, 0.11) - 0.49).abs() < 1e-12);
        assert_eq!(search_seconds(1.0, 2.0, 0.0, 0.0), 0.0);
        assert!(refuse_overrun(1.0, 1.0).is_ok() && refuse_overrun(1.0, 1.001).is_err());
    }
}
