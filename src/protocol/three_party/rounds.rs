//! The terminal deals out the probe, and each silo multiplies its shares. Under `Totals` it sends
//! its part to the tally, blinded. Otherwise the silos compare, open the result among themselves,
//! and each reports it; the tally decides when all three agree.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use rand::Rng;

use super::evaluation::{Evaluation, Next};
use super::lanes::Lanes;
use super::ring::Word;
use super::shares::{ProbeShares, Sharing, StoredShare};
use super::threshold::Threshold;
use super::{Reveal, SILOS, products};
use crate::protocol::{
    Evidence, Falsehood, Judgement, Liar, Lie, Opaque, Party, Prepared, Protocol, Revealed, Size,
    Storage, Terms, Told, Turn,
};
use crate::template::{Bits, Count, Counts, Metric};
use crate::transform::Comparison;

/// About half of the rounds of a comparison.
const EXCHANGES: u32 = 10;

pub(super) struct ThreeParty<W> {
    sharing: Arc<Sharing<W>>,
    reveal: Reveal,
    /// The circuit of each rule that has been in force.
    thresholds: Mutex<BTreeMap<(Metric, u64), Arc<Threshold>>>,
}

#[derive(Hash)]
pub(crate) enum Message<W> {
    /// Tally to terminal: deal out the probes.
    Deal,
    /// Terminal to silo: for each claim its shares, and for each probe of those a part of the bar.
    Shares {
        silo: usize,
        claims: Vec<Arc<ProbeShares<W>>>,
        bars: Vec<u64>,
        bar_bits: u32,
    },
    /// Silo to tally, for each claim.
    Parts { silo: usize, counts: Arc<[Counts]> },
    /// Silo to the one before it. `bits` of the words' bits are in use.
    Gates {
        round: usize,
        words: Arc<[u64]>,
        bits: u64,
    },
    /// Silo to tally: for each claim, what was opened.
    Opened(Arc<[Opened]>),
}

#[derive(Debug, PartialEq, Hash)]
pub(crate) struct Opened {
    /// For each probe, the shifts at which it passes. Empty if only the decision was opened.
    pub(super) matches: Vec<Bits>,
    pub(super) accepted: Bits,
}

#[derive(Default)]
pub(super) struct State {
    /// At a silo, once it has its shares: with the round that it waits for.
    comparison: Option<(Evaluation, Lanes, usize)>,
    /// At a silo: by round, what the next silo has sent.
    gates: BTreeMap<usize, Arc<[u64]>>,
    /// At the tally, by silo.
    parts: BTreeMap<usize, Arc<[Counts]>>,
    opened: BTreeMap<Party, Arc<[Opened]>>,
}

type Move<'t, 'a, W> = &'t mut Turn<'a, Message<W>>;

impl<W: Word> Protocol for ThreeParty<W> {
    type Message = Message<W>;
    type State = State;

    fn terms(&self) -> Terms {
        let terms = Terms {
            takes_numbers: true,
            takes_offsets: true,
            cost: 60.0,
            batch: 64,
            ..Terms::of((0..SILOS).map(silo))
        };
        match self.reveal {
            Reveal::Totals => Terms {
                tally_is_told: Told::Standings,
                ..terms
            },
            Reveal::Shifts | Reveal::Decision => Terms {
                exchanges: EXCHANGES,
                metrics: Some(&[Metric::ModifiedHamming, Metric::Hamming]),
                ..terms
            },
        }
    }

    fn begin(&self, _: &mut State, turn: Move<W>) -> Option<()> {
        turn.send(Party::Terminal, Message::Deal);
        Some(())
    }

    fn handle(
        &self,
        state: &mut State,
        turn: Move<W>,
        from: Party,
        message: &Message<W>,
    ) -> Option<()> {
        match message {
            Message::Deal => self.deal(turn),
            Message::Shares {
                silo, claims, bars, ..
            } => self.multiply(state, turn, *silo, claims, bars),
            Message::Gates { round, words, .. } => {
                state.gates.entry(*round).or_insert_with(|| words.clone());
                compare(state, turn)
            }
            Message::Parts { silo, counts } => {
                state.parts.insert(*silo, counts.clone());
                (state.parts.len() == SILOS).then(|| self.add_up(state, turn))
            }
            Message::Opened(opened) => {
                state.opened.insert(from, opened.clone());
                if state.opened.values().any(|other| other != opened) {
                    turn.refuse_to_decide();
                } else if state.opened.len() == SILOS {
                    turn.decide(
                        opened
                            .iter()
                            .map(|opened| Judgement {
                                accepted: opened.accepted.clone(),
                                scores: None,
                            })
                            .collect(),
                    );
                }
                Some(())
            }
        }
    }

    fn may_travel(&self, from: Party, to: Party, message: &Message<W>) -> bool {
        let is_report = from.silo().is_some() && to == Party::Tally;
        match message {
            Message::Deal => (from, to) == (Party::Tally, Party::Terminal),
            Message::Shares { silo: holder, .. } => (from, to) == (Party::Terminal, silo(*holder)),
            Message::Parts { .. } => is_report && self.reveal == Reveal::Totals,
            Message::Gates { .. } => self.reveal != Reveal::Totals && Some(to) == before(from),
            Message::Opened(opened) => {
                is_report
                    && (self.reveal == Reveal::Shifts
                        || opened.iter().all(|opened| opened.matches.is_empty()))
            }
        }
    }

    fn reveals<'m>(&self, message: &'m Message<W>, found: &mut dyn FnMut(usize, Revealed<'m>)) {
        match message {
            Message::Deal | Message::Gates { .. } => {}
            Message::Shares { silo, claims, .. } => {
                for (claim, shares) in claims.iter().enumerate() {
                    found(
                        claim,
                        Revealed::PartOfProbes(*silo, Opaque::new(shares.clone())),
                    );
                }
            }
            Message::Parts { silo, counts } => {
                for (claim, counts) in counts.iter().enumerate() {
                    found(claim, Revealed::BlindedCounts(*silo, counts));
                }
            }
            Message::Opened(opened) => {
                for (claim, Opened { matches, accepted }) in opened.iter().enumerate() {
                    found(claim, Revealed::Accepted(accepted));
                    if !matches.is_empty() {
                        found(claim, Revealed::Matches(matches));
                    }
                }
            }
        }
    }

    fn size(&self, message: &Message<W>) -> Size {
        let opened_bits = |opened: &Opened| {
            opened
                .matches
                .iter()
                .map(Bits::len)
                .sum::<usize>()
                .max(opened.accepted.len())
        };
        Size::of_bits(match message {
            Message::Deal => 0,
            Message::Shares {
                claims,
                bars,
                bar_bits,
                ..
            } => {
                let views = claims
                    .iter()
                    .flat_map(|shares| &shares.probes)
                    .flatten()
                    .count();
                8 * self.sharing.share_bytes() * views as u64
                    + u64::from(*bar_bits) * bars.len() as u64
            }
            Message::Parts { counts, .. } => counts
                .iter()
                .map(|counts| (2 * W::BITS as usize * counts.probes() * counts.alignments()) as u64)
                .sum(),
            Message::Gates { bits, .. } => *bits,
            Message::Opened(opened) => opened.iter().map(opened_bits).sum::<usize>() as u64,
        })
    }

    fn name(message: &Message<W>) -> &'static str {
        match message {
            Message::Deal => "Deal",
            Message::Shares { .. } => "Shares",
            Message::Parts { .. } => "Parts",
            Message::Gates { .. } => "Gates",
            Message::Opened(_) => "Opened",
        }
    }
}

impl<W: Word> ThreeParty<W> {
    pub fn new(sharing: Arc<Sharing<W>>, reveal: Reveal) -> Self {
        Self {
            sharing,
            reveal,
            thresholds: Mutex::default(),
        }
    }

    /// `None` if the tally compares.
    fn threshold(&self, turn: &Turn<Message<W>>) -> Option<Arc<Threshold>> {
        (self.reveal != Reveal::Totals).then(|| {
            let (rule, mut known) = (
                turn.rule(),
                self.thresholds
                    .lock()
                    .unwrap_or_else(PoisonError::into_inner),
            );
            let build = || Arc::new(Threshold::new(turn.pipeline(), rule, W::BITS));
            known
                .entry((rule.metric, rule.threshold.to_bits()))
                .or_insert_with(build)
                .clone()
        })
    }

    fn deal(&self, turn: Move<W>) -> Option<()> {
        let (threshold, random) = (self.threshold(turn), &mut turn.random("dealing"));
        let (mut claims, mut bars) = (<[Vec<_>; SILOS]>::default(), <[Vec<u64>; SILOS]>::default());
        let prepared = turn
            .claims()
            .map(|claim| turn.prepared(claim))
            .collect::<Option<Vec<_>>>()?;
        let batch = |claim: &&Prepared| (claim.probes.as_ref().map(Arc::as_ptr), claim.weight);
        // Probes that meet several records are dealt once.
        for alike in prepared.chunk_by(|a, b| batch(a) == batch(b)) {
            let (probes, standings) = (alike[0].probes.as_ref()?, alike[0].standings.as_deref());
            let shares = self.sharing.deal_probes(probes, alike[0].weight, random);
            for (claims, shares) in claims.iter_mut().zip(shares) {
                claims.extend(std::iter::repeat_n(shares, alike.len()));
            }
            let Some(threshold) = &threshold else {
                continue;
            };
            let bar = |probe: usize| {
                threshold.bar(
                    turn.pipeline(),
                    turn.rule(),
                    standings.map(|standings| standings[probe]),
                )
            };
            for bar in Vec::from_iter((0..probes.len()).map(bar)).repeat(alike.len()) {
                let [first, second] = [random.next_u64(), random.next_u64()];
                let parts = [
                    first,
                    second,
                    bar.cast_unsigned().wrapping_sub(first).wrapping_sub(second),
                ];
                bars.iter_mut()
                    .zip(parts)
                    .for_each(|(bars, part)| bars.push(part % (1 << threshold.margin_bits)));
            }
        }
        let bar_bits = threshold.map_or(0, |threshold| threshold.margin_bits);
        for (holder, (claims, bars)) in claims.into_iter().zip(bars).enumerate() {
            turn.send(
                silo(holder),
                Message::Shares {
                    silo: holder,
                    claims,
                    bars,
                    bar_bits,
                },
            );
        }
        Some(())
    }

    fn multiply(
        &self,
        state: &mut State,
        turn: Move<W>,
        silo: usize,
        claims: &[Arc<ProbeShares<W>>],
        bars: &[u64],
    ) -> Option<()> {
        let (mut parts, mut keys) = (Vec::new(), Vec::new());
        for (claim, probes) in claims.iter().enumerate() {
            let share: &StoredShare<W> = turn.holding(claim)?.piece(silo)?.contents.get();
            let part = products::parts(&self.sharing, silo, &share.numbers, probes);
            parts.push(match turn.falsehood(claim) {
                Some(falsehood) => self.falsified(
                    &part,
                    falsehood,
                    turn.pipeline().setting().defences.check_counts,
                ),
                None => part,
            });
            keys.push(share.keys);
        }
        let Some(threshold) = self.threshold(turn) else {
            let blinded = |claim: usize| {
                in_ring::<W>(
                    &keys[claim].blind(&parts[claim], turn.nonce(), claim),
                    |_| [0, 0],
                )
            };
            let counts = turn.claims().map(blinded).collect();
            turn.send(Party::Tally, Message::Parts { silo, counts });
            return Some(());
        };
        let lanes = Lanes::of(&parts);
        let inputs = lanes.inputs(&threshold, silo, &parts, bars);
        let (evaluation, words) = Evaluation::start(
            threshold,
            self.reveal,
            silo,
            keys[0].streams("gates", turn.nonce()),
            inputs,
            lanes.block(),
        );
        turn.observe(silo, parts.into());
        send_gates(turn, 0, words, &lanes)?;
        state.comparison = Some((evaluation, lanes, 0));
        compare(state, turn)
    }

    /// A silo can't see the sums, but it can add to them.
    fn falsified(&self, part: &Counts, falsehood: Falsehood, checks_counts: bool) -> Counts {
        let bits = self.sharing.geometry.bits() as i64;
        in_ring::<W>(part, |alignment| match falsehood {
            Falsehood::Blanket(Liar { wants, among }) => {
                // As much as leaves a stranger's agreement inside the ring, or plausible to a tally that checks.
                let most = bits.min((1 << (W::BITS - 1)) - bits / 2);
                let change = match (wants, checks_counts && self.reveal == Reveal::Totals) {
                    (Lie::Admit, true) => bits / 6,
                    (Lie::LockOut, true) => -bits / 3,
                    (Lie::Admit, false) => most,
                    (Lie::LockOut, false) => -most,
                };
                [change / i64::from(among), 0]
            }
            Falsehood::Offsets(offsets) => {
                let Count { differing, valid } = offsets[alignment.min(1)];
                [i64::from(valid) - 2 * i64::from(differing), valid.into()]
            }
        })
    }

    fn add_up(&self, state: &State, turn: Move<W>) {
        let checks_counts = turn.pipeline().setting().defences.check_counts;
        let evidence = |claim: usize| {
            let parts: Vec<&Counts> = state.parts.values().map(|counts| &counts[claim]).collect();
            let mut cells = (0..parts[0].probes())
                .flat_map(|probe| (0..parts[0].alignments()).map(move |at| (probe, at)));
            let is_possible = |(probe, at)| {
                Sharing::<W>::sums(&parts, probe, at).are_possible(self.sharing.geometry.bits())
            };
            (!checks_counts || cells.all(is_possible)).then_some(())?;
            let standings = turn.prepared(claim)?.standings.clone();
            Some(Evidence {
                comparison: Comparison::Counted(self.sharing.total(&parts)),
                standings,
                opened: None,
            })
        };
        let evidence = turn.claims().map(evidence).collect();
        turn.decide_on(evidence);
    }
}

/// Plays every round whose message has come.
fn compare<W: Word>(state: &mut State, turn: Move<W>) -> Option<()> {
    loop {
        let (evaluation, lanes, round) = state.comparison.as_mut()?;
        let next = evaluation.resume(&state.gates.remove(round)?);
        *round += 1;
        match next {
            Next::Send(words) => send_gates(turn, *round, words, lanes)?,
            Next::Opened(words) => {
                turn.send(Party::Tally, Message::Opened(lanes.opened(&words)));
                state.comparison = None;
            }
        }
    }
}

fn send_gates<W: Word>(turn: Move<W>, round: usize, words: Vec<u64>, lanes: &Lanes) -> Option<()> {
    let bits = lanes.bits_in(&words);
    turn.send(
        before(turn.party())?,
        Message::Gates {
            round,
            words: words.into(),
            bits,
        },
    );
    Some(())
}

/// Adds to the agreement and the valid bits at each alignment, and drops what the ring can't hold.
fn in_ring<W: Word>(part: &Counts, added: impl Fn(usize) -> [i64; 2]) -> Counts {
    Counts::from_fn(part.probes(), part.alignments(), |probe, at| {
        let (count, [agreement, valid]) = (part.get(probe, at), added(at));
        let sum = |part: u32, added: i64| W::of(i64::from(part) + added).into();
        Count {
            differing: sum(count.differing, agreement),
            valid: sum(count.valid, valid),
        }
    })
}

fn silo(number: usize) -> Party {
    Party::Silo(number as u16)
}

fn before(party: Party) -> Option<Party> {
    Some(silo((usize::from(party.silo()?) + SILOS - 1) % SILOS))
}
