//! Linear models, whose solutions are a value for every variable.

/// Pricing makes at most so many rounds, and reads at most so many non-zeros.
const PRICING_ROUNDS: usize = 200;
const PRICING_WORK: usize = 10_000_000;
/// The reduced cost that leaves a variable undecided, in the first round and the last.
const SOFTNESS: [f64; 2] = [0.3, 0.015];
/// Items of unlike sizes never quite fill a row, so prices spare this share of its largest.
const SPARE: f64 = 0.15;

/// Optimise a linear objective over bounded variables, subject to linear rows.
#[derive(Clone, Debug, PartialEq)]
pub struct LinearModel {
    /// The variables, in the model's order.
    pub variables: Vec<Variable>,
    /// The coefficients of each row, by rising variable.
    pub rows: Sparse,
    /// The least that each row may add up to, or minus infinity.
    pub row_lower: Vec<f64>,
    /// The most that each row may add up to, or infinity.
    pub row_upper: Vec<f64>,
    /// The objective's coefficient of each variable.
    pub objective: Vec<f64>,
    /// What the objective adds to their sum.
    pub objective_constant: f64,
    /// Whether a higher objective is better.
    pub maximize: bool,
    /// How far a row may be past a side and still hold.
    pub tolerance: f64,
    /// The variables that are not fixed. Key `k` belongs to variable `free[k]`.
    pub free: Vec<usize>,
    /// The name of each variable. A decoder in the sandbox gets none.
    pub names: Vec<String>,
}

/// A finite domain. The bounds of an integer one are whole numbers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Variable {
    /// The least value.
    pub lower: f64,
    /// The greatest value.
    pub upper: f64,
    /// Whether it takes only whole numbers.
    pub integer: bool,
}

/// A matrix with only its non-zeros, line after line.
#[derive(Clone, Debug, PartialEq)]
pub struct Sparse {
    /// Where each line begins in `entries`, and where the last one ends.
    pub starts: Vec<usize>,
    /// Each non-zero's index within its line, and its coefficient.
    pub entries: Vec<(usize, f64)>,
}

impl LinearModel {
    /// One for each variable that is not fixed.
    pub fn n_keys(&self) -> usize {
        self.free.len()
    }

    /// The coefficients by variable: line `j` lists the rows that variable `j` is in.
    pub fn columns(&self) -> Sparse {
        let mut starts = vec![0; self.variables.len() + 1];
        self.rows.entries.iter().for_each(|&(variable, _)| starts[variable + 1] += 1);
        (1..starts.len()).for_each(|line| starts[line] += starts[line - 1]);
        let (mut next, mut entries) = (starts.clone(), vec![(0, 0.0); self.rows.entries.len()]);
        for row in 0..self.rows.lines() {
            for &(variable, coefficient) in self.rows.line(row) {
                entries[next[variable]] = (row, coefficient);
                next[variable] += 1;
            }
        }
        Sparse { starts, entries }
    }

    /// Each variable's cost after it pays for what it takes of the rows, in units of the median
    /// cost. One below zero wants to be high, whatever the model's sense.
    ///
    /// It is one pass of at most n² + n moves, on a fixed schedule. Each moves a row's price towards
    /// where the row just holds, were the variables to lean ever more sharply to what they want.
    pub fn reduced_costs(&self, domains: &[Variable]) -> Vec<f64> {
        let sizes = self.free.iter().map(|&index| self.objective[index].abs());
        let mut sizes: Vec<f64> = sizes.filter(|&size| size > 0.0).collect();
        sizes.sort_unstable_by(f64::total_cmp);
        let unit =
            sizes.get(sizes.len() / 2).unwrap_or(&1.0) * if self.maximize { -1.0 } else { 1.0 };
        let mut costs: Vec<f64> = self.objective.iter().map(|cost| cost / unit).collect();
        let (n, mut prices) = (self.n_keys(), vec![0.0; self.rows.lines()]);
        let rounds = (PRICING_WORK / (self.rows.entries.len() + 1)).min(PRICING_ROUNDS);
        let rounds = rounds.min((n * n + n) / prices.len().max(1));
        for round in 0..rounds {
            let softness =
                SOFTNESS[0] * (SOFTNESS[1] / SOFTNESS[0]).powf(round as f64 / rounds as f64);
            for (row, price) in prices.iter_mut().enumerate() {
                let (terms, largest) = (self.rows.line(row), self.rows.largest(row));
                let (mut sum, mut slope, mut spare) = (0.0, 1e-12, 0.0);
                for &(index, value) in terms {
                    let Variable { lower, upper, .. } = domains[index];
                    let share = 1.0 / (1.0 + (costs[index] / softness).min(40.0).exp());
                    sum += value * (lower + share * (upper - lower));
                    slope += value * value * (upper - lower) * share * (1.0 - share) / softness;
                    spare = if value.abs() < largest { SPARE * largest } else { spare };
                }
                let (lower, upper) = (self.row_lower[row], self.row_upper[row]);
                let spare = spare.min((upper - lower) / 2.0);
                let towards = |side: f64| *price + (sum - side) / slope;
                let wanted = towards(upper - spare).max(0.0) + towards(lower + spare).min(0.0);
                let longest = 2.0 * softness / largest;
                let step = (wanted - *price).clamp(-longest, longest);
                *price += step;
                terms.iter().for_each(|&(index, value)| costs[index] += step * value);
            }
        }
        costs
    }

    /// How far a row that adds up to `sum` is above (positive) or below (negative) what it allows.
    /// Within the tolerance it is 0.
    #[inline]
    pub fn excess(&self, row: usize, sum: f64) -> f64 {
        let (above, below) = (sum - self.row_upper[row], sum - self.row_lower[row]);
        if above > self.tolerance {
            above
        } else if below < -self.tolerance {
            below
        } else {
            0.0
        }
    }
}

impl Variable {
    /// The value that `key` stands for. Each whole number gets an equal share of the keys.
    #[inline]
    pub fn at(&self, key: f64) -> f64 {
        let width = self.upper - self.lower;
        let offset = if self.integer { (key * (width + 1.0)).floor() } else { key * width };
        (self.lower + offset).min(self.upper)
    }
}

impl Sparse {
    /// The number of lines.
    pub fn lines(&self) -> usize {
        self.starts.len() - 1
    }

    /// The non-zeros of one line.
    #[inline]
    pub fn line(&self, line: usize) -> &[(usize, f64)] {
        &self.entries[self.starts[line]..self.starts[line + 1]]
    }

    /// The largest magnitude in one line. It is above zero even if the line is empty.
    pub fn largest(&self, line: usize) -> f64 {
        self.line(line).iter().fold(1e-9, |most, term| term.1.abs().max(most))
    }

    /// The sum of one line's coefficients times `values`.
    #[inline]
    pub fn dot(&self, line: usize, values: &[f64]) -> f64 {
        self.line(line).iter().map(|&(index, coefficient)| coefficient * values[index]).sum()
    }
}
