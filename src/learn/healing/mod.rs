//! The networks of healing.

pub mod mapper;
pub mod values;
