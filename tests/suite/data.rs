//! The commands `encode`, `export`, `inspect` and `compare`.

use std::fs;
use std::path::Path;

use irisilo::population::{LoadOptions, Population, Synthetic, load};
use serde_json::Value;
use tempfile::TempDir;

use crate::drawn_eye::DrawnEye;
use crate::harness;

const SAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/formats");

/// Runs a command line in `folder`, checks its exit status, and gives its stdout and stderr.
#[track_caller]
fn irisilo(folder: impl AsRef<Path>, line: &str, status: i32) -> (String, String) {
    let finished = harness::irisilo(folder.as_ref(), &line.split(' ').collect::<Vec<_>>());
    assert_eq!(finished.status, status, "{finished:?}");
    (finished.out, finished.err)
}

fn json(folder: impl AsRef<Path>, line: &str) -> Value {
    serde_json::from_str(&irisilo(folder, &format!("{line} --json"), 0).0).unwrap()
}

#[test]
fn compare_prints_every_expected_column() {
    let mut table = csv::Reader::from_path(format!("{SAMPLES}/expected.csv")).unwrap();
    let heads = table.headers().unwrap().clone();
    for row in table.records().map(Result::unwrap) {
        let found = json(
            SAMPLES,
            &format!("compare {} {} --max-shift {}", &row[0], &row[1], &row[2]),
        );
        for (head, cell) in heads.iter().zip(&row) {
            match cell.parse::<f64>() {
                Ok(number) => {
                    assert!(
                        (found[head].as_f64().unwrap() - number).abs() < 1e-12,
                        "{head}: {found}"
                    )
                }
                Err(_) => assert_eq!(found[head], cell),
            }
        }
    }
}

#[test]
fn compare_takes_any_shift_and_refuses_two_geometries() {
    let found = json(
        SAMPLES,
        "compare open-iris/001_1_1.json open-iris/001_1_2.json --max-shift 4000000000",
    );
    assert_eq!(
        (&found["best_shift"], &found["open_iris"]),
        (&(-11).into(), &0.19916345813478553.into())
    );
    let (_, error) = irisilo(
        SAMPLES,
        "compare open-iris/001_1_1.json masek/001_1_1.mat",
        2,
    );
    assert!(
        error.contains("256 columns") && error.contains("240 columns"),
        "{error}"
    );
}

#[test]
fn a_scenario_exports_its_population_and_inspects_as_the_export_does() {
    let folder = TempDir::new().unwrap();
    let scenario = |eyes: &str| {
        format!(
            "Scenario(seed: 5, population: {eyes}, schemes: [Whole()], steps: [Enrol(), Genuine(label: \"g\")])"
        )
    };
    fs::create_dir(folder.path().join("studies")).unwrap();
    fs::write(
        folder.path().join("drawn.ron"),
        scenario("Synthetic(eyes: 12, captures: 3)"),
    )
    .unwrap();
    fs::write(
        folder.path().join("studies/own.ron"),
        scenario("Files(path: \"../eyes.npz\")"),
    )
    .unwrap();
    irisilo(&folder, "export drawn.ron --out eyes.npz", 0);

    let gallery = load(
        &folder.path().join("eyes.npz"),
        &LoadOptions::default(),
        &|_, _| {},
    )
    .unwrap()
    .gallery;
    let drawn = Population::synthetic(
        &Synthetic {
            eyes: 12,
            captures: 3,
            ..Synthetic::default()
        },
        5,
    );
    assert_eq!(
        (gallery.eyes.len(), &gallery.eyes[11].captures),
        (12, &drawn.eye(11))
    );
    let statistics = json(&folder, "inspect eyes.npz");
    assert_eq!(statistics["captures"], 36);
    assert_eq!(json(&folder, "inspect drawn.ron"), statistics);
    assert_eq!(json(&folder, "inspect studies/own.ron"), statistics);

    let (text, _) = irisilo(&folder, "inspect eyes.npz --fit", 0);
    fs::write(
        folder.path().join("fitted.ron"),
        scenario(text.lines().last().unwrap()),
    )
    .unwrap();
    assert_eq!(json(&folder, "inspect fitted.ron")["captures"], 36);
    assert!(
        irisilo(&folder, "export drawn.ron --out eyes.npz", 2)
            .1
            .contains("exists already")
    );
}

#[test]
fn encode_lists_failures_and_goes_on() {
    let folder = TempDir::new().unwrap();
    let images = folder.path().join("images");
    fs::create_dir(&images).unwrap();
    for (eye, capture) in [(1, 1), (1, 2), (2, 1)] {
        DrawnEye::new(eye, capture)
            .draw()
            .save(images.join(format!("00{eye}_1_{capture}.PNG")))
            .unwrap();
    }
    fs::write(images.join("002_1_2.jpg"), "not an image").unwrap();
    fs::write(images.join("Thumbs.db"), "").unwrap();

    let (_, notes) = irisilo(
        &folder,
        "encode images --out images/eyes.npz --rows 8 --columns 128 --overlays seen",
        0,
    );
    for words in [
        "2 eyes, 3 captures",
        "8 rows x 128 columns",
        "1 stray file",
        "1 failure to acquire in 4",
        "002_1_2.jpg",
    ] {
        assert!(notes.contains(words), "{notes}");
    }
    assert!(image::open(folder.path().join("seen/002_1_1.PNG.png")).is_ok());
    let distance = |other| {
        json(&images, &format!("compare eyes.npz#0 eyes.npz#{other}"))["hamming"]
            .as_f64()
            .unwrap()
    };
    assert!(distance(1) < 0.3 && distance(2) > 0.35);

    assert!(
        irisilo(&folder, "inspect images", 0)
            .1
            .contains("read the templates, not the 4 images")
    );
    assert!(
        irisilo(&folder, "encode images --out again.npz", 0)
            .1
            .contains("3 captures")
    );
    assert!(
        irisilo(&folder, "encode images --out b.npz --overlays seen", 2)
            .1
            .contains("not empty")
    );
    assert!(
        irisilo(
            &folder,
            "encode images --out b.npz --overlays images/seen",
            2
        )
        .1
        .contains("outside")
    );
    assert!(!images.join("seen").exists() && !folder.path().join("b.npz").exists());
}

#[test]
fn a_fit_says_when_it_could_not_measure_the_noise() {
    let folder = TempDir::new().unwrap();
    for captures in [1, 2] {
        let eyes = format!("Synthetic(eyes: 4, captures: {captures}, rows: 2, columns: 16)");
        let scenario =
            format!("Scenario(population: {eyes}, schemes: [Whole()], steps: [Enrol()])");
        fs::write(folder.path().join("eyes.ron"), scenario).unwrap();
        let (_, notes) = irisilo(&folder, "inspect eyes.ron --fit", 0);
        assert_eq!(
            notes.contains("noise and rotation are the defaults"),
            captures == 1
        );
    }
}

/// Runs a command line that must fail because no file may grow past so many blocks, and gives its stderr.
#[cfg(unix)]
fn without_room(folder: &Path, blocks: usize, line: &str) -> String {
    let script = format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$0\" {line}");
    let mut shell = std::process::Command::new("sh");
    let finished = harness::finish(shell.current_dir(folder).args([
        "-c",
        &script,
        env!("CARGO_BIN_EXE_irisilo"),
    ]));
    assert_eq!(finished.status, 2, "{finished:?}");
    finished.err
}

#[cfg(unix)]
#[test]
fn overlays_are_private_and_a_failed_write_leaves_nothing_in_the_way() {
    use std::os::unix::fs::PermissionsExt;

    let folder = TempDir::new().unwrap();
    let here = folder.path();
    fs::create_dir_all(here.join("images/001")).unwrap();
    DrawnEye::new(1, 1)
        .draw()
        .save(here.join("images/001/001_1_1.png"))
        .unwrap();
    let encode = "encode images --out eyes.npz --overlays seen";
    // The first has no room for the overlay, and the second none for the archive's 4 MB of responses.
    for (blocks, size) in [(1, ""), (2000, " --rows 128 --columns 4096")] {
        let error = without_room(here, blocks, &format!("{encode}{size}"));
        assert!(
            error.contains("make room") && error.contains("eyes.npz") == (blocks > 1),
            "{error}"
        );
        assert_eq!(fs::read_dir(here).unwrap().count(), 1);
    }
    irisilo(here, encode, 0);
    for path in ["seen", "seen/001", "seen/001/001_1_1.png.png"] {
        assert_eq!(
            fs::metadata(here.join(path)).unwrap().permissions().mode() & 0o077,
            0,
            "{path}"
        );
    }

    without_room(here, 0, "new mine.ron");
    irisilo(here, "new mine.ron", 0);
}
