//! Remembers what raising and lowering each key did to the cost, to aim moves at keys that matter.

use crate::random::Random;

const RECENT: usize = 256;
const TRIES_AVERAGED: u8 = 8;

pub(crate) struct KeyMemory {
    /// For lowering and for raising.
    sides: [Side; 2],
    /// Every key, from those that want to be low to those that want to be high.
    leanings: Ranking,
    /// The keys of the latest accepted moves that changed the cost.
    recent: [u32; RECENT],
    recorded: usize,
}

struct Side {
    effects: Vec<Effect>,
    /// The live keys, the smallest rise first.
    ranking: Ranking,
}

/// Keys by a rising score. The score's leading bits sit above the key's, so they sort as integers.
struct Ranking(Vec<u64>);

impl Ranking {
    fn rebuild(&mut self, scores: impl Iterator<Item = (usize, f64)>) {
        self.0.clear();
        self.0.extend(scores.map(|(key, score)| {
            let rising = if score < 0.0 { !score.to_bits() } else { score.to_bits() | 1 << 63 };
            rising >> 32 << 32 | key as u64
        }));
        self.0.sort_unstable();
    }
}

/// What moving one key in one direction is known to do.
#[derive(Clone, Copy)]
struct Effect {
    /// The rise in cost, smoothed over tries. A gain counts as no rise.
    rise: f64,
    tries: u8,
    /// Whether the move would change the cost at all, as far as is known.
    live: bool,
}

impl KeyMemory {
    pub fn new(n_keys: usize) -> Self {
        let unknown = Effect { rise: 0.0, tries: 0, live: false };
        let side = || Side {
            effects: vec![unknown; n_keys],
            ranking: Ranking(Vec::with_capacity(n_keys)),
        };
        Self {
            sides: [side(), side()],
            leanings: Ranking(Vec::with_capacity(n_keys)),
            recent: [0; RECENT],
            recorded: 0,
        }
    }

    /// A key that lately took part in a change.
    #[inline]
    pub fn recent(&self, random: &mut Random) -> Option<usize> {
        (self.recorded > 0).then(|| self.recent[random.below(self.recorded.min(RECENT))] as usize)
    }

    /// Any key whose move in this direction should change the cost.
    #[inline]
    pub fn live(&self, raise: bool, random: &mut Random) -> Option<usize> {
        self.draw(raise, |count| random.below(count))
    }

    /// A live key, most likely one of those whose move raised the cost least.
    #[inline]
    pub fn promising(&self, raise: bool, random: &mut Random) -> Option<usize> {
        self.draw(raise, |count| {
            let octaves = (count / 3).max(2).ilog2() as usize;
            let best = count >> (1 + random.below(octaves));
            random.below(best.max(1))
        })
    }

    /// Takes in the rise in cost from moving one key alone.
    #[inline]
    pub fn record_effect(&mut self, key: usize, raised: bool, rise: f64) {
        let effect = &mut self.sides[usize::from(raised)].effects[key];
        effect.live = rise != 0.0;
        if effect.live {
            effect.tries = (effect.tries + 1).min(TRIES_AVERAGED);
            effect.rise += (rise.clamp(0.0, f64::MAX) - effect.rise) / f64::from(effect.tries);
        }
    }

    /// Takes in that a move of this key, alone or with others, changed the cost and was kept.
    #[inline]
    pub fn record_change(&mut self, key: usize, raised: bool) {
        self.recent[self.recorded % RECENT] = key as u32;
        self.recorded += 1;
        self.sides[usize::from(raised)].effects[key].live = false;
        self.sides[usize::from(!raised)].effects[key].live = true;
    }

    /// Ranks the keys by all that has been recorded.
    pub fn rank(&mut self) {
        for Side { effects, ranking } in &mut self.sides {
            ranking.rebuild(
                effects
                    .iter()
                    .enumerate()
                    .filter(|(_, effect)| effect.live)
                    .map(|(key, effect)| (key, effect.rise)),
            );
        }
        let [lowering, raising] = &self.sides;
        let feared = |effect: &Effect| effect.rise * f64::from(effect.live);
        let leaning = |(lowered, raised)| feared(lowered) - feared(raised);
        self.leanings
            .rebuild(lowering.effects.iter().zip(&raising.effects).map(leaning).enumerate());
    }

    /// The keys as last ranked, from those that want to be low to those that want to be high.
    pub fn leanings(&self) -> impl Iterator<Item = usize> {
        self.leanings.0.iter().map(|&entry| entry as u32 as usize)
    }

    /// The ranking ages between updates, so a key that has gone dead is drawn again a few times.
    #[inline]
    fn draw(&self, raise: bool, mut place: impl FnMut(usize) -> usize) -> Option<usize> {
        let Side { effects, ranking } = &self.sides[usize::from(raise)];
        (0..3)
            .map_while(|_| ranking.0.get(place(ranking.0.len())))
            .map(|&entry| entry as u32 as usize)
            .find(|&key| effects[key].live)
    }
}
