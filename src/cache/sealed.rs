//! A value as gzipped MessagePack, which keeps every bit of a number and has a checksum.

use std::io::Read;

use anyhow::Result;
use flate2::read::GzDecoder;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::files;

pub fn seal(value: &impl Serialize) -> Result<Vec<u8>> {
    files::gzip(&rmp_serde::to_vec_named(value)?, 1)
}

pub fn open<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    let mut plain = Vec::new();
    GzDecoder::new(bytes).read_to_end(&mut plain)?;
    Ok(rmp_serde::from_slice(&plain)?)
}
