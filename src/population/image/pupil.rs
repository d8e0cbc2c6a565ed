//! Finds the pupil: a round edge with an evenly dark inside, at any place and size.

use std::f32::consts::TAU;

use super::boundary::{Fit, Search};
use super::circle::{Circle, directions};
use super::picture::{Picture, Pyramid, quantile, tone};

/// The radii tried on each halving, in its pixels: one octave.
const RADII: [f32; 4] = [3.4, 4.05, 4.8, 5.7];
const MARGIN: usize = 7;
/// The points on a circle that vote for it, each with up to 1, and the total that makes it a candidate.
const VOTERS: usize = 20;
const MIN_VOTES: f32 = 4.0;
/// How many round edges get a closer look, and how many of those are passed on.
const CANDIDATES: usize = 20;
const FINALISTS: usize = 4;
/// A step in tone that counts half as much as the strongest.
const HALF_CONTRAST: f32 = 0.05;
/// A darkness that counts half as much as the deepest.
const HALF_DARKNESS: f32 = 0.15;

/// The likeliest pupils on the halvings of at most `pixels`, best first, with merits of up to 1.
pub fn find(pyramid: &Pyramid, pixels: usize) -> Vec<(Circle, f32)> {
    let rays: Vec<_> = directions(24).collect();
    let rough = Search {
        directions: &rays,
        ray_width: TAU / 24.0,
        step: 0.035,
        half_contrast: HALF_CONTRAST,
        ceiling: f32::MAX,
    };
    let judge = |(guess, _)| {
        let fan = rough.cast(pyramid, guess, 0.65..1.5);
        let (circle, support) = fan.best([0.16; 2], |[left, right], _, _| 0.5 * (left + right));
        let darkness = Shades::measure(pyramid, circle).darkness().max(0.0);
        (
            circle,
            support * support.abs() * darkness / (darkness + HALF_DARKNESS),
        )
    };
    let candidates = distinct(
        pyramid.within(pixels).flat_map(round_edges).collect(),
        CANDIDATES,
    );
    let most_votes = candidates.first().map_or(0.0, |&(_, votes)| votes);
    let contenders = candidates
        .into_iter()
        .filter(|&(_, votes)| votes > 0.5 * most_votes);
    distinct(contenders.map(judge).collect(), FINALISTS)
}

/// Places a pupil's edge to a fraction of a pixel, and says what share of the edge is there.
pub fn refine(pyramid: &Pyramid, pupil: Circle) -> (Circle, f32) {
    let Shades {
        typical, around, ..
    } = Shades::measure(pyramid, pupil);
    let contrast = (around - typical).max(0.01);
    let rays: Vec<_> = directions(48).collect();
    let fine = Search {
        directions: &rays,
        ray_width: TAU / 48.0,
        step: 0.02,
        half_contrast: 0.4 * contrast,
        ceiling: typical + 0.95 * contrast,
    };
    let (pupil, _) = fine
        .cast(pyramid, pupil, 0.65..1.45)
        .best([0.23; 2], |[left, right], _, _| left + right);
    let fan = fine.cast(pyramid, pupil, 0.82..1.22);
    let fit = |tolerance| Fit {
        tolerance,
        height_stiffness: 0.0,
        oval_stiffness: 0.03,
    };
    let pupil = fan.polish(fan.polish(pupil, fit(0.2)), fit(0.1));
    (pupil, fan.agreement(pupil, 0.04))
}

/// The `count` best circles, one for each place and size.
fn distinct(mut circles: Vec<(Circle, f32)>, count: usize) -> Vec<(Circle, f32)> {
    circles.sort_by(|a, b| b.1.total_cmp(&a.1));
    let mut kept: Vec<(Circle, f32)> = Vec::new();
    for (circle, merit) in circles {
        let same = |(other, _): &(Circle, f32)| {
            other.radii_to(circle.centre()) < 0.4
                && (0.75..1.33).contains(&(circle.radius / other.radius))
        };
        if kept.len() < count && !kept.iter().any(same) {
            kept.push((circle, merit));
        }
    }
    kept
}

/// A circular Hough transform in which each gradient votes by its direction more than by its size.
fn round_edges(level: &Picture) -> Vec<(Circle, f32)> {
    let [across, down] = gradients(level);
    let stride = level.width + 2 * MARGIN;
    let mut peaks = Vec::new();
    for radius in RADII {
        let mut votes = Picture::blank(stride, level.height, level.pitch);
        for [cos, sin] in directions(VOTERS) {
            let [x, y] = [cos, sin].map(|part| (MARGIN as f32 + radius * part + 0.5) as usize);
            let gradients = across[y * stride + x..].iter().zip(&down[y * stride + x..]);
            for (vote, (across, down)) in votes.values.iter_mut().zip(gradients) {
                *vote += across * cos + down * sin;
            }
        }
        for (y, row) in votes
            .values
            .chunks(stride)
            .enumerate()
            .take(level.height - 1)
            .skip(1)
        {
            for (x, near) in (1..).zip(row[..level.width].windows(3)) {
                let vote = near[1];
                // One branch that is seldom taken costs less than three that are hard to predict.
                if (vote > MIN_VOTES) & (vote >= near[0]) & (vote >= near[2])
                    && (x - 1..x + 2)
                        .all(|x| votes.get(x, y - 1) <= vote && votes.get(x, y + 1) <= vote)
                {
                    let [x, y] = level.point(x, y);
                    peaks.push((
                        Circle {
                            x,
                            y,
                            radius: radius * level.pitch,
                            oval: [0.0; 2],
                        },
                        vote,
                    ));
                }
            }
        }
    }
    peaks
}

/// Gradients no longer than 1, with a margin of zeros all round.
fn gradients(level: &Picture) -> [Vec<f32>; 2] {
    let tones: Vec<f32> = level.values.iter().map(|&value| tone(value)).collect();
    let (width, stride) = (level.width, level.width + 2 * MARGIN);
    let mut parts = [(); 2].map(|()| vec![0.0; stride * (level.height + 2 * MARGIN)]);
    for y in 1..level.height - 1 {
        for x in 1..width - 1 {
            let at = y * width + x;
            let (across, down) = (
                tones[at + 1] - tones[at - 1],
                tones[at + width] - tones[at - width],
            );
            let scale = 1.0 / ((across * across + down * down).sqrt() + HALF_CONTRAST);
            let to = (y + MARGIN) * stride + x + MARGIN;
            (parts[0][to], parts[1][to]) = (across * scale, down * scale);
        }
    }
    parts
}

/// The tones in and round a disc.
struct Shades {
    darkest: f32,
    typical: f32,
    around: f32,
}

impl Shades {
    fn measure(pyramid: &Pyramid, circle: Circle) -> Self {
        let level = pyramid.for_spacing(0.08 * circle.radius);
        let (mut inside, mut outside) = (Vec::new(), Vec::new());
        for direction in directions(24) {
            let at = |radii| tone(level.at(circle.point(direction, radii)));
            inside.extend([0.2, 0.45, 0.65, 0.75, 0.85].map(at));
            outside.push(
                [1.15, 1.3, 1.45]
                    .map(at)
                    .into_iter()
                    .fold(f32::MAX, f32::min),
            );
        }
        let [darkest, typical] = [0.08, 0.55].map(|share| quantile(&mut inside, share));
        Self {
            darkest,
            typical,
            around: quantile(&mut outside, 0.4),
        }
    }

    /// How much darker the disc is than what lies round it. An iris scores low, since it holds
    /// something darker still.
    fn darkness(&self) -> f32 {
        (self.around - self.typical - (self.typical - self.darkest)) / (self.around + self.typical)
    }
}
