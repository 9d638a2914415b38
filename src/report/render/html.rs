//! One page that needs no other file.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::report::document::Report;
use crate::report::table::{Cell, Table};

/// The names of the tables on a page that [`page`] wrote. A user's text cannot be mistaken for one, since its quotes are escaped.
pub fn table_names(page: &str) -> impl Iterator<Item = &str> {
    page.split("<section id=\"table-").skip(1).filter_map(|rest| rest.split('"').next())
}

pub fn page(report: &Report) -> String {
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
                h1 { (report.title) }
                @for warning in &report.warnings { p.warning role="note" { (warning) } }
                @for (file, words) in &report.links { p { a href=(file) { (words) } } }
                @for table in &report.opening_tables { (section(table)) }
                @if !report.summary.is_empty() {
                    section {
                        h2 { "The run" }
                        @for paragraph in &report.summary { p { (paragraph) } }
                    }
                }
                @for table in &report.tables { (section(table)) }
                @for figure in &report.figures {
                    section id={ "figure-" (figure.name) } {
                        h2 { (figure.title) }
                        figure {
                            div role="img" aria-label=(figure.title) { (PreEscaped(&figure.svg)) }
                            figcaption.note { (figure.caption) }
                        }
                    }
                }
                @for table in &report.appendix { (section(table)) }
                @if !report.not_applicable.is_empty() {
                    section {
                        h2 { "Left out" }
                        ul { @for note in &report.not_applicable { li { (note) } } }
                    }
                }
            }
        }
    };
    page.into_string()
}

fn section(table: &Table) -> Markup {
    let numeric = table.numeric();
    let from_paper = |column: usize| table.columns[column].heading.starts_with("Paper");
    html! {
        section id={ "table-" (table.name) } {
            h2 { (table.heading()) }
            div.scrolls tabindex="0" {
                table {
                    thead { tr {
                        @for (at, column) in table.columns.iter().enumerate() {
                            th.number[numeric[at]].paper[from_paper(at)] scope="col" { (column.heading) }
                        }
                    } }
                    tbody {
                        @for row in table.rows() {
                            tr { @for (at, content) in row.iter().enumerate() { td.number[numeric[at]].paper[from_paper(at)] { (cell(content)) } } }
                        }
                    }
                }
            }
            p.note { (table.note) }
        }
    }
}

fn cell(cell: &Cell) -> Markup {
    match (cell, cell.parts()) {
        (Cell::Badge(word), _) => html! { span class={ "badge " (word.replace(' ', "-")) } { (word) } },
        (_, (main, None)) if !main.contains(' ') && main.len() < 32 => html! { span.word { (main) } },
        (_, (main, interval)) => {
            html! { (main) @if let Some(interval) = interval { " " span.interval { (interval) } } }
        }
    }
}
