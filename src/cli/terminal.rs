//! Standard output, which is Markdown in a file or a pipe and loses its escapes on a terminal.

use std::io::{ErrorKind, IsTerminal, Write};
use std::path::Path;

use anyhow::{Context, Result};

use crate::report::{Table, TableRow, markdown_table, without_escapes};

pub fn print(text: &str) -> Result<()> {
    let mut out = std::io::stdout();
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        // A reader such as `head` has seen enough.
        Err(problem) if problem.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to standard output"),
    }
}

pub fn markdown(text: &str) -> String {
    if std::io::stdout().is_terminal() { without_escapes(text) } else { text.into() }
}

/// With no title and no note.
pub fn table(lines: impl IntoIterator<Item = TableRow>) -> String {
    markdown(&markdown_table(&Table::new("", "", String::new(), lines.into_iter().collect())))
}

/// What a command says once it has written a report.
pub fn closing(first_tables: &str, page: &Path) -> String {
    format!("{}\nThe report is {}\n", markdown(first_tables), page.display())
}
