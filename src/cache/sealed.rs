//! A value as gzipped MessagePack, which keeps every bit of a number and has a checksum.

use std::io::{Read, Write};

use anyhow::Result;
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub fn seal(value: &impl Serialize) -> Result<Vec<u8>> {
    let mut packed = GzEncoder::new(Vec::new(), Compression::fast());
    packed.write_all(&rmp_serde::to_vec_named(value)?)?;
    Ok(packed.finish()?)
}

pub fn open<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    let mut plain = Vec::new();
    GzDecoder::new(bytes).read_to_end(&mut plain)?;
    Ok(rmp_serde::from_slice(&plain)?)
}
