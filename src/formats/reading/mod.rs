//! What all readers share: streaming, limits, and the ways in which people save files.

mod csv_reader;
mod input;
pub mod json;
pub mod limits;
mod numbers;
mod outcome;
#[cfg(test)]
mod tests;
mod xml;

pub use csv_reader::{CsvReader, is_named, is_total};
pub use input::{Input, lines, unpacked};
pub use numbers::{DecimalNotation, LocaleNumber, whole_number};
pub use outcome::CellOutcome;
pub use xml::{Element, XmlEvent, XmlReader};
