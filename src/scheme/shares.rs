//! A template as three random vectors that add up to it.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use rand::RngExt;

use crate::random::Random;
use crate::sim::fingerprint;
use crate::template::{Bits, Geometry, Template};

pub(super) const SILOS: usize = 3;

/// One silo's two shares of a template.
#[derive(Clone, Debug)]
pub(super) struct Shares(pub [Arc<Share>; 2]);

#[derive(Debug)]
pub(super) struct Share {
    /// The share of the mask, then that of the signs.
    pub numbers: Box<[u32]>,
    fingerprint: u64,
}

impl Shares {
    pub(super) fn deal(template: &Template, random: &mut Random) -> [Self; SILOS] {
        let signs = (0..template.geometry().bits()).map(|at| {
            template
                .get(at)
                .map_or(0, |bit| [u32::MAX, 1][usize::from(bit)])
        });
        let mut last: Box<[u32]> = template.mask().iter().map(u32::from).chain(signs).collect();
        let [first, second] = [(); 2].map(|()| {
            let mut numbers = vec![0_u32; last.len()].into_boxed_slice();
            random.fill(&mut numbers[..]);
            last.iter_mut()
                .zip(&numbers)
                .for_each(|(rest, share)| *rest = rest.wrapping_sub(*share));
            numbers
        });
        let shares = [first, second, last].map(|numbers| {
            Arc::new(Share {
                fingerprint: fingerprint(&numbers),
                numbers,
            })
        });
        std::array::from_fn(|silo| Self([shares[silo].clone(), shares[(silo + 1) % SILOS].clone()]))
    }

    /// The template if the silos hold all three shares between them, and otherwise nothing.
    pub(super) fn join<'a>(
        geometry: Geometry,
        held: impl Iterator<Item = (usize, &'a Self)>,
    ) -> Option<Template> {
        let mut shares = [None; SILOS];
        for (silo, Self([own, next])) in held {
            // Copies differ if a silo lies. Each is believed about its own share, so all count alike.
            shares[silo] = Some(&own.numbers);
            shares[(silo + 1) % SILOS].get_or_insert(&next.numbers);
        }
        let (a, b, c, bits) = (shares[0]?, shares[1]?, shares[2]?, geometry.bits());
        let is_one = |at: usize| a[at].wrapping_add(b[at]).wrapping_add(c[at]) == 1;
        Some(Template::new(
            geometry,
            Bits::from_fn(bits, |at| is_one(bits + at)),
            Bits::from_fn(bits, is_one),
        ))
    }

    /// The signs, as if the third share were 0.
    pub(super) fn face_value(&self, geometry: Geometry) -> Template {
        let ([own, next], bits) = (&self.0, geometry.bits());
        let is_positive = |at: usize| {
            own.numbers[bits + at]
                .wrapping_add(next.numbers[bits + at])
                .cast_signed()
                > 0
        };
        Template::new(geometry, Bits::from_fn(bits, is_positive), Bits::ones(bits))
    }

    pub(super) fn bytes(&self) -> u64 {
        2 * size_of_val(&*self.0[0].numbers) as u64
    }

    #[cfg(test)]
    pub(super) fn numbers(&self) -> impl Iterator<Item = u32> + '_ {
        self.0
            .iter()
            .flat_map(|share| share.numbers.iter().copied())
    }
}

impl Hash for Shares {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0
            .iter()
            .for_each(|share| state.write_u64(share.fingerprint));
    }
}
