//! Shares the budget among proposers, by what each has gained for its cost.

use serde::{Deserialize, Serialize};

use crate::{Cost, Digest, unit};

/// What one more attempt leaves of the weight of earlier ones: gains shrink as a run goes on.
const MEMORY: f64 = 0.95;
/// The share that is split evenly, so that a proposer which begins badly can come back.
const EVEN_SHARE: f64 = 0.1;
/// What a slot and its evaluation count for, beside the average call.
const SLOT_COST: f64 = 0.25;

/// One proposer's record.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Account {
    /// Its requests.
    pub turns: u32,
    /// Its candidates that were better than their parents.
    pub improvements: u32,
    /// What its calls were charged.
    pub charged: Cost,
    recent_gain: f64,
    recent_attempts: f64,
}

impl Account {
    pub(super) fn earn(&mut self, gain: f64) {
        self.improvements += u32::from(gain > 0.0);
        self.recent_gain = MEMORY * self.recent_gain + gain.clamp(0.0, 1e150);
        self.recent_attempts = MEMORY * self.recent_attempts + 1.0;
    }
}

/// The index of the proposer to ask.
pub(crate) fn choose_proposer(accounts: &[Account], luck: Digest) -> usize {
    if let Some(untried) = accounts.iter().position(|account| account.turns == 0) {
        return untried;
    }
    let count = accounts.len() as f64;
    let price = |account: &Account, unit| account.charged.amount(unit) / f64::from(account.turns);
    // Dollars decide, unless some call's price is unknown.
    let is_priced =
        accounts.iter().all(|account| account.charged.amount(unit::UNPRICED_CALLS) == 0.0);
    let unit = if is_priced { unit::USD } else { unit::TOKENS };
    let usual_price = accounts.iter().map(|account| price(account, unit)).sum::<f64>() / count;
    let usual_gain = accounts
        .iter()
        .map(|account| account.recent_gain / account.recent_attempts.max(1.0))
        .sum::<f64>()
        / count;
    let value = |account: &Account| {
        // One usual attempt is added to each record, so that a short one isn't taken at its word.
        let gain = if usual_gain > 0.0 {
            (account.recent_gain / usual_gain + 1.0) / (account.recent_attempts + 1.0)
        } else {
            1.0
        };
        (gain
            / (SLOT_COST
                + if usual_price > 0.0 { price(account, unit) / usual_price } else { 0.0 }))
        .powi(2)
    };
    let total: f64 = accounts.iter().map(value).sum();
    let mut left = luck.draw("proposer", 0) as f64 / u64::MAX as f64;
    let is_drawn = |account: &Account| {
        left -= EVEN_SHARE / count + (1.0 - EVEN_SHARE) * value(account) / total;
        left < 0.0
    };
    accounts.iter().position(is_drawn).unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn share_of_first(records: [(f64, f64); 2]) -> f64 {
        let accounts = records.map(|(gain, usd)| {
            let mut account = Account {
                turns: 20,
                charged: Cost::of(unit::USD, 20.0 * usd),
                ..Account::default()
            };
            (0..20).for_each(|_| account.earn(gain));
            account
        });
        (0..1000u32)
            .filter(|draw| choose_proposer(&accounts, Digest::of(draw.to_le_bytes())) == 0)
            .count() as f64
            / 1000.0
    }

    #[test]
    fn the_budget_follows_gain_for_cost_and_nobody_is_shut_out() {
        assert!((0.45..0.55).contains(&share_of_first([(1.0, 0.01), (1.0, 0.01)])));
        assert!((0.9..0.98).contains(&share_of_first([(1.0, 0.01), (0.0, 0.01)])));
        assert!(share_of_first([(1.0, 0.001), (2.0, 0.1)]) > 0.8);
    }
}
