//! Iris codes, their masks, and the distances between them.
//!
//! ```
//! use irisilo::template::{Geometry, Metric, Template};
//!
//! let geometry = Geometry::new(2, 8, 128)?;
//! let reference = Template::from_fn(geometry, |site| Some(site.column % 7 < site.row));
//! let best = reference.rolled(3).compare(&reference, 8, Metric::Hamming).unwrap();
//! assert_eq!((best.shift, best.score), (-3, 0.0));
//! # Ok::<(), irisilo::template::GeometryError>(())
//! ```

mod bits;
mod counts;
mod geometry;
mod metric;

pub use bits::Bits;
pub use counts::{Counts, Probes, Reference};
pub use geometry::{Geometry, GeometryError, Site};
pub use metric::{Count, Metric};
use rand::RngExt;

/// An iris code with its mask. A mask bit of 1 means that the code bit is valid.
#[derive(Clone, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct Template {
    geometry: Geometry,
    code: Bits,
    mask: Bits,
}

/// One look at an eye.
#[derive(Clone, Debug, PartialEq)]
pub struct Capture {
    /// The bits.
    pub template: Template,
    /// The filter output behind each bit, in the order of the bits. Positive gives a 1.
    pub response: Option<Box<[f32]>>,
}

/// The best alignment of a probe with a reference.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Alignment {
    /// How far the probe was rolled towards higher columns.
    pub shift: isize,
    /// The bits compared at that shift.
    pub count: Count,
    /// The distance at that shift.
    pub score: f64,
}

/// The shifts that a matcher tries, in the order that settles ties: 0, -1, 1, -2, ...
pub fn shifts(max_shift: usize) -> impl Iterator<Item = isize> + Clone {
    std::iter::once(0).chain((1..=max_shift as isize).flat_map(|shift| [-shift, shift]))
}

impl Template {
    /// Joins a code and a mask, both in the order of [`Geometry::index`].
    ///
    /// # Panics
    /// If either length is not the geometry's.
    pub fn new(geometry: Geometry, code: Bits, mask: Bits) -> Self {
        assert_eq!((code.len(), mask.len()), (geometry.bits(), geometry.bits()));
        Self {
            geometry,
            code,
            mask,
        }
    }

    /// A template with no valid bit.
    pub fn blank(geometry: Geometry) -> Self {
        Self::new(
            geometry,
            Bits::zeros(geometry.bits()),
            Bits::zeros(geometry.bits()),
        )
    }

    /// A template with one valid bit.
    pub fn of_one_bit(geometry: Geometry, index: usize, bit: bool) -> Self {
        let mut template = Self::blank(geometry);
        template.set(index, Some(bit));
        template
    }

    /// Builds a template site by site; `None` is a masked bit.
    pub fn from_fn(geometry: Geometry, mut bit: impl FnMut(Site) -> Option<bool>) -> Self {
        let mut template = Self::blank(geometry);
        for (index, site) in geometry.sites().enumerate() {
            template.set(index, bit(site));
        }
        template
    }

    /// Its planes, rows and columns.
    pub fn geometry(&self) -> Geometry {
        self.geometry
    }

    /// The code bits, masked ones too.
    pub fn code(&self) -> &Bits {
        &self.code
    }

    /// Which bits are valid.
    pub fn mask(&self) -> &Bits {
        &self.mask
    }

    /// The bit at `index`, or `None` if it is masked.
    #[inline]
    pub fn get(&self, index: usize) -> Option<bool> {
        self.mask.get(index).then(|| self.code.get(index))
    }

    /// Sets the bit at `index`; `None` masks it.
    #[inline]
    pub fn set(&mut self, index: usize, bit: Option<bool>) {
        self.mask.set(index, bit.is_some());
        self.code.set(index, bit == Some(true));
    }

    /// The template turned by `shift` columns towards higher columns.
    pub fn rolled(&self, shift: isize) -> Self {
        let by = shift * self.geometry.column_bits() as isize;
        Self::new(self.geometry, self.code.rotated(by), self.mask.rotated(by))
    }

    /// Only the valid bits at `positions`. Everything else is erased, not just masked.
    pub fn restricted(&self, positions: &Bits) -> Self {
        let mask = &self.mask & positions;
        Self::new(self.geometry, &self.code & &mask, mask)
    }

    /// This template's valid bits, with `below` showing through wherever it has none.
    pub fn over(&self, below: &Self) -> Self {
        let code = &(&self.code & &self.mask) | &(&below.code & &!&self.mask);
        Self::new(self.geometry, code, &self.mask | &below.mask)
    }

    /// The bits that are valid in both templates, and how many of them differ.
    pub fn count(&self, other: &Self) -> Count {
        let valid = &self.mask & &other.mask;
        let differing = &(&self.code ^ &other.code) & &valid;
        Count {
            differing: differing.count_ones() as u32,
            valid: valid.count_ones() as u32,
        }
    }

    /// The best alignment of this probe with `reference`, or `None` if no shift has a valid bit.
    pub fn compare(&self, reference: &Self, max_shift: usize, metric: Metric) -> Option<Alignment> {
        shifts(max_shift)
            .filter_map(|shift| {
                let count = self.rolled(shift).count(reference);
                Some(Alignment {
                    shift,
                    count,
                    score: metric.score(count, self.geometry.bits())?,
                })
            })
            .min_by(|a, b| a.score.total_cmp(&b.score))
    }
}

impl Capture {
    /// The capture turned by `shift` columns towards higher columns.
    pub fn rolled(&self, shift: isize) -> Self {
        let (geometry, mut response) = (self.template.geometry(), self.response.clone());
        if let Some(response) = &mut response {
            response.rotate_right(
                shift.rem_euclid(geometry.columns() as isize) as usize * geometry.column_bits(),
            );
        }
        Self {
            template: self.template.rolled(shift),
            response,
        }
    }

    /// Random responses and their bits, all valid.
    pub(crate) fn noise(geometry: Geometry, random: &mut impl RngExt) -> Self {
        let response: Box<[f32]> = (0..geometry.bits())
            .map(|_| random.random::<f32>() - 0.5)
            .collect();
        let code = response.iter().map(|&part| part > 0.0).collect();
        Self {
            template: Template::new(geometry, code, Bits::ones(geometry.bits())),
            response: Some(response),
        }
    }
}

/// Responses are left out: the bits stand for them.
impl std::hash::Hash for Capture {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.template.hash(state);
    }
}

impl From<Template> for Capture {
    fn from(template: Template) -> Self {
        Self {
            template,
            response: None,
        }
    }
}
