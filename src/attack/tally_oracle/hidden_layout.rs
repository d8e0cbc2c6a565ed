//! From each silo's counts to the stored bits, without knowing which silo holds which.
//!
//! A probe shows only a few bits for each silo. A silo that then counts no agreement holds none of
//! them with the probe's value, and so on, until each bit has one silo and one value left.

use rand::RngExt;

use super::elimination::{
    Elimination, Histogram, Labels, MAX_GROUPS, ONES, UNCOUNTED, ZEROS, in_group,
};
use crate::attack::Reply;
use crate::random::{Random, stream};
use crate::scheme::{Exposure, Scheme};
use crate::template::{Bits, Geometry, Template, shifts};

/// How many open bits a probe shows to each group of silos. With more, few counts are 0.
const SHOWN_PER_GROUP: f64 = 2.0;

pub(super) struct HiddenLayoutSolver {
    geometry: Geometry,
    /// The pieces that are heard. Where there are too many, several are added up as one.
    groups: Vec<Vec<usize>>,
    /// The share of all pieces that they are.
    share_heard: f64,
    /// How far a piece's positions move at each alignment: just 0, unless the reference is padded.
    /// There is one unknown for each of these and each position of the layout.
    turns: Vec<isize>,
    /// The positions that probes show: the fewest that reach every stored bit.
    asked: Vec<usize>,
    elimination: Elimination,
}

impl HiddenLayoutSolver {
    pub fn new(scheme: &Scheme, reply: &Reply, exposure: &Exposure) -> Self {
        let geometry = scheme.compared();
        let mut groups = vec![Vec::new(); reply.counts.len().min(MAX_GROUPS)];
        for (number, &piece) in reply.counts.keys().enumerate() {
            groups[number % MAX_GROUPS].push(piece);
        }
        let group_of = |piece| groups.iter().position(|group| group.contains(&piece));
        let mut unplaced = UNCOUNTED;
        let mut placed = vec![None; geometry.bits()];
        for piece in 0..scheme.pieces() {
            let labels = group_of(piece).map_or(UNCOUNTED, in_group);
            match exposure.positions_of(piece) {
                Some(positions) => {
                    for at in positions.bits().indices() {
                        placed[at] = Some(labels);
                    }
                }
                None => unplaced |= labels,
            }
        }
        let candidates: Vec<_> = placed.iter().map(|own| own.unwrap_or(unplaced)).collect();
        let turns: Vec<_> = shifts(padding_columns(scheme))
            .map(|shift| shift * geometry.column_bits() as isize)
            .collect();
        Self {
            geometry,
            share_heard: reply.counts.len() as f64 / scheme.pieces() as f64,
            groups,
            asked: (0..geometry.bits())
                .filter(|&at| geometry.site(at).column.is_multiple_of(turns.len()))
                .collect(),
            elimination: Elimination::new(candidates.repeat(turns.len())),
            turns,
        }
    }

    /// Takes the counts of any probe, given at each alignment.
    pub fn take(&mut self, reply: &Reply, views: &[Template]) {
        for (alignment, view) in views.iter().enumerate() {
            let turn = alignment % self.turns.len();
            let view_at_rest =
                view.rolled(-self.turns[turn] / self.geometry.column_bits() as isize);
            let members: Vec<_> = (view_at_rest.mask().indices())
                .map(|at| (self.unknown(turn, at), view_at_rest.code().get(at)))
                .collect();
            let mut numbers = [None; 2 * MAX_GROUPS + 1];
            let mut uncounted = Some(members.len() as u32);
            for (group, pieces) in self.groups.iter().enumerate() {
                let sums = pieces.iter().try_fold((0u32, 0u32), |sums, piece| {
                    let counts = reply.counts.get(piece)?;
                    let count =
                        (counts.alignments() == views.len()).then(|| counts.get(0, alignment))?;
                    Some((
                        sums.0.checked_add(count.valid)?,
                        sums.1.checked_add(count.differing)?,
                    ))
                });
                numbers[2 * group] =
                    sums.and_then(|(valid, differing)| valid.checked_sub(differing));
                numbers[2 * group + 1] = sums.map(|(_, differing)| differing);
                uncounted = uncounted.and_then(|left| left.checked_sub(sums?.0));
            }
            numbers[2 * MAX_GROUPS] = uncounted;
            self.elimination.add(Histogram { members, numbers });
        }
        while self.elimination.propagate() {
            self.share_groups_between_turns();
        }
    }

    /// The positions that the next probe should show.
    pub fn next_mask(&self, random: &mut Random) -> Bits {
        // Few groups make few labels, so they bear a fuller probe.
        let shown_per_group = SHOWN_PER_GROUP * (1.0 + 1.0 / self.groups.len() as f64);
        let fullest = (0..self.turns.len())
            .flat_map(|turn| self.open_per_group(turn))
            .fold(0.0, f64::max);
        let density = (shown_per_group / fullest).min(0.5);
        let shown = self.asked.iter().filter(|_| random.random_bool(density));
        Bits::from_indices(self.geometry.bits(), shown.copied())
    }

    /// Whether every value is known, even if some bit's silo is not.
    pub fn is_done(&self) -> bool {
        let is_decided = |labels| {
            [ZEROS, ONES, UNCOUNTED]
                .iter()
                .any(|kind| labels & !kind == 0)
        };
        self.asked_labels().all(|(_, labels)| is_decided(labels))
    }

    /// The bits that are solved and valid.
    pub fn known(&self) -> Template {
        let mut known = Template::blank(self.geometry);
        for (at, labels) in self.asked_labels() {
            if labels & !ZEROS == 0 || labels & !ONES == 0 {
                known.set(at, Some(labels & ONES != 0));
            }
        }
        known
    }

    /// The bits that are masked, or lie in a piece that is not heard.
    pub fn uncounted(&self) -> Bits {
        let uncounted = self
            .asked_labels()
            .filter(|&(_, labels)| labels == UNCOUNTED);
        &Bits::from_indices(self.geometry.bits(), uncounted.map(|(at, _)| at))
            & &!self.known().mask()
    }

    pub fn hears_every_piece(&self) -> bool {
        self.share_heard == 1.0
    }

    fn unknown(&self, turn: usize, at: usize) -> usize {
        turn * self.geometry.bits() + at
    }

    /// How many of the unknowns that are still open each group is expected to hold.
    fn open_per_group(&self, turn: usize) -> Vec<f64> {
        // One label stands for all the pieces that are not heard.
        let unheard_labels = 2.0 * self.groups.len() as f64 * (1.0 / self.share_heard - 1.0);
        let mut expected = vec![0.0; self.groups.len()];
        for &at in &self.asked {
            let labels = self.elimination.candidates(self.unknown(turn, at));
            if labels.is_power_of_two() {
                continue;
            }
            let counted = labels & !UNCOUNTED;
            let choices = f64::from(counted.count_ones())
                + if counted == labels {
                    0.0
                } else {
                    unheard_labels
                };
            for (group, expected) in expected.iter_mut().enumerate() {
                *expected += f64::from((counted & in_group(group)).count_ones()) / choices;
            }
        }
        expected
    }

    /// The stored position and the candidates of each unknown that probes ask about.
    fn asked_labels(&self) -> impl Iterator<Item = (usize, Labels)> {
        let bits = self.geometry.bits() as isize;
        self.turns.iter().enumerate().flat_map(move |(turn, by)| {
            self.asked.iter().map(move |&at| {
                let stored = (at as isize + by).rem_euclid(bits) as usize;
                (stored, self.elimination.candidates(self.unknown(turn, at)))
            })
        })
    }

    /// A position of the layout belongs to one group, whichever stored bit it is compared with.
    fn share_groups_between_turns(&mut self) {
        for &at in &self.asked {
            let mut allowed = Labels::MAX;
            for turn in 0..self.turns.len() {
                let labels = self.elimination.candidates(self.unknown(turn, at));
                if labels & UNCOUNTED == 0 {
                    allowed &= labels | (labels & ZEROS) << 1 | (labels & ONES) >> 1 | UNCOUNTED;
                }
            }
            for turn in 0..self.turns.len() {
                self.elimination.restrict(self.unknown(turn, at), allowed);
            }
        }
    }
}

/// How many columns a piece stores on each side of its positions. The scheme is public, so the
/// attacker divides a template of its own to see.
fn padding_columns(scheme: &Scheme) -> usize {
    let (geometry, random) = (scheme.compared(), &mut stream(0, "padding", &[]));
    let code = Bits::random(geometry.bits(), random);
    let pieces = scheme.divide(
        &Template::new(geometry, code, Bits::ones(geometry.bits())),
        random,
    );
    let exposure = Exposure {
        pieces: pieces.into_iter().enumerate().collect(),
        ..Exposure::default()
    };
    let mut coverages = (0..scheme.pieces()).filter_map(|piece| scheme.coverage(piece, &exposure));
    if coverages.any(|coverage| coverage.positions != coverage.reach) {
        scheme.setting().max_shift
    } else {
        0
    }
}
