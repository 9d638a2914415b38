//! A table to `\input`, made to fit one column of a two-column paper.

mod escaping;
mod fitting;
mod marks;
#[cfg(test)]
mod tests;

use itertools::Itertools;

use crate::report::prose::{Span, spans};
use crate::report::table::{Cell, Table};
use escaping::escape;
use fitting::{FittedColumn, Layout};
use marks::Marks;

pub fn table(table: &Table) -> String {
    let Layout { columns, spans_page, constant } = Layout::of(table);
    let marks = Marks::of(table, &columns.iter().map(|fitted| fitted.column).collect_vec());
    let environment = if spans_page { "table*" } else { "table" };
    let is_shown = |heading: &&str| columns.iter().any(|fitted| fitted.column.heading == *heading);
    let left_out = table.columns.iter().map(|column| column.heading).filter(|heading| !is_shown(heading)).join("; ");
    let line = |cells: Vec<String>| format!("{} \\\\", cells.join(" & "));
    let row = |row: usize| line(columns.iter().map(|fitted| cell(fitted, row, &marks)).collect());
    let alignment = columns.iter().map(|fitted| if fitted.column.is_numeric() { "r" } else { "l" }).join("");
    // LaTeX refuses a table without columns.
    let alignment = if alignment.is_empty() { "l".into() } else { alignment };
    let stated =
        constant.iter().map(|column| escape(&format!("{}: {}.", column.heading, column.cells[0].shown()))).join(" ");
    let note = prose(&table.note_on(columns.iter().map(|fitted| fitted.column)));
    let note = [stated, note, marks.explanation()].iter().filter(|part| !part.is_empty()).join(" ");
    let lines = [
        "% Needs \\usepackage{booktabs,adjustbox}".into(),
        if left_out.is_empty() { left_out } else { format!("% The study's `columns` can bring back: {left_out}") },
        format!("\\begin{{{environment}}}[tp]\n\\centering"),
        format!("\\caption{{{}}}\n\\label{{tab:{}}}", escape(unnumbered(&table.heading())), table.name),
        format!("\\footnotesize\\setlength{{\\tabcolsep}}{{{}pt}}", fitting::GAP / 2.0),
        format!(
            "\\begin{{adjustbox}}{{max width=\\linewidth}}\n\\begin{{tabular}}{{@{{}}{alignment}@{{}}}}\n\\toprule"
        ),
        line(columns.iter().map(heading).collect()) + "\n\\midrule",
        (0..table.rows().count()).map(row).join("\n"),
        "\\bottomrule\n\\end{tabular}\n\\end{adjustbox}".into(),
        if note.is_empty() { note } else { format!("\\par\\smallskip\\parbox{{\\linewidth}}{{\\scriptsize {note}}}") },
        format!("\\end{{{environment}}}\n"),
    ];
    lines.iter().filter(|line| !line.is_empty()).join("\n")
}

fn prose(text: &str) -> String {
    let typeset = |span: Span| match span {
        Span::Text(text) => escape(text),
        Span::Code(code) => format!("\\texttt{{{}}}", escape(code)),
    };
    spans(text).into_iter().map(typeset).collect()
}

fn heading(fitted: &FittedColumn) -> String {
    let lines = fitted.heading_lines().iter().map(|line| escape(line)).join("\\\\{}");
    format!(
        "\\begin{{tabular}}[b]{{@{{}}{}@{{}}}}{lines}\\end{{tabular}}",
        if fitted.column.is_numeric() { "r" } else { "l" }
    )
}

fn cell(fitted: &FittedColumn, row: usize, marks: &Marks) -> String {
    let cell = &fitted.column.cells[row];
    let (main, interval) = cell.parts();
    let typeset = |text: &str| match cell {
        Cell::Number(..) | Cell::Estimate(..) => text.replace('-', "$-$"),
        _ => escape(text),
    };
    let main = marks.apply(typeset(&main), fitted.column, row);
    match (interval, fitted.wrapped_at) {
        (Some(interval), _) => format!("{main} {{\\scriptsize {}}}", typeset(&interval)),
        (None, Some(points)) => format!("\\parbox[t]{{{points:.0}pt}}{{\\raggedright {main}\\strut}}"),
        (None, None) => main,
    }
}

/// LaTeX numbers its tables itself.
fn unnumbered(title: &str) -> &str {
    let numbered = title.strip_prefix("Table ").and_then(|rest| rest.split_once(". "));
    numbered.filter(|(number, _)| number.parse::<u32>().is_ok()).map_or(title, |(_, rest)| rest)
}
