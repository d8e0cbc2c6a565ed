//! Chooses the pupil and iris that are best together.
//!
//! Spectacle frames and clumps of lashes can be darker and as round as a pupil, but have no iris.

use super::circle::{Circle, Ring, directions};
use super::picture::{Pyramid, quantile, tone};
use super::{AcquireError, highlight, iris, pupil};

/// The sizes of the finest halving searched. The second costs more and is for eyes small in the frame.
const SURVEY_PIXELS: [usize; 2] = [60_000, 240_000];
/// What it takes to count as an eye: the share of the pupil's edge that is there, the iris's merit
/// and radius in pixels, and the product of all merits.
const MIN_ROUNDNESS: f32 = 0.46;
const MIN_IRIS_MERIT: f32 = 0.22;
const MIN_IRIS_RADIUS: f32 = 28.0;
const MIN_MERIT: f32 = 0.01;
/// A dark iris passes for a pupil, so of two nested pupils the inner one's merit counts this much more.
const INNER_ADVANTAGE: f32 = 2.5;

pub fn find(pyramid: &Pyramid) -> Result<Ring, AcquireError> {
    let matte = highlight::removed(pyramid);
    let [coarse, fine] = SURVEY_PIXELS;
    let ring = choose(pyramid, &matte, coarse).or_else(|_| choose(pyramid, &matte, fine))?;
    Ok(Ring {
        iris: iris::refine(pyramid, ring.iris),
        ..ring
    })
}

fn choose(pyramid: &Pyramid, matte: &Pyramid, survey_pixels: usize) -> Result<Ring, AcquireError> {
    let mut best: Result<(Ring, f32), _> = Err(AcquireError::NoPupil);
    for (pupil, merit) in pupil::find(matte, survey_pixels) {
        let to_beat = match best {
            Ok((ring, merit)) if nested(pupil, ring.pupil) => {
                (merit / INNER_ADVANTAGE).max(MIN_MERIT)
            }
            Ok((ring, merit)) if nested(ring.pupil, pupil) => merit * INNER_ADVANTAGE,
            Ok((_, merit)) => merit,
            Err(_) => MIN_MERIT,
        };
        // Each later factor is at most 1, so a candidate that falls behind stays behind.
        if merit <= to_beat {
            continue;
        }
        let (pupil, roundness) = pupil::refine(matte, pupil);
        let merit = merit * roundness * roundness;
        if merit <= to_beat || roundness < MIN_ROUNDNESS {
            continue;
        }
        let (iris, iris_merit) = iris::find(pyramid, pupil);
        let ring = Ring { pupil, iris };
        let is_iris = iris_merit >= MIN_IRIS_MERIT
            && iris.radius >= MIN_IRIS_RADIUS
            && looks_like_eye(pyramid, ring);
        if is_iris && merit * iris_merit > to_beat {
            best = Ok((ring, merit * iris_merit));
        } else {
            best = best.or(Err(AcquireError::NoIris));
        }
    }
    best.map(|(ring, _)| ring)
}

fn nested(inner: Circle, outer: Circle) -> bool {
    outer.radii_to(inner.centre()) < 0.35 && inner.radius < 0.7 * outer.radius
}

/// The pupil is evenly dark. The iris has a texture, and hardly any of it is as dark as the pupil.
fn looks_like_eye(pyramid: &Pyramid, ring: Ring) -> bool {
    let level = pyramid.for_spacing(0.02 * ring.iris.radius);
    let (mut pupil, mut iris) = (Vec::new(), Vec::new());
    for [cos, sin] in directions(64) {
        pupil.extend(
            [0.25, 0.45, 0.6, 0.75]
                .map(|radii| tone(level.at(ring.pupil.point([cos, sin], radii)))),
        );
        // Lashes may darken the upper half.
        if sin > 0.0 {
            iris.extend(
                [0.2, 0.35, 0.5, 0.65, 0.8]
                    .map(|depth| tone(level.at(ring.point([cos, sin], depth)))),
            );
        }
    }
    // Highlights may fill over half of the pupil.
    let [blackest, black] = [0.05, 0.35].map(|share| quantile(&mut pupil, share));
    let [dark, typical] = [0.12, 0.5].map(|share| quantile(&mut iris, share) - black);
    black - blackest < 0.4 * typical && dark > 0.25 * typical && typical - dark > 0.001
}
