//! Which silos of a split an attacker would breach first.

use std::collections::BTreeMap;

use super::Division;
use super::pieces::Pieces;
use crate::protocol::{Layout, Party};
use crate::template::Bits;
use crate::transform::Setting;

/// So many silos are put in order. The others follow by their number.
const RANKED: usize = 8;

/// The public eyes whose masks say where lids lie.
const STUDIED_EYES: usize = 64;

impl Pieces {
    pub(super) fn alike_silos(&self, setting: &Setting) -> Vec<Vec<Party>> {
        let mut kinds = BTreeMap::<usize, Vec<Party>>::new();
        let (silos, replicas) = (self.split.silos, self.split.replicas);
        let order = match &self.fixed {
            Some(layout) => self.by_worth(layout, setting),
            // Random pieces are worth the same, but neighbours hold copies of each other's.
            None => (0..replicas)
                .flat_map(|first| (first..silos).step_by(replicas))
                .collect(),
        };
        let holds_ones = |&piece: &usize| {
            self.split.division == Division::ZDispersion && piece >= Division::zero_silos(silos)
        };
        for silo in order {
            let kind = self.held_by(silo).filter(holds_ones).count();
            kinds
                .entry(kind)
                .or_default()
                .push(Party::Silo(silo as u16));
        }
        kinds.into_values().collect()
    }

    fn held_by(&self, silo: usize) -> impl Iterator<Item = usize> + '_ {
        (silo..silo + self.split.replicas).map(|piece| piece % self.split.silos)
    }

    /// Each next silo is the one whose pieces, and windows on probes, add the most valid bits to those before it.
    fn by_worth(&self, layout: &Layout, setting: &Setting) -> Vec<usize> {
        let (eyes, bits) = (setting.public.population(), self.geometry.bits());
        let studied = if self.geometry == setting.geometry {
            eyes.eyes().min(STUDIED_EYES)
        } else {
            0
        };
        let masks = (0..studied).map(|eye| eyes.capture(eye, 0).template.mask().clone());
        let masks: Vec<Bits> = masks.chain([Bits::ones(bits)]).collect();
        let shown = |silo: usize| {
            let stored = self
                .held_by(silo)
                .fold(Bits::zeros(bits), |all, piece| &all | &layout[piece].bits());
            [self.pad(&stored), stored]
        };
        let (mut left, mut order) = (
            Vec::from_iter((0..self.split.silos).map(|silo| (silo, shown(silo)))),
            Vec::new(),
        );
        while order.len() < RANKED && !left.is_empty() {
            let worth = |at: &usize| -> usize {
                left[*at]
                    .1
                    .iter()
                    .flat_map(|new| masks.iter().map(move |mask| (new & mask).count_ones()))
                    .sum()
            };
            let (silo, taken) = left.remove((0..left.len()).rev().max_by_key(worth).unwrap_or(0));
            for (_, new) in &mut left {
                *new = [0, 1].map(|kind| &new[kind] & &!&taken[kind]);
            }
            order.push(silo);
        }
        order
            .into_iter()
            .chain(left.into_iter().map(|(silo, _)| silo))
            .collect()
    }
}
