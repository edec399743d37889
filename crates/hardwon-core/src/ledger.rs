//! What a run may spend, has reserved and has spent. It is pure arithmetic: the journal records it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Cost, Error, ErrorKind, Result};

/// What a piece of work is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Purpose {
    /// The snapshot, the sandbox's qualification and exact references.
    SetUp,
    /// Building, testing and measuring the baseline and other controls.
    Baseline,
    /// Proposal slots and model calls.
    Proposal,
    /// Cataloguing source, and reading and admitting edits.
    Catalog,
    /// Building candidates.
    Build,
    /// Testing and measuring candidates on public cases.
    Verify,
    /// The sealed comparison.
    Confirmation,
    /// Deciding and saving the verdict.
    Saving,
}

/// Charges, with what was measured kept apart from what is only an upper bound.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Totals {
    /// What receipts reported.
    pub measured: Cost,
    /// The reserved maximum of work that has no receipt.
    pub unknown: Cost,
}

impl Totals {
    /// All that counts against the budget.
    pub fn charged(&self) -> Cost {
        self.measured.clone() + &self.unknown
    }

    fn add(&mut self, other: &Self) {
        self.measured += &other.measured;
        self.unknown += &other.unknown;
    }
}

/// A budget and its use. To share one among runs, open each with the ledger that the last left.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Ledger {
    limits: Cost,
    control_limits: Cost,
    held_back: Cost,
    open: BTreeMap<String, (Purpose, Cost)>,
    settled: BTreeMap<Purpose, Totals>,
    reservations: u64,
}

impl Ledger {
    /// A ledger with nothing spent. A unit that `limits` doesn't name is counted but unlimited.
    pub fn new(limits: Cost) -> Self {
        Self { limits, ..Self::default() }
    }

    /// Gives set-up, the baseline and other controls a budget of their own in these units.
    pub fn with_control_limits(self, control_limits: Cost) -> Self {
        Self { control_limits, ..self }
    }

    /// The budget.
    pub fn limits(&self) -> &Cost {
        &self.limits
    }

    /// The controls' own budget.
    pub fn control_limits(&self) -> &Cost {
        &self.control_limits
    }

    /// The charges for each purpose. An open reservation counts as unknown.
    pub fn by_purpose(&self) -> BTreeMap<Purpose, Totals> {
        let mut accounts = self.settled.clone();
        for (purpose, maximum) in self.open.values() {
            accounts.entry(*purpose).or_default().unknown += maximum;
        }
        accounts
    }

    /// All charges.
    pub fn total(&self) -> Totals {
        let mut total = Totals::default();
        self.by_purpose().values().for_each(|account| total.add(account));
        total
    }

    /// How much of `unit` work for `purpose` can still reserve.
    pub fn available(&self, purpose: Purpose, unit: &str) -> f64 {
        let apart = |purpose| {
            matches!(purpose, Purpose::SetUp | Purpose::Baseline)
                && self.control_limits.get(unit).is_some()
        };
        let limits = if apart(purpose) { &self.control_limits } else { &self.limits };
        let Some(limit) = limits.get(unit) else {
            return f64::INFINITY;
        };
        let accounts = self.by_purpose();
        let sharing = accounts.iter().filter(|(other, _)| apart(**other) == apart(purpose));
        let charged: f64 = sharing.map(|(_, account)| account.charged().amount(unit)).sum();
        let held_back = match purpose {
            Purpose::SetUp | Purpose::Confirmation | Purpose::Saving => 0.0,
            _ if apart(purpose) => 0.0,
            _ => self.held_back.amount(unit),
        };
        (limit - charged - held_back).max(0.0)
    }

    /// Fails, saying what is short, unless `maximum` can be reserved for `what`.
    pub fn check_room(&self, purpose: Purpose, what: &str, maximum: &Cost) -> Result<()> {
        for (unit, amount) in maximum.iter() {
            if !(amount.is_finite() && amount >= 0.0) {
                return Err(Error::infrastructure(format!("{what} asked for {amount} {unit}")));
            }
            let available = self.available(purpose, unit);
            if amount > available {
                let [amount, available] = [amount, available].map(|n| (n * 1e4).round() / 1e4);
                let message = format!(
                    "{what} may need {amount} {unit}, and the budget has {available} left for it"
                );
                return Err(Error::new(ErrorKind::Budget, message)
                    .remedy("Raise that limit under [budget], and start a new run with --new."));
            }
        }
        Ok(())
    }

    /// The unit, if any, in which `measured` is more than was reserved.
    pub(crate) fn overrun(&self, maximum: &Cost, measured: &Cost) -> Option<String> {
        let is_bounded = |unit| maximum.get(unit).or(self.limits.get(unit)).is_some();
        let (unit, used) = measured
            .iter()
            .find(|&(unit, used)| is_bounded(unit) && used > maximum.amount(unit))?;
        Some(format!("used {used} {unit} and had reserved {}", maximum.amount(unit)))
    }

    pub(crate) fn next_reservation(&self) -> u64 {
        self.reservations + 1
    }

    pub(crate) fn purpose_of(&self, reservation: u64) -> Option<Purpose> {
        self.open.get(&reservation.to_string()).map(|&(purpose, _)| purpose)
    }

    pub(crate) fn open_reservations(&self) -> Vec<(u64, Cost)> {
        let numbered = |(id, (_, maximum)): (&String, &(Purpose, Cost))| {
            Some((id.parse().ok()?, maximum.clone()))
        };
        self.open.iter().filter_map(numbered).collect()
    }

    pub(crate) fn hold_back(&mut self, cost: Cost) {
        self.held_back = cost;
    }

    pub(crate) fn reserve(&mut self, id: u64, purpose: Purpose, maximum: Cost) {
        self.reservations = id;
        self.open.insert(id.to_string(), (purpose, maximum));
    }

    /// Returns the overrun, if there is one.
    pub(crate) fn settle(&mut self, id: u64, charge: &Totals) -> Option<String> {
        let (purpose, maximum) = self.open.remove(&id.to_string())?;
        self.charge(purpose, charge);
        self.overrun(&maximum, &charge.measured)
    }

    pub(crate) fn charge(&mut self, purpose: Purpose, charge: &Totals) {
        self.settled.entry(purpose).or_default().add(charge);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::unit::CPU_SECONDS;

    fn measured(seconds: f64) -> Totals {
        Totals { measured: Cost::cpu(seconds), ..Totals::default() }
    }

    #[test]
    fn room_held_back_is_for_the_confirmation_alone() {
        let mut ledger = Ledger::new(Cost::cpu(100.0));
        ledger.hold_back(Cost::cpu(70.0));
        assert!(ledger.check_room(Purpose::Build, "a build", &Cost::cpu(31.0)).is_err());
        assert!(ledger.check_room(Purpose::Confirmation, "it", &Cost::cpu(100.0)).is_ok());
    }

    #[test]
    fn controls_with_a_budget_of_their_own_leave_the_candidates_alone() {
        let mut ledger = Ledger::new(Cost::cpu(100.0)).with_control_limits(Cost::cpu(10.0));
        ledger.charge(Purpose::Baseline, &measured(8.0));
        ledger.charge(Purpose::Build, &measured(1.0));
        assert_eq!(ledger.available(Purpose::Baseline, CPU_SECONDS), 2.0);
        assert_eq!(ledger.available(Purpose::Build, CPU_SECONDS), 99.0);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn work_within_its_reservations_never_passes_the_limit(
            steps in prop::collection::vec((0u32..40, prop::option::of(0u32..=4)), 0..40),
        ) {
            let mut ledger = Ledger::new(Cost::cpu(100.0));
            let mut expected = 0.0;
            for (maximum, quarters_used) in steps {
                let maximum = f64::from(maximum);
                let fits = ledger.check_room(Purpose::Build, "work", &Cost::cpu(maximum)).is_ok();
                prop_assert_eq!(fits, expected + maximum <= 100.0);
                if fits {
                    let id = ledger.next_reservation();
                    ledger.reserve(id, Purpose::Build, Cost::cpu(maximum));
                    let used = quarters_used.map(|quarters| maximum * f64::from(quarters) / 4.0);
                    prop_assert_eq!(used.and_then(|used| ledger.settle(id, &measured(used))), None);
                    expected += used.unwrap_or(maximum);
                }
                prop_assert_eq!(ledger.total().charged().amount(CPU_SECONDS), expected);
            }
        }
    }
}
