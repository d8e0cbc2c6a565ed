//! A rule as a circuit over the silos' parts of the two sums.
//!
//! With agreement `A` and `V` jointly valid bits, a shift passes if `V` reaches the minimum and
//! `a A + b V` reaches a bar. Under the modified distance that is `A` alone; a cohort moves the bar
//! for each probe, so the terminal deals it out in parts. Under Hamming's, `d / V <= p / q` is
//! `q A + (2 p - q) V >= 0`, for the largest such fraction that the rule accepts. Both are exact.

use super::SILOS;
use super::circuit::{Builder, Circuit, Number, Wire};
use crate::template::{Count, Metric};
use crate::transform::{Pipeline, Rule, Standing};

pub(super) struct Threshold {
    /// `a` and `b`.
    factors: [i64; 2],
    min_valid: i64,
    /// The bits of a share.
    ring_bits: u32,
    /// The bits that hold `a A + b V` less the bar, and `V` less the minimum.
    pub margin_bits: u32,
    surplus_bits: u32,
    /// Its output is whether a shift fails. Its inputs are each silo's [`inputs`](Self::inputs) in turn.
    pub circuit: Circuit,
}

impl Threshold {
    pub fn new(pipeline: &Pipeline, rule: Rule, ring_bits: u32) -> Self {
        let bits = pipeline.compared().bits() as i64;
        let factors = match pipeline.metric(rule.metric) {
            Metric::Hamming => {
                largest_fraction(rule, bits).map_or([1, -1], |(p, q)| [q, 2 * p - q])
            }
            _ => [1, 0],
        };
        // There is room for a cheat to double the agreement.
        let signed_bits = |most: i64| most.ilog2() + 2;
        let margin_bits = signed_bits((2 * factors[0] + factors[1].abs() + 1) * bits + 1);
        let surplus_bits = signed_bits(bits);
        let circuit = circuit(factors, [margin_bits, surplus_bits, ring_bits]);
        let min_valid = pipeline.setting().defences.min_valid_bits.max(1).into();
        Self {
            factors,
            min_valid,
            ring_bits,
            margin_bits,
            surplus_bits,
            circuit,
        }
    }

    /// What `a A + b V` must reach, for a probe of this standing.
    pub fn bar(&self, pipeline: &Pipeline, rule: Rule, standing: Option<Standing>) -> i64 {
        let (bits, passes) = (
            pipeline.compared().bits() as u32,
            pipeline.passes_but_for_minimum(rule, standing),
        );
        if pipeline.metric(rule.metric) == Metric::Hamming {
            return (!passes(Count {
                differing: 0,
                valid: bits,
            }))
            .into();
        }
        // The modified distance follows from the agreement alone, whose parity is that of the valid bits.
        let edges = [bits, bits - 1].map(|valid| Count::last_to_pass(valid, &passes));
        let agreements = edges
            .into_iter()
            .flatten()
            .map(|edge| i64::from(edge.valid) - 2 * i64::from(edge.differing));
        agreements.min().unwrap_or(i64::from(bits) + 1)
    }

    /// The widths of one silo's inputs.
    pub fn input_bits(&self) -> [u32; 4] {
        input_bits(
            self.factors,
            [self.margin_bits, self.surplus_bits, self.ring_bits],
        )
    }

    /// What one silo feeds in for one shift: its parts of the margin, the surplus, `A` and `V`.
    /// `part` holds those of `A` and `V` as the ring has them, and `bar` is its part of the bar.
    #[inline]
    pub fn inputs(&self, silo: usize, part: Count, bar: u64) -> [u64; 4] {
        let (is_first, half) = (i64::from(silo == 0), 1_i64 << (self.ring_bits - 1));
        // Raised by half the ring, `A` is never negative.
        let agreement = (i64::from(part.differing) + is_first * half) & (2 * half - 1);
        let valid = i64::from(part.valid) & (2 * half - 1);
        let margin = self.factors[0] * (agreement - is_first * half) + self.factors[1] * valid;
        [
            margin.cast_unsigned().wrapping_sub(bar),
            (valid - is_first * self.min_valid).cast_unsigned(),
            agreement as u64,
            valid as u64,
        ]
    }
}

/// A margin that is wider than the ring needs `A` and `V` themselves, to see how often their parts wrapped round.
fn input_bits(factors: [i64; 2], [margin, surplus, ring]: [u32; 3]) -> [u32; 4] {
    let lifted = factors.map(|factor| {
        if margin > ring && factor != 0 {
            ring
        } else {
            0
        }
    });
    [margin, surplus, lifted[0], lifted[1]]
}

fn circuit(factors: [i64; 2], bits @ [margin_bits, _, ring_bits]: [u32; 3]) -> Circuit {
    let mut builder = Builder::default();
    let by_silo = [(); SILOS].map(|()| input_bits(factors, bits).map(|bits| builder.input(bits)));
    let parts = |input: usize| by_silo.each_ref().map(|inputs| inputs[input].clone());

    let mut addends = Vec::from(parts(0));
    for (factor, [a, b, c]) in factors
        .into_iter()
        .zip([parts(2), parts(3)])
        .filter(|(_, parts)| !parts[0].is_empty())
    {
        let [sums, carries] = builder.carry_save([&a, &b, &c]);
        let wraps = [
            carries[sums.len()],
            builder.carry(&sums[1..], &carries[1..sums.len()]),
        ];
        addends.extend(wraps.map(|wrap| times(wrap, -factor << ring_bits, margin_bits)));
    }
    let is_too_far = builder.is_negative(addends);
    let is_too_few = builder.is_negative(parts(1));
    let [is_near, is_enough] = [is_too_far, is_too_few].map(|wire| builder.not(wire));
    let passes = builder.and(is_near, is_enough);
    let fails = builder.not(passes);
    builder.finish(fails)
}

/// One bit times a known number, which takes no gate.
fn times(bit: Wire, number: i64, bits: u32) -> Number {
    (0..bits)
        .map(|at| {
            if number >> at & 1 == 1 {
                bit
            } else {
                Wire::Known(false)
            }
        })
        .collect()
}

/// The largest `p / q`, with `q` up to `bits`, that the rule accepts as a score.
fn largest_fraction(rule: Rule, bits: i64) -> Option<(i64, i64)> {
    let with_denominator = |q: i64| {
        let about = (rule.threshold * q as f64) as i64;
        let mut near = (about - 1..=about + 1)
            .rev()
            .filter(|p| (0..=q).contains(p));
        Some((near.find(|&p| rule.accepts(p as f64 / q as f64))?, q))
    };
    let larger = |best: (i64, i64), next: (i64, i64)| {
        if next.0 * best.1 > best.0 * next.1 {
            next
        } else {
            best
        }
    };
    (1..=bits).filter_map(with_denominator).reduce(larger)
}
