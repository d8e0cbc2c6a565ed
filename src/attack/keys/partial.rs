//! Filling the gaps in a commitment that has leaked in part: its masks and its stored positions.

use super::placement::Placement;
use super::sorted;
use crate::template::{Site, Template};
use crate::transform::{Lock, Offset};

/// A position that has leaked in part is used if one value has at least this chance.
const LIKELY: f64 = 0.6;
/// A bit is left out if the mask hides this share of its surroundings.
const MOSTLY_MASKED: f32 = 0.4;
/// The most pairs of a stored position and a value for it that are weighed.
const MOST_PAIRS: usize = 1 << 23;

pub fn fill_gaps(locks: &mut [Lock], helper: &Template, placement: &Placement) {
    let mut offsets: Vec<&mut Offset> = (locks.iter_mut())
        .filter_map(|lock| match lock {
            Lock::Offset(offset) => Some(offset),
            Lock::Points(_) => None,
        })
        .collect();
    match &mut offsets[..] {
        [offset] => drop_masked_bits(offset, helper, placement),
        [first, second] => infer_positions([first, second], helper),
        _ => {}
    }
}

/// A masked bit's offset is a coin toss. Masks come in patches, so those that leaked show the rest.
fn drop_masked_bits(offset: &mut Offset, helper: &Template, placement: &Placement) {
    let geometry = placement.lattice.geometry;
    let in_eye = |site| Some(placement.lattice.sites[placement.locate(site)?.0]);
    let stored = offset.stored_bits(helper, 0);
    let mut validity = Template::blank(geometry);
    for bit in &stored {
        if let Some(site) = bit.site.and_then(in_eye) {
            validity.set(site, bit.valid);
        }
    }
    for (bit, stored) in offset.bits.iter_mut().zip(&stored) {
        let site = stored
            .site
            .and_then(in_eye)
            .filter(|_| bit.is_some() && stored.valid.is_none());
        if site.is_some_and(|site| masked_share(&validity, geometry.site(site)) >= MOSTLY_MASKED) {
            *bit = None;
        }
    }
}

/// Among the known bits around a site, with the nearest counting most.
fn masked_share(validity: &Template, centre: Site) -> f32 {
    let geometry = validity.geometry();
    let (rows, columns) = (
        geometry.rows().div_ceil(8),
        geometry.columns().div_ceil(128),
    );
    // Most bits are valid, which decides where nothing near is known.
    let (mut masked, mut total) = (0.0, 0.05);
    for row in centre.row.saturating_sub(rows)..geometry.rows().min(centre.row + rows + 1) {
        for turn in -4 * columns as isize..=4 * columns as isize {
            let column =
                (centre.column as isize + turn).rem_euclid(geometry.columns() as isize) as usize;
            let distance = 3.0 * row.abs_diff(centre.row) as f32 / rows as f32
                + turn.abs() as f32 / columns as f32;
            let weight = 1.0 / (1.0 + distance * distance);
            for plane in 0..geometry.planes() {
                if let Some(valid) = validity.get(geometry.index(Site { plane, row, column })) {
                    masked += if valid { 0.0 } else { weight };
                    total += weight;
                }
            }
        }
    }
    masked / total
}

/// The two words take turns at rising positions, which leaves few values for one that is partly known.
fn infer_positions(words: [&mut Offset; 2], helper: &Template) {
    let stored = [0, 1].map(|word| words[word].stored_bits(helper, word));
    let (count, sites) = (2 * stored[0].len(), words[0].lattice().geometry.bits());
    if count * sites > MOST_PAIRS {
        return;
    }
    let positions: Vec<_> = (0..count)
        .map(|at| &stored[at % 2][at / 2].position[..])
        .collect();
    for (at, chances) in sorted::chances(&positions, sites).iter().enumerate() {
        let (bit, stored) = (&mut words[at % 2].bits[at / 2], &stored[at % 2][at / 2]);
        if bit.is_none() && stored.valid != Some(false) {
            *bit = chances
                .iter()
                .position(|&chance| chance >= LIKELY)
                .zip(stored.sum);
        }
    }
}
