//! Reference and probe are both secret-shared among three silos, which compute on the shares.
//!
//! A template is two vectors of integers: its mask, and its signs (+1, -1, or 0 where masked). For
//! two templates, the masks multiply to the number of jointly valid bits, and the signs to their
//! *agreement*: equal bits less differing ones. Each silo works out a part of both sums from its
//! own shares. Either the tally adds those up, or the silos go on to compare them with the
//! threshold, in rounds among themselves, and open only the result.
//!
//! The silos are taken to be semi-honest: one alone learns nothing, but nothing stops it from cheating.

mod circuit;
mod evaluation;
mod lanes;
mod products;
mod ring;
mod rounds;
mod shares;
#[cfg(test)]
mod tests;
mod threshold;

use std::sync::Arc;

use ring::Word;
use rounds::ThreeParty;
use serde::{Deserialize, Serialize};
use shares::Sharing;

use super::{ProtocolDesign, Scheme, joining};
use crate::transform::{DesignError, Disclosure, Pipeline};

const SILOS: usize = 3;

/// Secret shares in three silos. The terminal shares the probe.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Shared {
    /// What is opened.
    pub reveal: Reveal,
}

/// What the silos open of a comparison.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Reveal {
    /// The counts at each shift, to the tally.
    #[default]
    Totals,
    /// One match bit for each shift.
    Shifts,
    /// One bit.
    Decision,
}

#[derive(Debug, thiserror::Error)]
enum SharedError {
    #[error(
        "`reveal: {0:?}` would hide nothing, since the tally must join the shares to open this scheme's seal, key or distance; remove `reveal`, or that layer"
    )]
    Joined(Reveal),
    #[error(
        "under `reveal: {0:?}` no party has a score to reply with; use `reveal: Totals`, or `Defended(by: Defences(), then: ...)` for this scheme"
    )]
    NoScore(Reveal),
}

impl ProtocolDesign for Shared {
    fn build(&self, pipeline: Pipeline) -> Result<Scheme, DesignError> {
        if self.reveal != Reveal::Totals && pipeline.must_join() {
            Err(DesignError::other(SharedError::Joined(self.reveal)))
        } else if self.reveal != Reveal::Totals
            && pipeline.setting().defences.reply == Disclosure::Score
        {
            Err(DesignError::other(SharedError::NoScore(self.reveal)))
        } else if pipeline.must_join() || pipeline.stored().bits() <= i16::MAX as usize {
            // Shares that are only ever joined hold no sum, so they fit at any size.
            Ok(self.in_ring::<u16>(pipeline))
        } else {
            Ok(self.in_ring::<u32>(pipeline))
        }
    }
}

impl Shared {
    fn in_ring<W: Word>(&self, pipeline: Pipeline) -> Scheme {
        let sharing = Arc::new(Sharing::<W>::new(pipeline.stored(), pipeline.rolling()));
        if pipeline.must_join() {
            return joining::scheme(pipeline, sharing);
        }
        Scheme::new(
            pipeline,
            sharing.clone(),
            ThreeParty::new(sharing, self.reveal),
        )
    }
}
