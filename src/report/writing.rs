//! Writes a report's tables, figures and pages to their files.

use std::path::Path;

use anyhow::{Context, Result};

use super::document::Report;
use super::{charts, render};
use crate::record::folder;
use crate::support::files;

impl Report {
    pub fn write_tables(&mut self, folder: &Path, label: Option<&'static str>) -> Result<()> {
        for table in self.opening_tables.iter_mut().chain(&mut self.tables) {
            table.label = label;
            let path = |extension: &str| folder.join("tables").join(format!("{}.{extension}", table.name));
            files::write(&path("csv"), render::csv::table(table)?)?;
            files::write(&path("md"), render::markdown::titled_table(table))?;
            files::write(&path("tex"), render::latex::table(table))?;
        }
        Ok(())
    }

    /// Returns the first table as Markdown, for the terminal.
    pub fn write_pages(&self, folder: &Path) -> Result<String> {
        files::write(&folder.join(folder::PAGE), render::html::page(self))?;
        files::write(&folder.join(folder::MARKDOWN), render::markdown::page(self))?;
        Ok(self.tables.first().map(render::markdown::titled_table).unwrap_or_default())
    }
}

/// Writes the chart as SVG and as PNG, and returns the SVG.
pub fn write_figure(folder: &Path, name: &str, chart: &charts::Chart, label: Option<&str>) -> Result<String> {
    let path = |extension: &str| folder.join("figures").join(format!("{name}.{extension}"));
    let svg = charts::svg(chart, label)?;
    files::write(&path("svg"), &svg)?;
    charts::png(chart, label, &path("png")).with_context(|| format!("cannot write {}", path("png").display()))?;
    Ok(svg)
}
