//! Fixes a model's variables one by one while it propagates their bounds, in an order that comes
//! from reduced costs which keys bend. One more pass mends broken rows and takes plain gains.

use crate::api::{Keys, LinearModel, Sparse, Variable};

/// The keys are read one by one.
pub const WANTS_ORDER: bool = false;

/// How far a key of ¾ moves a reduced cost, in typical costs.
const BEND: f64 = 0.03;
/// A continuous variable leaves its cheap bound at keys above this.
const INTERIOR: f64 = 0.7;
/// A domain has to shrink by this share, or a cycle of rows would shave it again and again.
const LEAST_SHRINKING: f64 = 0.05;
/// Propagation reads at most so many rows for each row and variable.
const VISITS: usize = 8;
/// Exchanges are looked for in rows of up to this length.
const LONGEST_EXCHANGE: usize = 128;

/// The model by columns and with its reduced costs, and scratch space.
#[derive(Clone)]
pub struct Prepared<'a> {
    model: &'a LinearModel,
    columns: Sparse,
    /// To minimise.
    costs: Vec<f64>,
    /// In typical costs. Below zero, a variable pays for what it takes of the rows.
    merits: Vec<f64>,
    /// One over each row's largest coefficient, so that violations can be compared.
    scales: Vec<f64>,
    /// The domains and rows before any variable is fixed.
    start: (Vec<Variable>, Vec<Reach>),
    domains: Vec<Variable>,
    reaches: Vec<Reach>,
    queue: Vec<usize>,
    visits_left: usize,
    order: Vec<(f64, usize)>,
    sums: Vec<f64>,
}

/// How a row stands, given the domains.
#[derive(Clone, Copy)]
struct Reach {
    /// How far its sum may still rise from its least, and fall from its greatest.
    up: f64,
    down: f64,
    /// No term spans more than this, so with more room than that nothing follows from the row.
    widest: f64,
}

/// Propagates what holds for any keys, and prices the rows.
pub fn prepare(model: &LinearModel) -> Prepared<'_> {
    let (rows, sign) = (0..model.rows.lines(), if model.maximize { -1.0 } else { 1.0 });
    let reach = |row: usize| {
        let mut reach =
            Reach { up: model.row_upper[row], down: -model.row_lower[row], widest: 0.0 };
        for &(index, value) in model.rows.line(row) {
            let (a, b) =
                (value * model.variables[index].lower, value * model.variables[index].upper);
            (reach.up, reach.down) = (reach.up - a.min(b), reach.down + a.max(b));
        }
        reach
    };
    let mut prepared = Prepared {
        model,
        columns: model.columns(),
        costs: model.objective.iter().map(|cost| sign * cost).collect(),
        merits: Vec::new(),
        scales: rows.clone().map(|row| 1.0 / model.rows.largest(row)).collect(),
        start: Default::default(),
        domains: model.variables.clone(),
        reaches: rows.clone().map(reach).collect(),
        queue: rows.collect(),
        visits_left: VISITS * (model.rows.lines() + model.n_keys()),
        order: Vec::new(),
        sums: vec![0.0; model.rows.lines()],
    };
    prepared.propagate();
    prepared.start = (prepared.domains.clone(), prepared.reaches.clone());
    prepared.merits = model.reduced_costs(&prepared.domains);
    prepared
}

/// Gives a value for every variable.
pub fn decode(keys: Keys, prepared: &mut Prepared, out: &mut Vec<f64>) {
    let (model, mut order) = (prepared.model, std::mem::take(&mut prepared.order));
    prepared.domains.copy_from_slice(&prepared.start.0);
    prepared.reaches.copy_from_slice(&prepared.start.1);
    prepared.visits_left = VISITS * (model.rows.lines() + model.n_keys());
    // Integers that pay go up, the best first. The others go down, the worst first, so that the
    // rows force the least bad ones up. Continuous variables come last.
    for stage in 0..3 {
        order.clear();
        for (key, &index) in model.free.iter().enumerate() {
            let domain = &prepared.domains[index];
            if domain.lower == domain.upper || domain.integer == (stage == 2) {
                continue;
            }
            // Keys near the ends overturn any cost.
            let lean = 2.0 * keys[key] - 1.0;
            let merit = prepared.merits[index] - BEND * lean / (1.0 + 1e-9 - lean.abs());
            match stage {
                0 if merit < 0.0 => order.push((merit, key)),
                0 => {}
                1 => order.push((-merit, key)),
                _ if keys[key] > INTERIOR => order.push((f64::MIN, key)),
                _ => order.push((-prepared.costs[index].abs() * (1.0 - lean), key)),
            }
        }
        order.sort_by(|a, b| a.0.total_cmp(&b.0));
        for &(_, key) in &order {
            let index = model.free[key];
            if prepared.domains[index].lower == prepared.domains[index].upper {
                continue;
            }
            let (domain, key) = (prepared.allowed(index), keys[key]);
            let inwards =
                (domain.upper - domain.lower) * (key - INTERIOR).max(0.0) / (1.0 - INTERIOR);
            let value = match stage {
                // The order takes a key's leading digits, so the amount takes later ones.
                0 => Variable { lower: domain.upper.min(domain.lower + 1.0), ..domain }
                    .at(1.0 - (key * 64.0).fract()),
                1 => domain.lower,
                _ if prepared.costs[index] < 0.0 => (domain.upper - inwards).max(domain.lower),
                _ => (domain.lower + inwards).min(domain.upper),
            };
            prepared.narrow(index, value, value);
            prepared.propagate();
        }
    }
    prepared.order = order;
    out.extend(prepared.domains.iter().map(|domain| domain.lower));
    prepared.improving_pass(out);
}

impl Prepared<'_> {
    /// The part of a domain that its rows still allow. Of the rows that can hold, the first win.
    fn allowed(&self, index: usize) -> Variable {
        let mut domain = self.domains[index];
        if domain.integer && domain.upper - domain.lower == 1.0 {
            return domain;
        }
        for &(row, value) in self.columns.line(index) {
            let (lower, upper) = self.implied(index, value, self.reaches[row]);
            domain.lower = lower.clamp(domain.lower, domain.upper);
            domain.upper = upper.clamp(domain.lower, domain.upper);
        }
        domain
    }

    /// The bounds that one row puts on a variable with this coefficient.
    #[inline]
    fn implied(&self, index: usize, value: f64, Reach { up, down, .. }: Reach) -> (f64, f64) {
        let Variable { lower, upper, integer } = self.domains[index];
        let (rise, fall) = if value > 0.0 { (up, down) } else { (down, up) };
        let steps = |room: f64| match integer {
            true => ((room.max(0.0) + self.model.tolerance) / value.abs()) as i64 as f64,
            false => room.max(0.0) / value.abs(),
        };
        ((upper - steps(fall)).max(lower), (lower + steps(rise)).min(upper))
    }

    #[inline]
    fn narrow(&mut self, index: usize, lower: f64, upper: f64) {
        let domain = &mut self.domains[index];
        let (raised, lowered) = (lower - domain.lower, domain.upper - upper);
        (domain.lower, domain.upper) = (lower, upper);
        for &(row, value) in self.columns.line(index) {
            let reach = &mut self.reaches[row];
            let (up, down) = if value > 0.0 { (raised, lowered) } else { (lowered, raised) };
            (reach.up, reach.down) = (reach.up - value.abs() * up, reach.down - value.abs() * down);
            if reach.up.min(reach.down) + self.model.tolerance < reach.widest {
                // No room is below this, so the row is queued once.
                reach.widest = f64::NEG_INFINITY;
                self.queue.push(row);
            }
        }
    }

    fn propagate(&mut self) {
        let model = self.model;
        for _ in 0..self.visits_left {
            let Some(row) = self.queue.pop() else { break };
            self.visits_left -= 1;
            self.reaches[row].widest = f64::NEG_INFINITY;
            let (mut widest, mut has_narrowed) = (0.0, false);
            for &(index, value) in model.rows.line(row) {
                let (Variable { lower, upper, integer }, reach) =
                    (self.domains[index], self.reaches[row]);
                let mut width = upper - lower;
                if width > 0.0 && value.abs() * width > reach.up.min(reach.down) + model.tolerance {
                    // Where no value fits, the variable takes one, and the row stays broken.
                    let (lower, upper) = match integer && width == 1.0 {
                        true if (reach.up < reach.down) == (value > 0.0) => (lower, lower),
                        true => (upper, upper),
                        false => self.implied(index, value, reach),
                    };
                    let lower = lower.min(upper);
                    if upper - lower < (1.0 - LEAST_SHRINKING) * width {
                        self.narrow(index, lower, upper);
                        (width, has_narrowed) = (upper - lower, true);
                    }
                }
                widest = f64::max(widest, value.abs() * width);
            }
            let reach = &mut self.reaches[row];
            if has_narrowed && widest > 0.0 && reach.up.max(reach.down).is_finite() {
                self.queue.push(row);
            } else {
                reach.widest = if widest > 0.0 { widest } else { f64::NEG_INFINITY };
            }
        }
        self.queue.clear();
    }

    /// Each broken row gets the one move that lowers violation most. Then each variable goes as far
    /// towards its cheap bound as the rows let it, or trades a step with a neighbour.
    fn improving_pass(&mut self, values: &mut [f64]) {
        let model = self.model;
        for (row, sum) in self.sums.iter_mut().enumerate() {
            // With every variable fixed, the room that is left gives the sum.
            *sum = match model.row_upper[row].is_finite() {
                true => model.row_upper[row] - self.reaches[row].up,
                false => model.rows.dot(row, values),
            };
        }
        let mut steps_left = model.n_keys();
        for row in 0..model.rows.lines() {
            let excess = model.excess(row, self.sums[row]);
            if excess == 0.0 || steps_left == 0 {
                continue;
            }
            steps_left -= 1;
            let moves = model.rows.line(row).iter().filter_map(|&(index, value)| {
                let (domain, step) = (self.start.0[index], -excess / value);
                let step = if domain.integer { step.abs().ceil().copysign(step) } else { step };
                let step = step.clamp(domain.lower - values[index], domain.upper - values[index]);
                (step != 0.0)
                    .then(|| ((self.harm(index, step), self.costs[index] * step), index, step))
            });
            let best = moves.reduce(|best, other| if other.0 < best.0 { other } else { best });
            if let Some((_, index, step)) = best.filter(|((harm, _), ..)| *harm < 0.0) {
                self.shift(index, step, values);
            }
        }
        for &index in &model.free {
            let (domain, cost) = (self.start.0[index], self.costs[index]);
            let way = if cost > 0.0 { domain.lower } else { domain.upper } - values[index];
            if way != 0.0 && cost != 0.0 {
                self.improve(index, way, values);
            }
        }
    }

    fn improve(&mut self, index: usize, way: f64, values: &mut [f64]) {
        let (model, sign, integer) = (self.model, way.signum(), self.start.0[index].integer);
        let (mut length, mut blocking) = (way.abs(), None);
        for &(row, value) in self.columns.line(index) {
            let side = if sign * value > 0.0 { model.row_upper[row] } else { model.row_lower[row] };
            let room = ((side - self.sums[row]) / (sign * value)).max(0.0);
            let room = if integer { (room + 1e-9) as i64 as f64 } else { room };
            if room < length {
                (length, blocking) = (room, Some((row, value)));
            }
        }
        if length > 0.0 {
            return self.shift(index, sign * length, values);
        }
        let is_short = |&(row, _): &(usize, f64)| model.rows.line(row).len() <= LONGEST_EXCHANGE;
        let Some((row, own)) = blocking.filter(|blocking| integer && is_short(blocking)) else {
            return;
        };
        let (harm, mut best) = (self.harm(index, sign), (0.0, index, -sign));
        self.shift(index, sign, values);
        for &(other, value) in model.rows.line(row) {
            let (domain, step) = (self.start.0[other], -(sign * own * value).signum());
            let change = self.costs[index] * sign + self.costs[other] * step;
            if change < best.0
                && other != index
                && (domain.lower..=domain.upper).contains(&(values[other] + step))
                && harm + self.harm(other, step) <= 1e-12
            {
                best = (change, other, step);
            }
        }
        self.shift(best.1, best.2, values);
    }

    /// How much a step would add to the violation.
    fn harm(&self, index: usize, step: f64) -> f64 {
        let broken = |row: usize, sum: f64| self.model.excess(row, sum).abs() * self.scales[row];
        let added = |&(row, value): &(usize, f64)| {
            broken(row, self.sums[row] + value * step) - broken(row, self.sums[row])
        };
        self.columns.line(index).iter().map(added).sum()
    }

    fn shift(&mut self, index: usize, step: f64, values: &mut [f64]) {
        let domain = self.start.0[index];
        values[index] = (values[index] + step).clamp(domain.lower, domain.upper);
        self.columns.line(index).iter().for_each(|&(row, value)| self.sums[row] += value * step);
    }
}
