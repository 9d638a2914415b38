//! The rules of docs/development.md on which code may use which.

use itertools::Itertools;
use petgraph::algo::tarjan_scc;
use petgraph::graph::DiGraph;

use crate::common::imports::Modules;
use crate::common::{blocks, read, repository};

fn top_level(module: &str) -> &str {
    module.split("::").next().unwrap()
}

/// Each group of files that use each other.
fn circles(modules: &Modules) -> Vec<Vec<&str>> {
    let names = modules.0.keys().map(String::as_str).collect_vec();
    let index = |name: &str| names.binary_search(&name).unwrap() as u32;
    let uses = names.iter().flat_map(|user| modules.used_by(user).into_iter().map(|used| (index(user), index(used))));
    let groups = tarjan_scc(&DiGraph::<(), ()>::from_edges(uses)).into_iter().filter(|group| group.len() > 1);
    groups.map(|group| group.iter().map(|node| names[node.index()]).sorted().collect()).collect()
}

#[test]
fn no_module_uses_one_below_it() {
    let (page, modules) = (read(repository(), "docs/development.md"), Modules::of_src());
    let table = page.lines().skip_while(|line| !line.starts_with("| Module ")).take_while(|line| line.starts_with('|'));
    let order = table.filter_map(|row| row.strip_prefix("| `")?.split('`').next()).collect_vec();
    let present = modules.0.keys().map(|module| top_level(module)).dedup().sorted().collect_vec();
    assert_eq!(order.iter().copied().sorted().collect_vec(), present);

    let rank = |module: &str| order.iter().position(|listed| *listed == top_level(module));
    let mut violations = Vec::new();
    for user in modules.0.keys() {
        let below = modules.used_by(user).into_iter().filter(|used| rank(used) > rank(user));
        violations.extend(below.map(|used| format!("{user} uses {used}")));
    }
    assert!(violations.is_empty(), "{}", violations.join("\n"));
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    assert_eq!(circles(&Modules::of_src()), Vec::<Vec<&str>>::new());
}

#[test]
fn a_circle_is_found_through_groups_reexports_and_paths_in_code() {
    let modules = [
        ("a", "mod b;\nmod c;\npub use c::C;"),
        ("a::b", "use std::fmt;\nuse crate::{\n    d::{self, D},\n};"),
        ("a::c", "fn f() { super::b::g(); }"),
        ("d", "use crate::a::C;"),
        ("e", "use crate::d::D;"),
    ];
    let modules = Modules(modules.map(|(name, code)| (name.into(), code.into())).into());
    assert_eq!(circles(&modules), [["a::b", "a::c", "d"]]);
}

#[test]
fn bytes_become_text_in_one_place() {
    for (module, code) in Modules::of_src().0 {
        assert!(module == "support::text" || !code.contains("String::from_utf8"), "{module} should use `text`");
    }
}

#[test]
fn every_example_on_the_development_page_is_real_code() {
    let (modules, examples) = (Modules::of_src(), blocks("docs/development.md"));
    let examples = examples.iter().filter(|(language, _)| language == "rust").collect_vec();
    assert!(examples.len() > 3);
    for (_, example) in examples {
        let code = example.lines().filter(|line| !line.starts_with("//")).join("\n");
        assert!(modules.0.values().any(|source| source.contains(code.trim())), "no file has this:\n{example}");
    }
}

#[test]
fn every_path_on_the_development_page_exists() {
    let page = read(repository(), "docs/development.md");
    let quoted = page.split('`').skip(1).step_by(2);
    let paths = quoted.filter(|text| text.starts_with("src/") || text.starts_with("tests/")).collect_vec();
    assert!(paths.len() > 10);
    assert_eq!(paths.into_iter().filter(|path| !repository().join(path).exists()).collect_vec(), [""; 0]);
}
