//! A template's bits, dealt out as they are.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Division, Padding, Split};
use crate::protocol::ring_keys::RingKeys;
use crate::protocol::sparse::{SparseBits, are_few};
use crate::protocol::{Coverage, Exposure, Layout, Opaque, Party, Piece, Positions, Storage};
use crate::random::{Random, stream};
use crate::template::{Bits, Geometry, Reference, Template};
use crate::transform::{Batch, Clue, Secret, Setting};

pub(super) struct Pieces {
    pub split: Split,
    pub geometry: Geometry,
    rolling: usize,
    /// The layout of every record, where they all have the same.
    pub fixed: Option<Layout>,
}

/// The contents of a piece.
#[derive(Hash)]
pub(super) struct Part {
    held: Held,
    pub keys: Option<RingKeys>,
}

#[derive(Hash)]
enum Held {
    Many(Reference),
    Few {
        geometry: Geometry,
        code: SparseBits,
        mask: SparseBits,
    },
}

impl Part {
    fn new(template: Template, keys: Option<RingKeys>) -> Self {
        let held = match are_few(template.mask()) {
            true => Held::Few {
                geometry: template.geometry(),
                code: SparseBits::new(template.code().clone()),
                mask: SparseBits::new(template.mask().clone()),
            },
            false => Held::Many(Reference::new(template)),
        };
        Self { held, keys }
    }

    pub fn reference(&self) -> Cow<'_, Reference> {
        match &self.held {
            Held::Many(reference) => Cow::Borrowed(reference),
            Held::Few {
                geometry,
                code,
                mask,
            } => Cow::Owned(Reference::new(Template::new(
                *geometry,
                code.get().into_owned(),
                mask.get().into_owned(),
            ))),
        }
    }
}

/// What one silo is shown of some probes. It shares the whole batch to save copying; only the bits
/// that can meet these positions are ever counted or overheard.
#[derive(Clone, Hash)]
pub(super) struct Window {
    pub probes: Arc<Batch>,
    pub positions: Arc<Positions>,
}

impl Pieces {
    pub fn new(split: Split, geometry: Geometry, rolling: usize) -> Self {
        let mut pieces = Self {
            split,
            geometry,
            rolling,
            fixed: None,
        };
        if pieces.split.division.is_fixed() {
            pieces.fixed =
                Some(pieces.layout(&Template::blank(geometry), &mut stream(0, "unused", &[])));
        }
        pieces
    }

    /// What the holder of the piece at `positions` must be shown of some probes.
    pub fn window(&self, probes: &Arc<Batch>, positions: &Arc<Positions>) -> Window {
        let probes = match self.split.padding {
            Padding::Probe => probes.clone(),
            Padding::Reference => probes.restricted(&positions.bits()),
        };
        Window {
            probes,
            positions: positions.clone(),
        }
    }

    pub fn bytes_of(&self, window: &Window) -> u64 {
        window
            .probes
            .bytes(window.positions.size(self.split.padding == Padding::Probe))
    }

    fn layout(&self, template: &Template, random: &mut Random) -> Layout {
        let pieces = self.split.division.deal(template, self.split.silos, random);
        pieces
            .into_iter()
            .map(|bits| Positions::new(self.pad(&bits).count_ones(), bits))
            .collect()
    }

    fn piece(
        &self,
        template: &Template,
        positions: &Arc<Positions>,
        keys: Option<RingKeys>,
    ) -> Piece {
        let padded = self.split.padding == Padding::Reference;
        let part = Part::new(template.restricted(&self.reach(positions, padded)), keys);
        let bytes = positions.size(padded).div_ceil(4) as u64 + keys.map_or(0, |_| RingKeys::BYTES);
        Piece {
            positions: Some(positions.clone()),
            ..Piece::new(part, bytes)
        }
    }

    /// Every position that some shift brings to one of `positions`.
    pub fn pad(&self, positions: &Bits) -> Bits {
        let column = self.geometry.column_bits() as isize;
        let (mut padded, mut width) = (positions.rotated(-column * self.rolling as isize), 1);
        while width <= 2 * self.rolling {
            let step = width.min(2 * self.rolling + 1 - width);
            padded = &padded | &padded.rotated(column * step as isize);
            width += step;
        }
        padded
    }

    fn reach(&self, positions: &Positions, padded: bool) -> Bits {
        if padded {
            self.pad(&positions.bits())
        } else {
            positions.bits().into_owned()
        }
    }

    /// A Z-dispersed piece's positions are its bits, and make the other positions likelier to hold the other bit.
    fn read_positions(&self, exposure: &Exposure, clue: &mut Clue) {
        let (silos, zero_silos) = (self.split.silos, Division::zero_silos(self.split.silos));
        let (mut seen, mut ones) = (
            Bits::zeros(self.geometry.bits()),
            Bits::zeros(self.geometry.bits()),
        );
        let mut unseen = [zero_silos, silos - zero_silos];
        for piece in 0..silos {
            let Some(positions) = exposure.positions_of(piece) else {
                continue;
            };
            seen = &seen | &positions.bits();
            if piece >= zero_silos {
                ones = &ones | &positions.bits();
            }
            unseen[usize::from(piece >= zero_silos)] -= 1;
        }
        let (zeros_left, ones_left) = (
            unseen[0] as f64 / zero_silos as f64,
            unseen[1] as f64 / (silos - zero_silos) as f64,
        );
        if unseen[0] == 0 {
            ones = &ones | &!&seen;
        }
        if unseen.contains(&0) {
            seen = Bits::ones(seen.len());
        } else {
            clue.ones_elsewhere = Some(ones_left / (zeros_left + ones_left));
        }
        clue.bits = clue.bits.over(&Template::new(
            self.geometry,
            ones,
            &seen & &!&clue.occluded,
        ));
    }
}

impl Storage for Pieces {
    fn pieces(&self) -> usize {
        self.split.silos
    }

    fn holders(&self, piece: usize) -> Vec<Party> {
        let Split {
            silos, replicas, ..
        } = self.split;
        (0..replicas)
            .map(|copy| Party::Silo(((piece + silos - copy) % silos) as u16))
            .collect()
    }

    fn divide(&self, template: &Template, random: &mut Random) -> Vec<Piece> {
        let layout = self
            .fixed
            .clone()
            .unwrap_or_else(|| self.layout(template, random));
        let keys = if self.split.blind {
            RingKeys::deal(layout.len(), random)
        } else {
            Vec::new()
        };
        let piece =
            |(number, positions)| self.piece(template, positions, keys.get(number).copied());
        layout.iter().enumerate().map(piece).collect()
    }

    fn refill(
        &self,
        pieces: &BTreeMap<usize, Arc<Piece>>,
        template: &Template,
        _: &mut Random,
    ) -> Vec<Piece> {
        let refilled = |piece: &Arc<Piece>| {
            self.piece(
                template,
                positions(piece),
                piece.contents.get::<Part>().keys,
            )
        };
        pieces.values().map(refilled).collect()
    }

    fn alike(&self, setting: &Setting) -> Vec<Vec<Party>> {
        self.alike_silos(setting)
    }

    fn coverage(&self, piece: usize, exposure: &Exposure) -> Option<Coverage> {
        let positions = self
            .fixed
            .as_ref()
            .map_or(exposure.positions_of(piece), |layout| layout.get(piece))?;
        let reach = self.reach(positions, self.split.padding == Padding::Reference);
        Some(Coverage {
            positions: positions.bits().into_owned(),
            reach,
        })
    }

    fn join(&self, exposure: &Exposure) -> Clue {
        let mut clue = Clue::nothing(self.geometry);
        for piece in exposure.pieces.values() {
            let reference = piece.contents.get::<Part>().reference();
            let template = reference.template();
            let held = self.reach(positions(piece), self.split.padding == Padding::Reference);
            clue.bits = clue.bits.over(template);
            clue.occluded = &clue.occluded | &(&held & &!template.mask());
        }
        if self.split.division == Division::ZDispersion {
            self.read_positions(exposure, &mut clue);
        }
        clue
    }

    fn overhear(&self, windows: &[(usize, &Opaque)], _: Option<Secret>) -> Vec<Vec<Template>> {
        let mut heard: Vec<Vec<Template>> = Vec::new();
        for (_, window) in windows {
            let Window { probes, positions } = window.get();
            let window = self.reach(positions, self.split.padding == Padding::Probe);
            heard.resize_with(probes.len(), || {
                vec![Template::blank(self.geometry); probes.views(0).len()]
            });
            for (probe, views) in heard.iter_mut().enumerate() {
                for (known, view) in views.iter_mut().zip(probes.views(probe)) {
                    *known = known.over(&view.restricted(&window));
                }
            }
        }
        heard
    }
}

pub(super) fn positions(piece: &Piece) -> &Arc<Positions> {
    piece
        .positions
        .as_ref()
        .expect("each piece of a split has positions")
}
