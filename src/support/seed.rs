//! Random streams named by what they are for, so that no result depends on the order of work.

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use sha2::{Digest, Sha256};

pub type Rng = ChaCha8Rng;

pub fn stream(seed: u64, purpose: &[&str]) -> Rng {
    let mut hash = Sha256::new();
    hash.update(seed.to_le_bytes());
    for part in purpose {
        hash.update(part.as_bytes());
        hash.update([0]);
    }
    Rng::from_seed(hash.finalize().into())
}
