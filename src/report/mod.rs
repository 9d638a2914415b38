//! Tables, figures and verdicts, made from a run's recorded files and nothing else.

mod answer;
pub mod backtest;
mod caveats;
mod charts;
mod document;
mod episode_clusters;
mod explorer;
pub mod failed_rows;
mod figures;
mod grammar;
#[cfg(test)]
mod headline_tests;
pub mod healing;
mod metric_names;
mod metric_notes;
#[cfg(test)]
mod metric_tests;
pub mod mutation;
pub mod paired;
mod prose;
mod ranking;
mod render;
mod scored_run;
mod selection;
mod study;
mod summary;
mod table;
mod tables;
#[cfg(test)]
mod tests;
mod training_curves;
pub mod trends;
mod verdicts;
mod writing;

pub use document::{Figure, Report};
pub use render::markdown::{
    paragraph as markdown_text, table as markdown_table, titled_table as markdown_section, unescape as without_escapes,
};
pub use study::{write, write_again};
pub use table::{Cell, Table, TableRow};
pub use tables::headings::check_column;
pub use writing::write_figure;
