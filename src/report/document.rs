//! A report's content, apart from any format.

use super::table::Table;

pub struct Figure {
    pub name: String,
    pub title: String,
    pub caption: String,
    pub svg: String,
}

/// Rendered both as HTML and as Markdown.
#[derive(Default)]
pub struct Report {
    pub title: String,
    /// Limits of this run that a reader must see first.
    pub warnings: Vec<String>,
    /// Links to other pages: the file, and the text of the link.
    pub links: Vec<(&'static str, String)>,
    /// The tables above the summary.
    pub opening_tables: Vec<Table>,
    pub summary: Vec<String>,
    pub tables: Vec<Table>,
    pub figures: Vec<Figure>,
    pub appendix: Vec<Table>,
    pub not_applicable: Vec<String>,
}
