//! An order of tests: one id a line.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Result, bail};
use itertools::Itertools;

use super::{reading, test_name};
use crate::subject::TestIndex;

/// From the strictest way to compare two names to the loosest.
const SPELLINGS: [fn(&str) -> String; 4] = [
    |id| id.trim().into(),
    test_name::canonical,
    |id| test_name::canonical(id).to_lowercase(),
    |id| test_name::words(id).join(" "),
];

/// What the lines of a file call the tests.
trait Naming {
    fn find(&self, line: &str) -> Option<TestIndex>;

    /// What is wrong with a line that names no test.
    fn unknown(&self, line: &str) -> String;
}

struct ById<'a> {
    ids: &'a [String],
    by_spelling: [HashMap<String, Vec<TestIndex>>; 4],
}

impl<'a> ById<'a> {
    fn new(ids: &'a [String]) -> Self {
        Self { ids, by_spelling: SPELLINGS.map(|spell| ids.iter().map(|id| spell(id)).zip(0..).into_group_map()) }
    }
}

impl Naming for ById<'_> {
    fn find(&self, line: &str) -> Option<TestIndex> {
        let find = |name: &str| {
            let mut spellings = SPELLINGS.iter().zip(&self.by_spelling);
            spellings.find_map(|(spell, known)| known.get(&spell(name))?.iter().exactly_one().ok().copied())
        };
        find(&as_cell(line)).filter(|_| !self.by_spelling[0].contains_key(line)).or_else(|| find(line))
    }

    fn unknown(&self, id: &str) -> String {
        let nearest = self.ids.iter().min_by_key(|known| strsim::levenshtein(known, &format!("{id:.200}")));
        format!("the subject has no test `{id:.200}`; did you mean `{}`?", nearest.map_or("", String::as_str))
    }
}

/// A number has no loose spelling, but NumPy and pandas may write it as a float.
struct ByNumber(HashMap<u32, TestIndex>);

impl Naming for ByNumber {
    fn find(&self, line: &str) -> Option<TestIndex> {
        let written: f64 = as_cell(line).trim().parse().ok()?;
        self.0.get(&(written as u32)).copied().filter(|_| f64::from(written as u32) == written)
    }

    fn unknown(&self, line: &str) -> String {
        format!(
            "`{line:.60}` is not the number of one of the episode's tests; write one a line, as the export's column `test` has them"
        )
    }
}

/// The file must list each of the `ids` once.
pub fn read(path: &Path, ids: &[String]) -> Result<Vec<TestIndex>> {
    read_list(path, ids, &ById::new(ids), true)
}

/// The file lists some of the `ids`. A title line is refused here, since nothing could tell it from a misspelt test.
pub fn read_some(path: &Path, ids: &[String]) -> Result<Vec<TestIndex>> {
    read_list(path, ids, &ById::new(ids), false)
}

/// The file must list each of an export's `numbers` once. Gives their positions.
pub fn read_numbers(path: &Path, numbers: &[u32]) -> Result<Vec<TestIndex>> {
    let names = numbers.iter().map(u32::to_string).collect_vec();
    read_list(path, &names, &ByNumber(numbers.iter().copied().zip(0..).collect()), true)
}

fn read_list(path: &Path, ids: &[String], naming: &impl Naming, is_whole: bool) -> Result<Vec<TestIndex>> {
    let (mut order, mut listed_on, mut title, mut number) = (Vec::new(), vec![None; ids.len()], None, 0);
    reading::lines(path, |line| {
        number += 1;
        match naming.find(line).filter(|_| !line.is_empty()) {
            Some(test) => {
                if let Some(earlier) = listed_on[test as usize].replace(number) {
                    // pandas calls a column without a name `0`.
                    let header = if earlier == 1 && line == "0" { ", and write no header" } else { "" };
                    bail!("`{line}` is on line {earlier} already; list each test once{header}");
                }
                order.push(test);
            }
            None if as_cell(line).is_empty() => {}
            None if order.is_empty() && is_whole => drop(title.get_or_insert_with(|| (number, line.to_owned()))),
            None => bail!(naming.unknown(line)),
        }
        Ok(())
    })?;
    let file = path.display();
    match (listed_on.iter().position(Option::is_none).filter(|_| is_whole), &title) {
        (Some(_), Some((line, id))) => bail!("{file}:{line}: {}", naming.unknown(id)),
        (Some(missing), None) => {
            bail!("{file} lists {} of the {} tests; add the others, such as `{}`", order.len(), ids.len(), ids[missing])
        }
        (None, Some((line, title))) => {
            eprintln!(
                "warning: {file}:{line}: `{title:.200}` is no test, so the lines above the first test are taken for a title"
            )
        }
        (None, None) => {}
    }
    Ok(order)
}

/// The line as a spreadsheet's one cell: quoted, or followed by empty ones.
fn as_cell(line: &str) -> String {
    let cell = line.trim_end_matches([',', ';', '\t', ' ']);
    cell.strip_prefix('"')
        .and_then(|cell| cell.strip_suffix('"'))
        .map_or(cell.into(), |quoted| quoted.replace("\"\"", "\""))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::support::scratch::Scratch;

    #[test]
    fn numbers_are_read_as_programs_write_them_and_never_loosely() {
        let scratch = Scratch::new();
        let read = |text: &str| {
            read_numbers(&scratch.write("e.txt", text), &[0, 3, 12]).map_err(|problem| format!("{problem:#}"))
        };
        for text in
            ["12\n0\n3\n", "12.0\r\n0.0\r\n3.0", "1.200000e+01\n0.000000e+00\n3.000000e+00\n", "test\n\"12\",\n0\n3"]
        {
            assert_eq!(read(text), Ok(vec![2, 0, 1]), "{text}");
        }
        for (text, expected) in [
            ("12\n0\n-3\n", "e.txt:3: `-3` is not the number"),
            ("12\n0.5\n3\n", "e.txt:2: `0.5` is not the number"),
            ("[12, 0, 3]", "write one a line"),
            ("0\n12\n0\n3\n", "write no header"),
        ] {
            assert!(read(text).unwrap_err().contains(expected), "{:?}", read(text));
        }
    }
}
