//! Fits a parabola to the edge of an eyelid.

use super::picture::Picture;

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
    let columns: Vec<_> =
        (2..size - 2).step_by(3).map(|x| (x, evidence(lid, tones, strangeness, x))).collect();
    let half = size as f32 / 2.0;
    let drop = |x: usize, [bend, tilt]: [f32; 2]| {
        let across = (x as f32 + 0.5 - half) / half;
        libm::roundf(half * (bend * across * across + tilt * across)) as isize
    };
    let mut best = (f32::MIN, 0, [0.0; 2]);
    for shape in
        (0..7).flat_map(|bend| (-5..=5).map(move |tilt| [0.04 + 0.08 * bend as f32, 0.06 * tilt as f32]))
    {
        // Each apex is counted from a quarter of the patch above its top.
        let mut sums = vec![[0.0_f32; 2]; deepest + size / 4];
        for (x, evidence) in &columns {
            let first = drop(*x, shape) - size as isize / 4;
            let sums = sums.iter_mut().skip((-first).max(0) as usize);
            for (sum, more) in sums.zip(&evidence[first.max(0) as usize..]) {
                *sum = [sum[0] + more[0], sum[1] + more[1]];
            }
        }
        for (apex, [edge, region]) in sums.into_iter().enumerate() {
            let merit = edge.abs() + region;
            if merit > best.0 {
                best = (merit, apex as isize - size as isize / 4, shape);
            }
        }
    }
    let margin = if lid == Lid::Upper { 3.0 } else { 2.0 } as isize;
    (0..size).map(|x| (best.1 + drop(x, best.2) + margin).max(0) as usize).collect()
}

/// Row by row from the lid's side: the edge there, and the strangeness of all that came before.
fn evidence(lid: Lid, tones: &Picture, strangeness: &Picture, x: usize) -> Vec<[f32; 2]> {
    let last = tones.height - 1;
    let at = |picture: &Picture, row: usize| {
        let y = if lid == Lid::Upper { row.min(last) } else { last.saturating_sub(row) };
        picture.get(x - 1, y) + picture.get(x, y) + picture.get(x + 1, y)
    };
    let mut covered = 0.0;
    let row = |row: usize| {
        let rise =
            (1..=2).map(|by| at(tones, row + by) - at(tones, row.saturating_sub(by))).sum::<f32>() / 6.0;
        let strange = at(strangeness, row) / 3.0;
        covered += strange;
        let weight = if strange == 0.0 { 0.5 } else { 1.0 };
        [weight * rise / (rise.abs() + 0.04), 0.08 * covered]
    };
    (0..=last).map(row).collect()
}
