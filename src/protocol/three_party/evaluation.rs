//! One silo's side of computing a circuit on shared bits.
//!
//! A bit is the XOR of three, of which silo `i` holds numbers `i` and `i + 1`. In every round each
//! silo sends to the one before it. All but the last message are masked by a stream whose key the
//! receiver lacks, and the last opens the result. Each wire carries one bit for every probe and
//! shift: a block of words for each shift, and a bit of those for each probe.

use std::sync::Arc;

use rand::RngExt;

use super::circuit::Gate;
use super::threshold::Threshold;
use super::{Reveal, SILOS};
use crate::random::Random;

/// A silo's own share of some bits, and the next silo's.
type Share = [Vec<u64>; 2];

pub(super) struct Evaluation {
    threshold: Arc<Threshold>,
    reveal: Reveal,
    silo: usize,
    /// From the own and the next key.
    streams: [Random; 2],
    /// The words in one shift's block.
    block: usize,
    wires: Vec<Share>,
    /// What it sent last.
    sent: Vec<u64>,
    stage: Stage,
}

/// What the message that it waits for belongs to.
enum Stage {
    Inputs,
    Layer(usize),
    /// The first half of the shifts that are left is combined with the second. This is the odd one out.
    Halving(Share),
    Opening(Share),
}

pub(super) enum Next {
    /// For the silo before.
    Send(Vec<u64>),
    /// For each shift, or for all together, a block with a 1 for each probe that passes.
    Opened(Vec<u64>),
}

impl Evaluation {
    /// `inputs` holds each of this silo's input wires, with `block` words for each shift. Also gives the first message.
    pub fn start(
        threshold: Arc<Threshold>,
        reveal: Reveal,
        silo: usize,
        mut streams: [Random; 2],
        inputs: Vec<Vec<u64>>,
        block: usize,
    ) -> (Self, Vec<u64>) {
        let (each, len) = (inputs.len(), inputs[0].len());
        let mut wires = vec![Share::default(); threshold.circuit.gates.len()];
        let mut sent = Vec::with_capacity(each * len);
        // An input is shared as itself under a mask, that mask, and 0.
        for (at, input) in inputs.into_iter().enumerate() {
            let [before, mask] = streams.each_mut().map(|stream| draw(len, stream));
            let masked = xor(&input, &mask);
            sent.extend(&masked);
            wires[silo * each + at] = [masked, mask];
            wires[(silo + SILOS - 1) % SILOS * each + at] = [before, vec![0; len]];
        }
        (
            Self {
                threshold,
                reveal,
                silo,
                streams,
                block,
                wires,
                sent: sent.clone(),
                stage: Stage::Inputs,
            },
            sent,
        )
    }

    /// Goes on with the next silo's message for this round.
    pub fn resume(&mut self, received: &[u64]) -> Next {
        let threshold = self.threshold.clone();
        let layer = match std::mem::replace(&mut self.stage, Stage::Inputs) {
            Stage::Inputs => {
                let each = threshold.input_bits().iter().sum::<u32>() as usize;
                let theirs = self.wires[(self.silo + 1) % SILOS * each..].iter_mut();
                for (wire, masked) in theirs.zip(received.chunks(received.len() / each)) {
                    *wire = [vec![0; masked.len()], masked.into()];
                }
                0
            }
            Stage::Layer(layer) => {
                let len = self.wires[0][0].len();
                let products = self.sent.chunks(len).zip(received.chunks(len));
                for (&gate, (own, next)) in threshold.circuit.layers[layer].iter().zip(products) {
                    self.wires[gate] = [own.into(), next.into()];
                }
                layer
            }
            Stage::Halving([own, next]) => {
                return self.combine([[&self.sent[..], &own].concat(), [received, &next].concat()]);
            }
            Stage::Opening([own, next]) => {
                return Next::Opened(
                    xor(&xor(&own, &next), received)
                        .iter()
                        .map(|fails| !fails)
                        .collect(),
                );
            }
        };
        self.finish_layer(layer)
    }

    /// Works out a layer's free gates, and starts on what follows it.
    fn finish_layer(&mut self, layer: usize) -> Next {
        let (threshold, mut operands) =
            (self.threshold.clone(), [Share::default(), Share::default()]);
        let circuit = &threshold.circuit;
        for &gate in &circuit.layers[layer] {
            match circuit.gates[gate] {
                Gate::Xor(a, b) => {
                    self.wires[gate] =
                        [0, 1].map(|side| xor(&self.wires[a][side], &self.wires[b][side]))
                }
                Gate::Not(a) => self.wires[gate] = self.inverted(self.wires[a].clone()),
                Gate::Input | Gate::And(..) => {}
            }
        }
        let Some(gates) = circuit.layers.get(layer + 1) else {
            let fails = std::mem::take(&mut self.wires).swap_remove(circuit.output);
            return self.combine(fails);
        };
        for &gate in gates {
            if let Gate::And(a, b) = circuit.gates[gate] {
                for (operand, wire) in operands.iter_mut().zip([a, b]) {
                    operand[0].extend(&self.wires[wire][0]);
                    operand[1].extend(&self.wires[wire][1]);
                }
            }
        }
        self.stage = Stage::Layer(layer + 1);
        self.multiply(operands.each_ref().map(|[own, next]| [&own[..], &next[..]]))
    }

    /// A probe fails if it fails at every shift. Opens what is left, once no more is to be combined.
    fn combine(&mut self, fails: Share) -> Next {
        let half = fails[0].len() / self.block / 2 * self.block;
        if half == 0 || self.reveal == Reveal::Shifts {
            let theirs = fails[1].clone();
            self.stage = Stage::Opening(fails);
            return Next::Send(theirs);
        }
        self.stage = Stage::Halving(fails.each_ref().map(|side| side[2 * half..].into()));
        self.multiply(
            [0, half].map(|start| fails.each_ref().map(|side| &side[start..start + half])),
        )
    }

    /// This silo's share of an AND: the three products that it can form, under masks that cancel over the silos.
    fn multiply(&mut self, [[a, a_next], [b, b_next]]: [[&[u64]; 2]; 2]) -> Next {
        let [own_mask, next_mask] = self.streams.each_mut().map(|stream| draw(a.len(), stream));
        let product = |at: usize| {
            (a[at] & (b[at] ^ b_next[at])) ^ (a_next[at] & b[at]) ^ own_mask[at] ^ next_mask[at]
        };
        self.sent = (0..a.len()).map(product).collect();
        Next::Send(self.sent.clone())
    }

    /// Flips number 0 of the three, which two silos hold.
    fn inverted(&self, mut share: Share) -> Share {
        if let Some(side) = share.get_mut((SILOS - self.silo) % SILOS) {
            side.iter_mut().for_each(|word| *word = !*word);
        }
        share
    }
}

fn draw(words: usize, stream: &mut Random) -> Vec<u64> {
    let mut drawn = vec![0; words];
    stream.fill(&mut drawn[..]);
    drawn
}

fn xor(a: &[u64], b: &[u64]) -> Vec<u64> {
    a.iter().zip(b).map(|(a, b)| a ^ b).collect()
}
