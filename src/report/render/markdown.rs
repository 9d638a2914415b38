//! Markdown, with columns padded so that it reads well in a terminal too.

use std::collections::HashMap;

use itertools::{Itertools, chain};

use crate::report::document::{ANSWER, Content, Figure, Report, Section};
use crate::report::prose::{self, Span};
use crate::report::table::{Cell, Column, Table};

const CONTENTS: &str = "Contents";

pub fn page(report: &Report) -> String {
    let (answer, mut sections) = (&report.answer, report.sections());
    sections.retain(|section| !matches!(section.content, Content::Explorer(_)));
    let mut blocks = chain!(
        [format!("# {}\n", escape(&report.title))],
        answer.findings.iter().map(|finding| format!("**{}**\n", inline(finding))),
        report.warnings.iter().map(|warning| format!("> {}\n", text(warning))),
        answer.details.iter().map(|details| text(details) + "\n"),
        answer.figure.iter().map(figure),
        caveats(report.caveats_in(ANSWER)),
        [contents(&report.title, &sections)],
        sections.iter().flat_map(|own| chain!([section(own)], caveats(report.caveats_in(&own.id)))),
    );
    blocks.join("\n")
}

/// Links to the anchors that GitHub and most other viewers give to headings.
fn contents(title: &str, sections: &[Section]) -> String {
    let mut taken: HashMap<String, usize> = HashMap::new();
    let mut anchor = |heading: &str| {
        let is_kept = |c: &char| c.is_alphanumeric() || " -_".contains(*c);
        let words = heading.trim().to_lowercase().chars().filter(is_kept).collect::<String>().replace(' ', "-");
        match *taken.entry(words.clone()).and_modify(|earlier| *earlier += 1).or_default() {
            0 => words,
            earlier => format!("{words}-{earlier}"),
        }
    };
    anchor(title);
    anchor(CONTENTS);
    let mut lines = vec![format!("## {CONTENTS}\n")];
    for part in sections.chunk_by(|a, b| a.part == b.part) {
        lines.push(format!("- {}", part[0].part));
        lines.extend(part.iter().map(|own| format!("  - [{}](#{})", escape(&own.heading), anchor(&own.heading))));
    }
    lines.join("\n") + "\n"
}

fn section(section: &Section) -> String {
    let body = match section.content {
        Content::Table(content) => table_with_note(content),
        Content::Figure(content) => figure(content),
        Content::Paragraphs(paragraphs) => paragraphs.iter().map(|own| text(own) + "\n").join("\n"),
        Content::List(items) => items.iter().map(|item| format!("- {}\n", text(item))).join(""),
        Content::Explorer(_) => String::new(),
    };
    format!("## {}\n\n{body}", escape(&section.heading))
}

fn caveats(caveats: &[String]) -> Option<String> {
    (!caveats.is_empty()).then(|| caveats.iter().map(|caveat| format!("> Caveat: {}\n", inline(caveat))).join(">\n"))
}

fn figure(figure: &Figure) -> String {
    format!("![{}](figures/{}.png)\n\n{}\n", escape(&figure.title), figure.name, text(&figure.caption))
}

pub fn titled_table(content: &Table) -> String {
    format!("## {}\n\n{}", escape(&content.heading()), table_with_note(content))
}

fn table_with_note(content: &Table) -> String {
    format!("{}\n{}\n", table(content), text(&content.note_on(&content.columns)))
}

pub fn table(table: &Table) -> String {
    let cell = |cell: &Cell| if matches!(cell, Cell::Text(_)) { escape(&cell.shown()) } else { cell.shown() };
    let columns = table.columns.iter().map(|column @ Column { heading, cells, .. }| {
        let numeric = column.is_numeric();
        let mut texts = [(*heading).to_owned()].into_iter().chain(cells.iter().map(cell)).collect_vec();
        let width = texts.iter().map(|text| text.chars().count()).max().unwrap_or(0).clamp(3, 70);
        texts.insert(1, if numeric { format!("{}:", "-".repeat(width - 1)) } else { "-".repeat(width) });
        texts
            .iter()
            .map(|text| if numeric { format!("{text:>width$}") } else { format!("{text:width$}") })
            .collect_vec()
    });
    let columns = columns.collect_vec();
    let line = |row: usize| format!("| {} |\n", columns.iter().map(|column| &column[row]).join(" | "));
    (0..columns.first().map_or(0, Vec::len)).map(line).collect()
}

/// A paragraph of [prose], with its code.
pub fn text(sentences: &str) -> String {
    opening_no_block(&inline(sentences))
}

fn inline(sentences: &str) -> String {
    let span = |span| match span {
        Span::Text(words) => escape(words),
        Span::Code(name) => prose::code(&name.replace(char::is_control, " ")),
    };
    prose::spans(sentences).into_iter().map(span).collect()
}

/// A paragraph in which even backticks are text.
pub fn paragraph(text: &str) -> String {
    opening_no_block(&escape(text))
}

/// At the start of a line, text could also open a list, a rule, a heading's underline or a block of code.
fn opening_no_block(escaped: &str) -> String {
    let line = escaped.trim_start();
    let rest = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let marks: &[char] = if rest.len() == line.len() { &['-', '+', '='] } else { &['.', ')'] };
    let opens_a_block = rest.strip_prefix(marks).is_some_and(|after| !after.starts_with(char::is_alphanumeric));
    if opens_a_block { format!("{}\\{rest}", &line[..line.len() - rest.len()]) } else { line.into() }
}

pub fn escape(text: &str) -> String {
    let escaped = |c: char| match c {
        '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '|' | '&' | '#' | '~' | '$' => format!("\\{c}"),
        c if c.is_control() => " ".into(),
        c => c.into(),
    };
    text.chars().map(escaped).collect()
}

/// Our own Markdown without its escapes. A table's cell is padded with a space for each escape, so that the columns stay in line.
pub fn unescape(markdown: &str) -> String {
    let (mut plain, mut padding, mut marks) = (String::new(), 0, markdown.chars());
    while let Some(mark) = marks.next() {
        match mark {
            '\\' => {
                plain.extend(marks.next());
                padding += 1;
            }
            '|' => plain.extend(std::iter::repeat_n(' ', std::mem::take(&mut padding)).chain([mark])),
            '\n' => {
                plain.push(mark);
                padding = 0;
            }
            _ => plain.push(mark),
        }
    }
    plain
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_paragraph_opens_no_other_block() {
        let texts = ["---", "1. one", "12) two", "    code", "+ more", "===", "- item", "0.5 is half", "-x stops"];
        let expected =
            [r"\---", r"1\. one", r"12\) two", "code", r"\+ more", r"\===", r"\- item", "0.5 is half", "-x stops"];
        assert_eq!(texts.map(super::paragraph), expected);
    }

    #[test]
    fn code_stays_code_and_all_else_is_escaped() {
        assert_eq!(super::text("`a_b` beats *c*, don`t <b>"), r"`a_b` beats \*c\*, don\`t \<b\>");
    }

    #[test]
    fn the_contents_tell_equal_headings_apart() {
        let table = |title: &str| super::Table::new("t", title, String::new(), Vec::new());
        let tables = ["Table 1. APFD (%)", "Same", "Contents"].map(table).into();
        let page = super::page(&super::Report { title: "Same".into(), tables, ..Default::default() });
        assert!(page.contains("(%)](#table-1-apfd-)\n  - [Same](#same-1)\n  - [Contents](#contents-1)\n"), "{page}");
    }
}
