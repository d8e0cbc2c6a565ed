//! What a run will take, from a timed sample: every simulation of one seed, played on a few records.

use std::sync::Arc;

use super::{Case, Plan, calibrate};
use crate::scenario::execute::in_order;
use crate::scenario::{Error, Options};
use crate::step::{Played, Setup};
use crate::stopwatch::Stopwatch;
use crate::world::{Breakdown, SLICE};

/// `Link` needs two.
const FEWEST_RECORDS: usize = 2;
/// A sample says little unless it takes this long, and the next takes too long once it is past that.
const SAMPLE_SECONDS: std::ops::Range<f64> = 0.04..0.25;
/// Each sample has so many times the records of the last.
const GROWTH: usize = 4;
/// Two timings are noisy, so a further record counts for at least this share of the mean of those before.
const LEAST_FURTHER_SHARE: f64 = 0.25;

/// The program and its allocator, and what each thread adds.
const PROGRAM_BYTES: f64 = 22e6;
const THREAD_BYTES: f64 = 5e6;
/// What a row keeps until the end, and what it adds for each record.
const ROW_BYTES: f64 = 8e3;
const ROW_BYTES_PER_RECORD: f64 = 30.0;

/// What a run is likely to take on this machine.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Estimate {
    /// From start to finish, with the threads of the options. With shards, that of each.
    pub seconds: f64,
    /// The most memory at any time, in millions of bytes.
    pub megabytes: f64,
}

/// What the simulations of one stage take, for one seed. The seconds are CPU time.
#[derive(Clone, Copy, Debug, Default)]
struct Stage {
    /// Of the simulations themselves.
    own_seconds: f64,
    /// Of what they learn and draw once, for all that follow.
    shared_seconds: f64,
    /// Of the longest, which no further thread shortens.
    longest_seconds: f64,
    simulations: usize,
    /// Of the largest simulation.
    own_bytes: f64,
    /// Of the probes and lessons that simulations share.
    shared_bytes: f64,
}

impl Plan {
    /// Times a sample of the run. That takes a second or so, and about a hundredth of a long run.
    pub fn estimate(mut self, options: &Options) -> Result<Estimate, Error> {
        let (cases, seed) = (self.cases.len(), self.cases[0].outline.seed);
        let rows = (self.scenario.labels().len() * self.scenario.all_rules().len()) as f64;
        let of_case =
            |case: &Case| rows * (ROW_BYTES + ROW_BYTES_PER_RECORD * case.outline.records as f64);
        let lasting_bytes = PROGRAM_BYTES
            + self
                .sources
                .iter()
                .map(|source| source.bytes() as f64)
                .sum::<f64>()
            + self.cases.iter().map(of_case).sum::<f64>();
        self.cases.retain(|case| case.outline.seed == seed);
        let seeds = (cases / self.cases.len()) as f64;
        // What the dry run learned for this seed, a run must learn for each.
        self.cases
            .iter()
            .for_each(|case| case.scheme().setting().public.forget());

        let (mut calibration, rules) = (Stage::default(), self.scenario.all_rules());
        self.calibrate_by(options, |setups| {
            let mut measured = Vec::new();
            calibration = sample_all(setups, SLICE, options, |setup, played| {
                measured.push(calibrate::measured(
                    played.outcome,
                    &rules,
                    &setup.world.rules,
                ));
            })?;
            Ok(measured)
        })?;

        let setups = self
            .cases
            .iter_mut()
            .filter_map(|case| case.take_rehearsal());
        let (setups, mut choices) = (setups.map(Arc::new).collect(), Vec::new());
        let rehearsal = sample_all(setups, usize::MAX, options, |_, played| {
            choices.push(played.choices)
        })?;
        for (case, choices) in self.cases.iter_mut().zip(choices) {
            case.choose(choices);
        }

        let setups = self
            .cases
            .into_iter()
            .flat_map(|case| case.runs.into_values());
        let simulation = sample_all(setups.map(Arc::new).collect(), SLICE, options, |_, _| {})?;
        let threads = options.jobs.max(1) as f64;
        let stages = [calibration, rehearsal, simulation];
        let peak_bytes = stages
            .map(|stage| stage.peak_bytes(seeds, threads))
            .into_iter()
            .fold(0.0, f64::max);
        Ok(Estimate {
            seconds: self.planning_seconds
                + calibration.wall_seconds(seeds, 1, threads)
                + rehearsal.wall_seconds(seeds, 1, threads)
                + simulation.wall_seconds(seeds, options.shards, threads),
            megabytes: (lasting_bytes + peak_bytes) / 1e6,
        })
    }
}

impl Stage {
    fn wall_seconds(self, seeds: f64, shards: usize, threads: f64) -> f64 {
        let all = seeds * (self.own_seconds / shards as f64 + self.shared_seconds);
        (all / threads).max(self.longest_seconds)
    }

    fn peak_bytes(self, seeds: f64, threads: f64) -> f64 {
        let simulations = self.simulations as f64;
        let at_once = threads.min(seeds * simulations);
        // One seed's simulations may still run when the next one's start.
        let seeds_at_once = (1.0 + (threads / simulations).ceil()).min(seeds);
        at_once * (THREAD_BYTES + self.own_bytes) + seeds_at_once * self.shared_bytes
    }

    fn add(&mut self, other: Self) {
        self.own_seconds += other.own_seconds;
        self.shared_seconds += other.shared_seconds;
        self.longest_seconds = self.longest_seconds.max(other.longest_seconds);
        self.simulations += other.simulations;
        self.own_bytes = self.own_bytes.max(other.own_bytes);
        self.shared_bytes = self.shared_bytes.max(other.shared_bytes);
    }
}

/// One simulation has at most `together` records. `sink` gets what each sample gave, in order.
fn sample_all(
    setups: Vec<Arc<Setup>>,
    together: usize,
    options: &Options,
    mut sink: impl FnMut(&Setup, Played),
) -> Result<Stage, Error> {
    let mut total = Stage::default();
    // Threads that wait for a core would slow each other down.
    let options = &Options {
        jobs: options.jobs.min(Options::default().jobs),
        ..options.clone()
    };
    let work = |setup: Arc<Setup>| Ok((sample(&setup, together)?, setup));
    in_order(
        "Estimating",
        setups,
        options,
        work,
        |((stage, played), setup)| {
            total.add(stage);
            sink(&setup, played);
        },
    )?;
    Ok(total)
}

/// Plays more and more records, until it is clear what a further one adds. Much of a simulation's
/// work serves all of its records together, so the time is not in proportion to them.
fn sample(setup: &Setup, together: usize) -> Result<(Stage, Played), Breakdown> {
    let participants = &setup.world.participants;
    let all = participants.roster.len();
    let (together, whole) = (all.min(together), Stopwatch::start());
    let (mut records, mut fewer, mut seconds_of_fewer) = (FEWEST_RECORDS.min(all), 0, 0.0);
    loop {
        let stopwatch = Stopwatch::start();
        let played = setup.sample(records)?;
        let (seconds, spent) = (stopwatch.seconds(), stopwatch.spent_seconds());
        let mean = seconds / records as f64;
        let further = (seconds - seconds_of_fewer) / (records - fewer) as f64;
        let further = further.clamp(LEAST_FURTHER_SHARE * mean, mean);
        let is_clear = fewer > 0 && spent >= SAMPLE_SECONDS.start && further > mean / 2.0;
        if is_clear || spent >= SAMPLE_SECONDS.end || records == together.min(SLICE) {
            let one = seconds + further * (together - records) as f64;
            let stage = Stage {
                own_seconds: one * all as f64 / together as f64,
                shared_seconds: whole.shared_seconds(),
                longest_seconds: one + whole.shared_seconds(),
                simulations: all.div_ceil(together),
                own_bytes: setup.bytes(
                    together,
                    played.outcome.observed.bytes_stored.get().unwrap_or(0.0),
                ),
                shared_bytes: (participants.pooled_bytes() + participants.public.learned_bytes())
                    as f64,
            };
            return Ok((stage, played));
        }
        (fewer, seconds_of_fewer) = (records, seconds);
        records = together.min(SLICE).min(GROWTH * records);
    }
}
