//! Boolean circuits, in layers. Each layer of AND gates costs the silos one round; XOR and NOT are free.

use std::collections::VecDeque;

/// A bit that is known to all, or the output of a gate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wire {
    Known(bool),
    Gate(usize),
}

/// Its operands are earlier gates.
#[derive(Clone, Copy, Debug)]
pub enum Gate {
    /// A bit that one silo gives.
    Input,
    Not(usize),
    Xor(usize, usize),
    And(usize, usize),
}

/// A number's wires, lowest bit first.
pub type Number = Vec<Wire>;

#[derive(Default)]
pub struct Builder {
    gates: Vec<Gate>,
}

/// A circuit with one output, and no gate that this doesn't need.
pub struct Circuit {
    pub gates: Vec<Gate>,
    /// The first has no AND gate. In each of the others, those come first.
    pub layers: Vec<Vec<usize>>,
    pub output: usize,
}

impl Builder {
    pub fn input(&mut self, bits: u32) -> Number {
        (0..bits).map(|_| self.add(Gate::Input)).collect()
    }

    fn add(&mut self, gate: Gate) -> Wire {
        self.gates.push(gate);
        Wire::Gate(self.gates.len() - 1)
    }

    pub fn xor(&mut self, a: Wire, b: Wire) -> Wire {
        match (a, b) {
            (Wire::Known(a), Wire::Known(b)) => Wire::Known(a != b),
            (Wire::Known(false), wire) | (wire, Wire::Known(false)) => wire,
            (Wire::Known(true), Wire::Gate(gate)) | (Wire::Gate(gate), Wire::Known(true)) => {
                self.add(Gate::Not(gate))
            }
            (Wire::Gate(a), Wire::Gate(b)) => self.add(Gate::Xor(a, b)),
        }
    }

    pub fn not(&mut self, wire: Wire) -> Wire {
        self.xor(wire, Wire::Known(true))
    }

    pub fn and(&mut self, a: Wire, b: Wire) -> Wire {
        match (a, b) {
            (Wire::Known(false), _) | (_, Wire::Known(false)) => Wire::Known(false),
            (Wire::Known(true), wire) | (wire, Wire::Known(true)) => wire,
            (Wire::Gate(a), Wire::Gate(b)) => self.add(Gate::And(a, b)),
        }
    }

    /// Two numbers with the same sum as three, in one layer. The second is one bit longer than the others.
    pub fn carry_save(&mut self, [a, b, c]: [&[Wire]; 3]) -> [Number; 2] {
        let (mut sums, mut carries) = (Vec::new(), vec![Wire::Known(false)]);
        for ((&a, &b), &c) in a.iter().zip(b).zip(c) {
            // With a known 0 as the pivot, a gate has only the other two for operands.
            let [a, b, c] = if a == Wire::Known(false) {
                [c, b, a]
            } else if b == Wire::Known(false) {
                [a, c, b]
            } else {
                [a, b, c]
            };
            let (ac, bc) = (self.xor(a, c), self.xor(b, c));
            let both = self.and(ac, bc);
            sums.push(self.xor(ac, b));
            carries.push(self.xor(both, c));
        }
        [sums, carries]
    }

    /// The carry out of the sum of two numbers of one length, in as many layers as that length has bits.
    pub fn carry(&mut self, a: &[Wire], b: &[Wire]) -> Wire {
        self.generates_and_passes(a, b)[0]
    }

    /// Whether some bits of a sum make a carry of their own, and whether they would pass one on.
    fn generates_and_passes(&mut self, a: &[Wire], b: &[Wire]) -> [Wire; 2] {
        if let (&[a], &[b]) = (a, b) {
            return [self.and(a, b), self.xor(a, b)];
        }
        let middle = a.len() / 2;
        let low = self.generates_and_passes(&a[..middle], &b[..middle]);
        let high = self.generates_and_passes(&a[middle..], &b[middle..]);
        let passed_on = self.and(high[1], low[0]);
        [self.xor(high[0], passed_on), self.and(high[1], low[1])]
    }

    /// Whether the sum of at least two numbers of one length, in two's complement, is below 0.
    pub fn is_negative(&mut self, addends: impl IntoIterator<Item = Number>) -> Wire {
        let mut addends = VecDeque::from_iter(addends);
        let top = addends[0].len() - 1;
        while addends.len() > 2 {
            let three: Vec<Number> = addends.drain(..3).collect();
            let [sums, mut carries] = self.carry_save([&three[0], &three[1], &three[2]]);
            carries.pop();
            addends.extend([sums, carries]);
        }
        let carry = self.carry(&addends[0][..top], &addends[1][..top]);
        let signs = self.xor(addends[0][top], addends[1][top]);
        self.xor(signs, carry)
    }

    pub fn finish(self, output: Wire) -> Circuit {
        let Wire::Gate(output) = output else {
            unreachable!("a comparison depends on its inputs");
        };
        let operands = |gate: Gate| match gate {
            Gate::Input => Vec::new(),
            Gate::Not(a) => vec![a],
            Gate::Xor(a, b) | Gate::And(a, b) => vec![a, b],
        };
        let mut is_needed = vec![false; self.gates.len()];
        is_needed[output] = true;
        for (at, &gate) in self.gates.iter().enumerate().rev() {
            for operand in operands(gate) {
                is_needed[operand] |= is_needed[at];
            }
        }
        let (mut depths, mut layers) = (Vec::<usize>::new(), Vec::<Vec<usize>>::new());
        for (at, &gate) in self.gates.iter().enumerate() {
            let deepest = operands(gate)
                .into_iter()
                .map(|operand| depths[operand])
                .max();
            depths.push(deepest.unwrap_or(0) + usize::from(matches!(gate, Gate::And(..))));
            if is_needed[at] {
                layers.resize_with(layers.len().max(depths[at] + 1), Vec::new);
                layers[depths[at]].push(at);
            }
        }
        for layer in &mut layers {
            layer.sort_by_key(|&at| !matches!(self.gates[at], Gate::And(..)));
        }
        Circuit {
            gates: self.gates,
            layers,
            output,
        }
    }
}
