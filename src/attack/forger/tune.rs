//! The search for the pattern with the best real scores.

use std::ops::Range;

use super::judge::Judge;
use super::odds::Odds;
use super::pattern::{Change, Pattern, STRIPE_CHANGES, WINDOW_CHANGES};
use crate::population::{Field, Texture};

/// The grid's frequencies, as multiples of the one at which codes have the most power. Each band
/// gets a start of its own: stripes gain by their spread in the middle one, and by many tries above it.
const BANDS: [&[f64]; 3] = [
    &[0.3, 0.5, 0.7],
    &[0.9, 1.0, 1.1, 1.25, 1.4, 1.6],
    &[1.8, 2.1, 2.4, 2.7, 3.0, 3.3, 3.7],
];
/// A change must raise the gain by this factor, or the search would chase the panel's noise.
const WORTHWHILE: f64 = 1.01;

/// Tunes patterns before one judge.
pub struct Tuner<'a> {
    pub odds: &'a Odds,
    pub judge: Judge<'a>,
    /// Whether the normal approximation has an equal say. Patterns of another frequency or sector
    /// have luck of their own on the panel, which is as large as the true differences between them.
    pub is_steadied: bool,
}

impl Tuner<'_> {
    /// The best of a grid of patterns in each band of frequencies and group of planes, best first.
    pub fn starts(&self) -> Vec<Pattern> {
        let texture = &self.odds.texture;
        let (sizes, centre) = (self.sizes(), clearest_column(texture));
        let mut starts = Vec::new();
        for planes in self.plane_groups() {
            for band in BANDS {
                let grid = sizes.iter().flat_map(|&bits| {
                    let planes = &planes;
                    band.iter().map(move |&multiple| Pattern {
                        planes: planes.clone(),
                        centre,
                        bits,
                        ..Pattern::whole(texture.geometry(), self.odds.cycles(multiple))
                    })
                });
                let start = self.best(grid);
                starts.push((self.gain(&start), start));
            }
        }
        starts.sort_by(|a, b| b.0.total_cmp(&a.0));
        starts.into_iter().map(|(_, pattern)| pattern).collect()
    }

    /// The first of the best.
    pub fn best(&self, patterns: impl IntoIterator<Item = Pattern>) -> Pattern {
        let rated = patterns.into_iter().map(|each| (self.gain(&each), each));
        let best = rated.reduce(|best, next| if next.0 > best.0 { next } else { best });
        best.expect("there is always a pattern").1
    }

    /// Goes through the settings once for each size of step.
    pub fn tuned(&self, pattern: Pattern, steps: &[f64]) -> Pattern {
        let window: &[Change] = match self.odds.matcher.rewards_masks() {
            true => &WINDOW_CHANGES,
            false => &[],
        };
        let mut found = (self.gain(&pattern), pattern);
        for &step in steps {
            for &change in window.iter().chain(&STRIPE_CHANGES) {
                if !self.follow(&mut found, change, step) {
                    self.follow(&mut found, change, -step);
                }
            }
        }
        found.1
    }

    /// Repeats a change for as long as that helps, and says whether it did.
    fn follow(&self, (gain, pattern): &mut (f64, Pattern), change: Change, step: f64) -> bool {
        let (texture, before) = (&self.odds.texture, *gain);
        loop {
            let mut next = pattern.clone();
            change(&mut next, step, texture.geometry());
            if next == *pattern {
                break;
            }
            let probe = next.field(texture);
            // The window may hold fewer bits than were asked for, and the next change starts from those.
            next.bits = probe.dot(&probe) as usize;
            let next_gain = self.gain_of(probe);
            if next_gain <= WORTHWHILE * *gain {
                break;
            }
            (*gain, *pattern) = (next_gain, next);
        }
        *gain > before
    }

    fn gain(&self, pattern: &Pattern) -> f64 {
        self.gain_of(pattern.field(&self.odds.texture))
    }

    fn gain_of(&self, probe: Field) -> f64 {
        let real = self.judge.tried(probe.template()).gain;
        match self.is_steadied && real > 0.0 {
            true => (real * self.odds.weigh(probe).chance).sqrt(),
            false => real,
        }
    }

    /// All planes, and the pair of each filter.
    fn plane_groups(&self) -> Vec<Range<usize>> {
        let planes = self.odds.texture.geometry().planes();
        let has_choice = planes > 2 && self.odds.matcher.rewards_masks();
        let pairs = (0..planes / 2)
            .filter(|_| has_choice)
            .map(|pair| 2 * pair..2 * pair + 2);
        std::iter::once(0..planes).chain(pairs).collect()
    }

    /// Numbers of bits, from just over the fewest that count to all of them.
    fn sizes(&self) -> Vec<usize> {
        let all = self.odds.texture.geometry().bits();
        if !self.odds.matcher.rewards_masks() {
            return vec![all];
        }
        let fewest = (self.odds.matcher.min_valid as usize * 11 / 10).clamp(1, all);
        let smaller = (0..).map(|at| all >> (2 * at));
        let mut sizes: Vec<usize> = smaller.take_while(|&bits| bits > fewest).collect();
        sizes.push(fewest);
        sizes
    }
}

/// The middle of the quarter of the eye that lids hide least.
fn clearest_column(texture: &Texture) -> usize {
    let columns = texture.geometry().columns();
    let nearby = texture.validity.blurred(&vec![1.0; columns / 8 * 2 + 1]);
    let clearness = |column: usize| nearby.lines().map(|line| line[column]).sum::<f32>();
    (0..columns)
        .max_by(|&a, &b| clearness(a).total_cmp(&clearness(b)))
        .unwrap_or(0)
}
