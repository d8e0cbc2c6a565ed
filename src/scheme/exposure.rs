//! What stolen and overheard material shows of an eye.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::storage::Content;
use super::{Batch, Coverage, Layout, Occasion, Piece, Positions, Query, Scheme, Secret};
use crate::template::{Bits, Capture, Geometry, Template, shifts};

/// What an attacker has of one version of one record.
#[derive(Clone, Debug, Default, Hash)]
pub struct Exposure {
    /// Pieces, by their number.
    pub pieces: BTreeMap<usize, Arc<Piece>>,
    /// Parts of the layout, by the piece's number.
    pub layout: BTreeMap<usize, Arc<Positions>>,
    /// The tally's key.
    pub key: Option<Secret>,
    /// The user's token.
    pub token: Option<Secret>,
    /// The reference as the tally saw it, with its seals off.
    pub opened: Option<Template>,
    /// The reference as the authority saw it, before any keyed layer.
    pub enrolled: Option<Template>,
}

/// What an attacker heard of one batch of a user's own probes.
#[derive(Clone, Debug, Default, Hash)]
pub struct Overheard {
    /// As the terminal got them.
    pub captured: Option<Arc<Batch>>,
    /// As the tally got them.
    pub prepared: Option<Arc<Batch>>,
    /// As silos got them, by the try and the piece's number. Shares of different tries don't join.
    pub queries: BTreeMap<u64, BTreeMap<usize, Query>>,
    /// The version of the record that they were compared with, if a query said so.
    pub version: Option<u64>,
    /// The token that travelled with them.
    pub token: Option<Secret>,
}

/// Part of a template of the victim's eye.
#[derive(Clone, Debug, PartialEq)]
pub struct Clue {
    /// Where it came from.
    pub source: Source,
    /// The bits that are known. All others are masked.
    pub bits: Template,
    /// Positions that are known to be masked in the victim's template.
    pub occluded: Bits,
    /// Under a Z-dispersion, the chance that a position which is not known holds a 1.
    pub ones_elsewhere: Option<f64>,
}

/// Where a clue came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// A stored reference, which may have been replaced since.
    Reference,
    /// Another capture, with its own noise and rotation.
    Probe,
}

impl Exposure {
    /// A whole layout, and nothing else.
    pub fn of_layout(layout: &Layout) -> Self {
        Self {
            layout: layout.iter().cloned().enumerate().collect(),
            ..Self::default()
        }
    }

    /// One piece, and nothing else.
    pub fn of_piece(number: usize, piece: &Arc<Piece>) -> Self {
        Self {
            pieces: [(number, piece.clone())].into(),
            ..Self::default()
        }
    }

    /// Adds what `other` has, but keeps a piece that it has already. Returns whether any of it was new.
    pub fn absorb(&mut self, other: Self) -> bool {
        let size = |exposure: &Self| {
            let single = [exposure.key, exposure.token].map(|secret| secret.is_some());
            (
                exposure.pieces.len(),
                exposure.layout.len(),
                single,
                exposure.opened.is_some(),
                exposure.enrolled.is_some(),
            )
        };
        let before = size(self);
        for (number, piece) in other.pieces {
            self.pieces.entry(number).or_insert(piece);
        }
        self.layout.extend(other.layout);
        (self.key, self.token) = (self.key.or(other.key), self.token.or(other.token));
        self.opened = self.opened.take().or(other.opened);
        self.enrolled = self.enrolled.take().or(other.enrolled);
        size(self) != before
    }

    /// Whether it holds more than a key or a token.
    pub fn has_material(&self) -> bool {
        !self.pieces.is_empty()
            || !self.layout.is_empty()
            || self.opened.is_some()
            || self.enrolled.is_some()
    }

    /// The positions of a piece, known from the layout or from the piece itself.
    pub fn positions_of(&self, piece: usize) -> Option<&Arc<Positions>> {
        self.layout
            .get(&piece)
            .or_else(|| match &self.pieces.get(&piece)?.content {
                Content::Bits { positions, .. } => Some(positions),
                Content::Shares(_) => None,
            })
    }
}

impl Overheard {
    /// What was heard of some of the batch's probes: at least one.
    pub(crate) fn select(&self, probes: &[usize]) -> Self {
        let mut queries = self.queries.clone();
        for query in queries.values_mut().flat_map(BTreeMap::values_mut) {
            *query = query.select(probes);
        }
        Self {
            captured: self.captured.as_ref().map(|batch| batch.select(probes)),
            prepared: self.prepared.as_ref().map(|batch| batch.select(probes)),
            queries,
            version: self.version,
            token: self.token,
        }
    }
}

impl Clue {
    /// No bit at all.
    pub fn nothing(geometry: Geometry) -> Self {
        Self::partial(Template::blank(geometry))
    }

    /// A whole template.
    pub fn whole(template: Template) -> Self {
        Self {
            occluded: !template.mask(),
            ..Self::partial(template.restricted(template.mask()))
        }
    }

    /// Some bits, and nothing about the rest.
    pub fn partial(bits: Template) -> Self {
        Self {
            source: Source::Reference,
            occluded: Bits::zeros(bits.geometry().bits()),
            bits,
            ones_elsewhere: None,
        }
    }

    fn is_empty(&self) -> bool {
        self.bits.mask().count_ones() == 0
    }
}

impl Scheme {
    /// Which bits a piece's counts cover, if that is public or exposed.
    pub fn coverage(&self, piece: usize, exposure: &Exposure) -> Option<Coverage> {
        self.storage.coverage(piece, exposure)
    }

    /// The leaked pieces as they lie in the silos. Shares that don't join are taken at face value.
    pub fn as_stored(&self, exposure: &Exposure) -> Template {
        let joined = self.storage.join(exposure);
        match exposure.pieces.values().next().map(|piece| &piece.content) {
            Some(Content::Shares(shares)) if joined.is_empty() => {
                shares.face_value(joined.bits.geometry())
            }
            _ => joined.bits,
        }
    }

    /// What can be read of the stored template under its seals: the compared bits, or a key binding's helper data.
    pub fn unsealed(&self, record: u32, exposure: &Exposure) -> Clue {
        let occasion = Occasion {
            record,
            now: 0,
            token: exposure.token,
            key: exposure.key,
        };
        let seals = self.layers.seals.iter().rev();
        seals.fold(self.storage.join(exposure), |clue, seal| {
            seal.peek(&clue, occasion)
        })
    }

    /// What an exposure shows of the reference as it is compared with probes.
    pub fn compared_clue(&self, record: u32, exposure: &Exposure) -> Clue {
        match &exposure.opened {
            Some(opened) if self.binding().is_some() => Clue::partial(opened.clone()),
            Some(opened) => Clue::whole(opened.clone()),
            None if self.binding().is_some() => Clue::nothing(self.compared()),
            None => self.unsealed(record, exposure),
        }
    }

    /// A capture that the distortion turns into what leaked, under the same token as in
    /// [`reference_clue`](Self::reference_clue).
    pub fn preimage(
        &self,
        record: u32,
        exposure: &Exposure,
        present: Option<Secret>,
    ) -> Option<Capture> {
        let (distort, token) = self.distortion().zip(exposure.token.or(present))?;
        let compared = self.compared_clue(record, exposure);
        (!compared.is_empty()).then(|| distort.preimage(&compared.bits, token))
    }

    /// A capture that `token` turns into the first probe that was heard.
    pub fn probe_preimage(&self, heard: &Overheard, token: Option<Secret>) -> Option<Capture> {
        let (distort, token) = self.distortion().zip(token)?;
        let undone = || Some(distort.preimage(self.views_heard(heard).first()?.first()?, token));
        heard
            .captured
            .as_ref()
            .map(|batch| batch.capture(0))
            .or_else(undone)
    }

    /// What was heard of each alignment of each probe, after the terminal prepared it.
    fn views_heard(&self, heard: &Overheard) -> Vec<Vec<Template>> {
        if let Some(batch) = &heard.prepared {
            return (0..batch.len())
                .map(|probe| batch.views(probe).to_vec())
                .collect();
        }
        let fullest = heard.queries.values().max_by_key(|queries| queries.len());
        let queries: Vec<_> = fullest
            .into_iter()
            .flatten()
            .map(|(&piece, query)| (piece, query))
            .collect();
        self.storage.overhear(&queries)
    }

    /// What an exposure shows of the reference, in the form of a capture.
    ///
    /// A distortion is undone with its own token if that leaked. Otherwise it is undone with the
    /// token that the attacker will `present`: the result is no eye, but turns back into what leaked.
    pub fn reference_clue(
        &self,
        record: u32,
        exposure: &Exposure,
        present: Option<Secret>,
    ) -> Option<Clue> {
        let compared = self.compared_clue(record, exposure);
        let clue = match (
            &exposure.enrolled,
            self.distortion().zip(exposure.token.or(present)),
        ) {
            (Some(enrolled), _) => Clue::whole(enrolled.clone()),
            (None, Some((distort, token))) if !compared.is_empty() => {
                Clue::partial(distort.undo(&compared.bits, token))
            }
            (None, _) => compared,
        };
        (!clue.is_empty()).then_some(clue)
    }

    /// What was heard of each probe, in the form of a capture.
    pub fn probe_clues(&self, heard: &Overheard, token: Option<Secret>) -> Vec<Clue> {
        let restore = |views: &[Template]| match self.distortion().zip(token) {
            None => views[0].clone(),
            Some((distort, token)) => {
                let undone = views.iter().zip(shifts(self.setting.max_shift));
                let mut known = Template::blank(self.setting.geometry);
                for view in undone.map(|(view, shift)| distort.undo(view, token).rolled(-shift)) {
                    // Views disagree under the wrong token, or where the distortion loses something.
                    if known.count(&view).differing > 0 {
                        return distort.undo(&views[0], token);
                    }
                    known = known.over(&view);
                }
                known
            }
        };
        let probes: Vec<Template> = match &heard.captured {
            Some(batch) => (0..batch.len())
                .map(|probe| batch.template(probe).clone())
                .collect(),
            None => self
                .views_heard(heard)
                .iter()
                .map(|views| restore(views))
                .collect(),
        };
        let clue = |bits: Template| Clue {
            source: Source::Probe,
            ..Clue::partial(bits.restricted(bits.mask()))
        };
        probes
            .into_iter()
            .map(clue)
            .filter(|clue| !clue.is_empty())
            .collect()
    }
}
