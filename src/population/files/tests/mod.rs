//! Loading, tested on folders that each test lays out from the made-up samples.

mod damage;
mod folders;
mod formats;
mod manifests;

use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::{LoadOptions, Loaded, load};

fn sample(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/fixtures/formats")
        .join(name)
}

fn sample_bytes(name: &str) -> Vec<u8> {
    fs::read(sample(name)).unwrap()
}

fn put(folder: &TempDir, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
    let path = folder.path().join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, bytes).unwrap();
    path
}

/// A folder with the same Masek template under each name.
fn folder_of(names: &[&str]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for name in names {
        put(&folder, name, sample_bytes("masek/002_1_1.mat"));
    }
    folder
}

fn loaded(path: impl AsRef<Path>) -> Loaded {
    load(path.as_ref(), &LoadOptions::default(), &|_, _| {}).unwrap()
}

/// Each eye's name and number of captures, as in `001:2 002:1`.
fn eyes(path: impl AsRef<Path>) -> String {
    let eyes = loaded(path)
        .gallery
        .eyes
        .into_iter()
        .map(|eye| format!("{}:{}", eye.name, eye.captures.len()));
    eyes.collect::<Vec<_>>().join(" ")
}

#[track_caller]
fn assert_refused(path: impl AsRef<Path>, words: &[&str]) {
    let message = load(path.as_ref(), &LoadOptions::default(), &|_, _| {})
        .unwrap_err()
        .to_string();
    assert!(
        words.iter().all(|word| message.contains(word)),
        "{words:?} are not all in: {message}"
    );
}
