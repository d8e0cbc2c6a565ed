//! A pipeline and a protocol, ready to run.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use super::authority::Authority;
use super::counting::Whole;
use super::server::Server;
use super::tally::Tally;
use super::terminal::Terminal;
use super::{
    ActorConfig, Cheat, Coverage, Exposure, Holding, Message, Opaque, Party, Piece, Protocol,
    ProtocolDesign, Revealed, Sights, Size, Storage, Terms,
};
use crate::random::Random;
use crate::sim::Role;
use crate::template::{Counts, Metric, Template};
use crate::transform::{DesignError, Enrolment, Pipeline};

/// The most probes in a batch, where each is rewritten at every shift.
const REWRITTEN_BATCH: usize = 32;

/// How a template is protected, stored and matched. It has all the methods of its [`Pipeline`].
#[derive(Clone)]
pub struct Scheme {
    pipeline: Pipeline,
    pub(super) storage: Arc<dyn Storage>,
    pub(super) protocol: Arc<dyn AnyProtocol>,
    terms: Terms,
    pub(super) sights: OnceLock<BTreeMap<Party, Sights>>,
}

/// A [`Protocol`] whose types are erased.
pub(super) trait AnyProtocol: Send + Sync {
    fn start(self: Arc<Self>, party: Party, config: ActorConfig) -> Box<dyn Role<Message>>;
    fn equip(
        &self,
        pieces: &[Arc<Piece>],
        enrolment: &Enrolment,
        holdings: &mut BTreeMap<Party, Holding>,
    );
    fn may_travel(&self, from: Party, to: Party, body: &Opaque) -> bool;
    fn reveals<'m>(&self, body: &'m Opaque, found: &mut dyn FnMut(usize, Revealed<'m>));
    fn size(&self, body: &Opaque) -> Size;
}

impl Scheme {
    /// Puts the three parts of a scheme together.
    pub fn new(pipeline: Pipeline, storage: Arc<dyn Storage>, protocol: impl Protocol) -> Self {
        Self {
            pipeline,
            storage,
            terms: protocol.terms(),
            protocol: Arc::new(protocol),
            sights: OnceLock::new(),
        }
    }

    pub(super) fn terms(&self) -> &Terms {
        &self.terms
    }

    /// The layers that change scores, in one silo. No protocol changes a score.
    pub(crate) fn in_one_silo(&self) -> Self {
        Whole {}
            .build(self.scoring())
            .expect("one silo has room for any template")
    }

    /// Every party that it has.
    pub fn parties(&self) -> impl Iterator<Item = Party> + Clone + '_ {
        let shared = [Party::Authority, Party::Tally, Party::Terminal];
        shared.into_iter().chain(self.terms.parties.iter().copied())
    }

    /// Whether it has a party.
    pub fn has(&self, party: Party) -> bool {
        self.parties().any(|own| own == party)
    }

    /// How many of its parties are silos. They are numbered from 0.
    pub fn silos(&self) -> usize {
        self.parties().filter_map(Party::silo).count()
    }

    /// Whether a party sees eyes in the clear by its nature. All others are servers.
    pub fn trusts(&self, party: Party) -> bool {
        matches!(party, Party::Authority | Party::Terminal) || self.terms.trusted.contains(&party)
    }

    /// Sets of parties that are alike, those first that are worth most to an attacker.
    pub(crate) fn alike(&self) -> Vec<Vec<Party>> {
        self.storage.alike(self.setting())
    }

    /// The number of pieces of a record.
    pub fn pieces(&self) -> usize {
        self.storage.pieces()
    }

    /// Who keeps a piece.
    pub fn holders(&self, piece: usize) -> Vec<Party> {
        self.storage.holders(piece)
    }

    /// Deals a stored template into pieces.
    pub fn divide(&self, stored: &Template, random: &mut Random) -> Vec<Arc<Piece>> {
        self.storage
            .divide(stored, random)
            .into_iter()
            .map(Arc::new)
            .collect()
    }

    /// What each party is to keep of an enrolment.
    pub(crate) fn holdings(
        &self,
        enrolment: &Enrolment,
        random: &mut Random,
    ) -> BTreeMap<Party, Holding> {
        let pieces = self.divide(&enrolment.stored, random);
        let mut holdings = BTreeMap::from([(
            Party::Tally,
            Holding {
                key: enrolment.key,
                ..Holding::default()
            },
        )]);
        for (number, piece) in pieces.iter().enumerate() {
            for holder in self.holders(number) {
                holdings
                    .entry(holder)
                    .or_default()
                    .pieces
                    .push((number, piece.clone()));
            }
        }
        self.protocol.equip(&pieces, enrolment, &mut holdings);
        holdings
    }

    /// Those besides the tally that may keep something of a record.
    pub(super) fn keepers(&self) -> impl Iterator<Item = Party> + '_ {
        let terminal = self.terms.terminal_stores.then_some(Party::Terminal);
        self.terms.parties.iter().copied().chain(terminal)
    }

    /// Some pieces of a record, as they would be if they held another stored template.
    pub fn refill(
        &self,
        pieces: &BTreeMap<usize, Arc<Piece>>,
        stored: &Template,
        random: &mut Random,
    ) -> Vec<(usize, Arc<Piece>)> {
        let refilled = self.storage.refill(pieces, stored, random);
        pieces
            .keys()
            .copied()
            .zip(refilled.into_iter().map(Arc::new))
            .collect()
    }

    /// Which bits a piece's counts cover, if that is public or exposed.
    pub fn coverage(&self, piece: usize, exposure: &Exposure) -> Option<Coverage> {
        self.storage.coverage(piece, exposure)
    }

    /// The counts of the whole template, if these are the counts of every piece.
    pub(crate) fn total(&self, counts: &[&Counts]) -> Option<Counts> {
        (counts.len() == self.pieces()).then(|| self.storage.total(counts))
    }

    /// Whether its protocol leaves room for a way of cheating.
    pub fn falls_for(&self, cheat: Cheat) -> bool {
        match cheat {
            Cheat::Weigh(_) => self.terms.takes_numbers,
            Cheat::Add(_) => self.terms.takes_offsets,
        }
    }

    /// Refuses a metric that its protocol can't compute.
    pub(crate) fn check_metric(&self, asked: Metric) -> Result<(), DesignError> {
        let Some(metrics) = self
            .terms
            .metrics
            .filter(|metrics| !metrics.contains(&self.metric(asked)))
        else {
            return Ok(());
        };
        let names: Vec<String> = metrics
            .iter()
            .map(|metric| format!("`{metric:?}`"))
            .collect();
        Err(DesignError::Uncomputable {
            asked,
            computed: names.join(" and "),
        })
    }

    /// Roughly how many plain comparisons of 2,048 bits at 17 shifts one comparison costs.
    pub fn cost(&self) -> f64 {
        self.comparison_cost(self.terms.cost)
    }

    /// Roughly how many messages one request takes.
    pub(crate) fn messages(&self) -> usize {
        2 * self.terms.parties.len() * self.terms.exchanges as usize + 8
    }

    /// The most probes that should travel together: enough to fill the matcher's lanes, unless
    /// each probe swells on its way.
    pub(crate) fn batch_limit(&self) -> usize {
        match self.distortion() {
            Some(_) => self.terms.batch.min(REWRITTEN_BATCH),
            None => self.terms.batch,
        }
    }
}

impl Deref for Scheme {
    type Target = Pipeline;

    fn deref(&self) -> &Pipeline {
        &self.pipeline
    }
}

impl ActorConfig {
    /// A party as it starts, with no records.
    pub fn start(&self, party: Party) -> Box<dyn Role<Message>> {
        self.scheme.protocol.clone().start(party, self.clone())
    }
}

impl<P: Protocol> AnyProtocol for P {
    fn start(self: Arc<Self>, party: Party, config: ActorConfig) -> Box<dyn Role<Message>> {
        match party {
            Party::Authority => Box::new(Authority::new(config)),
            Party::Tally => Box::new(Tally::new(self, config)),
            Party::Terminal => Box::new(Terminal::new(self, config)),
            Party::Silo(_) | Party::Named(_) => Box::new(Server::new(party, self, config)),
        }
    }

    fn equip(
        &self,
        pieces: &[Arc<Piece>],
        enrolment: &Enrolment,
        holdings: &mut BTreeMap<Party, Holding>,
    ) {
        Protocol::equip(self, pieces, enrolment, holdings);
    }

    fn may_travel(&self, from: Party, to: Party, body: &Opaque) -> bool {
        Protocol::may_travel(self, from, to, body.get())
    }

    fn reveals<'m>(&self, body: &'m Opaque, found: &mut dyn FnMut(usize, Revealed<'m>)) {
        Protocol::reveals(self, body.get(), found);
    }

    fn size(&self, body: &Opaque) -> Size {
        Protocol::size(self, body.get())
    }
}
