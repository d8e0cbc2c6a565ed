//! Which bits of a draft to show, by the normal approximation.

use rand::RngExt;

use super::STRIPE_WEIGHT;
use super::odds::{Draft, Odds, best};
use crate::population::Field;
use crate::random::Random;

const REMASKS: usize = 4;

/// Shows only as many bits as is best: the surest first, then a sector that lids seldom hide.
pub fn masked(odds: &Odds, draft: Draft, compactness: f32, random: &mut Random) -> Draft {
    if !odds.matcher.rewards_masks() {
        return draft;
    }
    let (order, whole) = (by_worth(odds, compactness, random), draft.probe.clone());
    let showing = |count: usize| {
        let mut probe = whole.clone();
        order
            .iter()
            .skip(count.max(1))
            .for_each(|&cell| probe.cells[cell] = 0.0);
        odds.weigh(probe)
    };
    let halves = (1..=order.len().ilog2()).map(|halvings| showing(order.len() >> halvings));
    let mut draft = best([draft].into_iter().chain(halves));
    for factor in [1.4, 1.18, 1.08, 1.03] {
        let count = draft.shown() as f32;
        draft = best([
            draft,
            showing((count * factor) as usize),
            showing((count / factor) as usize),
        ]);
    }
    odds.climb(draft)
}

/// Lets the mask move too: shows the `count` bits where the chance's gradient is steepest, again
/// and again. They gather on the crests of the stripes, in the planes and rows that follow them best.
pub fn remasked(odds: &Odds, mut draft: Draft, count: usize) -> Draft {
    // The gradient knows nothing of `min_valid_bits`, for which a bit under a lid is a dead loss.
    let clear = odds.beliefs[0]
        .validity
        .map(|valid| valid * valid * valid * valid);
    let mut found = draft.clone();
    for _ in 0..REMASKS {
        let slopes = odds.gradient(&draft).times(&clear);
        let steepness = |cell: usize| slopes.cells[cell].abs();
        let steepest_first =
            |a: &usize, b: &usize| steepness(*b).total_cmp(&steepness(*a)).then(a.cmp(b));
        let mut order: Vec<usize> = (0..slopes.cells.len()).collect();
        let (_, _, hidden) = order.select_nth_unstable_by(count.max(1) - 1, steepest_first);
        let mut probe = slopes.signs();
        hidden.iter().for_each(|&cell| probe.cells[cell] = 0.0);
        draft = odds.weigh(probe);
        found = best([found, draft.clone()]);
    }
    found
}

/// The cells, from the most worth showing to the least. `compactness` favours one sector.
fn by_worth(odds: &Odds, compactness: f32, random: &mut Random) -> Vec<usize> {
    let (belief, geometry) = (&odds.beliefs[0], odds.texture.geometry());
    let sureness = belief
        .mean
        .map(|mean| (mean.abs() - STRIPE_WEIGHT).max(0.0));
    let worth = belief.validity.plus(4.0, &sureness);
    let columns = geometry.columns();
    let of_column = |column: usize| worth.lines().map(|line| line[column]).sum::<f32>();
    let jittered =
        (0..columns).map(|column| (of_column(column) * random.random_range(1.0..1.02), column));
    let centre = jittered
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map_or(0, |(_, column)| column);
    let distance = Field::from_fn(geometry, |site| {
        let apart = site.column.abs_diff(centre);
        apart.min(columns - apart) as f32 / columns as f32
    });
    let worth = worth.plus(-compactness, &distance).cells;
    let mut order: Vec<usize> = (0..worth.len()).collect();
    order.sort_by(|&a, &b| worth[b].total_cmp(&worth[a]));
    order
}
