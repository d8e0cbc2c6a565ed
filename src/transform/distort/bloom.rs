//! Keyed Bloom-filter templates.
//!
//! The distance between filters `a` and `b` is `|a xor b| / (|a| + |b|)`. It is a masked Hamming
//! distance over two planes, and so splits among silos: in one plane `a` is valid only at its ones
//! and `b` everywhere, and in the other the roles are swapped.

use rand::RngExt;
use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};

use super::filter_distance::{FilterDistance, MeanOfRatios};
use super::row_order::RowOrder;
use super::word_order::likeliest_order;
use crate::range::within;
use crate::template::{Bits, Capture, Geometry, Metric, Site, Template, shifts};
use crate::transform::{Assembly, Batch, DesignError, Distance, Distort, Secret, Transform};

/// Cuts the code into blocks, and notes which words occur among each block's columns, but not where.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Bloom<Then> {
    /// The bits of a column that make one word: every plane of one ring, and then of the next.
    pub word_bits: usize,
    /// The blocks round the eye.
    pub sectors: usize,
    /// Whether the token also shuffles the filters. It always flips the words' bits.
    pub shuffle: bool,
    /// How the filters' distances are combined.
    pub distance: FilterDistance,
    /// Whether the token also moves rows between blocks, before they are filtered.
    pub permute_rows: bool,
    /// What stores the result.
    pub then: Box<Then>,
}

impl<Then: Default> Default for Bloom<Then> {
    fn default() -> Self {
        Self {
            word_bits: 4,
            sectors: 32,
            shuffle: true,
            distance: FilterDistance::Pooled,
            permute_rows: false,
            then: Box::default(),
        }
    }
}

struct Filters {
    word_bits: usize,
    shuffle: bool,
    distance: FilterDistance,
    permute_rows: bool,
    captured: Geometry,
    /// Two planes, a row for each word, and a column for each filter.
    stored: Geometry,
    max_shift: usize,
    /// The sector of each column.
    sectors: Vec<usize>,
    /// For each band of a column, where its bits are in the column.
    bands: Vec<Vec<usize>>,
}

/// For each block, sector by sector: its filter's column, and what its words are XORed with.
type Key = Vec<(usize, usize)>;

impl<Then> Transform for Bloom<Then> {
    fn add_to(&self, assembly: Assembly) -> Result<Assembly, DesignError> {
        let Self {
            word_bits,
            sectors,
            shuffle,
            distance,
            permute_rows,
            ..
        } = *self;
        let (captured, max_shift) = (assembly.setting.geometry, assembly.setting.max_shift);
        within("word_bits", word_bits, 1..=captured.column_bits().min(12))?;
        within("sectors", sectors, 1..=captured.columns())?;
        if permute_rows && !captured.columns().is_multiple_of(sectors) {
            return Err(DesignError::UnequalSectors {
                columns: captured.columns(),
                sectors,
            });
        }
        let ring = |row| {
            (0..captured.planes()).map(move |plane| {
                captured.index(Site {
                    plane,
                    row,
                    column: 0,
                })
            })
        };
        let column: Vec<usize> = (0..captured.rows()).flat_map(ring).collect();
        let bands: Vec<Vec<usize>> = column.chunks(word_bits).map(Into::into).collect();
        let stored = Geometry::new(2, 1 << word_bits, sectors * bands.len())
            .map_err(DesignError::BloomTooLarge)?;
        let sectors = (0..captured.columns())
            .map(|column| column * sectors / captured.columns())
            .collect();
        let filters = Filters {
            word_bits,
            shuffle,
            distance,
            permute_rows,
            captured,
            stored,
            max_shift,
            sectors,
            bands,
        };
        assembly.distort("Bloom", filters)
    }
}

impl Distort for Filters {
    fn geometry(&self) -> Geometry {
        self.stored
    }

    fn metric(&self) -> Option<Metric> {
        Some(Metric::Hamming)
    }

    fn distance(&self) -> Option<&dyn Distance> {
        (self.distance == FilterDistance::Mean).then_some(&MeanOfRatios)
    }

    fn reference(&self, capture: &Capture, token: Secret) -> Template {
        let words = match self.row_order(token) {
            Some(order) => self.words(&order.apply(&capture.template)),
            None => self.words(&capture.template),
        };
        self.fill(&words, 0, &self.key(token), &self.plane(1))
    }

    fn probes(&self, batch: &Batch, token: Secret) -> Vec<Vec<Template>> {
        let (key, order, dense) = (self.key(token), self.row_order(token), self.plane(0));
        let alignments = |probe| match &order {
            Some(order) => {
                let filters =
                    |view: &Template| self.fill(&self.words(&order.apply(view)), 0, &key, &dense);
                batch.alignments(probe).iter().map(filters).collect()
            }
            // A shift then only moves words between filters, so they are read once.
            None => {
                let words = self.words(batch.template(probe));
                shifts(self.max_shift)
                    .map(|shift| self.fill(&words, shift, &key, &dense))
                    .collect()
            }
        };
        (0..batch.len()).map(alignments).collect()
    }

    /// Any order of a block's words gives the same filter. This takes the likeliest for an eye.
    fn undo(&self, rewritten: &Template, token: Secret) -> Option<Template> {
        let (key, mut template) = (self.key(token), Template::blank(self.captured));
        let words_of = |&(column, flip): &(usize, usize)| {
            self.members(rewritten, column)
                .map(|word| word ^ flip)
                .collect()
        };
        for (band, offsets) in self.bands.iter().enumerate() {
            let blocks: Vec<Vec<usize>> = key[band..]
                .iter()
                .step_by(self.bands.len())
                .map(words_of)
                .collect();
            let mut columns = (0..self.captured.bits()).step_by(self.captured.column_bits());
            for (words, sector) in likeliest_order(&blocks)
                .iter()
                .zip(self.sectors.chunk_by(|a, b| a == b))
            {
                for (place, start) in columns.by_ref().take(sector.len()).enumerate() {
                    let word = words.get((2 * place + 1) * words.len() / (2 * sector.len()));
                    for (bit, offset) in offsets.iter().enumerate() {
                        template.set(start + offset, word.map(|word| word >> bit & 1 == 1));
                    }
                }
            }
        }
        Some(match self.row_order(token) {
            Some(order) => order.undo(&template),
            None => template,
        })
    }

    /// The bits in which each filter's words differ from each other, which flipping doesn't change.
    fn residue(&self, rewritten: &Template) -> Option<Template> {
        let varying = |column| {
            let mut words = self.members(rewritten, column);
            words
                .next()
                .map(|first| words.fold(0, |varying, word| varying | (word ^ first)))
        };
        let varying: Vec<Option<usize>> = (0..self.stored.columns()).map(varying).collect();
        let geometry = Geometry::new(1, self.word_bits, varying.len())
            .ok()
            .filter(|_| !self.shuffle && !self.permute_rows)?;
        Some(Template::from_fn(geometry, |site| {
            Some(varying[site.column]? >> site.row & 1 == 1)
        }))
    }

    fn cost(&self) -> f64 {
        let permuting = usize::from(self.permute_rows) * self.captured.bits() / 16;
        let each =
            self.captured.bits() / self.word_bits / 16 + self.stored.bits() / 256 + permuting;
        (each * (2 * self.max_shift + 1)) as f64
    }
}

impl Filters {
    fn row_order(&self, token: Secret) -> Option<RowOrder> {
        let sectors = self.stored.columns() / self.bands.len();
        self.permute_rows
            .then(|| RowOrder::new(self.captured, sectors, token))
    }

    fn key(&self, token: Secret) -> Key {
        let (random, mut places) = (
            &mut token.stream("filters", 0),
            Vec::from_iter(0..self.stored.columns()),
        );
        if self.shuffle {
            places.shuffle(random);
        }
        places
            .into_iter()
            .map(|place| {
                (
                    place,
                    random.random_range(0..1_u32 << self.word_bits) as usize,
                )
            })
            .collect()
    }

    /// The words that are known to be in one filter.
    fn members(&self, filters: &Template, column: usize) -> impl Iterator<Item = usize> {
        let holds = move |row, plane| {
            filters.get(self.stored.index(Site { plane, row, column })) == Some(true)
        };
        (0..self.stored.rows()).filter(move |&row| holds(row, 0) || holds(row, 1))
    }

    fn plane(&self, plane: usize) -> Bits {
        Bits::from_fn(self.stored.bits(), |at| at >> self.word_bits & 1 == plane)
    }

    /// For each column, each band's word, unless one of its bits is masked.
    fn words(&self, template: &Template) -> Vec<Option<u16>> {
        let word = |start: usize, offsets: &[usize]| {
            offsets.iter().rev().try_fold(0, |word, offset| {
                Some(word << 1 | u16::from(template.get(start + offset)?))
            })
        };
        let columns = (0..self.captured.bits()).step_by(self.captured.column_bits());
        columns
            .flat_map(|start| self.bands.iter().map(move |offsets| word(start, offsets)))
            .collect()
    }

    /// The filters of the words at one shift, in both planes. Zeros are valid in the `dense` plane only.
    fn fill(&self, words: &[Option<u16>], shift: isize, key: &Key, dense: &Bits) -> Template {
        let (bands, rows, mut ones) = (
            self.bands.len(),
            self.stored.rows(),
            vec![0_u64; dense.words().len()],
        );
        let (before, after) = self
            .sectors
            .split_at(shift.rem_euclid(self.sectors.len() as isize) as usize);
        for (words, sector) in words.chunks(bands).zip(after.iter().chain(before)) {
            for (word, &(column, flip)) in words.iter().zip(&key[sector * bands..]) {
                let at = 2 * column * rows + (usize::from(word.unwrap_or(0)) ^ flip);
                ones[at / 64] |= u64::from(word.is_some()) << (at % 64);
            }
        }
        let first = Bits::from_words(ones, dense.len());
        let code = &first | &first.rotated(rows as isize);
        let mask = &code | dense;
        Template::new(self.stored, code, mask)
    }
}
