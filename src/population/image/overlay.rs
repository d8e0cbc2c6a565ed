//! Draws a segmentation on its image.

use image::{Rgb, RgbImage};

use super::circle::{Circle, Ring};
use super::occlusion::Occlusion;
use super::picture::Picture;

const PUPIL: Rgb<u8> = Rgb([255, 220, 0]);
const IRIS: Rgb<u8> = Rgb([0, 200, 255]);

pub fn draw(picture: &Picture, ring: Ring, occlusion: &Occlusion) -> RgbImage {
    RgbImage::from_fn(picture.width as u32, picture.height as u32, |x, y| {
        let point = picture.point(x as usize, y as usize);
        let on = |circle: Circle| {
            (circle.radii_to(point) - 1.0).abs() * circle.radius < 0.6 * picture.pitch
        };
        let grey = (255.0 * picture.get(x as usize, y as usize)) as u8;
        if on(ring.pupil) {
            PUPIL
        } else if on(ring.iris) {
            IRIS
        } else if (0.0..1.0).contains(&ring.depth(point)) && occlusion.hides(point) {
            Rgb([grey / 2 + 128, grey / 2, grey / 2])
        } else {
            Rgb([grey; 3])
        }
    })
}
