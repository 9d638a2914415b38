//! Decides which of a table's columns a paper has room for, and how wide they are.

use itertools::Itertools;

use super::marks;
use crate::report::table::{Cell, Column, Table};

// All widths are in points. These two are ACM's, which are a little narrower than IEEE's.
const COLUMN_WIDTH: f64 = 240.0;
const PAGE_WIDTH: f64 = 504.0;
pub const GAP: f64 = 6.0;
/// Longer text is set as a paragraph.
const WIDEST_LINE: f64 = 130.0;
const NARROWEST_PARAGRAPH: f64 = 48.0;
/// `adjustbox` shrinks a table that is too wide. Up to this factor it stays as legible as a footnote.
const MOST_SHRINKING: f64 = 1.1;

pub struct FittedColumn<'a> {
    pub column: &'a Column,
    /// The width of its paragraphs, if its text does not fit a line.
    pub wrapped_at: Option<f64>,
}

pub struct Layout<'a> {
    pub columns: Vec<FittedColumn<'a>>,
    /// Whether it needs both of the page's columns.
    pub spans_page: bool,
    /// Those with the same name in every row, which the note gives in their place.
    pub constant: Vec<&'a Column>,
}

impl<'a> Layout<'a> {
    /// Columns that the study chose are all kept. Otherwise the essential ones are, and then others from the left,
    /// with the lockbox's and a paper's figures last.
    pub fn of(table: &'a Table) -> Self {
        let candidates =
            table.columns.iter().filter(|column| table.has_chosen_columns || !marks::replaces(table, column));
        let is_constant = |column: &Column| column.cells.iter().map(Cell::shown).all_equal();
        let is_name = |column: &Column| column.cells.iter().all(|cell| matches!(cell, Cell::Text(_)));
        let has_row_names = table.columns.iter().any(|column| is_name(column) && !is_constant(column));
        let (constant, candidates): (Vec<&Column>, Vec<&Column>) = candidates
            .partition(|column| !table.has_chosen_columns && has_row_names && is_name(column) && is_constant(column));
        let first_number = candidates.iter().position(|column| column.is_numeric());
        let is_essential = |&at: &usize| {
            let is_up_to_first_score = at <= first_number.unwrap_or(0);
            let is_verdict = candidates[at].cells.iter().any(|cell| matches!(cell, Cell::Badge(_)));
            table.has_chosen_columns || is_up_to_first_score || is_verdict || marks::is_difference(candidates[at])
        };
        let (mut kept, optional): (Vec<usize>, Vec<usize>) = (0..candidates.len()).partition(is_essential);
        let total = |kept: &[usize], widest_text: f64| {
            kept.iter().map(|&at| width(candidates[at], widest_text) + GAP).sum::<f64>() - GAP
        };
        let spans_page = total(&kept, NARROWEST_PARAGRAPH) > COLUMN_WIDTH * MOST_SHRINKING;
        let room = if spans_page { PAGE_WIDTH } else { COLUMN_WIDTH };
        let is_aside = |&at: &usize| ["Lockbox", "Paper"].iter().any(|start| candidates[at].heading.starts_with(start));
        for at in optional.into_iter().sorted_by_key(is_aside) {
            if total(&[&kept[..], &[at]].concat(), WIDEST_LINE) > room {
                break;
            }
            kept.push(at);
        }
        let mut text_widths = (NARROWEST_PARAGRAPH as u32..=room as u32).rev().map(f64::from);
        let widest_text = text_widths.find(|&widest| total(&kept, widest) <= room).unwrap_or(NARROWEST_PARAGRAPH);
        let fitted = |&at: &usize| {
            let (column, fitted) = (candidates[at], width(candidates[at], widest_text));
            FittedColumn { column, wrapped_at: (fitted < width(column, f64::INFINITY)).then_some(fitted) }
        };
        Self { columns: kept.iter().sorted().map(fitted).collect(), spans_page, constant }
    }
}

impl FittedColumn<'_> {
    pub fn heading_lines(&self) -> Vec<String> {
        let (room, mut lines) =
            (self.wrapped_at.unwrap_or_else(|| width(self.column, f64::INFINITY)), Vec::<String>::new());
        for word in self.column.heading.split(' ') {
            match lines.last_mut() {
                Some(line) if text_width(&format!("{line} {word}")) <= room => *line = format!("{line} {word}"),
                _ => lines.push(word.into()),
            }
        }
        lines
    }
}

/// With text in paragraphs no wider than `widest_text`, as far as its words allow.
fn width(column: &Column, widest_text: f64) -> f64 {
    let widest_word = |text: &str| text.split_inclusive([' ', '-', '/']).map(text_width).fold(0.0, f64::max);
    let of_cell = |cell: &Cell| match (cell, cell.parts()) {
        (Cell::Text(text), _) => text_width(text).min(widest_text).max(widest_word(text)),
        // With room for a mark.
        (_, (main, Some(interval))) => text_width(&main) + 6.0 + 0.875 * text_width(&interval),
        (_, (main, None)) => text_width(&main),
    };
    column.cells.iter().map(of_cell).fold(widest_word(column.heading), f64::max)
}

/// Roughly, in Times at eight points.
fn text_width(text: &str) -> f64 {
    let of = |character: char| match character {
        ' ' | '.' | ',' | '(' | ')' | '[' | ']' | '/' | 'f' | 'i' | 'j' | 'l' | 'r' | 't' => 2.5,
        'A'..='Z' | 'm' | 'w' | '%' => 5.8,
        _ => 4.1,
    };
    text.chars().map(of).sum()
}
