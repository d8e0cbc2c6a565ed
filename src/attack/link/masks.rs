//! Linking by masks alone.

use serde::{Deserialize, Serialize};

use super::Linker;
use crate::attack::keys::leaked_locks;
use crate::scheme::{Clue, Exposure, Scheme};
use crate::template::{Bits, Metric, Template, shifts};
use crate::transform::Lock;

/// Compares which bits are masked, and reads no code bit. Eyelids are partly personal, and fragile
/// bits are as personal as the iris.
#[derive(Clone, Debug, Default, PartialEq, Hash, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Masks {
    /// What is compared.
    pub by: Likeness,
}

/// What two masks may have in common.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Likeness {
    /// The correlation of scattered masked bits, with solid patches such as eyelids left out.
    #[default]
    Speckle,
    /// The share of positions at which they agree.
    Outline,
    /// How much is masked, which no shuffling hides.
    Area,
}

/// A run of masked columns is a patch if it is at least this long, and scattered bits would seldom make it.
const PATCH_COLUMNS: std::ops::RangeInclusive<f64> = 6.0..=32.0;
const SELDOM: f64 = 0.01;

impl Linker for Masks {
    /// The mask as a code, valid where it is known.
    type Trace = Template;

    fn trace(&self, scheme: &Scheme, record: u32, exposure: &Exposure) -> Option<Template> {
        let clue = scheme.reference_clue(record, exposure, None);
        let clue = clue
            .or_else(|| committed(scheme, record, exposure))
            .unwrap_or_else(|| scheme.unsealed(record, exposure));
        let (geometry, valid) = (clue.bits.geometry(), clue.bits.mask());
        let masked = match self.by {
            Likeness::Speckle => {
                &clue.occluded & &!&patches(&clue.occluded, valid, geometry.column_bits())
            }
            Likeness::Outline | Likeness::Area => clue.occluded.clone(),
        };
        let known = valid | &masked;
        (known.count_ones() > 0).then(|| Template::new(geometry, masked, known))
    }

    fn distance(&self, scheme: &Scheme, old: &Template, new: &Template) -> Option<f64> {
        let max_shift = scheme.setting().max_shift;
        match self.by {
            _ if old.geometry() != new.geometry() => None,
            Likeness::Speckle => {
                let each =
                    shifts(max_shift).filter_map(|shift| correlation(old, &new.rolled(shift)));
                each.map(|correlation| (1.0 - correlation) / 2.0)
                    .min_by(f64::total_cmp)
            }
            Likeness::Outline => Some(new.compare(old, max_shift, Metric::Hamming)?.score),
            Likeness::Area => Some((share_of_ones(old) - share_of_ones(new)).abs()),
        }
    }

    fn candidates() -> Vec<Self> {
        [Likeness::Speckle, Likeness::Outline, Likeness::Area]
            .map(|by| Self { by })
            .into()
    }
}

/// A commitment shows which bits it rests on. Where it picks reliable ones, they are as personal as the iris.
fn committed(scheme: &Scheme, record: u32, exposure: &Exposure) -> Option<Clue> {
    let locks = leaked_locks(scheme, record, exposure);
    let lattice = locks.first()?.offset()?.lattice();
    let size = lattice.geometry.bits();
    let used = Bits::from_indices(size, locks.iter().flat_map(Lock::sites));
    let occluded = &Bits::from_indices(size, lattice.sites.iter().copied()) & &!&used;
    Some(Clue {
        occluded,
        ..Clue::partial(Template::new(lattice.geometry, Bits::zeros(size), used))
    })
}

fn patches(masked: &Bits, valid: &Bits, column_bits: usize) -> Bits {
    let density =
        masked.count_ones() as f64 / (masked.count_ones() + valid.count_ones() + 1) as f64;
    let run = (libm::log(SELDOM) / libm::log(density))
        .clamp(*PATCH_COLUMNS.start(), *PATCH_COLUMNS.end());
    let steps = (1..run as isize).map(|columns| columns * column_bits as isize);
    let ends = steps
        .clone()
        .fold(masked.clone(), |ends, by| &ends & &masked.rotated(by));
    steps.fold(ends.clone(), |patches, by| &patches | &ends.rotated(-by))
}

fn share_of_ones(template: &Template) -> f64 {
    template.code().count_ones() as f64 / template.mask().count_ones() as f64
}

/// Pearson's, over the jointly valid bits. `None` if either side is constant there.
pub(super) fn correlation(a: &Template, b: &Template) -> Option<f64> {
    let valid = a.mask() & b.mask();
    let (in_a, in_b) = (a.code() & &valid, b.code() & &valid);
    let [all, a, b, both] =
        [&valid, &in_a, &in_b, &(&in_a & &in_b)].map(|bits| bits.count_ones() as f64);
    let spread = (a * (all - a) * b * (all - b)).sqrt();
    (spread > 0.0).then(|| (all * both - a * b) / spread)
}
