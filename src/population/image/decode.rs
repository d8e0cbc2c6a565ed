//! An image file to a grey picture of bounded size.

use std::io::Cursor;
use std::path::Path;

use image::{DynamicImage, ImageDecoder, ImageError, ImageReader};

use super::AcquireError;
use super::picture::Picture;

pub const MAX_PIXELS: u64 = 50_000_000;
pub const MAX_FILE_BYTES: u64 = 500_000_000;
pub const MIN_SIDE: u32 = 64;
/// Larger images are averaged down by a whole factor: the filter has no use for more detail.
const WORKING_PIXELS: usize = 1_500_000;

/// The image upright and grey, its darkest parts at 0 and its brightest at 1.
pub fn read(path: &Path) -> Result<Picture, AcquireError> {
    if path.metadata().map_err(ImageError::from)?.len() > MAX_FILE_BYTES {
        return Err(AcquireError::FileTooLarge);
    }
    let bytes = std::fs::read(path).map_err(ImageError::from)?;
    if is_cut_off_jpeg(&bytes) {
        return Err(AcquireError::CutOff);
    }
    let reader = ImageReader::new(Cursor::new(bytes)).with_guessed_format();
    let mut decoder = reader.map_err(ImageError::from)?.into_decoder()?;
    let (width, height) = decoder.dimensions();
    if u64::from(width) * u64::from(height) > MAX_PIXELS {
        return Err(AcquireError::TooLarge(width, height));
    }
    if width.min(height) < MIN_SIDE {
        return Err(AcquireError::TooSmall(width, height));
    }
    let orientation = decoder.orientation()?;
    let mut image = DynamicImage::from_decoder(decoder)?;
    image.apply_orientation(orientation);
    let size = (image.width() as usize, image.height() as usize);
    // The library's own conversion to grey picks its arithmetic by processor.
    Ok(stretched(match image {
        DynamicImage::ImageLuma8(image) => grey(&image, size, |&[level]| 257 * u32::from(level)),
        DynamicImage::ImageLuma16(image) => grey(&image, size, |&[level]| u32::from(level)),
        DynamicImage::ImageRgb8(image) => {
            grey(&image, size, |rgb| luma(rgb.map(|c| 257 * u16::from(c))))
        }
        image => grey(&image.into_rgb16(), size, |&rgb| luma(rgb)),
    }))
}

/// The JPEG decoder would fill the missing part with grey and say nothing.
fn is_cut_off_jpeg(bytes: &[u8]) -> bool {
    const START_OF_SCAN: u8 = 0xDA;
    const END_OF_IMAGE: [u8; 2] = [0xFF, 0xD9];
    let [0xFF, 0xD8, rest @ ..] = bytes else {
        return false;
    };
    // The headers are skipped, since a thumbnail among them has an end of its own.
    let mut rest = rest;
    while let &[0xFF, marker @ ..=0xFE, high, low, ..] = rest
        && marker != START_OF_SCAN
    {
        rest = rest
            .get(2 + usize::from(u16::from_be_bytes([high, low]))..)
            .unwrap_or_default();
    }
    !rest.windows(2).rev().any(|pair| pair == END_OF_IMAGE)
}

/// Leans on red, which is nearest to infrared and shows most of a dark iris.
fn luma(rgb: [u16; 3]) -> u32 {
    let [red, green, blue] = rgb.map(u32::from);
    (5 * red + 2 * green + blue) / 8
}

fn grey<T, const CHANNELS: usize>(
    samples: &[T],
    (width, height): (usize, usize),
    level: impl Fn(&[T; CHANNELS]) -> u32,
) -> Picture {
    let pitch = (width * height / WORKING_PIXELS).isqrt() + 1;
    let mut picture = Picture::blank(width / pitch, height / pitch, pitch as f32);
    let bands = samples.as_chunks().0.chunks_exact(width * pitch);
    for (sums, band) in picture.values.chunks_exact_mut(width / pitch).zip(bands) {
        for (row, first) in band
            .chunks_exact(width)
            .flat_map(|row| (0..pitch).map(move |at| (row, at)))
        {
            for (sum, pixel) in sums.iter_mut().zip(row[first..].iter().step_by(pitch)) {
                *sum += level(pixel) as f32;
            }
        }
    }
    picture
}

/// Evens out exposure and bit depth, such as 10 bits kept in a 16-bit file.
fn stretched(mut picture: Picture) -> Picture {
    let stride = (picture.values.len() / 8192) | 1;
    let mut sample: Vec<f32> = picture.values.iter().step_by(stride).copied().collect();
    let [black, white] = [0.001, 0.99].map(|share| super::picture::quantile(&mut sample, share));
    let gain = 1.0 / (white - black).max(1.0);
    picture
        .values
        .iter_mut()
        .for_each(|value| *value = ((*value - black) * gain).clamp(0.0, 1.5));
    picture
}
