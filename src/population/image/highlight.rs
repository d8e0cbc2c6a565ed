//! Paints out the reflections of the camera's lamps, which most cameras aim at the pupil.

use super::picture::{Picture, Pyramid};

/// Highlights are sought on the first halving with no more pixels than this.
const SURVEY_PIXELS: usize = 160_000;
/// A highlight reaches from its centre no further than the picture's side divided by this.
const REACHES_PER_SIDE: usize = 36;
/// How far a highlight's glow spreads, in pixels of that halving.
const GLOW: usize = 3;

/// The picture with each small bright spot on a dark ground replaced by that ground.
pub fn removed(pyramid: &Pyramid) -> Pyramid {
    let level = pyramid
        .within(SURVEY_PIXELS)
        .next()
        .unwrap_or(pyramid.finest());
    let reach = (level.values.len().isqrt() / REACHES_PER_SIDE).max(3);
    let darker = |a: f32, b: f32| if a < b { a } else { b };
    let brighter = |a: f32, b: f32| if a > b { a } else { b };
    // An opening: what is left when everything bright and narrow is gone.
    let ground = spread(spread(level.clone(), reach, darker), reach, brighter);
    let mut spots = level.clone();
    for (value, ground) in spots.values.iter_mut().zip(&ground.values) {
        *value = f32::from(*value > 0.4 + 1.5 * ground);
    }
    let spots = spread(spots, GLOW, brighter);
    let mut matte = pyramid.finest().clone();
    let scale = (level.pitch / matte.pitch) as usize;
    for at in (0..spots.values.len()).filter(|&at| spots.values[at] > 0.0) {
        let (x, y) = (at % level.width * scale, at / level.width * scale);
        (y..y + scale)
            .for_each(|y| matte.values[y * matte.width + x..][..scale].fill(ground.values[at]));
    }
    Pyramid::new(matte)
}

/// Gives each pixel the `pick` of the square that reaches `reach` pixels from it.
fn spread(mut picture: Picture, reach: usize, pick: impl Fn(f32, f32) -> f32) -> Picture {
    let pass = |values: &mut [f32], before: &[f32], by: usize| {
        let by = by.min(values.len());
        values
            .iter_mut()
            .zip(&before[by..])
            .for_each(|(value, &next)| *value = pick(*value, next));
        values[by..]
            .iter_mut()
            .zip(before)
            .for_each(|(value, &last)| *value = pick(*value, last));
    };
    let (width, mut before, mut reached) = (picture.width, picture.values.clone(), 0);
    while reached < reach {
        let by = (2 * reached + 1).min(reach - reached);
        before.copy_from_slice(&picture.values);
        picture
            .values
            .chunks_mut(width)
            .zip(before.chunks(width))
            .for_each(|(row, old)| pass(row, old, by));
        before.copy_from_slice(&picture.values);
        pass(&mut picture.values, &before, by * width);
        reached += by;
    }
    picture
}
