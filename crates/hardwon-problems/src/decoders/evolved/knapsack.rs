//! The keys force a few departures from the ratio-greedy packing of a core.

use crate::api::{Keys, Knapsack};

/// The order of the keys is not used.
pub const WANTS_ORDER: bool = false;

const GENES: usize = 8;
/// The share of a gene's range that forces nothing.
const IDLE: f64 = 0.5;

const OUT: u8 = 0;
const IN: u8 = 1;
const FORCED_OUT: u8 = 2;
const FORCED_IN: u8 = 3;
const NONE: usize = usize::MAX;

#[derive(Clone, Copy)]
struct Item {
    id: usize,
    weight: f64,
    profit: f64,
    /// Whether the item comes before the break item in ratio order.
    early: bool,
}

fn ratio(item: &Item) -> f64 {
    if item.weight > 0.0 { item.profit / item.weight } else { f64::INFINITY }
}

/// The settled items, the core and scratch space.
#[derive(Clone)]
pub struct Plan {
    /// Items that are always packed.
    fixed: Vec<usize>,
    /// The capacity that they leave.
    room: f64,
    /// The undecided items, by rising weight.
    core: Vec<Item>,
    /// Core positions by falling ratio.
    by_ratio: Vec<usize>,
    /// Core positions by rising absolute reduced cost.
    by_cost: Vec<usize>,
    /// Scratch space, reset by every decode.
    state: Vec<u8>,
}

fn ratio_order(items: &[Item]) -> Vec<usize> {
    let ratios: Vec<f64> = items.iter().map(ratio).collect();
    let mut order: Vec<usize> = (0..items.len()).collect();
    order.sort_by(|&a, &b| ratios[b].total_cmp(&ratios[a]));
    order
}

/// One pass: applies the best single addition or one-for-one exchange.
fn exchange(items: &[Item], state: &mut [u8], room: &mut f64) -> bool {
    let mut next = 0;
    let mut top = NONE;
    let mut top_profit = 0.0;
    while next < items.len() && items[next].weight <= *room {
        if state[next] == OUT && items[next].profit > top_profit {
            top = next;
            top_profit = items[next].profit;
        }
        next += 1;
    }
    let mut gain = top_profit;
    let mut enter = top;
    let mut leave = NONE;
    for (at, item) in items.iter().enumerate() {
        if state[at] != IN {
            continue;
        }
        let reach = *room + item.weight;
        while next < items.len() && items[next].weight <= reach {
            if state[next] == OUT && items[next].profit > top_profit {
                top = next;
                top_profit = items[next].profit;
            }
            next += 1;
        }
        if top_profit - item.profit > gain {
            gain = top_profit - item.profit;
            enter = top;
            leave = at;
        }
    }
    if enter == NONE {
        return false;
    }
    if leave != NONE {
        state[leave] = OUT;
        *room += items[leave].weight;
    }
    state[enter] = IN;
    *room -= items[enter].weight;
    true
}

/// Greedy construction, then at most two passes.
fn complete(items: &[Item], order: &[usize], state: &mut [u8], mut room: f64) {
    for &at in order {
        if state[at] == OUT && items[at].weight <= room {
            state[at] = IN;
            room -= items[at].weight;
        }
    }
    if exchange(items, state, &mut room) {
        exchange(items, state, &mut room);
    }
}

/// Settles the items whose reduced cost is too great to pay.
pub fn prepare(instance: &Knapsack) -> Plan {
    // Half of the rounding allowance is kept as a margin.
    let capacity = instance.capacity + 0.5 * (instance.limit() - instance.capacity);
    let mut items: Vec<Item> = (0..instance.weights.len())
        .map(|id| Item {
            id,
            weight: instance.weights[id],
            profit: instance.profits[id],
            early: false,
        })
        .filter(|item| item.profit > 0.0 && item.weight <= capacity)
        .collect();
    items.sort_by(|a, b| a.weight.total_cmp(&b.weight));
    let order = ratio_order(&items);

    // The fractional bound and the price of capacity.
    let mut left = capacity;
    let mut upper = 0.0;
    let mut price = 0.0;
    for &at in &order {
        if items[at].weight > left {
            price = ratio(&items[at]);
            upper += price * left;
            break;
        }
        left -= items[at].weight;
        upper += items[at].profit;
        items[at].early = true;
    }

    // One feasible packing bounds the reduced cost worth paying.
    let mut state = vec![OUT; items.len()];
    complete(&items, &order, &mut state, capacity);
    let mut lower = 0.0;
    for (item, &mark) in items.iter().zip(&state) {
        if mark == IN {
            lower += item.profit;
        }
    }
    let gap = f64::max(upper - lower, 0.0) + 1e-9 * upper;
    let cost = |item: &Item| f64::abs(item.profit - price * item.weight);

    let mut fixed = Vec::new();
    let mut core: Vec<Item> = Vec::new();
    let mut room = capacity;
    for item in &items {
        if cost(item) <= gap {
            core.push(*item);
        } else if item.early && item.weight <= room {
            room -= item.weight;
            fixed.push(item.id);
        }
    }
    fixed.sort_unstable();

    let by_ratio = ratio_order(&core);
    let mut by_cost: Vec<usize> = (0..core.len()).collect();
    by_cost.sort_by(|&a, &b| cost(&core[a]).total_cmp(&cost(&core[b])));
    state.truncate(core.len());
    Plan { fixed, room, core, by_ratio, by_cost, state }
}

/// Forces the items that the genes name, and completes the packing.
pub fn decode(keys: Keys, plan: &mut Plan, out: &mut Vec<usize>) {
    out.extend_from_slice(&plan.fixed);
    let count = plan.core.len();
    if count == 0 {
        return;
    }

    // Each gene is the sum of every eighth key, modulo one.
    let mut genes = [0.0f64; GENES];
    let mut chunks = keys.chunks_exact(GENES);
    for chunk in &mut chunks {
        for lane in 0..GENES {
            genes[lane] += chunk[lane];
        }
    }
    for (gene, &key) in genes.iter_mut().zip(chunks.remainder()) {
        *gene += key;
    }

    plan.state.fill(OUT);
    let mut room = plan.room;
    for gene in genes {
        let value = gene.fract();
        if value < IDLE {
            continue;
        }
        // Items of low reduced cost are picked more often.
        let t = (value - IDLE) / (1.0 - IDLE);
        let rank = ((t * t * count as f64) as usize).min(count - 1);
        let at = plan.by_cost[rank];
        if plan.state[at] != OUT {
            continue;
        }
        let item = plan.core[at];
        if item.early {
            plan.state[at] = FORCED_OUT;
        } else if item.weight <= room {
            plan.state[at] = FORCED_IN;
            room -= item.weight;
        }
    }

    complete(&plan.core, &plan.by_ratio, &mut plan.state, room);
    for (item, &mark) in plan.core.iter().zip(&plan.state) {
        if mark == IN || mark == FORCED_IN {
            out.push(item.id);
        }
    }
}
