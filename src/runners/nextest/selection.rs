//! Leaves out the tests of other shards, and those that `--confidence` does not need, by a filterset.

use std::ffi::OsString;

use anyhow::Result;
use itertools::Itertools;

use crate::runners::launch::{Instructions, Launch, Shard};
use crate::support::files;

/// For each of the two lists of names. Linux allows one argument 128 kB.
const MOST_BYTES: usize = 50_000;
const FILTER_FLAGS: [&str; 3] = ["-E", "--filterset", "--filter-expr"];

/// Whether it can stand in a regular expression as it is.
pub fn is_regex_literal(id: &str) -> bool {
    id.chars().all(|c| c.is_alphanumeric() || "_:".contains(c))
}

fn named(tests: &[&str]) -> String {
    if tests.is_empty() { "none()".into() } else { format!("test(/^({})$/)", tests.join("|")) }
}

/// Narrows the user's own filtersets, and returns the arguments to add.
pub fn apply(launch: &Launch, instructions: &Instructions, arguments: &mut [OsString]) -> Result<Vec<OsString>> {
    let (mut added, mut filters, mut elsewhere) = (Vec::new(), Vec::new(), Vec::new());
    if let Some(Shard { number, count, assignment }) = instructions.shard {
        let known = assignment.iter().filter(|(id, _)| is_regex_literal(id));
        let name_bytes = known.clone().map(|(id, _)| id.len() + 1).sum::<usize>();
        let (own, others): (Vec<_>, Vec<_>) = known.partition(|&(_, &shard)| shard == number);
        let [own, others] = [own, others].map(|tests| tests.into_iter().map(|(id, _)| id.as_str()).collect_vec());
        if name_bytes == 0 || name_bytes > MOST_BYTES {
            added.push(format!("--partition=hash:{number}/{count}"));
        } else {
            // A filterset cannot hash a name, so the first shard runs all new tests.
            filters.push(if number == 1 { format!("not {}", named(&others)) } else { named(&own) });
            elsewhere = others;
        }
    }
    let mut bytes = 0;
    let left_out = instructions.left_out.iter().rev().copied();
    let left_out = left_out.filter(|id| is_regex_literal(id) && elsewhere.binary_search(id).is_err());
    let fits = |id: &&str| {
        bytes += id.len() + 1;
        bytes <= MOST_BYTES
    };
    let left_out = left_out.take_while(fits).collect_vec();
    filters.extend((!left_out.is_empty()).then(|| format!("not {}", named(&left_out))));
    launch.write_lines("left-out.txt", left_out)?;
    launch.write_lines("other-shards.txt", elsewhere)?;

    if !filters.is_empty() && !narrow_filtersets(arguments, &filters.join(" and ")) {
        added.extend(["-E".into(), filters.join(" and ")]);
    }
    let allows_none = arguments.iter().any(|word| word.to_string_lossy().starts_with("--no-tests"));
    if !allows_none && (instructions.shard.is_some() || !filters.is_empty()) {
        added.push("--no-tests=pass".into());
    }
    Ok(added.into_iter().map(OsString::from).collect())
}

/// nextest runs the union of its filtersets, so ours must be a part of each. Returns whether there was any.
fn narrow_filtersets(arguments: &mut [OsString], ours: &str) -> bool {
    let (mut is_value, mut has_any) = (false, false);
    for word in arguments.iter_mut().take_while(|word| *word != "--") {
        let text = word.to_string_lossy().into_owned();
        let flag = FILTER_FLAGS.into_iter().find(|flag| !is_value && text.starts_with(flag));
        let attached = flag.map(|flag| text[flag.len()..].trim_start_matches('=')).filter(|value| !value.is_empty());
        if let Some(own) = attached.or(is_value.then_some(&text)) {
            *word = format!("{}({own}) and {ours}", &text[..text.len() - own.len()]).into();
            has_any = true;
        }
        is_value = flag.is_some() && attached.is_none();
    }
    has_any
}

/// The tests that were left out as not needed, and those of the other shards.
pub fn unselected(launch: &Launch) -> Result<(Vec<String>, Vec<String>)> {
    let lines = |name| files::read_text(&launch.path(name)).map(|text| text.lines().map(String::from).collect());
    Ok((lines("left-out.txt")?, lines("other-shards.txt")?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_of_the_users_filtersets_is_narrowed() {
        let mut words = ["run", "-E", "a", "--filterset=b", "-Ec", "--", "-E", "d"].map(OsString::from);
        assert!(narrow_filtersets(&mut words, "x") && !narrow_filtersets(&mut ["run".into()], "x"));
        assert_eq!(words.join(" ".as_ref()), "run -E (a) and x --filterset=(b) and x -E(c) and x -- -E d");
    }
}
