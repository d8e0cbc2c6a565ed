//! What a protocol is.

use std::collections::BTreeMap;
use std::hash::Hash;
use std::sync::Arc;

use super::{Holding, Party, Piece, Revealed, Scheme, Turn};
use crate::random::Random;
use crate::template::{Bits, Metric, Template};
use crate::transform::{DesignError, Enrolment, Pipeline};

/// A protocol as a scenario writes it, with its parameters.
pub trait ProtocolDesign {
    /// Ends with [`Scheme::new`], or says what is wrong and how to mend it.
    fn build(&self, pipeline: Pipeline) -> Result<Scheme, DesignError>;

    /// If the number of silos is free: a name for all designs that differ only in it, and that
    /// number. The report draws such designs on one curve.
    fn family(&mut self) -> Option<(String, &mut usize)> {
        None
    }

    /// If it deals out a template's bits as they are: a title, and the positions of each piece.
    /// The report pictures them.
    fn sample_layout(
        &self,
        _template: &Template,
        _random: &mut Random,
    ) -> Option<(String, Vec<Bits>)> {
        None
    }
}

/// A way of matching: its parties, and what each does with each message.
///
/// Write the handlers for a sound network. Around them, each party drops repeated messages, sends
/// its own again when the tally has waited too long, and forgets the request when it crashes.
/// Messages can overtake each other. A handler returns `None` if it can't go on, and the request
/// then ends without a decision unless a retry mends it.
pub trait Protocol: Send + Sync + 'static {
    /// What its parties send each other. Its `Hash` feeds the digest and tells repeats apart, so
    /// it must cover the contents.
    type Message: Hash + Send + Sync + 'static;

    /// What one party remembers of one request.
    type State: Default + 'static;

    /// What it declares about itself.
    fn terms(&self) -> Terms;

    /// Adds what parties keep of a record besides its pieces, and the tally's key to its seals.
    fn equip(
        &self,
        _pieces: &[Arc<Piece>],
        _enrolment: &Enrolment,
        _holdings: &mut BTreeMap<Party, Holding>,
    ) {
    }

    /// The tally's first move in a request.
    fn begin(&self, state: &mut Self::State, turn: &mut Turn<Self::Message>) -> Option<()>;

    /// Any party's move on a message. The tally's last one is [`Turn::decide`].
    fn handle(
        &self,
        state: &mut Self::State,
        turn: &mut Turn<Self::Message>,
        from: Party,
        message: &Self::Message,
    ) -> Option<()>;

    /// The tally's move after a time-out.
    fn retry(&self, _state: &mut Self::State, turn: &mut Turn<Self::Message>) -> Option<()> {
        turn.remind_everyone();
        Some(())
    }

    /// The tally's move after its last time-out. Unless it decides now, there is no decision.
    fn give_up(&self, _state: &mut Self::State, _turn: &mut Turn<Self::Message>) -> Option<()> {
        None
    }

    /// Whether a message may cross the network between these two. A checker holds the handlers to this.
    fn may_travel(&self, from: Party, to: Party, message: &Self::Message) -> bool;

    /// Calls `found` with all that a message shows to a tap, and the claim that it is about. What
    /// is left out here, no attack can use.
    fn reveals<'m>(&self, message: &'m Self::Message, found: &mut dyn FnMut(usize, Revealed<'m>));

    /// How much a message weighs.
    fn size(&self, message: &Self::Message) -> Size;

    /// What traces and stories call a message.
    fn name(message: &Self::Message) -> &'static str;
}

/// What a protocol declares about itself. The shared parts of the parties follow it.
#[derive(Clone, Debug)]
pub struct Terms {
    /// Its parties, besides the authority, the terminal and the tally.
    pub parties: Vec<Party>,
    /// Those of them that are no servers, and see eyes in the clear. Like the terminal, they are trusted outright.
    pub trusted: Vec<Party>,
    /// Whether the terminal keeps something of each record.
    pub terminal_stores: bool,
    /// What the terminal tells the tally of each claim, besides the record.
    pub tally_is_told: Told,
    /// How many round trips follow each other before the tally can decide. It waits so many time-outs.
    pub exchanges: u32,
    /// How many other parties the tally can turn to in place of a silent one.
    pub fallbacks: u32,
    /// The metrics that it can compute, unless that is all of them.
    pub metrics: Option<&'static [Metric]>,
    /// Whether probes travel as numbers that nobody checks, so that [`Prepared::weight`](super::Prepared::weight) counts.
    pub takes_numbers: bool,
    /// Whether a lying silo can add to the counts, as [`Turn::falsehood`] tells it to.
    pub takes_offsets: bool,
    /// Roughly how many plain comparisons one comparison costs.
    pub cost: f64,
    /// The most probes that should travel together. Keep it low if each swells on its way.
    pub batch: usize,
}

/// What the terminal tells the tally of each claim.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Told {
    /// Only which record it claims.
    Nothing,
    /// Also what a cohort makes of each probe.
    Standings,
    /// Also the probes, and the token if a seal needs it.
    Probes,
}

/// The biometric data, shares, counts and tokens in a message, in bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Size {
    /// The part that grows with the probes.
    pub for_probes: u64,
    /// The part that each claim needs once, however many probes it has.
    pub for_claims: u64,
}

impl Terms {
    /// For a protocol with these parties, whose tally learns only the records and waits for one round trip.
    pub fn of(parties: impl IntoIterator<Item = Party>) -> Self {
        Self {
            parties: parties.into_iter().collect(),
            trusted: Vec::new(),
            terminal_stores: false,
            tally_is_told: Told::Nothing,
            exchanges: 1,
            fallbacks: 0,
            metrics: None,
            takes_numbers: false,
            takes_offsets: false,
            cost: 1.0,
            batch: 1024,
        }
    }
}

impl Size {
    /// So many bits, all of which grow with the probes.
    pub fn of_bits(for_probes: u64) -> Self {
        Self {
            for_probes,
            for_claims: 0,
        }
    }

    /// The same, in bytes.
    pub fn of_bytes(bytes: u64) -> Self {
        Self::of_bits(8 * bytes)
    }
}
