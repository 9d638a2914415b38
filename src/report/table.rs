//! A table's content, apart from any format.

use itertools::Itertools;

use crate::evaluate::bootstrap::Estimate;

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

    /// Empty for none, so that a column which nothing fills is dropped.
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
pub type Line = Vec<(&'static str, Cell)>;

#[derive(Clone, Debug, Default)]
pub struct Table {
    pub name: String,
    pub title: String,
    pub note: String,
    /// Marks a table of a quick run.
    pub label: Option<&'static str>,
    /// On failed rows. The note ends with it; this is for the form that has no note.
    pub caveat: Option<String>,
    pub columns: Vec<(&'static str, Vec<Cell>)>,
}

impl Table {
    /// A line need not have every column, and columns that stay empty are dropped.
    pub fn new(name: &str, title: &str, note: String, lines: Vec<Line>) -> Self {
        let longest_first = lines.iter().sorted_by_key(|line| std::cmp::Reverse(line.len()));
        let column = |heading: &'static str| {
            let cell =
                |line: &Line| line.iter().find(|cell| cell.0 == heading).map_or(Cell::Empty, |cell| cell.1.clone());
            (heading, lines.iter().map(cell).collect_vec())
        };
        let columns = longest_first.flatten().map(|cell| cell.0).unique().map(column);
        let columns = columns.filter(|column| column.1.iter().any(|cell| !matches!(cell, Cell::Empty))).collect();
        Self { name: name.into(), title: title.into(), note, label: None, caveat: None, columns }
    }

    pub fn heading(&self) -> String {
        self.label.map_or(self.title.clone(), |label| format!("{} ({label})", self.title))
    }

    pub fn rows(&self) -> impl Iterator<Item = Vec<&Cell>> {
        let height = self.columns.first().map_or(0, |column| column.1.len());
        (0..height).map(|row| self.columns.iter().map(|column| &column.1[row]).collect())
    }

    /// By column, whether it holds numbers.
    pub fn numeric(&self) -> Vec<bool> {
        let is_text = |cell: &Cell| matches!(cell, Cell::Text(_) | Cell::Badge(_));
        self.columns.iter().map(|column| !column.1.iter().any(is_text)).collect()
    }
}
