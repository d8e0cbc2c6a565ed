//! Only what a protocol declares may travel, and what that weighs.

use super::Party::{Authority, Tally, Terminal};
use super::{Holding, Message, Party, Prepared, Scheme, Size};
use crate::transform::{Disclosure, Secret, Standing};

impl Scheme {
    /// Whether a message may cross the network between these two.
    pub(crate) fn declares(&self, from: Party, to: Party, message: &Message) -> bool {
        let is_own = |holding: &Holding| {
            holding
                .pieces
                .iter()
                .all(|&(piece, _)| self.holders(piece).contains(&to))
        };
        match (from, to, message) {
            (_, _, Message::Round(round)) => self.protocol.may_travel(from, to, &round.body),
            (Authority, _, Message::Store { holdings, .. }) => {
                self.keepers().any(|keeper| keeper == to)
                    && holdings.iter().all(|(_, holding)| is_own(holding))
            }
            (Authority, Tally, Message::Commit { holdings, .. }) => {
                holdings.iter().flat_map(|(_, holding)| holding).all(is_own)
            }
            (Authority, _, Message::Retire { .. })
            | (_, Authority, Message::Done { .. })
            | (Tally, _, Message::Remind(_)) => true,
            (Terminal, Tally, Message::Verify { claims, .. }) => {
                let parts = |claim: &Prepared| {
                    [
                        claim.probes.is_some(),
                        claim.token.is_some(),
                        claim.standings.is_some(),
                    ]
                };
                claims
                    .iter()
                    .all(|claim| parts(claim) == parts(&self.for_tally(claim)))
            }
            (Tally, Terminal, Message::Verdict { decisions, .. }) => {
                let mut decisions = decisions.iter().flat_map(|decisions| decisions.iter());
                self.setting().defences.reply == Disclosure::Score
                    || decisions.all(|decision| decision.scores.is_none())
            }
            _ => false,
        }
    }

    /// The size of a message of a verification.
    pub(crate) fn size(&self, message: &Message) -> Size {
        match message {
            Message::Round(round) => self.protocol.size(&round.body),
            Message::Verify { claims, .. } => {
                Size::of_bytes(claims.iter().map(Prepared::bytes).sum())
            }
            _ => Size::default(),
        }
    }
}

impl Prepared {
    /// Its size as it is, with a token for each probe.
    pub fn bytes(&self) -> u64 {
        let token = self.token.map_or(0, |_| Secret::BYTES);
        let probes = self.probes.as_ref().map_or(0, |probes| {
            probes.bytes(probes.geometry().bits()) + token * probes.len() as u64
        });
        probes
            + self
                .standings
                .as_ref()
                .map_or(0, |standings| standings.len() as u64 * Standing::BYTES)
    }
}
