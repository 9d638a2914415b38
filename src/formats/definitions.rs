//! The classes, modules and functions of a source file.
//!
//! They are told by their indentation, as git finds a hunk's heading. That reads every language alike, and half-written
//! code too, in the time that an order may take. A mistake costs a test its place, never its run.

use std::ops::Range;

use itertools::Itertools;

const EXTENSIONS: [&str; 6] = ["py", "java", "kt", "groovy", "scala", "rs"];
const CONTAINERS: [&str; 8] = ["class", "interface", "enum", "record", "object", "trait", "mod", "impl"];
const FUNCTIONS: [&str; 3] = ["def", "fn", "fun"];
const STATEMENTS: [&str; 8] = ["new", "return", "throw", "else", "assert", "import", "from", "del"];

#[derive(Debug)]
pub struct Definition<'a> {
    pub name: &'a str,
    pub is_function: bool,
    pub parent: Option<usize>,
    /// Both from its first annotation. Lines count from 1.
    pub lines: Range<u32>,
    pub text: &'a str,
    pub annotations: &'a str,
}

pub fn is_source(path: &str) -> bool {
    path.rsplit_once('.').is_some_and(|parts| EXTENSIONS.contains(&parts.1))
}

/// Outer ones first. What a function defines inside is part of its text.
pub fn read(source: &str) -> Vec<Definition<'_>> {
    let (mut found, mut open): (Vec<Definition>, Vec<(usize, usize, usize)>) = (Vec::new(), Vec::new());
    let (mut end, mut annotated, mut is_quoted) = (0, None, false);
    for (number, line) in (1..).zip(source.split_inclusive('\n')) {
        let (start, code) = (end, line.trim());
        end += line.len();
        let (indent, was_quoted) = (line.len() - line.trim_start().len(), is_quoted);
        is_quoted ^= code
            .as_bytes()
            .windows(3)
            .filter(|three| matches!(three, [b'"', b'"', b'"'] | [b'\'', b'\'', b'\'']))
            .count()
            % 2
            == 1;
        let is_annotation = !was_quoted && (code.starts_with('@') || code.starts_with("#["));
        if code.is_empty() || (!is_annotation && code.starts_with(['#', '/', '*'])) {
            continue;
        }
        if !was_quoted && !code.starts_with([')', '{', '}', ']']) {
            open.retain(|own| own.1 < indent);
            if open.last().is_none_or(|own| !found[own.0].is_function) {
                // An annotation's arguments may go on in deeper lines.
                let first = annotated.take().filter(|&(_, _, depth)| depth <= indent);
                let (from, first_line, depth) = first.unwrap_or((start, number, indent));
                match heading(code).filter(|_| depth == indent) {
                    Some((name, is_function)) => {
                        let (parent, annotations) = (open.last().map(|own| own.0), &source[from..end]);
                        open.push((found.len(), indent, from));
                        found.push(Definition {
                            name,
                            is_function,
                            parent,
                            lines: first_line..number,
                            text: "",
                            annotations,
                        });
                    }
                    None => annotated = (is_annotation || depth < indent).then_some((from, first_line, depth)),
                }
            }
        }
        for &(at, _, from) in open.iter().filter(|own| was_quoted || own.1 <= indent) {
            (found[at].lines.end, found[at].text) = (number + 1, &source[from..end]);
        }
    }
    found
}

/// The names from the outermost definition down to this one.
pub fn path_of<'a>(all: &[Definition<'a>], at: usize) -> Vec<&'a str> {
    let mut names = std::iter::successors(Some(at), |&at| all[at].parent).map(|at| all[at].name).collect_vec();
    names.reverse();
    names
}

/// The name that the line defines, and whether it is a function's.
fn heading(code: &str) -> Option<(&str, bool)> {
    let code = match code.strip_prefix('@').or_else(|| code.strip_prefix("#[")) {
        Some(rest) => rest.split_once(' ').filter(|parts| !parts.0.contains('('))?.1,
        None => code.trim_start_matches("pub(crate)").trim_start_matches("pub(super)"),
    };
    let (head, stop) = code.split_at(code.find(['(', '{', ':', '=', ';', '"']).unwrap_or(code.len()));
    let words = head.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty()).collect_vec();
    let keyword = words.iter().tuple_windows().find(|(word, _)| CONTAINERS.contains(word) || FUNCTIONS.contains(word));
    if let Some((keyword, name)) = keyword {
        return Some((head.split('`').nth(1).unwrap_or(name), FUNCTIONS.contains(keyword)));
    }
    // Java has no keyword: a type and a name, then parameters.
    let [first, .., name] = words[..] else { return None };
    let is_call = head.strip_suffix(name).is_none_or(|before| !before.ends_with(' '));
    (stop.starts_with('(') && !is_call && !STATEMENTS.contains(&first)).then_some((name, true))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn outline(source: &str) -> Vec<String> {
        let all = read(source);
        (0..all.len()).map(|at| format!("{} {:?}", path_of(&all, at).join("."), all[at].lines)).collect()
    }

    #[test]
    fn python_with_long_decorators_inner_functions_and_text_at_the_margin() {
        let source = "@mark(\n    'a',\n)\ndef test_a(\n    a,\n):\n    def inner(): ...\n    x = '''\ndef fake():\n'''\n\nclass TestB:\n    async def test_b(self):\n        pass\nprint(1)\n";
        assert_eq!(outline(source), ["test_a 1..11", "TestB 12..15", "TestB.test_b 13..15"]);
    }

    #[test]
    fn java_kotlin_and_rust() {
        let java = "class A {\n  int x = f(1);\n  /** class B */\n  @Test void a() {}\n  @Nested\n  class In\n  {\n    List<T> b(int x) {\n      if (x) {}\n    }\n  }\n}\n";
        assert_eq!(outline(java), ["A 1..13", "A.a 4..5", "A.In 5..12", "A.In.b 8..11"]);
        assert_eq!(outline("class A {\r\n\t@Test\r\n\tfun `adds up`() {\r\n\t}\r\n}"), ["A 1..6", "A.adds up 2..5"]);
        assert_eq!(
            outline("mod tests {\n    #[test]\n    pub(crate) fn a() {\n    }\n}"),
            ["tests 1..6", "tests.a 2..5"]
        );
    }
}
