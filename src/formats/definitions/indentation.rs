//! Finds the definitions of Kotlin, Groovy and Scala by their indentation, as git finds a hunk's heading.

use itertools::Itertools;

use super::definition::Definition;

const CONTAINERS: [&str; 6] = ["class", "interface", "enum", "record", "object", "trait"];
const FUNCTIONS: [&str; 2] = ["def", "fun"];
/// A line that starts with one of these is no method's heading, though it may look like a type and a name.
const STATEMENTS: [&str; 6] = ["new", "return", "throw", "else", "assert", "import"];

/// Where a definition starts: at its first annotation, or else at its heading.
#[derive(Clone, Copy)]
struct Start {
    byte: usize,
    line: u32,
    indent: usize,
}

struct Heading<'a> {
    name: &'a str,
    is_function: bool,
}

pub fn definitions(source: &str) -> Vec<Definition<'_>> {
    let mut found: Vec<Definition> = Vec::new();
    // The definitions that enclose the current line, by their positions in `found`.
    let mut enclosing: Vec<(usize, Start)> = Vec::new();
    let (mut end, mut annotation, mut is_in_string) = (0, None::<Start>, false);
    for (number, line) in (1..).zip(source.split_inclusive('\n')) {
        let (code, indent) = (line.trim(), line.len() - line.trim_start().len());
        let here = Start { byte: end, line: number, indent };
        end += line.len();
        let starts_in_string = is_in_string;
        is_in_string ^= (code.matches("\"\"\"").count() + code.matches("'''").count()) % 2 == 1;
        if code.is_empty() || code.starts_with(['/', '*']) {
            continue;
        }
        if !starts_in_string && !code.starts_with([')', '{', '}', ']']) {
            enclosing.retain(|(_, start)| start.indent < indent);
            let parent = enclosing.last().map(|&(at, _)| at);
            if parent.is_none_or(|at| !found[at].is_function) {
                // An annotation's arguments may go on in deeper lines.
                let start = annotation.take().filter(|start| start.indent <= indent).unwrap_or(here);
                if let Some(Heading { name, is_function }) = heading(code).filter(|_| start.indent == indent) {
                    enclosing.push((found.len(), start));
                    let (lines, annotations) = (start.line..number, &source[start.byte..end]);
                    found.push(Definition { name, is_function, parent, lines, text: "", annotations });
                } else if code.starts_with('@') || start.indent < indent {
                    annotation = Some(start);
                }
            }
        }
        for &(at, start) in enclosing.iter().filter(|(_, start)| starts_in_string || start.indent <= indent) {
            (found[at].lines.end, found[at].text) = (number + 1, &source[start.byte..end]);
        }
    }
    found
}

fn heading(line: &str) -> Option<Heading<'_>> {
    let code = match line.strip_prefix('@') {
        Some(annotated) => annotated.split_once(' ').filter(|(name, _)| !name.contains('(')).map(|(_, rest)| rest)?,
        None => line,
    };
    let (head, rest) = code.split_at(code.find(['(', '{', ':', '=', ';', '"']).unwrap_or(code.len()));
    let words = head.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty()).collect_vec();
    let keyword = words.iter().tuple_windows().find(|(word, _)| CONTAINERS.contains(word) || FUNCTIONS.contains(word));
    if let Some((keyword, name)) = keyword {
        let name = head.split('`').nth(1).unwrap_or(name);
        return Some(Heading { name, is_function: FUNCTIONS.contains(keyword) });
    }
    // Groovy needs no keyword: a type and a name, then parameters.
    let [first, .., name] = words[..] else { return None };
    let is_call = head.strip_suffix(name).is_none_or(|before| !before.ends_with(' '));
    (rest.starts_with('(') && !is_call && !STATEMENTS.contains(&first)).then_some(Heading { name, is_function: true })
}
