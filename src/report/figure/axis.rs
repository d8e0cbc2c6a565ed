//! Linear, logarithmic and normal-deviate axes.

use std::ops::Range;

use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, Ranged, ValueFormatter};
use plotters::coord::types::RangedCoordf64;
use statrs::distribution::{ContinuousCDF, Normal};

use crate::report::text::{decimal, exact_percent};

/// Values beyond its ends are drawn at its ends.
#[derive(Clone)]
pub struct Axis {
    pub title: String,
    ends: [f64; 2],
    scale: fn(f64) -> f64,
    ticks: Vec<(f64, String)>,
}

impl Axis {
    pub fn linear(title: &str, from: f64, to: f64) -> Self {
        let ticks = RangedCoordf64::from(from..to)
            .key_points(7)
            .into_iter()
            .map(|tick| (tick, decimal(tick)));
        Self {
            title: title.into(),
            ends: [from, to],
            scale: |value| value,
            ticks: ticks.collect(),
        }
    }

    /// Whole numbers, closer together as they grow, with ticks at as many of `counts` as fit.
    pub fn counts(title: &str, counts: &[f64]) -> Self {
        let (scale, mut counts) = (|count| libm::log(count + 1.0), counts.to_vec());
        counts.sort_by(f64::total_cmp);
        let [from, to] = [counts.first(), counts.last()].map(|end| scale(*end.unwrap_or(&0.0)));
        let margin = (to - from) / 12.0;
        counts.dedup_by(|next, last| scale(*next) - scale(*last) < margin);
        let ticks = counts
            .into_iter()
            .map(|count| (count, decimal(count)))
            .collect();
        Self {
            title: title.into(),
            ends: [from - margin, to + margin].map(libm::expm1),
            scale,
            ticks,
        }
    }

    /// Rates from `least` or below, up to 100%.
    pub fn logarithmic(title: &str, least: f64) -> Self {
        let decades = (-libm::log10(least)).ceil().clamp(2.0, 12.0) as i32;
        let ticks = (0..=decades).map(|decade| rate_tick(libm::exp10(-f64::from(decade))));
        let ends = [libm::exp10(-f64::from(decades)), 1.2];
        Self {
            title: title.into(),
            ends,
            scale: libm::log10,
            ticks: ticks.collect(),
        }
    }

    /// The same, with a place for zero at its foot.
    pub fn logarithmic_from_zero(title: &str, least: f64) -> Self {
        let mut axis = Self::logarithmic(title, least);
        axis.ends[0] /= 3.0;
        axis.ticks.push((axis.ends[0], "0".into()));
        axis
    }

    /// Rates from about `least` to 50%, on the scale that makes normal distributions straight.
    pub fn normal(title: &str, least: f64) -> Self {
        let from = (least / 2.0).clamp(5e-7, 0.005);
        let rates = [1e-5, 1e-3, 0.01, 0.05, 0.2, 0.5]
            .into_iter()
            .chain((from > 1e-5).then_some(1e-4));
        let ticks = rates.filter(|&rate| rate >= from).map(rate_tick).collect();
        Self {
            title: title.into(),
            ends: [from, 0.5],
            scale: |rate| Normal::standard().inverse_cdf(rate),
            ticks,
        }
    }
}

fn rate_tick(rate: f64) -> (f64, String) {
    (rate, exact_percent(rate))
}

impl Ranged for Axis {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, (first, last): (i32, i32)) -> i32 {
        let [from, to, at] = [
            self.ends[0],
            self.ends[1],
            value.clamp(self.ends[0], self.ends[1]),
        ]
        .map(self.scale);
        first + ((at - from) / (to - from) * f64::from(last - first)).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        self.ticks
            .iter()
            .map(|(tick, _)| *tick)
            .filter(|_| !hint.weight().allow_light_points())
            .collect()
    }

    fn range(&self) -> Range<f64> {
        self.ends[0]..self.ends[1]
    }
}

impl ValueFormatter<f64> for Axis {
    fn format_ext(&self, value: &f64) -> String {
        self.ticks
            .iter()
            .find(|(tick, _)| tick == value)
            .map(|(_, label)| label.clone())
            .unwrap_or_default()
    }
}
