//! Several captures of one eye, aligned with the first and counted bit by bit.

use crate::template::{Bits, Capture, Metric, Template};

/// GRIT's hyper code and hyper mask.
pub struct Consensus {
    /// Every capture, rolled to fit the first.
    pub aligned: Vec<Template>,
    /// For each bit, the captures that disagree with the first and those that agree, the first
    /// included. A bit that the first capture masks has none of either.
    votes: Vec<[u16; 2]>,
}

impl Consensus {
    pub fn new(captures: &[Capture], max_shift: usize) -> Self {
        let first = &captures[0].template;
        let align = |Capture { template, .. }: &Capture| {
            template.rolled(
                template
                    .compare(first, max_shift, Metric::Hamming)
                    .map_or(0, |best| best.shift),
            )
        };
        let aligned: Vec<Template> = captures.iter().map(align).collect();
        let mut votes = vec![[0; 2]; first.geometry().bits()];
        for template in &aligned {
            let (both, differing) = (
                first.mask() & template.mask(),
                first.code() ^ template.code(),
            );
            (&both & &differing)
                .indices()
                .for_each(|at| votes[at][0] += 1);
            (&both & &!&differing)
                .indices()
                .for_each(|at| votes[at][1] += 1);
        }
        Self { aligned, votes }
    }

    /// For each bit, how many more captures the first would agree with if the bit were flipped.
    pub fn gains(&self) -> Vec<i16> {
        self.votes
            .iter()
            .map(|&[against, with]| against.cast_signed() - with.cast_signed())
            .collect()
    }

    /// The majority's bits, valid where `keep` accepts the sizes of the minority and the majority.
    pub fn majority(&self, keep: impl Fn(f64, f64) -> bool) -> Template {
        let (first, bits) = (&self.aligned[0], self.votes.len());
        let outvoted = Bits::from_fn(bits, |at| self.votes[at][0] > self.votes[at][1]);
        let kept = Bits::from_fn(bits, |at| {
            let [against, with] = self.votes[at];
            keep(against.min(with).into(), against.max(with).into())
        });
        Template::new(
            first.geometry(),
            first.code() ^ &outvoted,
            first.mask() & &kept,
        )
    }
}
