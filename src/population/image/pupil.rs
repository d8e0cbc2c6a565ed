//! Finds the pupil: a round edge with an evenly dark inside, at any place and size.

use std::f32::consts::TAU;

use super::boundary::Search;
use super::circle::{Circle, directions};
use super::picture::{Picture, Pyramid, quantile, tone};

/// The search starts at the first halving with no more pixels than this.
const SURVEY_PIXELS: usize = 60_000;
/// The radii tried on each halving, in its pixels: one octave.
const RADII: [f32; 4] = [3.4, 4.05, 4.8, 5.7];
const MARGIN: usize = 7;
/// How many round edges get a closer look.
const CANDIDATES: usize = 12;

pub fn find(pyramid: &Pyramid) -> Option<Circle> {
    let rays: Vec<_> = directions(24).collect();
    let rough = Search { directions: &rays, ray_width: TAU / 24.0, step: 0.035, half_contrast: 0.08 };
    let judged = candidates(pyramid).into_iter().map(|guess| {
        let fan = rough.cast(pyramid, guess, 0.65..1.5);
        let (circle, support) = fan.best([0.22; 2], |[left, right], _| 0.5 * (left + right));
        (circle, support.max(0.0) * darkness(pyramid, circle))
    });
    let (circle, merit) = judged.max_by(|a, b| a.1.total_cmp(&b.1))?;
    let rays: Vec<_> = directions(64).collect();
    let fine = Search { directions: &rays, ray_width: TAU / 64.0, step: 0.015, half_contrast: 0.15 };
    let polish = |circle, tolerance| fine.cast(pyramid, circle, 0.82..1.22).polish(circle, tolerance, 0.0);
    (merit > 0.03).then(|| polish(polish(circle, 0.15), 0.1))
}

/// The roundest edges, one for each place and size.
fn candidates(pyramid: &Pyramid) -> Vec<Circle> {
    let levels = pyramid.levels().iter().filter(|level| level.values.len() <= SURVEY_PIXELS);
    let mut peaks: Vec<_> = levels.flat_map(round_edges).collect();
    peaks.sort_by(|a, b| b.1.total_cmp(&a.1));
    let mut kept: Vec<Circle> = Vec::new();
    for (circle, _) in peaks {
        let same = |other: &Circle| {
            other.radii_to(circle.centre()) < 0.4 && (0.75..1.33).contains(&(circle.radius / other.radius))
        };
        if kept.len() < CANDIDATES && !kept.iter().any(same) {
            kept.push(circle);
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
        for [cos, sin] in directions(20) {
            let [x, y] = [cos, sin].map(|part| (MARGIN as f32 + radius * part + 0.5) as usize);
            let gradients = across[y * stride + x..].iter().zip(&down[y * stride + x..]);
            for (vote, (across, down)) in votes.values.iter_mut().zip(gradients) {
                *vote += across * cos + down * sin;
            }
        }
        for y in 1..level.height - 1 {
            for x in 1..level.width - 1 {
                let vote = votes.get(x, y);
                if vote > 4.0 && (0..9).all(|at| votes.get(x + at % 3 - 1, y + at / 3 - 1) <= vote) {
                    let [centre_x, centre_y] = level.point(x, y);
                    peaks.push((Circle { x: centre_x, y: centre_y, radius: radius * level.pitch }, vote));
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
            let (across, down) = (tones[at + 1] - tones[at - 1], tones[at + width] - tones[at - width]);
            let scale = 1.0 / ((across * across + down * down).sqrt() + 0.05);
            let to = (y + MARGIN) * stride + x + MARGIN;
            (parts[0][to], parts[1][to]) = (across * scale, down * scale);
        }
    }
    parts
}

/// How much darker a disc is than what lies round it. An iris scores low, since it holds something
/// darker still; so does a ring of highlights, since the pupil goes on beyond it.
fn darkness(pyramid: &Pyramid, circle: Circle) -> f32 {
    let level = pyramid.for_spacing(0.08 * circle.radius);
    let (mut inside, mut outside) = (Vec::new(), Vec::new());
    for direction in directions(24) {
        let at = |radii| tone(level.at(circle.point(direction, radii)));
        inside.extend([0.2, 0.45, 0.65, 0.75, 0.85].map(at));
        outside.push([1.15, 1.3, 1.45].map(at).into_iter().fold(f32::MAX, f32::min));
    }
    let (darkest, typical) = (quantile(&mut inside, 0.08), quantile(&mut inside, 0.55));
    let around = quantile(&mut outside, 0.4);
    (around - typical - (typical - darkest)) / (around + typical)
}
