//! The search behind `Wolf` and `Learned`: the probe with the best chance of passing.
//!
//! A forgery wants a high mean agreement with the reference, and where that is not enough, a wide
//! spread and many separate tries among the shifts. The search starts from stripes with the
//! prediction laid over them, follows the chance's gradient, and then chooses a mask.

mod belief;
mod normal;
mod odds;
mod stripes;

use odds::{Draft, Odds};
use rand::RngExt;
use stripes::Stripes;

use super::Public;
use crate::population::{Field, Texture};
use crate::random::{Random, stream};
use crate::scheme::Clue;
use crate::template::Template;

/// How strong a prediction must be to show through the stripes of a first draft.
const STRIPE_WEIGHT: f32 = 0.2;
const CLIMBS: usize = 4;

/// Forges for one record.
pub(super) struct Forger {
    odds: Odds,
    /// The cycles a turn at which codes have the most power.
    cycles: f64,
}

impl Forger {
    pub fn new(public: &Public, clues: &[Clue]) -> Self {
        let odds = Odds::new(public, clues);
        let cycles = *public.eyes().learn("cycles", |_| Stripes::strongest_cycles(&odds.texture));
        Self { odds, cycles }
    }

    pub fn plain_stripes(public: &Public, cycles: f64) -> Template {
        let draw = |_: &_| signs(&Stripes::plain(cycles).field(&Texture::of(public.eyes()))).template();
        Template::clone(&public.eyes().learn(("stripes", cycles.to_bits()), draw))
    }

    /// The best probe against a stranger. It serves every record, so the search is a long one.
    pub fn wolf(public: &Public, attempt: usize) -> Template {
        let (setting, scheme) = (public.scheme.setting(), &public.scheme);
        let matcher =
            (public.rule, setting.defences, setting.max_shift, scheme.compared(), scheme.binding().is_some());
        let search = |_: &_| {
            let random = &mut stream(public.eyes().seed(), "wolf", &[attempt as u64]);
            Self::new(public, &[]).prowl(attempt, random).probe.template()
        };
        Template::clone(&public.eyes().learn(("wolf", matcher, attempt), search))
    }

    fn prowl(&self, attempt: usize, random: &mut Random) -> Draft {
        let band = (0..=16).map(|step| libm::round(self.cycles * (0.6 + 0.1 * f64::from(step))).max(1.0));
        let mut starts: Vec<Stripes> = band.filter(|_| attempt == 0).map(Stripes::plain).collect();
        for _ in 0..if attempt == 0 { 48 } else { 4 } {
            let cycles = libm::round(self.cycles * random.random_range(0.9..1.5));
            starts.push(Stripes::drawn(cycles, random.random_range(0.15..0.5), random));
        }
        let drafts =
            starts.into_iter().map(|stripes| self.odds.weigh(signs(&stripes.field(&self.odds.texture))));
        best(drafts.map(|draft| self.masked(self.climb(draft), random)))
    }

    /// One forgery. Attempts after the first gamble on other stripes.
    pub fn forge(&self, attempt: usize, random: &mut Random) -> Template {
        let mut stripes = |faster: f64| {
            let stray = if attempt == 0 { 0.0 } else { 0.3 };
            Stripes::drawn(libm::round(self.cycles * faster), stray, random).field(&self.odds.texture)
        };
        let stripes = [1.0, 1.15, 1.3].map(&mut stripes);
        let start = |copies: &Field| {
            best(stripes.iter().map(|stripes| self.odds.weigh(signs(&copies.plus(STRIPE_WEIGHT, stripes)))))
        };
        let draft = best(self.copies().iter().map(start).map(|draft| self.climb(draft)));
        self.masked(draft, random).probe.template()
    }

    /// The prediction once, and repeated at several shifts. A narrow leak fits into a probe more
    /// than once, and each copy gives the rest of the probe another try.
    fn copies(&self) -> Vec<Field> {
        let (mean, reach) = (&self.odds.beliefs[0].mean, self.odds.reach);
        let at = |places: &[usize]| {
            mean.blurred(
                &(0..=2 * reach).map(|at| f32::from(u8::from(places.contains(&at)))).collect::<Vec<_>>(),
            )
        };
        vec![mean.clone(), at(&[0, 2 * reach]), at(&[0, reach, 2 * reach])]
    }

    /// Follows the gradient for as long as that helps. The mask stays.
    fn climb(&self, mut draft: Draft) -> Draft {
        for _ in 0..CLIMBS {
            let probe = self.odds.gradient(&draft).zip(&draft.probe, |slope, bit| bit.copysign(slope));
            let next = self.odds.weigh(probe);
            let gain = next.chance / draft.chance;
            draft = best([draft, next]);
            if gain < 1.01 {
                break;
            }
        }
        draft
    }

    /// Shows only as many bits as is best: the surest first, then a sector that lids seldom hide.
    fn masked(&self, draft: Draft, random: &mut Random) -> Draft {
        if !self.odds.rewards_masks() {
            return draft;
        }
        let (order, whole) = (self.by_worth(random), draft.probe.clone());
        let showing = |count: usize| {
            let mut probe = whole.clone();
            order.iter().skip(count.max(1)).for_each(|&cell| probe.cells[cell] = 0.0);
            self.odds.weigh(probe)
        };
        let halves = (1..=order.len().ilog2()).map(|halvings| showing(order.len() >> halvings));
        let mut draft = best([draft].into_iter().chain(halves));
        for factor in [1.4, 1.18, 1.08, 1.03] {
            let count = draft.probe.dot(&draft.probe);
            draft = best([draft, showing((count * factor) as usize), showing((count / factor) as usize)]);
        }
        self.climb(draft)
    }

    /// The cells, from the most worth showing to the least.
    fn by_worth(&self, random: &mut Random) -> Vec<usize> {
        let (belief, geometry) = (&self.odds.beliefs[0], self.odds.texture.geometry());
        let sureness = belief.mean.map(|mean| (mean.abs() - STRIPE_WEIGHT).max(0.0));
        let worth = belief.validity.plus(4.0, &sureness);
        let columns = geometry.columns();
        let of_column = |column: usize| worth.lines().map(|line| line[column]).sum::<f32>();
        let jittered =
            (0..columns).map(|column| (of_column(column) * random.random_range(1.0..1.02), column));
        let centre = jittered.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(0, |(_, column)| column);
        let distance = Field::from_fn(geometry, |site| {
            let apart = site.column.abs_diff(centre);
            apart.min(columns - apart) as f32 / columns as f32
        });
        let worth = worth.plus(-1.0, &distance).cells;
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
    let better = |best: Draft, next: Draft| if next.chance > best.chance { next } else { best };
    drafts.into_iter().reduce(better).expect("there is always a draft")
}
