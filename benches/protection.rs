//! What each template-rewriting scheme costs at a small and a large size: `cargo bench --bench protection`.

use std::hint::black_box;
use std::sync::Arc;

use cpu_time::ProcessTime;
use irisilo::population::{Population, PublicEyes, Synthetic};
use irisilo::random::stream;
use irisilo::scheme::*;
use irisilo::transform::*;

const TRAINING: usize = 10;
const PROBES: usize = 20;
const MAX_SHIFT: usize = 8;

/// CPU microseconds for one call.
fn time<T>(mut work: impl FnMut() -> T) -> f64 {
    let (start, mut calls) = (ProcessTime::now(), 0);
    while start.elapsed().as_millis() < 200 {
        black_box(work());
        calls += 1;
    }
    start.elapsed().as_secs_f64() * 1e6 / f64::from(calls)
}

fn main() -> Result<(), irisilo::scheme::DesignError> {
    let designs = [
        ("Whole", Design::default()),
        ("Fragile", Design::Fragile(Fragile::default())),
        (
            "Grit",
            Design::Grit(Grit {
                captures: TRAINING,
                ..Grit::default()
            }),
        ),
        ("SIris", Design::SIris(SIris::default())),
        ("Bloom", Design::Bloom(Bloom::default())),
        ("Salted", Design::Salted(Salted::default())),
        ("Encrypted", Design::Encrypted(Encrypted::default())),
        ("TwoShare", Design::TwoShare(TwoShare::default())),
        ("Watermark", Design::Watermark(Watermark::default())),
    ];
    for (rows, columns) in [(8, 128), (61, 360)] {
        let model = Synthetic {
            rows,
            columns,
            captures: TRAINING + PROBES,
            ..Synthetic::default()
        };
        let eyes = Population::synthetic(&model, 1);
        let (captures, geometry) = (eyes.eye(0), eyes.geometry());
        let setting = Setting {
            geometry,
            max_shift: MAX_SHIFT,
            fewest_captures: captures.len(),
            has_responses: true,
            defences: Defences::default(),
            public: Arc::new(PublicEyes::new(eyes, 1)),
        };
        let probes = Batch::captured(captures[TRAINING..].iter().cloned(), MAX_SHIFT);
        println!("{geometry}, CPU microseconds\nscheme     to enrol  for each of {PROBES} probes");
        for (name, design) in &designs {
            let scheme = design.assemble(setting.clone(), &Default::default())?;
            let enrol = || {
                scheme.enrol(
                    &captures[..scheme.captures()],
                    0,
                    0,
                    &mut stream(1, "bench", &[]),
                )
            };
            let Enrolment {
                stored, token, key, ..
            } = enrol();
            let occasion = Occasion {
                record: 0,
                now: 0,
                token,
                key,
            };
            let verify = || scheme.compare(&stored, &scheme.prepare(&probes, token), occasion);
            println!(
                "{name:<9} {:>9.1} {:>22.2}",
                time(enrol),
                time(verify) / PROBES as f64
            );
        }
    }
    Ok(())
}
