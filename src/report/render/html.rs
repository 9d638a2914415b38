//! One page that needs no other file. Its scripts add sorting and the explorer, and nothing else depends on them.

use itertools::Itertools;
use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::report::document::{ANSWER, Content, Figure, Report, Section};
use crate::report::explorer::Explorer;
use crate::report::grammar::counted;
use crate::report::prose::{self, Span};
use crate::report::table::{Cell, Column, Table};

/// Caveats of more characters than this are folded, so that they do not bury what they concern.
const LONGEST_OPEN_CAVEATS: usize = 500;

/// The names of the tables on a page that [`page`] wrote. A user's text cannot be mistaken for one, since its quotes are escaped.
pub fn table_names(page: &str) -> impl Iterator<Item = &str> {
    page.split("<section id=\"table-").skip(1).filter_map(|rest| rest.split('"').next())
}

pub fn page(report: &Report) -> String {
    let sections = report.sections();
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (report.title) }
                style { (PreEscaped(include_str!("style.css"))) }
            }
            body {
                main {
                    h1 { (report.title) }
                    (answer(report))
                    (contents(&sections))
                    @for own in &sections { (section(own, report.caveats_in(&own.id))) }
                }
                script type="module" {
                    (PreEscaped(include_str!("sorting.js")))
                    @if report.explorer.is_some() { (PreEscaped(include_str!("explorer.js"))) }
                }
            }
        }
    };
    page.into_string()
}

fn answer(report: &Report) -> Markup {
    let answer = &report.answer;
    html! {
        section id=(ANSWER) .illustrated[answer.figure.is_some()] aria-label="The answer" {
            div {
                @for finding in &answer.findings { p.finding { (text(finding)) } }
                @for warning in &report.warnings { p.warning role="note" { (text(warning)) } }
                @for paragraph in &answer.details { p { (text(paragraph)) } }
                @for (file, words) in &report.links { p { a href=(file) { (words) } } }
                (caveats(report.caveats_in(ANSWER)))
            }
            @if let Some(picture) = &answer.figure { (figure(picture)) }
        }
    }
}

fn contents(sections: &[Section]) -> Markup {
    html! {
        nav #contents aria-label="Contents" {
            h2 { "Contents" }
            @for part in sections.chunk_by(|a, b| a.part == b.part) {
                h3 { (part[0].part) }
                ul {
                    @for section in part {
                        li.scripted[is_scripted(section)] { a href={ "#" (section.id) } { (section.heading) } }
                    }
                }
            }
        }
    }
}

fn is_scripted(section: &Section) -> bool {
    matches!(section.content, Content::Explorer(_))
}

fn section(section: &Section, own_caveats: &[String]) -> Markup {
    html! {
        section id=(section.id) class=[is_scripted(section).then_some("scripted")] {
            header { h2 { (section.heading) } a href="#contents" { "Contents" } }
            @match section.content {
                Content::Table(content) => { (table(content)) }
                Content::Figure(content) => { (figure(content)) }
                Content::Paragraphs(paragraphs) => { @for paragraph in paragraphs { p { (text(paragraph)) } } }
                Content::List(items) => { (list(items)) }
                Content::Explorer(content) => { (explorer(content)) }
            }
            (caveats(own_caveats))
        }
    }
}

fn text(sentences: &str) -> Markup {
    html! {
        @for span in prose::spans(sentences) {
            @match span {
                Span::Text(words) => { (words) }
                Span::Code(name) => { code { (name) } }
            }
        }
    }
}

fn list(items: &[String]) -> Markup {
    html! { ul { @for item in items { li { (text(item)) } } } }
}

fn caveats(caveats: &[String]) -> Markup {
    let is_short = caveats.iter().map(String::len).sum::<usize>() <= LONGEST_OPEN_CAVEATS;
    html! {
        @if !caveats.is_empty() {
            details.caveats open[is_short] {
                summary { (counted(caveats.len(), "caveat", "caveats")) }
                (list(caveats))
            }
        }
    }
}

fn figure(figure: &Figure) -> Markup {
    html! {
        figure {
            div role="img" aria-label=(figure.title) { (PreEscaped(&figure.svg)) }
            figcaption.note { (text(&figure.caption)) }
        }
    }
}

fn table(table: &Table) -> Markup {
    let numeric = table.columns.iter().map(Column::is_numeric).collect_vec();
    let from_paper = table.columns.iter().map(|column| column.heading.starts_with("Paper")).collect_vec();
    html! {
        div.scrolls tabindex="0" role="group" aria-label=(table.title) {
            table {
                thead { tr {
                    @for (at, column) in table.columns.iter().enumerate() {
                        th.number[numeric[at]].paper[from_paper[at]] scope="col" { (column.heading) }
                    }
                } }
                tbody {
                    @for row in table.rows() {
                        tr { @for (at, content) in row.iter().enumerate() { (cell(content, numeric[at], from_paper[at])) } }
                    }
                }
            }
        }
        p.note { (text(&table.note_on(&table.columns))) }
    }
}

fn cell(cell: &Cell, is_numeric: bool, is_from_paper: bool) -> Markup {
    let (main, interval) = cell.parts();
    let is_long = !is_numeric && main.len() >= 32;
    html! {
        td.number[is_numeric].paper[is_from_paper].long[is_long] {
            @if let Cell::Badge(word) = cell {
                span class={ "badge " (word.replace(' ', "-")) } { (word) }
            } @else {
                (main)
            }
            @if let Some(interval) = interval { " " span.interval { (interval) } }
        }
    }
}

/// The controls and the empty tables that `explorer.js` fills.
fn explorer(explorer: &Explorer) -> Markup {
    let choice = |name: &str, label: &str| html! { label { (label) select name=(name) {} } };
    // In JSON a `<` can only be in a string, where its escape keeps a user's name from ending the script.
    let data = serde_json::to_string(explorer).expect("the explorer is plain data").replace('<', "\\u003c");
    html! {
        form autocomplete="off" {
            (choice("selection", "Episodes")) (choice("metric", "Metric")) (choice("baseline", "Baseline"))
        }
        p.scope aria-live="polite" {}
        div.scrolls tabindex="0" role="group" aria-label="The methods against the baseline" { table.methods {} }
        p.note { (text(&explorer.note)) }
        @for (at, selection) in explorer.selections.iter().enumerate() {
            div data-selection=(at) hidden { (caveats(&selection.caveats)) }
        }
        dialog aria-labelledby="worst-heading" {
            header { h3 #worst-heading {} form method="dialog" { button { "Close" } } }
            div.scrolls tabindex="0" role="group" aria-label="The episodes" { table {} }
            p.note {}
        }
        script type="application/json" { (PreEscaped(data)) }
    }
}
