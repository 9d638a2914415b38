//! A module of `src` uses only those above it in the table of docs/development.md.

use std::path::Path;

use crate::common::{read, repository};
use itertools::Itertools;
use walkdir::WalkDir;

fn modules_in_order(page: &str) -> Vec<&str> {
    let table = page.lines().skip_while(|line| !line.starts_with("| Module ")).take_while(|line| line.starts_with('|'));
    table.filter_map(|row| row.strip_prefix("| `")?.split('`').next()).collect()
}

/// The modules that follow `crate::`, alone or in braces, outside comments and the tests at a file's end.
fn modules_named(source: &str) -> Vec<String> {
    let before_tests = source.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let code = before_tests.lines().filter(|line| !line.trim_start().starts_with("//")).join("\n");
    let paths = code.split("crate::").skip(1).flat_map(|rest| rest.strip_prefix('{').map_or(vec![rest], members));
    let first_word = |path: &str| path.trim_start().chars().take_while(|&c| c.is_alphanumeric() || c == '_').collect();
    paths.map(first_word).filter(|name: &String| !name.is_empty()).collect()
}

/// The text from the start of each member of a group, given the text after its opening brace.
fn members(group: &str) -> Vec<&str> {
    let (mut members, mut depth) = (vec![group], 0);
    for (at, mark) in group.char_indices() {
        match (mark, depth) {
            ('}', 0) => break,
            (',', 0) => members.push(&group[at + 1..]),
            ('{', _) => depth += 1,
            ('}', _) => depth -= 1,
            _ => {}
        }
    }
    members
}

fn is_test(path: &Path) -> bool {
    path.with_extension("").iter().any(|part| part == "tests" || part.to_string_lossy().ends_with("_tests"))
}

#[test]
fn no_module_uses_one_below_it() {
    let (page, src) = (read(repository(), "docs/development.md"), repository().join("src"));
    let order = modules_in_order(&page);
    let rank = |module: &str| order.iter().position(|listed| *listed == module);
    let mut violations = Vec::new();
    for entry in WalkDir::new(&src).sort_by_file_name().into_iter().map(Result::unwrap) {
        let path = entry.path().strip_prefix(&src).unwrap();
        if path.extension().is_none_or(|extension| extension != "rs") || is_test(path) {
            continue;
        }
        // A helper such as files.rs has no rank, and so comes before every module.
        let own = rank(path.with_extension("").iter().next().unwrap().to_str().unwrap());
        assert!(own.is_some() || entry.depth() == 1, "the table lacks the module of src/{}", path.display());
        let below = modules_named(&read(&src, path.to_str().unwrap())).into_iter().filter(|name| rank(name) > own);
        violations.extend(below.unique().map(|name| format!("src/{} uses `{name}`", path.display())));
    }
    assert!(violations.is_empty(), "{}", violations.join("\n"));
}

#[test]
fn a_module_is_noticed_in_any_kind_of_path_but_not_in_comments_or_tests() {
    let source = "use crate::a::x;\nuse crate::{\n    b::{y, z},\n    c,\n};\n/// [`crate::no`]\nfn f() { crate::d::g(); }\n\
        #[cfg(test)]\nmod tests { use crate::no; }";
    assert_eq!(modules_named(source), ["a", "b", "c", "d"]);
}

#[test]
fn bytes_become_text_in_one_place() {
    let src = repository().join("src");
    for entry in WalkDir::new(&src).into_iter().map(Result::unwrap) {
        let path = entry.path().strip_prefix(&src).unwrap();
        if path.extension().is_some_and(|extension| extension == "rs") && !is_test(path) {
            let source = read(&src, path.to_str().unwrap());
            let code = source.split("#[cfg(test)]\nmod tests {").next().unwrap();
            assert!(!code.contains("String::from_utf8"), "src/{} should use `text`", path.display());
        }
    }
}
