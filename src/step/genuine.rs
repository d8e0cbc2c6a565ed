//! The `Genuine` step.

use std::cell::RefMut;

use serde::{Deserialize, Serialize};

use super::measured::Measure;
use super::measured::Presenters;
use super::trials::TrialCounts;
use super::{Checking, Detail, Kind, Measured, Play, Simulation, Sizes};
use crate::attacker::Presenter;
use crate::mistake::{Mistake, Place};
use crate::protocol::{Claim, Series};
use crate::scheme::{Occasion, Rule};
use crate::stats::Mean;
use crate::template::{Capture, Metric, Template};
use crate::world::{EyeId, Trials, World};

/// The records whose captures are held at one time.
const TOGETHER: usize = 8;

/// Each record meets every capture of its eye that its reference was not built from, or those that it was.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Genuine {
    pub label: String,
    #[serde(default)]
    pub captures: Captures,
}

/// Which of its eye's captures a record meets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Captures {
    /// Those that its reference was not built from.
    #[default]
    Unseen,
    /// Those that it was built from.
    Training,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct GenuineCounts {
    trials: TrialCounts,
    bits_used: Mean,
    gain_map: Option<GainMap>,
    capacity_bits: Mean,
    over_capacity: Mean,
}

#[derive(Clone, Debug)]
pub struct GenuineDetail {
    /// The bits that a trial of a refined reference compared.
    pub bits_used: Option<f64>,
    pub gain_map: Option<GainMap>,
    /// Under key binding: the capacity bound, and the share of pairs in which it is below the key's length.
    pub capacity_bits: Option<f64>,
    pub over_capacity: Option<f64>,
}

/// How one reference was refined, for pictures.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GainMap {
    /// The first training capture.
    pub original: Template,
    /// For each of its bits, how many more training captures would agree with it if it were flipped.
    pub gains: Vec<i16>,
    /// What was enrolled.
    pub refined: Template,
}

impl Play for Genuine {
    fn check(&self, _: &mut Checking, _: &Place) -> Result<(), Mistake> {
        Ok(())
    }

    fn label(&self) -> Option<(&str, Kind)> {
        Some((&self.label, Kind::Genuine))
    }

    fn only_measures(&self) -> bool {
        true
    }

    fn work(&self, sizes: &Sizes, _: &Place) -> Result<f64, Mistake> {
        Ok(sizes.participants.captures as f64 * (sizes.capture() + sizes.trial()))
    }

    async fn play(&self, simulation: &Simulation<'_>, _: &Place) {
        let is_met = |is_used, _| is_used == (self.captures == Captures::Training);
        log_in(&simulation.world, is_met, || simulation.counts(&self.label)).await;
    }
}

/// `is_met` is told whether a capture was enrolled, and whether its eye has any that was not.
pub(super) async fn log_in<'c>(
    world: &World<'_>,
    is_met: impl Fn(bool, bool) -> bool,
    counts: impl Fn() -> RefMut<'c, GenuineCounts>,
) {
    let (participants, packing) = (world.participants(), world.packing());
    let (records, series) = (
        counts().trials.step.begin(world),
        Series::Genuine(world.next_series()),
    );
    let mut last_eye: Option<(EyeId, Vec<Capture>)> = None;
    for records in records.chunks(TOGETHER.min(packing.width)) {
        let mut trials = Vec::new();
        for &record in records {
            let eye = participants.roster.eye(record);
            last_eye.take_if(|(last, _)| *last != eye);
            let (_, captures) =
                last_eye.get_or_insert_with(|| (eye, participants.population.eye(eye.0 as usize)));
            let used = world.captures_in_use(record);
            let has_unseen = (0..captures.len()).any(|capture| !used.contains(&capture));
            let is_met = |capture: &usize| is_met(used.contains(capture), has_unseen);
            for batch in (0..captures.len())
                .filter(is_met)
                .collect::<Vec<_>>()
                .chunks(packing.width)
            {
                let probes = packing.pack(batch.iter().map(|&capture| captures[capture].clone()));
                let claim = Claim::new(record, probes, world.token(record));
                counts().add_capacity(world, &claim);
                counts().add_refinement(world, &claim);
                trials.push(Trials::all(claim));
            }
        }
        world
            .present(Presenter::User, series, &trials, |answered| {
                world.dispatcher().situation.note_logins();
                // A user who is locked out is a user who is turned away.
                counts()
                    .trials
                    .add(&answered, answered.counted.len(), world, |_, _| {});
            })
            .await;
    }
}

impl GenuineCounts {
    fn add_capacity(&mut self, world: &World, claim: &Claim) {
        let scheme = world.scheme();
        let Some(key_bits) = scheme.key_bits().map(|bits| bits as f64) else {
            return;
        };
        let mut dispatcher = world.dispatcher();
        let now = dispatcher.now();
        let Some(issue) = dispatcher.truth.record(claim.record).issue() else {
            return;
        };
        let occasion = Occasion {
            record: claim.record.0,
            now,
            token: issue.token,
            key: issue.key,
        };
        for bits in scheme
            .capacities(&issue.stored, &issue.reference, &claim.probes, occasion)
            .into_iter()
            .flatten()
        {
            self.capacity_bits.add(bits, 1);
            self.over_capacity
                .add(f64::from(u8::from(bits < key_bits)), 1);
        }
    }

    /// Counts the bits that each trial compares at its best shift, and keeps the first record's gains.
    fn add_refinement(
        &mut self,
        world: &World,
        &Claim {
            record, ref probes, ..
        }: &Claim,
    ) {
        let Some(refine) = world.scheme().refinement() else {
            return;
        };
        let refined = world
            .dispatcher()
            .truth
            .record(record)
            .issue()
            .map(|issue| issue.reference.clone());
        let Some(refined) = refined else {
            return;
        };
        for probe in 0..probes.len() {
            let best = probes.template(probe).compare(
                &refined,
                world.scheme().setting().max_shift,
                Metric::Hamming,
            );
            self.bits_used
                .add(best.map_or(0.0, |best| best.count.valid.into()), 1);
        }
        if world.watch.sample && self.gain_map.is_none() {
            let training = world
                .captures_in_use(record)
                .into_iter()
                .take(refine.captures());
            let captures: Vec<_> = training
                .map(|capture| world.participants().capture(record, capture))
                .collect();
            let original = captures[0].template.clone();
            self.gain_map = refine.gains(&captures).map(|gains| GainMap {
                original,
                gains,
                refined,
            });
        }
    }
}

impl Measure for GenuineCounts {
    fn merge(&mut self, next: Self) {
        self.trials.merge(next.trials);
        self.bits_used.merge(next.bits_used);
        self.gain_map = self.gain_map.take().or(next.gain_map);
        self.capacity_bits.merge(next.capacity_bits);
        self.over_capacity.merge(next.over_capacity);
    }

    fn measure(&self, rule: usize, _: &[Rule], _: u64) -> Vec<Measured> {
        let detail = GenuineDetail {
            bits_used: self.bits_used.get(),
            gain_map: self.gain_map.clone(),
            capacity_bits: self.capacity_bits.get(),
            over_capacity: self.over_capacity.get(),
        };
        vec![self.trials.step.measured(
            self.trials.rate(rule, Presenters::Users),
            Detail::Genuine(detail.into()),
        )]
    }
}
