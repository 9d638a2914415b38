//! A value as gzipped MessagePack, which keeps every bit of a number and has a checksum.

use std::io::Read;

use anyhow::Result;
use flate2::read::GzDecoder;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::support::files;

pub fn encode(value: &impl Serialize) -> Result<Vec<u8>> {
    files::gzip(&rmp_serde::to_vec_named(value)?, 1)
}

pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    let mut plain = Vec::new();
    GzDecoder::new(bytes).read_to_end(&mut plain)?;
    Ok(rmp_serde::from_slice(&plain)?)
}

/// Whether the bytes start as encoded ones do, however early they are cut.
pub fn may_be_encoded(bytes: &[u8]) -> bool {
    bytes.iter().zip([0x1f, 0x8b]).all(|(byte, of_gzip)| *byte == of_gzip)
}

/// Whether the value is a tuple that starts with this short text. It reads no further, so the rest may be damaged.
pub fn starts_with(encoded: impl Read, text: &str) -> bool {
    let (wanted, mut start) = (rmp_serde::to_vec(text).unwrap_or_default(), Vec::new());
    // One byte gives the tuple's length.
    let _ = GzDecoder::new(encoded).take(1 + wanted.len() as u64).read_to_end(&mut start);
    start.get(1..) == Some(&wanted)
}
