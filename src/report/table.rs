//! A table's content, apart from any format.

use itertools::Itertools;

use crate::evaluate::bootstrap::{Estimate, Reach};
use crate::formats::scores::Better;

/// The heading of a signed-rank test's corrected p-value, which must not read as one over projects.
pub const OVER_EPISODES_P: &str = "p over episodes (Holm)";

#[derive(Clone, Debug)]
pub enum Cell {
    Empty,
    Text(String),
    /// A word that the page colours, such as a verdict.
    Badge(&'static str),
    /// With the number of decimals to show.
    Number(f64, usize),
    Estimate(Estimate, usize),
    P(f64),
}

impl Cell {
    pub fn text(text: impl ToString) -> Self {
        Self::Text(text.to_string())
    }

    pub fn count(count: usize) -> Self {
        Self::Number(count as f64, 0)
    }

    /// Empty for zero, so that a column which nothing fills is dropped.
    pub fn count_if_any(count: usize) -> Self {
        if count == 0 { Self::Empty } else { Self::count(count) }
    }

    pub fn number(value: Option<f64>, decimals: usize) -> Self {
        value.map_or(Self::Empty, |value| Self::Number(value, decimals))
    }

    pub fn percent(share: Option<f64>, decimals: usize) -> Self {
        Self::number(share.map(|share| 100.0 * share), decimals)
    }

    pub fn estimate(estimate: Option<Estimate>, decimals: usize) -> Self {
        estimate.map_or(Self::Empty, |estimate| Self::Estimate(estimate, decimals))
    }

    pub fn reach(reach: Option<Reach>) -> Self {
        reach.map_or(Self::Empty, |reach| Self::text(reach.words()))
    }

    /// How far the cell's interval reaches, if it has one.
    pub fn interval_reach(&self) -> Option<Reach> {
        if let Self::Estimate(estimate, _) = self { estimate.reach() } else { None }
    }

    /// The value, and its interval if it has one.
    pub fn parts(&self) -> (String, Option<String>) {
        let main = match self {
            Self::Empty => String::new(),
            Self::Text(text) => text.clone(),
            Self::Badge(word) => (*word).into(),
            Self::Number(value, decimals) | Self::Estimate(Estimate { mean: value, .. }, decimals) => {
                format!("{value:.decimals$}")
            }
            Self::P(p) if *p < 0.001 => "<0.001".into(),
            Self::P(p) => format!("{p:.3}"),
        };
        let Self::Estimate(Estimate { interval: Some((low, high)), .. }, decimals) = self else { return (main, None) };
        (main, Some(format!("[{low:.decimals$}, {high:.decimals$}]")))
    }

    pub fn shown(&self) -> String {
        match self.parts() {
            (main, Some(interval)) => format!("{main} {interval}"),
            (main, None) => main,
        }
    }
}

/// Cells by their column's heading.
pub type TableRow = Vec<(&'static str, Cell)>;

#[derive(Clone, Debug, Default)]
pub struct Table {
    pub name: String,
    pub title: String,
    pub note: String,
    /// Marks a table of a quick run.
    pub label: Option<&'static str>,
    /// The warning about failed rows. The note ends with it too, but a CSV file has no note.
    pub caveat: Option<String>,
    pub columns: Vec<Column>,
    /// The methods among its rows that are no rivals, and so are never marked as the best.
    pub reference_methods: Vec<String>,
    pub has_chosen_columns: bool,
    /// Those that the study did not choose, which may still decide how a row is marked.
    pub hidden_columns: Vec<Column>,
}

#[derive(Clone, Debug)]
pub struct Column {
    pub heading: &'static str,
    pub cells: Vec<Cell>,
    /// For a column of scores that can be compared from row to row.
    pub better: Option<Better>,
    /// A sentence for the note of a table that shows the column.
    pub definition: Option<String>,
}

impl Column {
    /// Its name in a CSV file, and in a study's `columns`.
    pub fn name(&self) -> String {
        name_of_heading(self.heading)
    }

    pub fn is_numeric(&self) -> bool {
        !self.cells.iter().any(|cell| matches!(cell, Cell::Text(_) | Cell::Badge(_)))
    }

    fn has_interval(&self, reach: Reach) -> bool {
        self.cells.iter().any(|cell| cell.interval_reach() == Some(reach))
    }
}

pub fn name_of_heading(heading: &str) -> String {
    if heading == OVER_EPISODES_P {
        return "p_holm".into();
    }
    let heading = heading.to_lowercase().replace("(s)", "seconds").replace("(%)", "").replace('%', " percent");
    heading.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).join("_")
}

/// Says how far a table's intervals reach, since the table may be copied out of its report.
fn reach_note(columns: &[Column]) -> Option<String> {
    let narrow = columns.iter().filter(|column| column.has_interval(Reach::TheseProjects));
    let narrow = narrow.map(|column| format!("“{}”", column.heading)).join(", ");
    match (columns.iter().any(|column| column.has_interval(Reach::AcrossProjects)), narrow.is_empty()) {
        (false, true) => None,
        (true, true) => Some("The intervals reach across projects.".into()),
        (false, false) => {
            Some("The intervals rest on fewer than six families, so they hold only on these projects.".into())
        }
        (true, false) => Some(format!(
            "The intervals reach across projects, except that some or all under {narrow} rest on fewer than six families, \
             and hold only on those projects."
        )),
    }
}

impl Table {
    /// A row need not have every column, and columns that stay empty are dropped.
    pub fn new(name: &str, title: &str, note: String, rows: Vec<TableRow>) -> Self {
        let longest_first = rows.iter().sorted_by_key(|row| std::cmp::Reverse(row.len()));
        let headings = longest_first.flatten().map(|&(heading, _)| heading).unique();
        let column = |heading: &'static str| {
            let cell = |row: &TableRow| {
                row.iter().find(|(name, _)| *name == heading).map_or(Cell::Empty, |(_, cell)| cell.clone())
            };
            Column { heading, cells: rows.iter().map(cell).collect(), better: None, definition: None }
        };
        let is_filled = |column: &Column| column.cells.iter().any(|cell| !matches!(cell, Cell::Empty));
        let columns = headings.map(column).filter(is_filled).collect_vec();
        let note = [note].into_iter().chain(reach_note(&columns)).filter(|part| !part.is_empty()).join(" ");
        Self { name: name.into(), title: title.into(), note, columns, ..Self::default() }
    }

    /// Keeps the columns of those names or headings, in that order. The names were checked with the study, but the
    /// scores may leave a column empty.
    pub fn with_columns(mut self, chosen: &[String]) -> Self {
        let mut kept = Vec::new();
        for name in chosen.iter().map(|name| name_of_heading(name)).unique() {
            match self.columns.iter().position(|column| column.name() == name) {
                Some(at) => kept.push(self.columns.remove(at)),
                None => eprintln!("warning: this run has nothing for the column `{name}` of the table `{}`", self.name),
            }
        }
        if kept.is_empty() {
            return self;
        }
        Self { columns: kept, hidden_columns: self.columns, has_chosen_columns: true, ..self }
    }

    /// The note, with the definitions of those columns.
    pub fn note_on<'a>(&'a self, shown: impl IntoIterator<Item = &'a Column>) -> String {
        let definitions = shown.into_iter().filter_map(|column| column.definition.as_ref()).unique();
        [&self.note].into_iter().chain(definitions).filter(|part| !part.is_empty()).join(" ")
    }

    /// Whether it is shown or not.
    pub fn column(&self, heading: &str) -> Option<&Column> {
        self.columns.iter().chain(&self.hidden_columns).find(|column| column.heading == heading)
    }

    pub fn heading(&self) -> String {
        self.label.map_or(self.title.clone(), |label| format!("{} ({label})", self.title))
    }

    pub fn rows(&self) -> impl Iterator<Item = Vec<&Cell>> {
        let height = self.columns.first().map_or(0, |column| column.cells.len());
        (0..height).map(|row| self.columns.iter().map(|column| &column.cells[row]).collect())
    }
}
