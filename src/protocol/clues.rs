//! What stolen and overheard material shows of an eye.

use super::{Exposure, Overheard, Scheme};
use crate::template::{Capture, Template, shifts};
use crate::transform::{Clue, Occasion, Secret, Source};

impl Scheme {
    /// The leaked pieces as they lie in their stores. Shares that don't join are taken at face value.
    pub fn as_stored(&self, exposure: &Exposure) -> Template {
        self.storage.face_value(exposure)
    }

    /// What someone who can write to those pieces can copy or alter.
    pub(crate) fn as_rewritable(&self, exposure: &Exposure) -> Template {
        self.storage.rewritable(exposure)
    }

    /// What can be read of the stored template under its seals: the compared bits, or a key binding's helper data.
    pub fn unsealed(&self, record: u32, exposure: &Exposure) -> Clue {
        let occasion = Occasion {
            record,
            now: 0,
            token: exposure.token,
            key: exposure.key,
        };
        self.peek(self.storage.join(exposure), occasion)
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
        let token = self.distortion().and(exposure.token.or(present))?;
        let compared = self.compared_clue(record, exposure);
        (!compared.is_empty()).then(|| self.capture_for(compared.bits, Some(token)))
    }

    /// A capture that `token` turns into the first probe that was heard.
    pub fn probe_preimage(&self, heard: &Overheard, token: Option<Secret>) -> Option<Capture> {
        let token = self.distortion().and(token)?;
        let undone = || {
            Some(self.capture_for(
                self.views_heard(heard).first()?.first()?.clone(),
                Some(token),
            ))
        };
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
        let fullest = heard.parts.values().max_by_key(|parts| parts.len());
        let parts: Vec<_> = fullest
            .into_iter()
            .flatten()
            .map(|(&piece, part)| (piece, part))
            .collect();
        let all = if parts.is_empty() {
            Vec::new()
        } else {
            self.storage.overhear(&parts, heard.key)
        };
        match &heard.chosen {
            Some(chosen) => chosen
                .iter()
                .filter_map(|&probe| all.get(probe).cloned())
                .collect(),
            None => all,
        }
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
                Clue::partial(distort.undo(&compared.bits, token)?)
            }
            (None, _) => compared,
        };
        (!clue.is_empty()).then_some(clue)
    }

    /// What was heard of each probe, in the form of a capture.
    pub fn probe_clues(&self, heard: &Overheard, token: Option<Secret>) -> Vec<Clue> {
        let restore = |views: &[Template]| match self.distortion().zip(token) {
            None => Some(views[0].clone()),
            Some((distort, token)) => {
                let undone = views.iter().zip(shifts(self.setting().max_shift));
                let mut known = Template::blank(self.setting().geometry);
                for (view, shift) in undone {
                    let view = distort.undo(view, token)?.rolled(-shift);
                    // Views disagree under the wrong token, or where the distortion loses something.
                    if known.count(&view).differing > 0 {
                        return distort.undo(&views[0], token);
                    }
                    known = known.over(&view);
                }
                Some(known)
            }
        };
        let probes: Vec<Template> = match &heard.captured {
            Some(batch) => (0..batch.len())
                .map(|probe| batch.template(probe).clone())
                .collect(),
            None => self
                .views_heard(heard)
                .iter()
                .filter_map(|views| restore(views))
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
