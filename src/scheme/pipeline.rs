//! A scheme's part in enrolment and verification, actor by actor.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::assembly::Layers;
use super::blinding::Blind;
use super::storage::Question;
use super::{
    Answer, Assemble, Assembly, Batch, Bind, Cohort, Damage, Defences, Distort, Exposure, Layout,
    Lock, Occasion, Piece, Query, Refine, Rule, Scores, Secret, Setting, Standing, Storage, Terms,
    Whole,
};
use crate::random::Random;
use crate::sim::Micros;
use crate::template::{Capture, Count, Counts, Geometry, Metric, Reference, Template};

/// Layers and a storage, ready to run.
pub struct Scheme {
    pub(super) setting: Setting,
    pub(super) layers: Layers,
    pub(super) storage: Box<dyn Storage>,
    terms: Terms,
}

/// What enrolling one record makes.
#[derive(Clone, Debug)]
pub struct Enrolment {
    /// For the silos.
    pub pieces: Vec<Arc<Piece>>,
    /// For whoever cuts up probes.
    pub layout: Layout,
    /// For the tally.
    pub custody: Custody,
    /// For the user.
    pub token: Option<Secret>,
    /// The refined template, before any keyed layer. No actor keeps it.
    pub reference: Template,
    /// What was divided. No actor keeps it.
    pub stored: Template,
}

/// What the tally holds for one record, besides a layout.
#[derive(Clone, Debug, Default, Hash)]
pub struct Custody {
    /// The key that opens its seals.
    pub key: Option<Secret>,
    /// The size of each piece, if counts are checked one by one.
    sizes: Vec<u32>,
}

/// A batch of probes compared with one record.
#[derive(Debug)]
pub enum Comparison {
    /// Bits were counted.
    Counted(Counts),
    /// Whether each probe gave the key; or all `false`, if a seal was broken.
    Passed(Vec<bool>),
    /// The helper data can't be used, so nothing passes.
    Damaged {
        /// Why not.
        cause: Damage,
        /// How many probes there were.
        probes: usize,
    },
}

impl Scheme {
    pub(super) fn new(setting: Setting, layers: Layers, storage: Box<dyn Storage>) -> Self {
        Self {
            terms: storage.terms(),
            setting,
            layers,
            storage,
        }
    }

    /// The layers that change scores, in one silo and under other defences. Storage changes no score.
    pub fn in_one_silo(&self, defences: Defences) -> Self {
        let assembly = Assembly::with_layers(
            Setting {
                defences,
                ..self.setting.clone()
            },
            self.layers.scoring(),
        );
        Whole {}
            .assemble(assembly)
            .expect("one silo has room for any template")
    }

    /// What it was made to fit, and its defences.
    pub fn setting(&self) -> &Setting {
        &self.setting
    }

    /// What its storage declares.
    pub fn terms(&self) -> Terms {
        self.terms
    }

    /// Its layer that improves the reference, if any.
    pub fn refinement(&self) -> Option<&dyn Refine> {
        self.layers.refine.as_deref()
    }

    /// Its layer that rewrites under a token, if any.
    pub fn distortion(&self) -> Option<&dyn Distort> {
        self.layers.distort.as_deref()
    }

    /// Its layer that binds a key, if any. Such a scheme has no score.
    pub fn binding(&self) -> Option<&dyn Bind> {
        self.layers.bind.as_deref()
    }

    /// The shape of what is compared with probes.
    pub fn compared(&self) -> Geometry {
        self.layers.compared(self.setting.geometry)
    }

    /// Whether it scores exactly as the template in one silo does.
    pub fn is_plain(&self) -> bool {
        let layers = self.layers.scoring();
        layers.refine.is_none() && layers.distort.is_none() && !layers.must_join()
    }

    /// The metric that it uses when a rule asks for this one.
    pub fn metric(&self, asked: Metric) -> Metric {
        self.distortion().and_then(Distort::metric).unwrap_or(asked)
    }

    /// How many captures a reference is built from.
    pub fn captures(&self) -> usize {
        self.refinement().map_or(1, Refine::captures)
    }

    /// Whether users hold tokens.
    pub fn has_tokens(&self) -> bool {
        self.layers.distort.is_some() || self.sends_token()
    }

    /// Whether the token travels to the tally.
    pub fn sends_token(&self) -> bool {
        self.layers.seals.iter().any(|seal| seal.uses_token())
    }

    /// Whether what the silos hold is a template with a watermark in its bits.
    pub fn has_mark(&self) -> bool {
        self.layers
            .seals
            .last()
            .is_some_and(|seal| !seal.keeps_scores())
    }

    /// Whether the tally holds a key.
    pub fn has_keys(&self) -> bool {
        !self.layers.seals.is_empty()
    }

    /// Roughly how many plain comparisons of 2,048 bits at 17 shifts one comparison costs.
    pub fn cost(&self) -> f64 {
        let shifts = (2 * self.setting.max_shift + 1) as f64;
        let size = self.compared().bits() as f64 * shifts / (2048.0 * 17.0);
        let layers = self.distortion().map_or(0.0, Distort::cost)
            + self.binding().map_or(0.0, Bind::cost) * shifts;
        size * f64::from(self.terms.cost) + layers
    }

    /// Whether it reads the filter responses of probes.
    pub fn reads_responses(&self) -> bool {
        self.distortion().is_some_and(Distort::reads_responses)
    }

    /// The most probes that should travel together: enough to fill the matcher's lanes, unless
    /// each probe swells into shares or alignments.
    pub fn batch_limit(&self) -> usize {
        if self.distortion().is_some() || self.terms.cost >= 100 {
            32
        } else {
            1024
        }
    }

    /// The silos that hold a piece, in the order in which they are asked.
    pub fn holders(&self, piece: usize) -> impl Iterator<Item = usize> + Clone + use<> {
        let Terms {
            silos, replicas, ..
        } = self.terms;
        (0..replicas).map(move |copy| (piece + silos - copy) % silos)
    }

    /// The authority's part.
    pub fn enrol(
        &self,
        captures: &[Capture],
        record: u32,
        now: Micros,
        random: &mut Random,
    ) -> Enrolment {
        let [token, key] =
            [self.has_tokens(), self.has_keys()].map(|used| used.then(|| Secret::draw(random)));
        let refined = self
            .refinement()
            .map(|refine| refine.refine(captures, random));
        let reference = refined.as_ref().unwrap_or(&captures[0]);
        let stored = self.protect(
            reference,
            Occasion {
                record,
                now,
                token,
                key,
            },
            random,
        );
        let (pieces, layout) = self.divide(&stored, random);
        let checked = self.setting.defences.check_counts && !self.terms.blind;
        let sizes = pieces
            .iter()
            .filter(|_| checked)
            .filter_map(|piece| piece.size())
            .collect();
        let (custody, reference) = (Custody { key, sizes }, reference.template.clone());
        Enrolment {
            pieces,
            layout,
            custody,
            token,
            reference,
            stored,
        }
    }

    /// A reference as it is stored: rewritten, bound and sealed.
    pub fn protect(
        &self,
        reference: &Capture,
        occasion: Occasion,
        random: &mut Random,
    ) -> Template {
        let compared = self.rewrite(reference, occasion.token);
        let unsealed = match self.binding() {
            Some(bind) => bind.bind(&compared, random),
            None => compared.template,
        };
        self.seal(unsealed, occasion)
    }

    /// A reference in the form in which it is compared, or bound to a key.
    pub(super) fn rewrite(&self, reference: &Capture, token: Option<Secret>) -> Capture {
        match self.distortion().zip(token) {
            Some((distort, token)) => distort.reference(reference, token).into(),
            None => reference.clone(),
        }
    }

    /// Puts on every seal.
    pub(super) fn seal(&self, mut stored: Template, occasion: Occasion) -> Template {
        for seal in &self.layers.seals {
            stored = seal.seal(&stored, occasion);
        }
        stored
    }

    /// Some pieces of a record, as they would be if they held another stored template.
    pub fn refill(
        &self,
        pieces: &BTreeMap<usize, Arc<Piece>>,
        stored: &Template,
        random: &mut Random,
    ) -> Vec<(usize, Arc<Piece>)> {
        let both = pieces
            .iter()
            .zip(self.storage.refill(pieces, stored, random));
        both.map(|((&number, old), new)| {
            (
                number,
                Arc::new(Piece {
                    blind: old.blind,
                    ..new
                }),
            )
        })
        .collect()
    }

    /// Deals a stored template into pieces.
    pub fn divide(&self, stored: &Template, random: &mut Random) -> (Vec<Arc<Piece>>, Layout) {
        let (mut pieces, layout) = self.storage.divide(stored, random);
        if self.terms.blind {
            let blinds = Blind::ring(pieces.len(), random);
            pieces
                .iter_mut()
                .zip(blinds)
                .for_each(|(piece, blind)| piece.blind = Some(blind));
        }
        (pieces.into_iter().map(Arc::new).collect(), layout)
    }

    /// The terminal's part: the probes in the form in which they are compared.
    pub fn prepare(&self, probes: &Arc<Batch>, token: Option<Secret>) -> Arc<Batch> {
        match self.distortion().zip(token) {
            Some((distort, token)) => Batch::rewritten(distort.probes(probes, token)),
            None => probes.clone(),
        }
    }

    /// The cohort against which scores are normalised, if that defence is on.
    pub(crate) fn cohort(&self) -> Option<Arc<Cohort>> {
        self.setting
            .defences
            .cohort
            .then(|| Cohort::of(&self.setting.public))
    }

    /// Also the terminal's part, as only it is sure to see whole probes: what a cohort makes of each.
    pub fn standings(&self, probes: &Batch) -> Option<Arc<[Standing]>> {
        self.cohort().map(|cohort| probes.standings(&cohort))
    }

    /// The cutter's part: for each claim, the query for each piece.
    pub fn cut(&self, claims: &[(&Arc<Batch>, &Layout)], random: &mut Random) -> Vec<Vec<Query>> {
        let mut queries: Vec<Vec<Query>> = Vec::with_capacity(claims.len());
        for (at, &(probes, layout)) in claims.iter().enumerate() {
            let as_before = |&before: &usize| {
                let (other_probes, other_layout) = claims[before];
                Arc::ptr_eq(probes, other_probes)
                    && (layout.is_empty() || Arc::ptr_eq(layout, other_layout))
            };
            queries.push(match at.checked_sub(1).filter(as_before) {
                Some(before) => queries[before].clone(),
                None if self.terms.joins => vec![Query(Question::Fetch); self.terms.silos],
                None => self.storage.cut(probes, layout, random),
            });
        }
        queries
    }

    /// A silo's part. All silos get the same `nonce` for one claim, and never get it again.
    pub fn answer(&self, piece: &Arc<Piece>, query: &Query, nonce: u64) -> Answer {
        if matches!(query.0, Question::Fetch) {
            return Answer::Piece(piece.clone());
        }
        let counts = self.storage.count(piece, query);
        Answer::Counts(match piece.blind {
            Some(blind) => blind.hide(&counts, nonce),
            None => counts,
        })
    }

    /// The tally's part where silos count. `None` means that some count is impossible.
    pub fn total(&self, counts: &[(usize, &Counts)], custody: &Custody) -> Option<Counts> {
        let total = self
            .storage
            .total(&counts.iter().map(|&(_, counts)| counts).collect::<Vec<_>>());
        let plausible = || {
            let mut pieces = counts
                .iter()
                .filter_map(|&(piece, counts)| Some((counts, *custody.sizes.get(piece)?)));
            pieces.all(|(counts, size)| fits(counts, size))
                && fits(&total, self.compared().bits() as u32)
        };
        (!self.setting.defences.check_counts || plausible()).then_some(total)
    }

    /// The tally's part where it joins: the stored template.
    pub fn stitch(&self, pieces: BTreeMap<usize, Arc<Piece>>) -> Template {
        self.storage
            .join(&Exposure {
                pieces,
                ..Exposure::default()
            })
            .bits
    }

    /// Takes off every seal, unless one is broken.
    pub(crate) fn open_seals(&self, stored: &Template, occasion: Occasion) -> Option<Template> {
        self.layers
            .seals
            .iter()
            .rev()
            .try_fold(stored.clone(), |sealed, seal| seal.open(&sealed, occasion))
    }

    /// Compares prepared probes with a whole stored template. Also returns the reference, as far as
    /// it lay open on the way.
    pub fn compare(
        &self,
        stored: &Template,
        probes: &Batch,
        occasion: Occasion,
    ) -> (Comparison, Option<Template>) {
        let Some(opened) = self.open_seals(stored, occasion) else {
            return (Comparison::Passed(vec![false; probes.len()]), None);
        };
        let Some(bind) = self.binding() else {
            return (
                Comparison::Counted(Reference::new(opened.clone()).count(probes.laid_out())),
                Some(opened),
            );
        };
        let locks = match bind.read(&opened) {
            Ok(locks) => locks,
            Err(cause) => {
                return (
                    Comparison::Damaged {
                        cause,
                        probes: probes.len(),
                    },
                    None,
                );
            }
        };
        let min_valid = self.setting.defences.min_valid_bits;
        let unlock = |probe| {
            let mut alignments = probes.alignments(probe).into_iter();
            alignments.find_map(|view| {
                Lock::open_all(&locks, &view)
                    .filter(|_| view.mask().count_ones() >= min_valid as usize)
            })
        };
        let unlocked: Vec<_> = (0..probes.len()).map(unlock).collect();
        (
            Comparison::Passed(unlocked.iter().map(Option::is_some).collect()),
            unlocked.into_iter().flatten().next(),
        )
    }

    /// What a matcher that had the whole stored template would score, for the checkers.
    pub fn score_whole(
        &self,
        stored: &Template,
        probes: &Arc<Batch>,
        occasion: Occasion,
        rule: Rule,
    ) -> Vec<f64> {
        let (comparison, _) = self.compare(stored, &self.prepare(probes, occasion.token), occasion);
        self.score(&comparison, self.standings(probes).as_deref(), &[rule])
            .under(rule.metric)
            .to_vec()
    }

    /// Scores a comparison for every rule. A score is from 0 to 1, or infinite. A key that was
    /// released scores 0.
    pub fn score(
        &self,
        comparison: &Comparison,
        standings: Option<&[Standing]>,
        rules: &[Rule],
    ) -> Scores {
        let (bits, min_valid) = (self.compared().bits(), self.setting.defences.min_valid_bits);
        Scores::new(rules, |metric| match comparison {
            Comparison::Counted(counts) => {
                let mut scores = counts.best(self.metric(metric), bits, min_valid);
                for score in &mut scores {
                    *score = bounded(*score);
                }
                if let Some((cohort, standings)) = self.cohort().zip(standings) {
                    scores
                        .iter_mut()
                        .zip(standings)
                        .for_each(|(score, &standing)| *score = cohort.normalise(*score, standing));
                }
                scores
            }
            Comparison::Damaged { probes, .. } => vec![f64::INFINITY; *probes],
            Comparison::Passed(passed) => passed
                .iter()
                .map(|&passed| if passed { 0.0 } else { f64::INFINITY })
                .collect(),
        })
    }
}

/// Impossible counts, from lies or tampered shares, can give any score. A tally that doesn't check
/// them accepts one below 0 and refuses one above 1, and so does this.
fn bounded(score: f64) -> f64 {
    if score > 1.0 {
        f64::INFINITY
    } else {
        score.max(0.0)
    }
}

/// Whether every count could have come from `size` bits.
fn fits(counts: &Counts, size: u32) -> bool {
    let mut cells = (0..counts.probes())
        .flat_map(|probe| (0..counts.alignments()).map(move |at| counts.get(probe, at)));
    cells.all(|Count { differing, valid }| differing <= valid && valid <= size)
}
