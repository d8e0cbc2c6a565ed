//! Reads any bytes as a shard's journal. That may fail, but not panic, hang or fill the memory.

#![no_main]

use std::fs;
use std::sync::LazyLock;

use tempfile::TempDir;
use xxhash_rust::xxh3::xxh3_64;

static SHARD: LazyLock<TempDir> = LazyLock::new(|| {
    let shard = TempDir::new().unwrap();
    fs::create_dir(shard.path().join("unfinished")).unwrap();
    shard
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for journal in [bytes.to_vec(), with_true_checksums(bytes.to_vec())] {
        fs::write(SHARD.path().join("unfinished/journal"), journal).unwrap();
        irisilo::archive::is_finished_shard(SHARD.path());
    }
});

/// Without this, a changed payload would never get past its checksum.
fn with_true_checksums(mut journal: Vec<u8>) -> Vec<u8> {
    let mut rest = &mut journal[..];
    while let Some((head, after)) = rest.split_at_mut_checked(16) {
        let length = u64::from_le_bytes(head[..8].try_into().unwrap()).min(after.len() as u64);
        let (payload, after) = after.split_at_mut(length as usize);
        head[..8].copy_from_slice(&length.to_le_bytes());
        head[8..].copy_from_slice(&xxh3_64(payload).to_le_bytes());
        rest = after;
    }
    journal
}
