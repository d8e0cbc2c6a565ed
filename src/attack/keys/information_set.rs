//! Information-set decoding, after Lee and Brickell: solve some equations exactly, allow two of them
//! to be wrong, and see whether the others agree. Each set differs from the last in a few equations.

use fearless_simd::{Simd, dispatch};
use fearless_simd_macros::simd;
use rand::RngExt;

use crate::random::Random;

const WORDS: usize = 4;
/// The equations in play at one time.
pub const POOL: usize = 64 * WORDS;
/// Equations exchanged between one set and the next.
const EXCHANGES: usize = 6;
/// The most key bits that the equations may leave open.
const MOST_OPEN: usize = 8;

/// The XOR of some key bits is probably `sum`.
#[derive(Clone, Copy)]
pub struct Equation {
    pub terms: u128,
    pub sum: bool,
}

/// A key, or a change to one, and the equations that it fails or toggles.
#[derive(Clone, Copy)]
struct Row {
    toggles: [u64; WORDS],
    key: u128,
}

pub struct System {
    equations: u32,
    /// Each toggles just one equation of the set.
    changes: Vec<Row>,
    /// Satisfies the whole set.
    solution: Row,
    /// Changes that no equation notices, such as inverting the whole template.
    unseen: Vec<u128>,
    most_failed: u32,
}

impl Row {
    #[inline(always)]
    fn plus(self, other: &Self) -> Self {
        Self {
            toggles: std::array::from_fn(|at| self.toggles[at] ^ other.toggles[at]),
            key: self.key ^ other.key,
        }
    }

    fn has(&self, equation: usize) -> bool {
        self.toggles[equation / 64] >> (equation % 64) & 1 == 1
    }
}

impl System {
    /// Takes the first equations. `None` if they leave too much of the key open. A key is promising
    /// if it fails so many `deviations` fewer equations than chance would.
    pub fn new(
        equations: &[Equation],
        unknowns: usize,
        deviations: f64,
        random: &mut Random,
    ) -> Option<Self> {
        let equations = &equations[..equations.len().min(POOL)];
        let row = |key: u128, toggled: &dyn Fn(&Equation) -> bool| {
            let mut toggles = [0; WORDS];
            for (at, equation) in equations.iter().enumerate() {
                toggles[at / 64] |= u64::from(toggled(equation)) << (at % 64);
            }
            Row { toggles, key }
        };
        let others = equations.len().saturating_sub(unknowns) as f64;
        let mut system = Self {
            equations: equations.len() as u32,
            changes: (0..unknowns)
                .map(|bit| row(1 << bit, &|equation| equation.terms >> bit & 1 == 1))
                .collect(),
            solution: row(0, &|equation| equation.sum),
            unseen: vec![0],
            most_failed: ((others - deviations * others.sqrt()) / 2.0) as u32 + 2,
        };
        for at in (0..unknowns).rev() {
            if system.changes[at].toggles != [0; WORDS] {
                system.exchange(at, random);
            } else if system.unseen.len() < 1 << MOST_OPEN {
                let change = system.changes.remove(at).key;
                system.unseen = system
                    .unseen
                    .iter()
                    .flat_map(|&key| [key, key ^ change])
                    .collect();
            } else {
                return None;
            }
        }
        Some(system)
    }

    /// Gives one change another equation of the set to answer for.
    fn exchange(&mut self, at: usize, random: &mut Random) {
        let pivot = self.changes[at];
        let equation = loop {
            let equation = random.random_range(0..self.equations) as usize;
            if pivot.has(equation) {
                break equation;
            }
        };
        for row in self
            .changes
            .iter_mut()
            .chain([&mut self.solution])
            .filter(|row| row.has(equation))
        {
            *row = row.plus(&pivot);
        }
        self.changes[at] = pivot;
    }

    /// Moves to the next set, and returns its promising keys. All its candidates count as `guesses`.
    pub fn next_keys(&mut self, guesses: &mut u64, random: &mut Random) -> Vec<u128> {
        let size = self.changes.len();
        for _ in 0..EXCHANGES.min(size) {
            self.exchange(random.random_range(0..size as u32) as usize, random);
        }
        *guesses += (1 + size * (size + 1) / 2) as u64;
        let keys = dispatch!(crate::simd::level(), simd => promising(simd, self));
        keys.into_iter()
            .flat_map(|key| self.unseen.iter().map(move |unseen| key ^ unseen))
            .collect()
    }
}

#[simd]
fn promising<S: Simd>(_: S, system: &System) -> Vec<u128> {
    let mut keys = Vec::new();
    let nothing = Row {
        toggles: [0; WORDS],
        key: 0,
    };
    let changes = [&system.changes[..], &[nothing; 2]].concat();
    for at in 1..changes.len() {
        let Row {
            toggles: [a, b, c, d],
            key,
        } = system.solution.plus(&changes[at]);
        for &Row {
            toggles: [e, f, g, h],
            key: change,
        } in &changes[..at]
        {
            let failed = (a ^ e).count_ones()
                + (b ^ f).count_ones()
                + (c ^ g).count_ones()
                + (d ^ h).count_ones();
            if failed <= system.most_failed {
                keys.push(key ^ change);
            }
        }
    }
    keys.sort_unstable();
    keys.dedup();
    keys
}
