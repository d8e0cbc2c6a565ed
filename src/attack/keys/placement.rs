//! Where in the eye each bound bit comes from.

use std::sync::Arc;

use super::correlations::{Correlations, MOST_LANES};
use crate::attack::Access;
use crate::scheme::{Scheme, Secret};
use crate::template::{Bits, Template};
use crate::transform::{Distort, Lattice};

/// Maps the bits that a key is bound to onto a lattice over the eye, where they have neighbours.
pub(crate) struct Placement {
    pub lattice: Lattice,
    pub correlations: Arc<Correlations>,
    /// Under a salt, for each bound bit: the bit of the capture, and whether the pad inverts it.
    origins: Option<Vec<(usize, bool)>>,
}

impl Placement {
    /// `None` wherever there is an [`objection`](Self::objection).
    pub fn new(scheme: &Scheme, token: Option<Secret>) -> Option<Self> {
        let origins = match scheme.distortion() {
            Some(distort) => Some(origins(distort, token.filter(|_| distort.keeps_scores())?)),
            None => None,
        };
        let lattice = lattice(scheme).filter(|lattice| lattice.lanes <= MOST_LANES)?;
        Some(Self {
            correlations: Correlations::of(&scheme.setting().public, &lattice),
            lattice,
            origins,
        })
    }

    /// Says why the attacker can't tell which bound bits are neighbours.
    pub fn objection(access: &Access, scheme: &Scheme) -> Option<String> {
        match scheme.distortion() {
            Some(distort) if !distort.keeps_scores() => Some(
                "this attack needs bits that are neighbours in the eye, and here each bound bit \
                 mixes many; try `FalseAccept()`"
                    .into(),
            ),
            Some(_) if !access.tokens => Some(
                "this attack needs to know which bits are neighbours, and here a token shuffles \
                 them; put `Leak(from: Tokens)` before it"
                    .into(),
            ),
            _ => (lattice(scheme)?.lanes > MOST_LANES).then(|| {
                format!("this attack handles codes with at most {MOST_LANES} bits in one column")
            }),
        }
    }

    /// Whether bound bits lie in the eye's own order.
    pub fn is_in_order(&self) -> bool {
        self.origins.is_none()
    }

    /// The number of places on the lattice.
    pub fn places(&self) -> usize {
        self.lattice.lanes * self.lattice.columns()
    }

    /// The place of a bound bit, and whether it is the inverse of the eye's bit there.
    pub fn locate(&self, site: usize) -> Option<(usize, bool)> {
        match &self.origins {
            Some(origins) => origins.get(site).copied(),
            None => Some((self.lattice.sites.binary_search(&site).ok()?, false)),
        }
    }

    /// A capture's bit at each place, as its [`sign`], or 0 if it is masked.
    pub fn signs(&self, capture: &Template) -> Vec<f32> {
        let sample = self.lattice.sample(capture);
        (0..self.places())
            .map(|place| sample.get(place).map_or(0.0, sign))
            .collect()
    }

    /// The place that lies `shift` columns further round.
    pub fn shifted(&self, place: usize, shift: isize) -> usize {
        let moved = place as isize + shift * self.lattice.lanes as isize;
        moved.rem_euclid(self.places() as isize) as usize
    }

    /// Values for each place, moved `shift` columns further round.
    pub fn rolled(&self, values: &[f32], shift: isize) -> Vec<f32> {
        (0..values.len())
            .map(|place| values[self.shifted(place, -shift)])
            .collect()
    }
}

/// +1 for a 0 and -1 for a 1, so that a XOR is a product.
pub fn sign(bit: bool) -> f32 {
    if bit { -1.0 } else { 1.0 }
}

/// The code's own lattice, or the whole capture if a salt draws the code's bits from all over it.
fn lattice(scheme: &Scheme) -> Option<Lattice> {
    let geometry = scheme.setting().geometry;
    Some(match scheme.distortion() {
        Some(_) => Lattice::new(geometry, geometry.bits()),
        None => scheme.binding()?.empty_locks()[0].lattice().clone(),
    })
}

/// Reads off a shuffle and a pad, by rewriting one template for each binary digit of a bit's number.
fn origins(distort: &dyn Distort, token: Secret) -> Vec<(usize, bool)> {
    let geometry = distort.geometry();
    let rewrite = |code| {
        let template = Template::new(geometry, code, Bits::ones(geometry.bits()));
        distort.reference(&template.into(), token)
    };
    let pad = rewrite(Bits::zeros(geometry.bits()));
    let mut origins: Vec<_> = pad.code().iter().map(|inverted| (0, inverted)).collect();
    for digit in 0..=geometry.bits().ilog2() {
        let rewritten = rewrite(Bits::from_fn(geometry.bits(), |at| at >> digit & 1 == 1));
        for site in (rewritten.code() ^ pad.code()).indices() {
            origins[site].0 |= 1 << digit;
        }
    }
    origins
}
