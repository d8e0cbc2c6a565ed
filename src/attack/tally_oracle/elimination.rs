//! From counts to labels, by elimination. Each unknown has one label, and each count says how many
//! of some unknowns have each label. Where a label's number is reached, no other unknown has it;
//! where only just enough unknowns can have it, they all do.

use std::collections::BTreeSet;

/// A set of labels. Labels `2 * g` and `2 * g + 1` are a valid 0 and a valid 1 in group `g`.
pub(super) type Labels = u64;

/// How many groups the labels have room for.
pub(super) const MAX_GROUPS: usize = 31;
/// The label of a bit that no group counts.
pub(super) const UNCOUNTED: Labels = 1 << (2 * MAX_GROUPS);
/// The labels of a 0, and those of a 1.
pub(super) const ZEROS: Labels = 0x5555_5555_5555_5555 & (UNCOUNTED - 1);
pub(super) const ONES: Labels = ZEROS << 1;

/// How many of some unknowns have each label.
pub(super) struct Histogram {
    /// Each unknown, and whether its 0 counts as a 1 and its 1 as a 0.
    pub members: Vec<(usize, bool)>,
    /// By label, or `None` where the number was not heard.
    pub numbers: [Option<u32>; 2 * MAX_GROUPS + 1],
}

pub(super) struct Elimination {
    /// The labels that each unknown may still have.
    candidates: Vec<Labels>,
    /// Each holds only the members that were open when it was last read.
    histograms: Vec<Histogram>,
    histograms_of: Vec<Vec<usize>>,
    /// The histograms with a member that has changed since.
    stale: BTreeSet<usize>,
}

impl Elimination {
    pub fn new(candidates: Vec<Labels>) -> Self {
        Self {
            histograms_of: vec![Vec::new(); candidates.len()],
            candidates,
            histograms: Vec::new(),
            stale: BTreeSet::new(),
        }
    }

    pub fn candidates(&self, unknown: usize) -> Labels {
        self.candidates[unknown]
    }

    pub fn add(&mut self, histogram: Histogram) {
        let number = self.histograms.len();
        for &(unknown, _) in &histogram.members {
            if !self.candidates[unknown].is_power_of_two() {
                self.histograms_of[unknown].push(number);
            }
        }
        self.histograms.push(histogram);
        self.stale.insert(number);
    }

    /// Rules out all other labels. A contradiction, which takes a lying silo, is ignored.
    pub fn restrict(&mut self, unknown: usize, labels: Labels) {
        let left = self.candidates[unknown] & labels;
        if left != 0 && left != self.candidates[unknown] {
            self.candidates[unknown] = left;
            self.stale.extend(&self.histograms_of[unknown]);
        }
    }

    /// Draws every conclusion. Returns whether there was anything new to read.
    pub fn propagate(&mut self) -> bool {
        let had_news = !self.stale.is_empty();
        // Newest first, as the oldest probes show every bit: slow to read, and of use only at the end.
        while let Some(number) = self.stale.pop_last() {
            self.read(number);
        }
        had_news
    }

    fn read(&mut self, number: usize) {
        let Histogram { members, numbers } = &mut self.histograms[number];
        let mut possible = [0; 2 * MAX_GROUPS + 1];
        members.retain(|&(unknown, inverted)| {
            let mut labels = invert_if(inverted, self.candidates[unknown]);
            if labels.is_power_of_two() {
                let left = &mut numbers[labels.trailing_zeros() as usize];
                *left = left.map(|left| left.saturating_sub(1));
                return false;
            }
            while labels != 0 {
                possible[labels.trailing_zeros() as usize] += 1;
                labels &= labels - 1;
            }
            true
        });
        let (mut reached, mut needed): (Labels, Labels) = (0, 0);
        for (label, &left) in numbers.iter().enumerate() {
            if possible[label] > 0 {
                reached |= Labels::from(left == Some(0)) << label;
                needed |= Labels::from(left == Some(possible[label])) << label;
            }
        }
        if reached | needed == 0 {
            return;
        }
        for (unknown, inverted) in members.clone() {
            self.restrict(unknown, invert_if(inverted, needed));
            self.restrict(unknown, !invert_if(inverted, reached));
        }
    }
}

/// The labels of a bit that lies in a group, whether it is valid or not.
pub(super) fn in_group(group: usize) -> Labels {
    0b11 << (2 * group) | UNCOUNTED
}

fn invert_if(inverted: bool, labels: Labels) -> Labels {
    if inverted {
        (labels & ZEROS) << 1 | (labels & ONES) >> 1 | labels & UNCOUNTED
    } else {
        labels
    }
}
