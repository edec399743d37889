//! The loop that every trajectory search shares: propose a move, evaluate it, keep or undo it.

use crate::context::Context;
use crate::meter::Stop;
use crate::point::Point;
use crate::random::Random;

const MOST_MOVES_AT_ONCE: usize = 64;

/// A source of moves, and the rule that accepts them.
pub(crate) trait Walker {
    /// What the walker wants to be reminded of when it judges a move.
    type Ticket: Copy + Default;

    /// Edits the point, or returns `None` when it has no more moves.
    fn propose(&mut self, point: &mut Point, random: &mut Random) -> Option<Self::Ticket>;

    /// Whether a move that raises the cost by `rise` is acceptable.
    fn judge(&mut self, ticket: Self::Ticket, rise: f64, random: &mut Random) -> bool;
}

/// Tries up to `moves` moves.
#[inline]
pub(crate) fn walk<W: Walker>(
    context: &mut Context,
    point: &mut Point,
    walker: &mut W,
    moves: u64,
) -> Result<(), Stop> {
    if context.stage.capacity > 1 {
        return walk_in_batches(context, point, walker, moves);
    }
    for _ in 0..moves {
        let Some(ticket) = walker.propose(point, &mut context.random) else { break };
        let cost = context.evaluate(point)?;
        if walker.judge(ticket, cost - point.cost, &mut context.random) {
            point.commit(cost);
        } else {
            point.undo();
        }
    }
    Ok(())
}

/// Tries several moves from the same point in one call, and takes the best acceptable one. Any
/// others are wasted, so batches are about as long as the wait for one that changes the cost.
fn walk_in_batches<W: Walker>(
    context: &mut Context,
    point: &mut Point,
    walker: &mut W,
    mut moves: u64,
) -> Result<(), Stop> {
    let mut tickets = [W::Ticket::default(); MOST_MOVES_AT_ONCE];
    while moves > 0 {
        let wanted = (context.stage.speculation as u64).min(moves) as usize;
        let mut staged = 0;
        context.stage.clear();
        while staged < wanted.min(context.batch_room())
            && let Some(ticket) = walker.propose(point, &mut context.random)
        {
            tickets[staged] = ticket;
            context.stage.push(point.view());
            point.undo();
            staged += 1;
        }
        if staged == 0 {
            break;
        }
        context.evaluate_stage()?;
        moves -= staged as u64;

        let Context { stage, random, .. } = context;
        let mut changes = 0;
        let chosen = (0..staged)
            .map(|row| (row, stage.costs[row] - point.cost))
            .filter(|&(row, rise)| walker.judge(tickets[row], rise, random))
            .inspect(|&(_, rise)| changes += u32::from(rise != 0.0))
            .min_by(|a, b| (a.1 == 0.0).cmp(&(b.1 == 0.0)).then(a.1.total_cmp(&b.1)));
        if let Some((row, _)) = chosen {
            point.load(stage.row(row), stage.costs[row]);
        }
        let longest = stage.capacity.min(MOST_MOVES_AT_ONCE) as f64;
        stage.speculation =
            (stage.speculation * 1.05 / (1.0 + 0.08 * f64::from(changes))).clamp(2.0, longest);
    }
    Ok(())
}
