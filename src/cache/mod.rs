//! Keeps the result of each stage under a key made of all that decides it.

pub mod cleaning;
pub mod encoding;
mod key;
mod store;
#[cfg(test)]
mod tests;

pub use key::{CODE, Key};
pub use store::{Cache, Found, Stage};
