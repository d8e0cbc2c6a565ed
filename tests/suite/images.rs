//! The image pipeline, on drawn eyes whose circles are known.

use std::f32::consts::TAU;
use std::io::Cursor;

use image::codecs::png::PngEncoder;
use image::{DynamicImage, GrayImage, ImageBuffer, ImageEncoder, ImageFormat, Luma, imageops};
use irisilo::population::image::{AcquireError, Circle, EXTENSIONS, Encoded, Encoder};
use irisilo::template::{Alignment, Metric, Site};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use xxhash_rust::xxh3::xxh3_64;

use crate::drawn_eye::DrawnEye;

fn file(image: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    image.into().write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

/// The file has no extension, so its contents must tell the format.
fn acquire_as([rows, columns]: [usize; 2], bytes: &[u8]) -> Result<Encoded, AcquireError> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    Encoder::new(rows, columns).unwrap().encode(file.path())
}

fn acquire(bytes: &[u8]) -> Result<Encoded, AcquireError> {
    acquire_as([20, 240], bytes)
}

fn encode(image: GrayImage) -> Encoded {
    acquire(&file(image, ImageFormat::Bmp)).unwrap()
}

fn align(probe: &Encoded, reference: &Encoded) -> Alignment {
    probe
        .capture
        .template
        .compare(&reference.capture.template, 8, Metric::Hamming)
        .unwrap()
}

#[track_caller]
fn assert_found(encoded: &Encoded, eye: &DrawnEye) {
    let miss = |found: Circle, [x, y, radius]: [f32; 3]| {
        (found.x - x)
            .abs()
            .max((found.y - y).abs())
            .max((found.radius - radius).abs())
            / eye.iris[2]
    };
    assert!(
        miss(encoded.pupil, eye.pupil) < 0.015,
        "{:?} in {eye:?}",
        encoded.pupil
    );
    assert!(
        miss(encoded.iris, eye.iris) < 0.025,
        "{:?} in {eye:?}",
        encoded.iris
    );
}

#[test]
fn circles_are_found_and_the_code_is_kept_at_every_size() {
    let reference = encode(DrawnEye::new(1, 0).draw());
    for (capture, factor) in (1..).zip([0.6, 1.0, 1.4, 2.0, 3.0, 5.5]) {
        let eye = DrawnEye::new(1, capture).scaled(factor);
        let encoded = encode(eye.draw());
        assert_found(&encoded, &eye);
        assert!(align(&encoded, &reference).score < 0.15, "at {factor}");
    }
}

#[test]
fn pupils_are_found_narrow_wide_and_off_centre() {
    for pupil in [
        [160.0, 120.0, 15.0],
        [160.0, 120.0, 56.0],
        [170.0, 116.0, 30.0],
        [151.0, 125.0, 24.0],
    ] {
        let eye = DrawnEye {
            pupil,
            iris: [160.0, 120.0, 80.0],
            highlights: vec![],
            ..DrawnEye::new(2, 0)
        };
        assert_found(&encode(eye.draw()), &eye);
    }
}

#[test]
fn a_small_eye_is_found_among_darker_things() {
    let (pupil, iris) = ([700.0, 400.0, 14.0], [701.0, 400.0, 45.0]);
    let eye = DrawnEye {
        size: [1000, 750],
        pupil,
        iris,
        highlights: vec![],
        ..DrawnEye::new(3, 0)
    };
    let mut image = eye.draw();
    imageops::replace(&mut image, &GrayImage::new(400, 25), 500, 290);
    imageops::replace(&mut image, &GrayImage::new(60, 60), 200, 500);
    assert_found(&encode(image), &eye);
}

#[test]
fn a_ring_of_lamps_in_the_pupil_is_no_boundary() {
    let lamp = |at| libm::sincosf(TAU * at as f32 / 8.0);
    let highlights = (0..8)
        .map(lamp)
        .map(|(sin, cos)| [161.0 + 22.0 * cos, 121.0 + 22.0 * sin, 6.0])
        .collect();
    let eye = DrawnEye {
        pupil: [160.0, 120.0, 42.0],
        iris: [162.0, 120.0, 98.0],
        highlights,
        ..DrawnEye::new(4, 0)
    };
    assert_found(&encode(eye.draw()), &eye);
}

#[test]
fn captures_match_their_own_eye_and_no_other() {
    for shape in [[20, 240], [8, 128]] {
        let capture = |at: u64| file(DrawnEye::new(at / 2, at).draw(), ImageFormat::Bmp);
        let all: Vec<_> = (0..12)
            .map(|at| acquire_as(shape, &capture(at)).unwrap())
            .collect();
        for (a, b) in (0..12).flat_map(|a| (0..a).map(move |b| (a, b))) {
            let score = align(&all[a], &all[b]).score;
            assert!(
                if a / 2 == b / 2 {
                    score < 0.15
                } else {
                    score > 0.38
                },
                "{a} and {b}: {score}"
            );
        }
    }
}

#[test]
fn turning_the_eye_clockwise_rolls_the_code_to_higher_columns() {
    let turned = |turns| {
        encode(
            DrawnEye {
                turns,
                ..DrawnEye::new(5, 0)
            }
            .draw(),
        )
    };
    assert_eq!(align(&turned(0.0), &turned(5.0 / 240.0)).shift, 5);
}

#[test]
fn lids_lashes_and_highlights_are_masked_and_little_else() {
    let (pupil, iris) = ([160.0, 120.0, 30.0], [160.0, 120.0, 80.0]);
    let highlights = vec![[215.0, 120.0, 5.0]];
    let eye = DrawnEye {
        pupil,
        iris,
        opening: [0.55, 0.75],
        highlights,
        ..DrawnEye::new(6, 0)
    };
    let mut image = eye.draw();
    imageops::replace(
        &mut image,
        &GrayImage::from_pixel(4, 40, Luma([30])),
        108,
        80,
    );
    let encoded = encode(image);
    let template = &encoded.capture.template;
    let (mut clear, mut kept) = (0, 0);
    for (index, Site { row, column, .. }) in template.geometry().sites().enumerate() {
        let radius = 30.0 + 50.0 * (0.03 + 0.85 * (row as f32 + 0.5) / 20.0);
        let (sin, cos) = libm::sincosf(TAU * (column as f32 + 0.5) / 240.0);
        let [x, y] = [160.0 + radius * cos, 120.0 + radius * sin];
        let on_lash = (109.0..110.5).contains(&x) && y < 118.0;
        if eye.is_under_lid([x, y]) || on_lash || libm::hypotf(x - 215.0, y - 120.0) < 5.0 {
            assert_eq!(template.get(index), None, "at {x}, {y}");
        } else {
            clear += 1;
            kept += usize::from(template.get(index).is_some());
        }
    }
    assert!(kept * 100 > clear * 75, "{kept} of {clear}");

    let overlay = encoded.overlay();
    let is_grey = |x, y| overlay[(x, y)][0] == overlay[(x, y)][2];
    assert!(!is_grey(160, 55) && !is_grey(215, 120) && !is_grey(190, 120));
    assert!(is_grey(160, 120) && is_grey(160, 160) && is_grey(10, 10));
}

#[test]
fn what_lies_outside_the_image_is_masked() {
    let eye = DrawnEye {
        pupil: [265.0, 120.0, 28.0],
        iris: [265.0, 120.0, 75.0],
        ..DrawnEye::new(7, 0)
    };
    let template = encode(eye.draw()).capture.template;
    let outermost = |column| {
        template.get(template.geometry().index(Site {
            plane: 0,
            row: 19,
            column,
        }))
    };
    assert!(outermost(0).is_none() && outermost(120).is_some());
}

#[test]
fn format_depth_exposure_and_orientation_leave_the_code_alone() {
    let grey = DrawnEye::new(8, 0).draw();
    let reference = encode(grey.clone());
    let colour = DynamicImage::from(grey.clone());
    let mut files: Vec<_> = (EXTENSIONS.iter())
        .map(|extension| {
            file(
                colour.to_rgb8(),
                ImageFormat::from_extension(extension).unwrap(),
            )
        })
        .collect();
    let ten_bits = ImageBuffer::from_fn(320, 240, |x, y| Luma([4 * u16::from(grey[(x, y)][0])]));
    let dim = GrayImage::from_fn(320, 240, |x, y| Luma([40 + grey[(x, y)][0] / 3]));
    files.extend([
        file(ten_bits, ImageFormat::Tiff),
        file(dim, ImageFormat::Png),
    ]);
    files.push(file(colour.to_rgba16(), ImageFormat::Png));

    let mut upside_down = Vec::new();
    let mut png = PngEncoder::new(&mut upside_down);
    png.set_exif_metadata(
        b"II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0\x03\0\0\0\0\0\0\0".into(),
    )
    .unwrap();
    imageops::rotate180(&grey).write_with_encoder(png).unwrap();
    files.push(upside_down);

    for (at, bytes) in files.iter().enumerate() {
        let score = align(&acquire(bytes).unwrap(), &reference).score;
        assert!(score < 0.07, "file {at}: {score}");
    }
}

#[test]
fn responses_are_the_same_on_every_machine_and_give_the_bits() {
    let capture = encode(DrawnEye::new(9, 0).draw()).capture;
    let response = capture.response.unwrap();
    assert!(
        response
            .iter()
            .map(|&value| value > 0.0)
            .eq(capture.template.code().iter())
    );
    let bytes: Vec<u8> = response
        .iter()
        .flat_map(|value| value.to_le_bytes())
        .collect();
    assert_eq!(xxh3_64(&bytes), 3_499_512_430_816_371_092);
}

#[test]
fn odd_geometries_are_encoded() {
    let bytes = file(DrawnEye::new(10, 0).draw(), ImageFormat::Bmp);
    for [rows, columns] in [[1, 16], [3, 7], [64, 512]] {
        let template = acquire_as([rows, columns], &bytes)
            .unwrap()
            .capture
            .template;
        assert_eq!(template.code().len(), 2 * rows * columns);
    }
    assert!(Encoder::new(0, 240).is_err());
}

#[test]
fn images_of_no_eye_give_no_template() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let noise = GrayImage::from_fn(320, 240, |_, _| Luma([random.random()]));
    let drawn =
        |level: fn(u32, u32) -> u8| GrayImage::from_fn(320, 240, |x, y| Luma([level(x, y)]));
    fn within(x: u32, y: u32, radius: u32) -> u8 {
        u8::from(x.abs_diff(160).pow(2) + y.abs_diff(120).pow(2) < radius * radius)
    }
    let images = [
        drawn(|_, _| 0),
        drawn(|_, _| 255),
        drawn(|x, _| (x / 2) as u8),
        drawn(|x, y| 255 * ((x / 25 + y / 25) % 2) as u8),
        drawn(|x, y| 200 - 180 * within(x, y, 30)),
        drawn(|x, y| 200 - 90 * within(x, y, 30) - 90 * within(x, y, 80)),
        imageops::blur(&noise, 3.0),
        imageops::blur(&noise, 8.0),
        noise,
        DrawnEye {
            opening: [-0.1, 0.1],
            ..DrawnEye::new(11, 0)
        }
        .draw(),
        GrayImage::new(64, 30_000),
    ];
    for (at, image) in images.into_iter().enumerate() {
        let error = acquire(&file(image, ImageFormat::Bmp)).err();
        assert!(
            matches!(error, Some(AcquireError::NoPupil | AcquireError::NoIris)),
            "image {at}: {error:?}"
        );
    }
}

#[test]
fn damaged_files_are_failures() {
    for format in [
        ImageFormat::Bmp,
        ImageFormat::Png,
        ImageFormat::Jpeg,
        ImageFormat::Tiff,
    ] {
        let bytes = file(DrawnEye::new(12, 0).draw(), format);
        for kept in [0, 3, 40, bytes.len() / 2, bytes.len() * 9 / 10] {
            let error = acquire(&bytes[..kept]).err();
            let is_named = matches!(
                error,
                Some(AcquireError::Unreadable(_) | AcquireError::CutOff)
            );
            assert!(is_named, "{kept} bytes of {format:?}: {error:?}");
        }
    }
}

#[test]
fn sizes_past_the_limits_are_refused_from_the_header() {
    let mut bytes = file(GrayImage::new(40, 30), ImageFormat::Bmp);
    assert!(matches!(
        acquire(&bytes),
        Err(AcquireError::TooSmall(40, 30))
    ));
    bytes[18..26].copy_from_slice([9000_u32.to_le_bytes(); 2].as_flattened());
    assert!(matches!(
        acquire(&bytes),
        Err(AcquireError::TooLarge(9000, 9000))
    ));
}
