//! The line format shared with the Java side: tab-separated fields with backslash escapes.

use std::path::Path;
use std::str::FromStr;

use anyhow::{Context, Result};
use itertools::Itertools;

use crate::support::files;

pub struct TsvRow {
    pub fields: Vec<String>,
}

pub fn line<S: AsRef<str>>(fields: &[S]) -> String {
    let escape =
        |field: &S| field.as_ref().replace('\\', "\\\\").replace('\t', "\\t").replace('\n', "\\n").replace('\r', "\\r");
    fields.iter().map(escape).join("\t") + "\n"
}

pub fn read(path: &Path) -> Result<Vec<TsvRow>> {
    Ok(files::read_lossy(path)?.lines().map(TsvRow::parse).collect())
}

impl TsvRow {
    pub fn parse(line: &str) -> Self {
        let unescape = |field: &str| {
            let plain = |part: &str| part.replace("\\t", "\t").replace("\\n", "\n").replace("\\r", "\r");
            field.split("\\\\").map(plain).join("\\")
        };
        Self { fields: line.split('\t').map(unescape).collect() }
    }

    /// Empty past the end of the row.
    pub fn text(&self, column: usize) -> &str {
        self.fields.get(column).map_or("", String::as_str)
    }

    pub fn number<T: FromStr>(&self, column: usize) -> Result<T> {
        number(self.text(column))
    }

    pub fn numbers<T: FromStr>(&self, column: usize) -> Result<Vec<T>> {
        self.text(column).split_whitespace().map(number).collect()
    }
}

pub fn number<T: FromStr>(text: &str) -> Result<T> {
    text.parse().ok().with_context(|| format!("the Java helper wrote `{text}` for a number"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn any_text_survives_a_round_trip() {
        let fields = ["a\tb", "\\n", "\\\n\r", ""];
        assert_eq!(super::TsvRow::parse(super::line(&fields).trim_end_matches('\n')).fields, fields);
    }
}
