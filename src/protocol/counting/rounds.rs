//! Whoever cuts up the probe asks the silos, and they answer to the tally. The tally decides when
//! it has one answer for each piece.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::pieces::{Part, Pieces, Window, positions};
use super::{Cutter, Missing, Padding, Split};
use crate::protocol::{
    Evidence, Falsehood, Holding, Layout, Liar, Lie, Opaque, Party, Piece, Protocol, Revealed,
    Size, Storage, Terms, Told, Turn,
};
use crate::template::{Count, Counts};
use crate::transform::{Batch, Comparison, Enrolment};

pub(super) struct Counting {
    pub pieces: Arc<Pieces>,
    /// Whether the tally refuses counts that no honest silo could have sent.
    pub checks_counts: bool,
}

#[derive(Hash)]
pub(crate) enum Message {
    /// Tally to terminal: cut up the probes, and ask these silos for these pieces.
    Cut(Vec<(Party, usize)>),
    /// Tally or terminal to silo, with a window for each claim.
    Query(Query),
    /// Silo to tally, with counts for each claim.
    Answer { piece: usize, counts: Arc<[Counts]> },
}

#[derive(Clone, Hash)]
pub(crate) struct Query {
    pub piece: usize,
    windows: Arc<[Window]>,
}

#[derive(Default)]
pub(super) struct State {
    /// At whoever cuts up the probes, by piece.
    queries: Vec<Query>,
    /// At the tally, by piece.
    answers: BTreeMap<usize, Arc<[Counts]>>,
}

/// The bits in each piece, which the tally keeps if it checks counts one by one.
#[derive(Hash)]
struct Sizes(Vec<u32>);

impl Protocol for Counting {
    type Message = Message;
    type State = State;

    fn terms(&self) -> Terms {
        let Split {
            silos,
            replicas,
            cut_at,
            blind,
            padding,
            ..
        } = self.pieces.split;
        let each = if blind || padding == Padding::Reference {
            8
        } else {
            1
        };
        Terms {
            terminal_stores: cut_at == Cutter::Terminal,
            tally_is_told: if cut_at == Cutter::Tally {
                Told::Probes
            } else {
                Told::Standings
            },
            fallbacks: replicas as u32 - 1,
            takes_offsets: true,
            cost: (1 + silos * each / 4) as f64,
            // The tally holds every silo's counts at once.
            batch: if silos > 512 { 256 } else { 1024 },
            ..Terms::of((0..silos as u16).map(Party::Silo))
        }
    }

    fn equip(&self, pieces: &[Arc<Piece>], _: &Enrolment, holdings: &mut BTreeMap<Party, Holding>) {
        let dealt = || {
            pieces
                .iter()
                .map(|piece| positions(piece).clone())
                .collect()
        };
        let layout: Layout = self.pieces.fixed.clone().unwrap_or_else(dealt);
        if self.checks_counts && !self.pieces.split.blind {
            let sizes = layout
                .iter()
                .map(|positions| positions.size(false) as u32)
                .collect();
            holdings.entry(Party::Tally).or_default().public = Some(Opaque::new(Sizes(sizes)));
        }
        holdings.entry(self.cutter()).or_default().layout = layout;
    }

    fn begin(&self, state: &mut State, turn: &mut Turn<Message>) -> Option<()> {
        let wanted = <dyn Storage>::to_ask(&*self.pieces, &state.answers, turn.attempt());
        if self.cutter() == Party::Tally {
            return self.ask(state, turn, &wanted);
        }
        turn.send(Party::Terminal, Message::Cut(wanted));
        Some(())
    }

    fn retry(&self, state: &mut State, turn: &mut Turn<Message>) -> Option<()> {
        self.begin(state, turn)
    }

    fn handle(
        &self,
        state: &mut State,
        turn: &mut Turn<Message>,
        _: Party,
        message: &Message,
    ) -> Option<()> {
        match *message {
            Message::Cut(ref wanted) => self.ask(state, turn, wanted)?,
            Message::Query(Query { piece, ref windows }) => {
                let counts = turn
                    .claims()
                    .map(|claim| self.count(turn, claim, piece, &windows[claim]))
                    .collect::<Option<_>>()?;
                turn.send(Party::Tally, Message::Answer { piece, counts });
            }
            Message::Answer { piece, ref counts } => {
                state.answers.entry(piece).or_insert_with(|| counts.clone());
                if state.answers.len() == self.pieces.split.silos {
                    self.add_up(state, turn);
                }
            }
        }
        Some(())
    }

    fn give_up(&self, state: &mut State, turn: &mut Turn<Message>) -> Option<()> {
        (self.pieces.split.missing == Missing::Skip && !state.answers.is_empty())
            .then(|| self.add_up(state, turn))
    }

    fn may_travel(&self, from: Party, to: Party, message: &Message) -> bool {
        match message {
            Message::Cut(_) => from == Party::Tally && to == self.cutter(),
            Message::Query(query) => {
                from == self.cutter() && self.pieces.holders(query.piece).contains(&to)
            }
            Message::Answer { .. } => from.silo().is_some() && to == Party::Tally,
        }
    }

    fn reveals<'m>(&self, message: &'m Message, found: &mut dyn FnMut(usize, Revealed<'m>)) {
        match *message {
            Message::Cut(_) => {}
            Message::Query(Query { piece, ref windows }) => {
                for (claim, window) in windows.iter().enumerate() {
                    found(claim, Revealed::Positions(piece, &window.positions));
                    found(
                        claim,
                        Revealed::PartOfProbes(piece, Opaque::new(window.clone())),
                    );
                }
            }
            Message::Answer { piece, ref counts } => {
                let shown = if self.pieces.split.blind {
                    Revealed::BlindedCounts
                } else {
                    Revealed::Counts
                };
                for (claim, counts) in counts.iter().enumerate() {
                    found(claim, shown(piece, counts));
                }
            }
        }
    }

    /// A count is two 32-bit numbers.
    fn size(&self, message: &Message) -> Size {
        Size::of_bytes(match message {
            Message::Cut(_) => 0,
            Message::Query(query) => query
                .windows
                .iter()
                .map(|window| self.pieces.bytes_of(window))
                .sum(),
            Message::Answer { counts, .. } => counts
                .iter()
                .map(|counts| (8 * counts.probes() * counts.alignments()) as u64)
                .sum(),
        })
    }

    fn name(message: &Message) -> &'static str {
        match message {
            Message::Cut(_) => "Cut",
            Message::Query(_) => "Query",
            Message::Answer { .. } => "Answer",
        }
    }
}

impl Counting {
    fn cutter(&self) -> Party {
        match self.pieces.split.cut_at {
            Cutter::Tally => Party::Tally,
            Cutter::Terminal => Party::Terminal,
        }
    }

    fn ask(
        &self,
        state: &mut State,
        turn: &mut Turn<Message>,
        wanted: &[(Party, usize)],
    ) -> Option<()> {
        if state.queries.is_empty() {
            state.queries = self.cut(turn)?;
        }
        for &(silo, piece) in wanted {
            turn.send(silo, Message::Query(state.queries[piece].clone()));
        }
        Some(())
    }

    fn cut(&self, turn: &mut Turn<Message>) -> Option<Vec<Query>> {
        let all = turn.claims();
        let claim = |claim| {
            Some((
                turn.prepared(claim)?.probes.as_ref()?,
                &turn.holding(claim)?.layout,
            ))
        };
        let claims: Vec<(&Arc<Batch>, &Layout)> = all.map(claim).collect::<Option<_>>()?;
        let query = |piece: usize| {
            let mut windows: Vec<Window> = Vec::with_capacity(claims.len());
            // Claims with the same probes and layout share their windows.
            for alike in claims.chunk_by(|a, b| Arc::ptr_eq(a.0, b.0) && Arc::ptr_eq(a.1, b.1)) {
                let (probes, layout) = alike[0];
                windows.extend(std::iter::repeat_n(
                    self.pieces.window(probes, &layout[piece]),
                    alike.len(),
                ));
            }
            Query {
                piece,
                windows: windows.into(),
            }
        };
        Some((0..self.pieces.split.silos).map(query).collect())
    }

    fn count(
        &self,
        turn: &mut Turn<Message>,
        claim: usize,
        piece: usize,
        window: &Window,
    ) -> Option<Counts> {
        let part: &Part = turn.holding(claim)?.piece(piece)?.contents.get();
        let mut counts = part.reference().count(window.probes.laid_out());
        if let Some(keys) = part.keys {
            counts = keys.blind(&counts, turn.nonce(), claim);
        }
        let Some(falsehood) = turn.falsehood(claim) else {
            return Some(counts);
        };
        let falsified = |probe, at| self.falsified(counts.get(probe, at), at, falsehood, window);
        Some(Counts::from_fn(
            counts.probes(),
            counts.alignments(),
            falsified,
        ))
    }

    fn falsified(
        &self,
        truth: Count,
        alignment: usize,
        falsehood: Falsehood,
        window: &Window,
    ) -> Count {
        let (bits, Count { differing, valid }) = (self.pieces.geometry.bits() as u32, truth);
        match falsehood {
            // Where only the sum is seen, the liars share out a change that leaves it plausible.
            Falsehood::Blanket(Liar { wants, among }) if self.pieces.split.blind => {
                let (differing, valid) = match (wants, self.checks_counts) {
                    (Lie::Admit, true) => (differing.wrapping_sub(bits / 6 / among), valid),
                    (Lie::LockOut, true) => (differing.wrapping_add(bits / 3 / among), valid),
                    (Lie::Admit, false) => (differing, valid.wrapping_add(bits / among)),
                    (Lie::LockOut, false) => (differing.wrapping_add(2 * bits / among), valid),
                };
                Count { differing, valid }
            }
            _ if self.checks_counts => {
                falsehood.in_the_open(truth, alignment, window.positions.size(false) as u32)
            }
            _ => falsehood.in_the_open(truth, alignment, 2 * bits),
        }
    }

    fn add_up(&self, state: &State, turn: &mut Turn<Message>) {
        let claims = turn.claims();
        let evidence = |claim: usize| {
            let parts: Vec<&Counts> = state
                .answers
                .values()
                .map(|counts| &counts[claim])
                .collect();
            let total = Counts::sum(&parts);
            let sizes = turn
                .holding(claim)?
                .public
                .as_ref()
                .map(Opaque::get::<Sizes>);
            let is_plausible = || {
                let mut pieces = sizes.iter().flat_map(|Sizes(sizes)| {
                    state.answers.keys().map(|&piece| sizes[piece]).zip(&parts)
                });
                pieces.all(|(size, counts)| counts.could_come_from(size))
                    && total.could_come_from(self.pieces.geometry.bits() as u32)
            };
            (!self.checks_counts || is_plausible()).then_some(())?;
            Some(Evidence {
                comparison: Comparison::Counted(total),
                standings: turn.prepared(claim)?.standings.clone(),
                opened: None,
            })
        };
        let evidence = claims.map(evidence).collect();
        turn.decide_on(evidence);
    }
}
