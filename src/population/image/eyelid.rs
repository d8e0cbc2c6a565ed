//! Fits a parabola to the edge of an eyelid.

use super::picture::Picture;

/// Rows masked beyond the edge, for the lid's wet rim and its shadow.
const MARGIN: isize = 5;
/// A step in tone that counts half as much as the strongest.
const HALF_CONTRAST: f32 = 0.04;
/// What covering one strange cell is worth, beside running along one cell of a strong edge.
const COVER_WEIGHT: f32 = 0.06;

/// Which eyelid.
#[derive(Clone, Copy, PartialEq)]
pub enum Lid {
    Upper,
    Lower,
}

/// For each column of a square patch round the iris, how many rows the lid covers from its own side.
///
/// `tones` is the patch. `strangeness` is positive where it looks unlike iris, negative where it looks
/// like it, and 0 outside the iris. The best lid runs along an edge and covers what is strange.
pub fn cover(lid: Lid, tones: &Picture, strangeness: &Picture) -> Vec<usize> {
    let size = tones.width;
    let deepest = size * 9 / 16;
    let columns: Vec<_> = (2..size - 2)
        .step_by(3)
        .map(|x| (x, evidence(lid, tones, strangeness, x)))
        .collect();
    let half = size as f32 / 2.0;
    let drop = |x: usize, [bend, tilt]: [f32; 2]| {
        let across = (x as f32 + 0.5 - half) / half;
        let rows = half * (bend * across * across + tilt * across);
        (rows + 0.5_f32.copysign(rows)) as isize
    };
    let mut best = (f32::MIN, 0, [0.0; 2]);
    for shape in shapes() {
        // Each apex is counted from a quarter of the patch above its top.
        let mut sums = vec![[0.0_f32; 2]; deepest + size / 4];
        for (x, evidence) in &columns {
            let first = drop(*x, shape) - size as isize / 4;
            let sums = sums[(-first).max(0) as usize..].as_flattened_mut();
            let more = evidence[first.max(0) as usize..].as_flattened();
            sums.iter_mut()
                .zip(more)
                .for_each(|(sum, more)| *sum += more);
        }
        for (apex, [edge, region]) in sums.into_iter().enumerate() {
            let merit = edge.abs() + region;
            if merit > best.0 {
                best = (merit, apex as isize - size as isize / 4, shape);
            }
        }
    }
    (0..size)
        .map(|x| (best.1 + drop(x, best.2) + MARGIN).max(0) as usize)
        .collect()
}

/// How far a lid may bend and tilt between the patch's middle and its side, in half widths.
fn shapes() -> impl Iterator<Item = [f32; 2]> {
    (0..7)
        .flat_map(|bend| (-5..=5).map(move |tilt| [0.04 + 0.08 * bend as f32, 0.06 * tilt as f32]))
}

/// Row by row from the lid's side: the edge there, and the strangeness of all that came before.
fn evidence(lid: Lid, tones: &Picture, strangeness: &Picture, x: usize) -> Vec<[f32; 2]> {
    let last = tones.height - 1;
    let at = |picture: &Picture, row: usize| {
        let y = if lid == Lid::Upper {
            row.min(last)
        } else {
            last.saturating_sub(row)
        };
        picture.get(x - 1, y) + picture.get(x, y) + picture.get(x + 1, y)
    };
    let mut covered = 0.0;
    let row = |row: usize| {
        let rise = (1..=2)
            .map(|by| at(tones, row + by) - at(tones, row.saturating_sub(by)))
            .sum::<f32>()
            / 6.0;
        let strange = at(strangeness, row) / 3.0;
        covered += strange;
        // Beyond the iris, lashes and creases make edges of their own.
        let weight = if strange == 0.0 { 0.5 } else { 1.0 };
        [
            weight * rise / (rise.abs() + HALF_CONTRAST),
            COVER_WEIGHT * covered,
        ]
    };
    (0..=last).map(row).collect()
}
