//! The greedy packing by ratio, in which keys overturn choices near the first item that didn't fit.

use crate::api::{Keys, Knapsack};

/// The keys are read one by one.
pub const WANTS_ORDER: bool = false;

/// The most items that stay open. Optimal packings rarely differ from the greedy one further out.
const CORE: usize = 400;

/// The items that are settled, and those that keys decide.
#[derive(Clone)]
pub struct Prepared {
    packed: Vec<usize>,
    room: f64,
    /// By falling ratio.
    core: Vec<Item>,
    /// Items past the core that may still fill a gap, by falling ratio.
    fillers: Vec<Item>,
    skipped: Vec<Item>,
}

#[derive(Clone, Copy)]
struct Item {
    index: usize,
    weight: f64,
    /// Below one half, a lower key asks for the item. Above one half, a higher key puts it off.
    threshold: f64,
}

/// Settles the items whose choice is clear.
pub fn prepare(instance: &Knapsack) -> Prepared {
    let Knapsack { weights, profits, .. } = instance;
    let mut order: Vec<usize> = instance.by_ratio().into_iter().map(|item| item as usize).collect();
    order.retain(|&item| weights[item] <= instance.limit());
    let mut slack = instance.limit();
    let split = order.iter().position(|&item| {
        let fits = weights[item] <= slack;
        slack -= if fits { weights[item] } else { 0.0 };
        !fits
    });
    let Some(split) = split else {
        return Prepared {
            packed: order,
            room: slack,
            core: Vec::new(),
            fillers: Vec::new(),
            skipped: Vec::new(),
        };
    };

    // Overturning an item takes its margin off the fractional optimum, which is only `headroom`
    // above the greedy packing. So an item with a greater margin is settled.
    let price = profits[order[split]] / weights[order[split]];
    let margin = |place: usize| (profits[order[place]] - price * weights[order[place]]).abs();
    let headroom = price * slack * (1.0 + 1e-9);
    let mut open: Vec<usize> =
        (0..order.len()).filter(|&place| margin(place) <= headroom || place == split).collect();
    open.sort_by(|&a, &b| {
        margin(a).total_cmp(&margin(b)).then(a.abs_diff(split).cmp(&b.abs_diff(split)))
    });
    // Each side gets half the core, however many ties the other has.
    let mut thresholds = vec![None; order.len()];
    for before in [true, false] {
        for (rank, &place) in
            open.iter().filter(|&&place| (place < split) == before).take(CORE / 2).enumerate()
        {
            let overturn = 0.45 / (1.0 + rank as f64 / 4.0);
            thresholds[place] = Some(if before { 1.0 - overturn } else { overturn });
        }
    }

    let mut prepared = Prepared {
        packed: Vec::new(),
        room: instance.limit(),
        core: Vec::new(),
        fillers: Vec::new(),
        skipped: Vec::new(),
    };
    for (place, &index) in order.iter().enumerate() {
        let item = |threshold| Item { index, weight: weights[index], threshold };
        match thresholds[place] {
            Some(threshold) => prepared.core.push(item(threshold)),
            None if place < split => {
                prepared.packed.push(index);
                prepared.room -= weights[index];
            }
            None if weights[index] <= slack => prepared.fillers.push(item(0.0)),
            None => {}
        }
    }
    prepared.skipped = prepared.core.clone();
    prepared
}

/// Packs the items that keys ask for, then the rest by ratio, and last those that keys put off.
pub fn decode(keys: Keys, prepared: &mut Prepared, out: &mut Vec<usize>) {
    let Prepared { packed, room, core, fillers, skipped } = prepared;
    let mut room = *room;
    let mut pack = |item: &Item, out: &mut Vec<usize>| {
        if item.weight <= room {
            room -= item.weight;
            out.push(item.index);
        }
    };
    out.extend_from_slice(packed);
    skipped.clear();
    // These go first, so that an item that its key asks for pushes out the marginal ones.
    for item in core.iter().filter(|item| item.threshold < 0.5 && keys[item.index] < item.threshold)
    {
        pack(item, out);
    }
    for item in core.iter() {
        match (item.threshold > 0.5, keys[item.index] < item.threshold) {
            (true, true) | (false, false) => pack(item, out),
            (true, false) => skipped.push(*item),
            (false, true) => {}
        }
    }
    skipped.iter().chain(fillers.iter()).for_each(|item| pack(item, out));
}
