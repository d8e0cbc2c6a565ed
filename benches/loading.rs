//! How the time to load templates grows with their number: `cargo bench --bench loading`.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use cpu_time::ProcessTime;
use irisilo::population::{LoadOptions, load, write_npz};
use irisilo::random::stream;
use rand::Rng;

const CAPTURES: usize = 5;

/// A random open-iris template of 16,384 bits, three quarters of them valid.
fn record(number: usize) -> String {
    let mut random = stream(1, "loading", &[number as u64]);
    let mut bytes =
        |or: u8| BASE64_STANDARD.encode([(); 2048].map(|()| random.next_u32() as u8 | or));
    format!(
        r#"{{"iris_codes": "{}", "mask_codes": "{}"}}"#,
        bytes(0),
        bytes(0x0f)
    )
}

fn main() -> anyhow::Result<()> {
    let load = |path: &Path| load(path, &LoadOptions::default(), &|_, _| {});
    println!("CPU seconds\ntemplates  folder  manifest  ndjson     npz");
    for templates in [1_000, 10_000, 100_000] {
        let scratch = tempfile::tempdir()?;
        let sources =
            ["folder", "list.csv", "all.ndjson", "all.npz"].map(|name| scratch.path().join(name));
        let [folder, manifest, ndjson, npz] = &sources;
        fs::create_dir(folder)?;
        let (mut rows, mut lines) = (
            String::from("path,eye\n"),
            BufWriter::new(File::create(ndjson)?),
        );
        for number in 0..templates {
            let (eye, record) = (number / CAPTURES, record(number));
            let name = format!("{eye}_1_{}.json", number % CAPTURES);
            fs::write(folder.join(&name), &record)?;
            writeln!(lines, "{record}")?;
            rows += &format!("folder/{name},{eye}\n");
        }
        lines.flush()?;
        fs::write(manifest, rows)?;
        let gallery = load(folder)?.gallery;
        write_npz(npz, gallery.geometry, gallery.eyes)?;

        print!("{templates:>9}");
        for (source, width) in sources.iter().zip([8, 10, 8, 8]) {
            let start = ProcessTime::now();
            let eyes = load(source)?.gallery.eyes;
            print!("{:>width$.3}", start.elapsed().as_secs_f64());
            assert_eq!(
                eyes.iter().map(|eye| eye.captures.len()).sum::<usize>(),
                templates
            );
        }
        println!();
    }
    Ok(())
}
