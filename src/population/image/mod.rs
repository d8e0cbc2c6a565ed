//! Near-infrared eye images to templates.
//!
//! Each image is segmented on its own, with no setting for the camera: find the pupil, the iris
//! round it and whatever hides the iris, unwrap the ring between the circles, and filter each row.
//!
//! ```no_run
//! use irisilo::population::image::Encoder;
//!
//! let encoded = Encoder::new(20, 240)?.encode("eye.png".as_ref())?;
//! encoded.overlay().save("segmented.png")?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod boundary;
mod circle;
mod decode;
mod eyelid;
mod highlight;
mod iris;
mod occlusion;
mod overlay;
mod picture;
mod pupil;
mod segment;
mod sheet;

use std::path::Path;

pub use circle::Circle;

use self::circle::Ring;
use self::occlusion::Occlusion;
use self::picture::Pyramid;
use self::sheet::Sheet;
use super::LogGabor;
use crate::template::{Bits, Capture, Geometry, GeometryError, Template};

/// The file extensions of the formats that can be read, in lower case.
pub const EXTENSIONS: &[&str] = &["bmp", "png", "jpg", "jpeg", "tif", "tiff"];

/// The filter's wavelength as a share of a turn: Masek's 18 columns of 240.
const WAVELENGTH_TURNS: f64 = 0.075;
const SIGMA_ON_F: f64 = 0.5;
/// With fewer valid bits than this, strangers match by chance.
const MIN_VALID_PERCENT: usize = 20;

/// Why an image gave no template: a failure to acquire.
#[derive(Debug, thiserror::Error)]
pub enum AcquireError {
    /// The file is missing, damaged or in another format.
    #[error("can't be read as a BMP, PNG, JPEG or TIFF image: {0}")]
    Unreadable(#[from] image::ImageError),
    /// A JPEG file ends before its image does.
    #[error("is a JPEG file that has been cut short; copy it again")]
    CutOff,
    /// The file's size is past the limit.
    #[error("is over the limit of {} MB for an image; crop it to the eye", decode::MAX_FILE_BYTES / 1_000_000)]
    FileTooLarge,
    /// The width and height are past the limit.
    #[error("has {0} x {1} pixels, over the limit of {max} million; crop it to the eye", max = decode::MAX_PIXELS / 1_000_000)]
    TooLarge(u32, u32),
    /// The width or height is too small to hold an iris.
    #[error("has only {0} x {1} pixels; an eye needs at least {min} each way", min = decode::MIN_SIDE)]
    TooSmall(u32, u32),
    /// Nothing in the image is dark and round.
    #[error("shows no pupil; it should be a near-infrared close-up of one open eye")]
    NoPupil,
    /// There is a dark disc with no iris round it.
    #[error("shows no iris round the pupil; it should be a near-infrared close-up of one open eye")]
    NoIris,
    /// Only this percentage of the iris can be seen.
    #[error("shows only {0}% of the iris, and a template needs {MIN_VALID_PERCENT}%")]
    Hidden(usize),
}

/// Turns images into templates of one geometry. Threads can share it.
#[derive(Clone, Debug)]
pub struct Encoder {
    geometry: Geometry,
    filter: LogGabor,
}

/// A template and the segmentation behind it. It holds the image, so keep only `capture` for long.
pub struct Encoded {
    /// The bits and their filter responses.
    pub capture: Capture,
    /// The pupil's boundary, in pixels of the upright image.
    pub pupil: Circle,
    /// The iris's outer boundary, in pixels of the upright image.
    pub iris: Circle,
    pyramid: Pyramid,
    occlusion: Occlusion,
}

impl Encoder {
    /// An encoder for two planes, real then imaginary, of `rows` x `columns` bits.
    pub fn new(rows: usize, columns: usize) -> Result<Self, GeometryError> {
        let geometry = Geometry::new(2, rows, columns)?;
        Ok(Self {
            geometry,
            filter: LogGabor::new(columns, WAVELENGTH_TURNS * columns as f64, SIGMA_ON_F),
        })
    }

    /// The shape of its templates.
    pub fn geometry(&self) -> Geometry {
        self.geometry
    }

    /// Reads, segments and encodes one image.
    pub fn encode(&self, path: &Path) -> Result<Encoded, AcquireError> {
        let pyramid = Pyramid::new(decode::read(path)?);
        let ring = segment::find(&pyramid)?;
        let occlusion = Occlusion::find(&pyramid, ring);
        let capture = self.quantise(&Sheet::unwrap(&pyramid, ring, &occlusion, self.geometry));
        match 100 * capture.template.mask().count_ones() / self.geometry.bits() {
            percent @ ..MIN_VALID_PERCENT => Err(AcquireError::Hidden(percent)),
            _ => Ok(Encoded {
                capture,
                pupil: ring.pupil,
                iris: ring.iris,
                pyramid,
                occlusion,
            }),
        }
    }

    fn quantise(&self, sheet: &Sheet) -> Capture {
        let response = self.filter.apply(&sheet.cells);
        let code = Bits::from_fn(response.len(), |index| response[index] > 0.0);
        let rows = self.geometry.rows();
        let mask = self
            .geometry
            .sites()
            .map(|site| sheet.valid[site.column * rows + site.row])
            .collect();
        Capture {
            template: Template::new(self.geometry, code, mask),
            response: Some(response.into()),
        }
    }
}

impl Encoded {
    /// The eye with its two circles drawn and the masked parts tinted, for checking segmentation.
    pub fn overlay(&self) -> image::RgbImage {
        overlay::draw(
            self.pyramid.finest(),
            Ring {
                pupil: self.pupil,
                iris: self.iris,
            },
            &self.occlusion,
        )
    }
}
