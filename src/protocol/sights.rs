//! What taps hear when a probe is presented, found by presenting one.

use std::collections::{BTreeMap, BTreeSet};

use super::walkthrough::{RECORD, Walkthrough};
use super::{Claim, Heard, Party, Revealed, Scheme};
use crate::random::stream;
use crate::sim::Route;
use crate::template::{Capture, Metric};
use crate::transform::{Batch, Rule};

/// The kinds of thing that some taps hear of one query.
#[derive(Clone, Debug, Default)]
pub(crate) struct Sights {
    pub scores: bool,
    /// The counts of the whole template.
    pub total: bool,
    /// The pieces whose own counts are heard, and those whose counts are heard blinded.
    pub counted: BTreeSet<usize>,
    pub blinded: BTreeSet<usize>,
    /// Stored pieces, or the reference itself.
    pub reference: bool,
    /// Whether the probe passes at each shift.
    pub matches: bool,
}

impl Scheme {
    /// What taps on these parties hear together.
    pub(crate) fn sights(&self, taps: impl IntoIterator<Item = Party>) -> Sights {
        let mut all = Sights::default();
        for tap in taps {
            if let Some(sights) = self.sights.get_or_init(|| self.walk_through()).get(&tap) {
                all.scores |= sights.scores;
                all.total |= sights.total;
                all.counted.extend(&sights.counted);
                all.blinded.extend(&sights.blinded);
                all.reference |= sights.reference;
                all.matches |= sights.matches;
            }
        }
        all.total |= all.blinded.len() == self.pieces();
        all
    }

    fn walk_through(&self) -> BTreeMap<Party, Sights> {
        let random = &mut stream(0, "walkthrough", &[]);
        let capture = Capture::noise(self.setting().geometry, random);
        let enrolment =
            self.enrol_reference(&capture, self.fresh_occasion(RECORD.0, 0, random), random);
        let metric = self
            .terms()
            .metrics
            .and_then(<[_]>::first)
            .copied()
            .unwrap_or(Metric::ModifiedHamming);
        let mut walkthrough = Walkthrough::new(
            self,
            Rule {
                metric,
                threshold: 0.25,
            },
            0,
        );
        walkthrough.enrol(&enrolment, random);
        walkthrough.messages.clear();
        walkthrough.present(Claim::new(
            RECORD,
            Batch::captured([capture], self.setting().max_shift),
            enrolment.token,
        ));

        let mut by_party = BTreeMap::<Party, Sights>::new();
        for envelope in walkthrough
            .messages
            .iter()
            .filter(|envelope| envelope.route != Route::Forced)
        {
            for party in [envelope.from, envelope.to]
                .into_iter()
                .filter_map(|actor| actor.party())
            {
                let sights = by_party.entry(party).or_default();
                self.overhear(&envelope.message, |_, fact| sights.add(&fact));
            }
        }
        by_party
    }
}

impl Sights {
    fn add(&mut self, fact: &Heard) {
        match fact {
            Heard::Total(_) => self.total = true,
            Heard::Opened(_) | Heard::Revealed(Revealed::Piece(..)) => self.reference = true,
            Heard::Revealed(Revealed::Scores(_)) => self.scores = true,
            Heard::Revealed(Revealed::Matches(_)) => self.matches = true,
            Heard::Revealed(Revealed::Counts(piece, _)) => {
                self.counted.insert(*piece);
            }
            Heard::Revealed(Revealed::BlindedCounts(piece, _)) => {
                self.blinded.insert(*piece);
            }
            Heard::Stored(_)
            | Heard::Captured(_)
            | Heard::Token(_)
            | Heard::Decided(_)
            | Heard::Revealed(
                Revealed::Probes(_)
                | Revealed::PartOfProbes(..)
                | Revealed::Positions(..)
                | Revealed::Accepted(_),
            ) => {}
        }
    }
}
