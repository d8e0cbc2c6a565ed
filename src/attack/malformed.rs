//! Sending numbers that are no bits.

use serde::{Deserialize, Serialize};

use super::{Access, Attack, Bench, Public, Target};
use crate::protocol::Cheat;
use crate::random::{Random, stream};
use crate::scheme::{Scheme, Secret};
use crate::template::{Bits, Capture, Geometry, Template, shifts};

/// The public eyes on which the bit is chosen.
const STUDIED_EYES: usize = 64;

/// From a breached terminal, shares or encrypts a probe whose one valid bit counts as a whole
/// template's. Wherever the reference has that bit, the counts are those of a perfect match.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Malformed {}

impl Attack for Malformed {
    /// Each attempt takes the bit that passes most of the public eyes which those before it missed.
    fn forge(&self, public: &Public, _: &Target, attempts: usize, _: &mut Random) -> Vec<Capture> {
        let (scheme, eyes) = (&public.scheme, public.eyes().population());
        let positions = public.geometry().bits().min(scheme.compared().bits());
        let references: Vec<Template> = (0..eyes.eyes().min(STUDIED_EYES))
            .map(|eye| {
                let token = Secret::draw(&mut stream(0, "sample token", &[eye as u64]));
                scheme.rewrite(&eyes.capture(eye, 0), Some(token)).template
            })
            .collect();
        let passing = |reference: &Template| {
            let mut passing = [(); 2].map(|()| Bits::zeros(scheme.compared().bits()));
            for met in shifts(scheme.setting().max_shift).map(|shift| reference.rolled(shift)) {
                passing = [
                    &passing[0] | &(met.mask() & &!met.code()),
                    &passing[1] | &(met.mask() & met.code()),
                ];
            }
            passing
        };
        let all: Vec<[Bits; 2]> = references.iter().map(passing).collect();
        let mut left: Vec<(usize, bool)> = (0..positions)
            .flat_map(|at| [(at, false), (at, true)])
            .collect();
        // Of bits that do equally well, the last is taken: the one that lids hide least.
        left.sort_by_cached_key(|&(at, _)| {
            references
                .iter()
                .filter(|reference| reference.mask().get(at))
                .count()
        });
        let mut weights = vec![1.0; all.len()];
        let forgery = |_| {
            let passed = |(at, bit): (usize, bool)| {
                all.iter()
                    .map(move |passing| passing[usize::from(bit)].get(at))
            };
            let worth = |&choice: &(usize, bool)| {
                passed(choice)
                    .zip(&weights)
                    .map(|(passes, weight)| f64::from(u8::from(passes)) * weight)
                    .sum::<f64>()
            };
            let best = left
                .iter()
                .map(worth)
                .enumerate()
                .max_by(|a, b| a.1.total_cmp(&b.1));
            let (at, bit) = best.map_or((0, false), |(place, _)| left.remove(place));
            for (passes, weight) in passed((at, bit)).zip(&mut weights) {
                *weight *= if passes { 0.5 } else { 1.0 };
            }
            Template::of_one_bit(public.geometry(), at, bit).into()
        };
        let distinct: Vec<Capture> = (0..attempts.min(STUDIED_EYES)).map(forgery).collect();
        distinct.into_iter().cycle().take(attempts).collect()
    }

    fn forge_all(
        &self,
        public: &Public,
        targets: &[&Target],
        attempts: usize,
        bench: &mut Bench,
    ) -> Vec<Vec<Capture>> {
        let for_anyone = targets
            .first()
            .map(|target| self.forge(public, target, attempts, &mut bench.random(target)));
        vec![for_anyone.unwrap_or_default(); targets.len()]
    }

    fn cheat(&self, public: &Public, _: &Capture) -> Option<Cheat> {
        Some(Cheat::Weigh(public.scheme.compared().bits() as u32))
    }

    fn objection(&self, access: &Access, scheme: &Scheme) -> Option<String> {
        if !scheme.falls_for(Cheat::Weigh(2)) {
            Some("probes travel as bits here, not as shares or ciphertexts, so they can hold nothing else".into())
        } else {
            (!access.runs_terminal).then(|| {
                "an honest terminal sends only bits; use it in an `Attack` step, after `Breach(of: [Terminal])`".into()
            })
        }
    }

    fn learns(&self) -> bool {
        true
    }

    fn cost(&self, geometry: Geometry) -> f64 {
        geometry.bits() as f64 / 100.0
    }
}
