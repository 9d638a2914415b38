//! What a runner reports of the code and the files that each test touched.
//!
//! ```text
//! line    NUMBER  FILE   LINE      a place in a source, or with line 0 a data file
//! method  NUMBER  CLASS  NAME      a place on the JVM
//! covers  ID      NUMBER NUMBER    the places that a test touched, by the numbers that this process gave them
//! ```

use std::collections::HashMap;

use indexmap::IndexSet;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    Line { file: String, line: u32 },
    DataFile(String),
    Method { class: String, name: String },
}

#[derive(Debug, Default)]
pub struct CoverageEvents {
    pub places: IndexSet<Place>,
    /// Positions among the places, which may repeat.
    pub by_test: HashMap<String, Vec<usize>>,
}

impl CoverageEvents {
    /// `positions` has the position of each place that the line's process has numbered.
    pub(super) fn read_line(&mut self, fields: &[&str], positions: &mut HashMap<String, usize>) {
        let (number, place) = match *fields {
            ["line", number, file, "0"] => (number, Place::DataFile(file.into())),
            ["line", number, file, line] => {
                (number, Place::Line { file: file.into(), line: line.parse().unwrap_or(0) })
            }
            ["method", number, class, name] => (number, Place::Method { class: class.into(), name: name.into() }),
            ["covers", id, numbers] => {
                let places = numbers.split(' ').filter_map(|number| positions.get(number));
                return self.by_test.entry(id.into()).or_default().extend(places);
            }
            _ => return,
        };
        positions.insert(number.into(), self.places.insert_full(place).0);
    }
}
