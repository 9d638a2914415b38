//! What all readers share: streaming, limits, and the ways in which people save files.

mod input;
pub mod json;
pub mod limits;
mod numbers;
mod sheet;
#[cfg(test)]
mod tests;
mod verdict;
mod xml;

pub use input::{Input, lines, unpacked};
pub use numbers::{Notation, Number, whole_number};
pub use sheet::{Sheet, is_named, is_total};
pub use verdict::Verdict;
pub use xml::{Element, Step, Xml};
