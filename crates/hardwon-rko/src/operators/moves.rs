//! The guided annealer's moves. No set of them suits every decoder, so a bandit picks among many.

/// How a move picks a key.
#[derive(Clone, Copy)]
pub(crate) enum Pick {
    Any,
    /// One that lately took part in a change.
    Recent,
    /// One whose move in the direction wanted should change the cost.
    Live,
    /// A live one whose move should cost little.
    Promising,
}

/// A stretch of the order.
#[derive(Clone, Copy)]
pub(crate) enum Stretch {
    All,
    /// All that follows a key which is live for raising.
    Back,
    /// All that precedes a key which is live for lowering.
    Front,
}

#[derive(Clone, Copy)]
pub(crate) enum Move {
    /// Draws a key anew.
    Redraw(Pick),
    Mirror(Pick),
    /// Sends the first keys to the back of the order, and the second to the front.
    Send(&'static [Pick], &'static [Pick]),
    /// Shifts a key by anything from one place of the order to all of them.
    Shift(Pick),
    /// Shifts a key by a step of any fineness, for decoders that read keys as amounts.
    Nudge(Pick),
    /// Swaps two keys. The first is picked for raising, the second for lowering.
    Swap(Pick, Pick),
    /// Swaps a key with one of like value.
    SwapNear(Pick),
    /// Mirrors the interval between two keys.
    Reverse,
    /// Moves a short stretch of the order to another place.
    Rotate,
    /// Reorders keys by whether they are known to do better low or high. This hands a greedy
    /// decoder all that has been learned of its priorities in one move.
    Sort(Stretch),
}

impl Move {
    /// A rough cost beside a move of one key. Some moves pass over all keys.
    pub fn price(self, n_keys: usize) -> f64 {
        match self {
            Self::Reverse | Self::Rotate | Self::Sort(_) => 1.0 + n_keys as f64 / 1_000.0,
            _ => 1.0,
        }
    }
}

#[rustfmt::skip]
pub(crate) const MOVES: [Move; 34] = {
    use {Move::*, Pick::*};
    [
        Redraw(Any), Redraw(Recent), Redraw(Promising),
        Mirror(Any), Mirror(Recent),
        Send(&[], &[Recent]), Send(&[], &[Live]), Send(&[], &[Promising]),
        Send(&[Recent], &[]), Send(&[Live], &[]), Send(&[Promising], &[]),
        Send(&[Recent], &[Recent]), Send(&[Promising], &[Promising]),
        Send(&[Promising], &[Live]), Send(&[Live], &[Promising]),
        Send(&[Promising, Promising], &[Live]), Send(&[Live], &[Promising, Promising]),
        Send(&[Live, Live], &[Promising]), Send(&[Promising], &[Live, Live]),
        Shift(Any), Shift(Recent),
        Nudge(Any), Nudge(Recent),
        Swap(Any, Any), Swap(Recent, Any), Swap(Recent, Recent), Swap(Live, Live),
        SwapNear(Any), SwapNear(Recent),
        Reverse,
        Rotate,
        Sort(Stretch::All), Sort(Stretch::Back), Sort(Stretch::Front),
    ]
};
