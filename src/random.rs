//! Randomness that replays: one fresh generator per seed, purpose and entity.

use rand::SeedableRng;
use xxhash_rust::xxh3::xxh3_128;

/// The project's random generator.
pub type Random = rand_chacha::ChaCha8Rng;

/// The generator for one `purpose` and one `entity`, such as `[eye, capture]`.
///
/// Nothing else draws from it, so adding a step to a scenario changes no other step.
pub fn stream(seed: u64, purpose: &str, entity: &[u64]) -> Random {
    let mut name: Vec<u8> = entity.iter().flat_map(|part| part.to_le_bytes()).collect();
    name.extend(purpose.as_bytes());
    let mut key = [0; 32];
    key[..8].copy_from_slice(&seed.to_le_bytes());
    key[8..16].copy_from_slice(&(entity.len() as u64).to_le_bytes());
    key[16..].copy_from_slice(&xxh3_128(&name).to_le_bytes());
    Random::from_seed(key)
}
