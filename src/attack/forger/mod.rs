//! The search behind `Wolf` and `Learned`: the probe with the best chance of passing.
//!
//! A forgery wants a high mean agreement with the reference, and where that is not enough, a wide
//! spread and many separate tries among the shifts. The search starts from stripes with the
//! prediction laid over them, follows the chance's gradient, and then chooses a mask.

mod belief;
mod normal;
mod odds;
mod stripes;

pub(super) use belief::Belief;
use odds::{Draft, Matcher, Odds};
use rand::RngExt;
use stripes::Stripes;

use super::Public;
use crate::population::{Field, Texture};
use crate::random::{Random, stream};
use crate::scheme::Clue;
use crate::template::Template;

/// How strong a prediction must be to show through the stripes of a first draft.
const STRIPE_WEIGHT: f32 = 0.2;
const CLIMBS: usize = 5;
/// A prediction that passes this often on its own has no use for stripes or copies.
const LIKELY: f64 = 0.6;
/// The search for a wolf tries fewer starts at larger geometries, so as to cover about so many bits.
const WOLF_BITS: usize = 1 << 17;

/// Forges for one record.
pub(super) struct Forger<'a> {
    public: &'a Public,
    odds: Odds,
}

impl<'a> Forger<'a> {
    pub fn new(public: &'a Public, clues: &[Clue]) -> Self {
        Self {
            public,
            odds: Odds::new(public, clues),
        }
    }

    pub fn plain_stripes(public: &Public, cycles: f64) -> Template {
        let draw =
            |_: &_| signs(&Stripes::plain(cycles).field(&Texture::of(public.eyes()))).template();
        Template::clone(&public.eyes().learn(("stripes", cycles.to_bits()), draw))
    }

    /// The best probe against a stranger. It serves every record, so the search is a long one.
    pub fn wolf(public: &Public, attempt: usize) -> Template {
        let search = |_: &_| {
            let random = &mut stream(public.eyes().seed(), "wolf", &[attempt as u64]);
            Forger::new(public, &[])
                .prowl(attempt, random)
                .probe
                .template()
        };
        Template::clone(
            &public
                .eyes()
                .learn(("wolf", Matcher::of(public), attempt), search),
        )
    }

    /// Tries plain stripes at every frequency where codes have power, and stripes that stray.
    fn prowl(&self, attempt: usize, random: &mut Random) -> Draft {
        let texture = &self.odds.texture;
        let effort = (WOLF_BITS / texture.geometry().bits()).clamp(8, 64);
        let multiple = |step: usize| 0.25 + 2.25 * step as f64 / (effort / 2) as f64;
        let mut band: Vec<f64> = (0..=effort / 2)
            .map(|step| self.cycles(multiple(step)))
            .collect();
        band.dedup();
        let mut tried = |draw: &dyn Fn(&mut Random) -> Stripes| {
            let draft = self.climb(self.odds.weigh(signs(&draw(random).field(texture))));
            let compactness = [1.0, 10.0].into_iter();
            best(compactness.map(|compactness| self.masked(draft.clone(), compactness, random)))
        };
        let straying = |random: &mut Random| {
            Stripes::drawn(
                self.cycles(random.random_range(0.9..1.8)),
                random.random_range(0.15..0.6),
                random,
            )
        };
        if attempt > 0 {
            return best((0..4).map(|_| tried(&straying)));
        }
        let plain = best(
            band.into_iter()
                .map(|cycles| tried(&|_| Stripes::plain(cycles))),
        );
        best(
            [plain]
                .into_iter()
                .chain((0..effort).map(|_| tried(&straying))),
        )
    }

    /// One forgery. Attempts after the first gamble on other stripes.
    pub fn forge(&self, attempt: usize, random: &mut Random) -> Template {
        let stray = if attempt == 0 { 0.0 } else { 0.3 };
        let stripes = [1.0, 1.15, 1.3].map(|multiple| {
            Stripes::drawn(self.cycles(multiple), stray, random).field(&self.odds.texture)
        });
        let start = |copies: &Field| {
            best(
                stripes
                    .iter()
                    .map(|stripes| self.odds.weigh(signs(&copies.plus(STRIPE_WEIGHT, stripes)))),
            )
        };
        let prediction = &self.odds.beliefs[0].mean;
        let bare = self
            .odds
            .weigh(signs(&prediction.plus(0.05 * STRIPE_WEIGHT, &stripes[0])));
        let draft = if attempt == 0 && bare.chance > LIKELY {
            self.climb(bare)
        } else {
            let starts = [start(prediction)]
                .into_iter()
                .chain(self.copies().map(|copies| start(&copies)));
            best(starts.map(|draft| self.climb(draft)))
        };
        let wolf = self
            .odds
            .weigh(Field::of_template(&Self::wolf(self.public, attempt)));
        best([self.masked(draft, 1.0, random), wolf])
            .probe
            .template()
    }

    /// A multiple of the frequency at which codes have the most power, in whole cycles a turn.
    fn cycles(&self, multiple: f64) -> f64 {
        libm::round(self.odds.texture.covariance.cycles * multiple).max(1.0)
    }

    /// The prediction, repeated at two shifts and at three. A narrow leak fits into a probe more
    /// than once, and each copy gives the rest of the probe another try.
    fn copies(&self) -> [Field; 2] {
        let (prediction, reach) = (&self.odds.beliefs[0].mean, self.odds.reach);
        [[0, 2 * reach, 0], [0, 2 * reach, reach]].map(|places| {
            let weights: Vec<f32> = (0..=2 * reach)
                .map(|at| f32::from(u8::from(places.contains(&at))))
                .collect();
            prediction.blurred(&weights)
        })
    }

    /// Follows the gradient for as long as that helps. The mask stays.
    fn climb(&self, mut draft: Draft) -> Draft {
        for _ in 0..CLIMBS {
            let probe = self
                .odds
                .gradient(&draft)
                .zip(&draft.probe, |slope, bit| bit.copysign(slope));
            let next = self.odds.weigh(probe);
            let gain = next.chance / draft.chance;
            draft = best([draft, next]);
            if gain < 1.003 {
                break;
            }
        }
        draft
    }

    /// Shows only as many bits as is best: the surest first, then a sector that lids seldom hide.
    fn masked(&self, draft: Draft, compactness: f32, random: &mut Random) -> Draft {
        if !self.odds.rewards_masks() {
            return draft;
        }
        let (order, whole) = (self.by_worth(compactness, random), draft.probe.clone());
        let showing = |count: usize| {
            let mut probe = whole.clone();
            order
                .iter()
                .skip(count.max(1))
                .for_each(|&cell| probe.cells[cell] = 0.0);
            self.odds.weigh(probe)
        };
        let halves = (1..=order.len().ilog2()).map(|halvings| showing(order.len() >> halvings));
        let mut draft = best([draft].into_iter().chain(halves));
        for factor in [1.4, 1.18, 1.08, 1.03] {
            let count = draft.probe.dot(&draft.probe);
            draft = best([
                draft,
                showing((count * factor) as usize),
                showing((count / factor) as usize),
            ]);
        }
        self.climb(draft)
    }

    /// The cells, from the most worth showing to the least. `compactness` favours one sector.
    fn by_worth(&self, compactness: f32, random: &mut Random) -> Vec<usize> {
        let (belief, geometry) = (&self.odds.beliefs[0], self.odds.texture.geometry());
        let sureness = belief
            .mean
            .map(|mean| (mean.abs() - STRIPE_WEIGHT).max(0.0));
        let worth = belief.validity.plus(4.0, &sureness);
        let columns = geometry.columns();
        let of_column = |column: usize| worth.lines().map(|line| line[column]).sum::<f32>();
        let jittered =
            (0..columns).map(|column| (of_column(column) * random.random_range(1.0..1.02), column));
        let centre = jittered
            .max_by(|a, b| a.0.total_cmp(&b.0))
            .map_or(0, |(_, column)| column);
        let distance = Field::from_fn(geometry, |site| {
            let apart = site.column.abs_diff(centre);
            apart.min(columns - apart) as f32 / columns as f32
        });
        let worth = worth.plus(-compactness, &distance).cells;
        let mut order: Vec<usize> = (0..worth.len()).collect();
        order.sort_by(|&a, &b| worth[b].total_cmp(&worth[a]));
        order
    }
}

fn signs(field: &Field) -> Field {
    field.map(|cell| 1.0_f32.copysign(cell))
}

/// The first of the likeliest.
fn best(drafts: impl IntoIterator<Item = Draft>) -> Draft {
    let better = |best: Draft, next: Draft| {
        if next.chance > best.chance {
            next
        } else {
            best
        }
    };
    drafts
        .into_iter()
        .reduce(better)
        .expect("there is always a draft")
}
