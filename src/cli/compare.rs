//! `irisilo compare`: the distances of one pair.

use std::io::{self, Write};

use anyhow::ensure;
use serde::Serialize;

use crate::population::load_one;
use crate::template::Metric;

/// Score one pair of templates or images
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Examples:\n  irisilo compare 001_1_1.mat 001_1_2.mat\n  \
                        irisilo compare 'eyes.npz#0' 'eyes.npz#3' --max-shift 15 --json"
)]
pub struct Args {
    /// The template that is rolled. F.npz#3 picks one of several, counting from 0
    probe: String,
    /// The template that it is compared with
    reference: String,
    /// Rotations tried, in columns each way
    #[arg(long, value_name = "N", default_value_t = 8)]
    max_shift: usize,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

/// The shift and counts are those of the best Hamming distance; each other distance is its own
/// minimum over the shifts. With no jointly valid bit, there are none.
#[derive(Serialize)]
struct Comparison {
    probe: String,
    reference: String,
    max_shift: usize,
    best_shift: Option<isize>,
    differing: u32,
    valid: u32,
    hamming: Option<f64>,
    modified_hamming: Option<f64>,
    open_iris: Option<f64>,
    daugman: Option<f64>,
}

/// Prints the pair's distance under every metric.
pub fn run(args: Args) -> anyhow::Result<()> {
    let Args {
        probe: probe_name,
        reference: reference_name,
        max_shift,
        json,
    } = args;
    let (probe, reference) = (load_one(&probe_name)?, load_one(&reference_name)?);
    let geometry = probe.geometry();
    ensure!(
        geometry == reference.geometry(),
        "{probe_name} is {geometry}, but {reference_name} is {}; compare templates from the same encoder",
        reference.geometry(),
    );
    // Past half a turn, shifts repeat.
    let best = |metric| probe.compare(&reference, max_shift.min(geometry.columns() / 2), metric);
    let score = |metric| best(metric).map(|best| best.score);
    let hamming = best(Metric::Hamming);
    let count = hamming.map(|best| best.count).unwrap_or_default();
    let comparison = Comparison {
        probe: probe_name,
        reference: reference_name,
        max_shift,
        best_shift: hamming.map(|best| best.shift),
        differing: count.differing,
        valid: count.valid,
        hamming: hamming.map(|best| best.score),
        modified_hamming: score(Metric::ModifiedHamming),
        open_iris: score(Metric::OpenIris),
        daugman: score(Metric::Daugman),
    };
    let out = &mut io::stdout().lock();
    if json {
        writeln!(out, "{}", serde_json::to_string(&comparison)?)?
    } else {
        comparison.print(out)?
    }
    Ok(())
}

impl Comparison {
    fn print(&self, out: &mut impl Write) -> io::Result<()> {
        let Some(shift) = self.best_shift else {
            return writeln!(
                out,
                "no match: no bit is valid in both templates at any shift"
            );
        };
        writeln!(
            out,
            "best shift {shift}: {} of {} jointly valid bits differ",
            self.differing, self.valid
        )?;
        for (metric, score) in [
            ("Hamming", self.hamming),
            ("ModifiedHamming", self.modified_hamming),
            ("OpenIris", self.open_iris),
            ("Daugman", self.daugman),
        ] {
            score.map_or(Ok(()), |score| writeln!(out, "{metric:<16} {score:.6}"))?;
        }
        Ok(())
    }
}
