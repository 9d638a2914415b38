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

/// The file must list each of the `ids` once.
pub fn read(path: &Path, ids: &[String]) -> Result<Vec<TestIndex>> {
    read_list(path, ids, true)
}

/// The file lists some of the `ids`. A title line is refused here, since nothing could tell it from a misspelt test.
pub fn read_some(path: &Path, ids: &[String]) -> Result<Vec<TestIndex>> {
    read_list(path, ids, false)
}

fn read_list(path: &Path, ids: &[String], is_whole: bool) -> Result<Vec<TestIndex>> {
    let known: [HashMap<String, Vec<TestIndex>>; 4] =
        SPELLINGS.map(|spell| ids.iter().map(|id| spell(id)).zip(0..).into_group_map());
    let find = |name: &str| {
        SPELLINGS
            .iter()
            .zip(&known)
            .find_map(|(spell, known)| known.get(&spell(name))?.iter().exactly_one().ok().copied())
    };
    let unknown = |id: &str| {
        let nearest =
            ids.iter().min_by_key(|known| strsim::levenshtein(known, &format!("{id:.200}"))).map_or("", String::as_str);
        format!("the subject has no test `{id:.200}`; did you mean `{nearest}`?")
    };
    let (mut order, mut listed_on, mut title, mut number) = (Vec::new(), vec![None; ids.len()], None, 0);
    reading::lines(path, |line| {
        number += 1;
        match find(&as_cell(line))
            .filter(|_| !known[0].contains_key(line))
            .or_else(|| find(line))
            .filter(|_| !line.is_empty())
        {
            Some(test) => {
                if let Some(earlier) = listed_on[test as usize].replace(number) {
                    bail!("`{line}` is on line {earlier} already; list each test once");
                }
                order.push(test);
            }
            None if as_cell(line).is_empty() => {}
            None if order.is_empty() && is_whole => drop(title.get_or_insert_with(|| (number, line.to_owned()))),
            None => bail!(unknown(line)),
        }
        Ok(())
    })?;
    let file = path.display();
    match (listed_on.iter().position(Option::is_none).filter(|_| is_whole), &title) {
        (Some(_), Some((line, id))) => bail!("{file}:{line}: {}", unknown(id)),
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
