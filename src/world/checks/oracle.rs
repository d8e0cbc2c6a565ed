//! Scores worked out the plain way. It shares no counting, rotation or formula with the matcher, so
//! that a fault there can't hide here too. Only a scheme's transforms and cohort are taken on trust.

use fearless_simd::{Simd, dispatch};
use fearless_simd_macros::simd;

use crate::protocol::{Claim, Prepared};
use crate::scheme::{Occasion, Rule, Scheme};
use crate::template::{Bits, Metric, Template};

/// The scores of some probes against a stored template. What no threshold accepts is infinite.
pub fn scores(
    scheme: &Scheme,
    stored: &Template,
    claim: &Claim,
    probes: &[usize],
    occasion: Occasion,
    rule: Rule,
) -> Vec<f64> {
    if !scheme.counts_bits() {
        // There are no counts to work out: all that can be checked is that the whole template gives the same.
        return scheme.score_whole(stored, &claim.probes.select(probes), occasion, rule);
    }
    let Some(reference) = scheme.open_seals(stored, occasion) else {
        return vec![f64::INFINITY; probes.len()];
    };
    let (setting, metric) = (scheme.setting(), scheme.metric(rule.metric));
    let chosen = if probes.len() == claim.probes.len() {
        claim.probes.clone()
    } else {
        claim.probes.select(probes)
    };
    let Prepared {
        probes,
        standings,
        weight,
        ..
    } = scheme.prepare_claim(&Claim {
        probes: chosen,
        ..claim.clone()
    });
    let (probes, cohort) = (
        probes.expect("the terminal has the probes"),
        scheme.cohort().zip(standings),
    );
    let score = |probe: usize| {
        let views = probes.views(probe).iter();
        let counts = views.flat_map(|view| dispatch!(crate::simd::level(), simd => counts(simd, view, &reference, probes.rolling())));
        let weighted = counts.map(|(differing, valid)| {
            (
                differing.saturating_mul(weight),
                valid.saturating_mul(weight),
            )
        });
        let enough = weighted.filter(|&(_, valid)| valid >= setting.defences.min_valid_bits.max(1));
        let scores = enough.map(|(differing, valid)| {
            distance(metric, differing, valid, reference.geometry().bits())
        });
        let score = scores.fold(f64::INFINITY, f64::min);
        cohort.as_ref().map_or(score, |(cohort, standings)| {
            cohort.normalise(score, standings[probe])
        })
    };
    (0..probes.len()).map(score).collect()
}

fn distance(metric: Metric, differing: u32, valid: u32, bits: usize) -> f64 {
    let (d, v, n) = (f64::from(differing), f64::from(valid), bits as f64);
    let distance = match metric {
        Metric::Hamming => d / v,
        Metric::ModifiedHamming => (d + (n - v) / 2.0) / n,
        Metric::OpenIris => 0.45 - (0.45 - d / v) * (0.5 + 0.00005 * v),
        Metric::Daugman => 0.5 - (0.5 - d / v) * (v / (911.0 / 2048.0 * n)).sqrt(),
    };
    distance.clamp(0.0, 1.0)
}

/// The differing and the jointly valid bits at each shift. It is dispatched only for the popcount instruction.
#[simd]
fn counts<S: Simd>(
    _: S,
    probe: &Template,
    reference: &Template,
    max_shift: usize,
) -> Vec<(u32, u32)> {
    let (columns, height) = (probe.geometry().columns(), probe.geometry().column_bits());
    let (code, mask) = (twice(probe.code()), twice(probe.mask()));
    let mut counts = Vec::with_capacity(2 * max_shift + 1);
    for shift in 0..=2 * max_shift {
        let start = (shift + columns - max_shift % columns) % columns * height;
        let (mut differing, mut valid) = (0, 0);
        let words = reference
            .code()
            .words()
            .iter()
            .zip(reference.mask().words());
        for (at, (reference_code, reference_mask)) in words.enumerate() {
            let both = word_at(&mask, start + 64 * at) & reference_mask;
            valid += both.count_ones();
            differing += ((word_at(&code, start + 64 * at) ^ reference_code) & both).count_ones();
        }
        counts.push((differing, valid));
    }
    counts
}

/// The bits and then the same bits again, so that every rotation is a stretch of them.
fn twice(bits: &Bits) -> Vec<u64> {
    let mut words = bits.words().to_vec();
    words.resize(2 * words.len() + 2, 0);
    for (at, &word) in bits.words().iter().enumerate() {
        let shifted = u128::from(word) << (bits.len() % 64);
        words[bits.len() / 64 + at] |= shifted as u64;
        words[bits.len() / 64 + at + 1] |= (shifted >> 64) as u64;
    }
    words
}

#[inline(always)]
fn word_at(words: &[u64], bit: usize) -> u64 {
    ((u128::from(words[bit / 64 + 1]) << 64 | u128::from(words[bit / 64])) >> (bit % 64)) as u64
}
