//! Which bits go to which silo.

use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};

use super::SplitError;
use crate::random::Random;
use crate::template::{Bits, Geometry, Template};

/// The paper's ways to divide a template. Pieces may differ in size by a column or a bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub enum Division {
    /// Angular sectors: every row of every plane.
    Block,
    /// Bands of rows, each cut into sectors.
    Grid {
        /// The number of bands.
        rows: usize,
    },
    /// Random positions, drawn for each record and plane.
    RDispersion,
    /// The zeros dealt at random to the first half of the silos, the ones to the rest.
    ZDispersion,
}

impl Division {
    /// Says why `silos` pieces don't fit, if they don't.
    pub(super) fn check(self, geometry: Geometry, silos: usize) -> Result<(), SplitError> {
        let (fewest, most, each) = match self {
            Self::Block => (1, geometry.columns(), "a column"),
            Self::Grid { rows } if !(1..=geometry.rows()).contains(&rows) => {
                return Err(SplitError::GridRows {
                    rows,
                    most: geometry.rows(),
                });
            }
            Self::Grid { rows } if !silos.is_multiple_of(rows) => {
                let (below, above) = ((silos / rows).max(1) * rows, (silos / rows + 1) * rows);
                return Err(SplitError::UnfilledGrid {
                    silos,
                    rows,
                    below,
                    above,
                });
            }
            Self::Grid { rows } => (rows, rows * geometry.columns(), "a column of one band"),
            Self::RDispersion => (1, geometry.bits(), "a bit"),
            Self::ZDispersion => (2, geometry.bits(), "a bit, all zeros or all ones"),
        };
        if (fewest..=most).contains(&silos) {
            return Ok(());
        }
        if most < fewest {
            return Err(SplitError::TooSmallToDivide { fewest, geometry });
        }
        Err(SplitError::SilosDontFit {
            silos,
            fewest,
            most,
            geometry,
            each,
        })
    }

    /// Whether every record has the same, public, layout.
    pub(super) fn is_fixed(self) -> bool {
        matches!(self, Self::Block | Self::Grid { .. })
    }

    /// How many silos of a Z-dispersion hold zeros.
    pub(super) fn zero_silos(silos: usize) -> usize {
        silos.div_ceil(2)
    }

    /// The positions of each piece.
    pub fn deal(self, template: &Template, silos: usize, random: &mut Random) -> Vec<Bits> {
        let geometry = template.geometry();
        let mut pieces = vec![Bits::zeros(geometry.bits()); silos];
        match self {
            Self::Block => grid(geometry, 1, &mut pieces),
            Self::Grid { rows } => grid(geometry, rows, &mut pieces),
            Self::RDispersion => {
                let mut planes = vec![Vec::new(); geometry.planes()];
                geometry
                    .sites()
                    .enumerate()
                    .for_each(|(index, site)| planes[site.plane].push(index));
                scatter(planes, &mut pieces, random);
            }
            Self::ZDispersion => {
                let (zeros, ones) = pieces.split_at_mut(Self::zero_silos(silos));
                scatter([(!template.code()).indices().collect()], zeros, random);
                scatter([template.code().indices().collect()], ones, random);
            }
        }
        pieces
    }
}

fn grid(geometry: Geometry, bands: usize, pieces: &mut [Bits]) {
    let sectors = pieces.len() / bands;
    for (index, site) in geometry.sites().enumerate() {
        let (band, sector) = (
            site.row * bands / geometry.rows(),
            site.column * sectors / geometry.columns(),
        );
        pieces[band * sectors + sector].set(index, true);
    }
}

/// Shuffles each deck and deals them all round, like cards.
fn scatter(decks: impl IntoIterator<Item = Vec<usize>>, pieces: &mut [Bits], random: &mut Random) {
    let mut turns = (0..pieces.len()).cycle();
    for mut deck in decks {
        deck.shuffle(random);
        deck.into_iter()
            .zip(&mut turns)
            .for_each(|(index, piece)| pieces[piece].set(index, true));
    }
}
