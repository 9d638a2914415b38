//! An order of tests: one id a line.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Result, bail};

use crate::files;
use crate::subject::TestIndex;

/// The file must list each of the `ids` once.
pub fn read(path: &Path, ids: &[String]) -> Result<Vec<TestIndex>> {
    let known: HashMap<&str, TestIndex> = ids.iter().map(|id| id.trim()).zip(0..).collect();
    let (text, file) = (files::read_text(path)?.replace("\r\n", "\n"), path.display());
    let (mut order, mut listed_on) = (Vec::new(), vec![None; ids.len()]);
    for (line, id) in (1..).zip(text.split(['\n', '\r']).map(str::trim)).filter(|(_, id)| !id.is_empty()) {
        let Some(&test) = known.get(id) else {
            let nearest = ids.iter().min_by_key(|known| strsim::levenshtein(known, id)).map_or("", String::as_str);
            bail!("{file}:{line}: the subject has no test `{id}`; did you mean `{nearest}`?");
        };
        if let Some(earlier) = listed_on[test as usize].replace(line) {
            bail!("{file}:{line}: `{id}` is on line {earlier} already; list each test once");
        }
        order.push(test);
    }
    if let Some(missing) = listed_on.iter().position(Option::is_none) {
        bail!("{file} lists {} of the {} tests; add the others, such as `{}`", order.len(), ids.len(), ids[missing]);
    }
    Ok(order)
}
