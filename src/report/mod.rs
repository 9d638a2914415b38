//! Tables, figures and verdicts, made from a run's recorded files and nothing else.

pub mod analysis;
mod charts;
mod contest;
pub mod failures;
mod figures;
pub mod healing;
pub mod mutation;
mod render;
mod summary;
mod table;
mod tables;
pub mod trends;
mod verdicts;

use std::path::Path;

use anyhow::{Context, Result};
use itertools::Itertools;

use crate::episode::Setting;
use crate::formats::scores::ScoreTable;
use crate::output::folder::Contents;
use crate::record::manifest::{self, RunRecord};
use crate::record::outline::{self, ReportItem};
use crate::record::{claims, folder};
use crate::support::files;
use analysis::Scores;
use failures::Failures;

pub use render::markdown::{
    paragraph as markdown_text, table as markdown_table, titled_table as markdown_section, unescape as without_escapes,
};
pub use table::{Cell, Line, Table};
pub const RESERVED_NAMES: [&str; 0] = []; // ALIAS

/// What tables, figures and verdicts are computed from.
struct Run {
    record: RunRecord,
    scores: Scores,
}

impl Run {
    fn printed(&self, setting: Setting, dataset: Option<&str>, method: &str) -> Option<&claims::PrintedRow> {
        self.record.outline.claims.as_ref()?.printed(setting, dataset, method)
    }
}

struct Figure {
    name: String,
    title: String,
    caption: String,
    svg: String,
}

/// One value, rendered as HTML and as Markdown.
#[derive(Default)]
struct Report {
    title: String,
    /// Limits of this run that a reader must see first.
    warnings: Vec<String>,
    /// Other pages, each by its file and its words.
    links: Vec<(&'static str, String)>,
    /// The tables above the summary.
    lead: Vec<Table>,
    summary: Vec<String>,
    tables: Vec<Table>,
    figures: Vec<Figure>,
    appendix: Vec<Table>,
    not_applicable: Vec<String>,
}

/// Makes the report of the run in that folder again, and gives its first table for the terminal.
pub fn write_again(folder: &Path) -> Result<String> {
    let is_healing = crate::record::healing::is_in(folder);
    let listed_in = |folder: &Path| {
        let all = if is_healing { healing::files_in(folder) } else { manifest::files_in(folder) };
        all.into_iter().filter(|name| folder::is_report_file(name)).collect()
    };
    let report = Contents { name: "report", manifest: folder::PAGE, listed_in: &listed_in };
    let (shown, _) = if is_healing {
        let record = crate::record::healing::Record::load(folder)?;
        report.publish(folder, |fresh| healing::write(&record, fresh))?
    } else {
        let record = RunRecord::load(folder)?;
        let scores = record.load_scores(folder)?;
        report.publish(folder, |fresh| write(record, scores, fresh))?
    };
    Ok(shown)
}

/// Writes a run's report in a new folder, and gives its first table for the terminal.
pub fn write(record: RunRecord, scores: ScoreTable, folder: &Path) -> Result<String> {
    let families = record.subjects.iter().map(|subject| (subject.label().into(), subject.family.clone())).collect();
    let (failures, run) = (Failures::of(&scores), Run { scores: Scores::new(scores, families), record });
    failures.alert().inspect(|alert| eprintln!("warning: {alert}"));
    let (outline, all_failures) = (&run.record.outline, failures.caveat(|_, _| true));
    let of_item = |item| noted(tables::make(item, &run), caveat(item, &failures));
    let of_claims = |table: Option<Table>| table.map(|table| noted(table, all_failures.clone()));
    let mut report = Report {
        title: run.record.title.clone(),
        warnings: all_failures
            .iter()
            .map(|caveat| format!("{caveat} The last table has the reasons."))
            .chain(summary::warnings(&run.record))
            .collect(),
        links: Vec::new(),
        lead: of_claims(verdicts::of_claims(&run)).into_iter().collect(),
        summary: summary::paragraphs(&run.record),
        tables: outline.tables.iter().map(of_item).chain(of_claims(verdicts::of_printed(&run))).collect(),
        figures: Vec::new(),
        appendix: failures.table().into_iter().collect(),
        not_applicable: run.record.not_applicable.clone(),
    };
    // A table or figure may travel without its report.
    let label = summary::label(run.record.quick);
    report.write_tables(folder, label)?;
    for item in &outline.figures {
        let Some((chart, caption)) = figures::make(item, &run) else {
            report.not_applicable.push(format!("{}: not applicable: this run has nothing to draw for it", item.name));
            continue;
        };
        let svg = write_figure(folder, &item.name, &chart, label)?;
        let caption = [caption].into_iter().chain(caveat(item, &failures)).join(" ");
        report.figures.push(Figure { name: item.name.clone(), title: item.title().into(), caption, svg });
    }
    report.write_pages(folder)
}

impl Report {
    fn write_tables(&mut self, folder: &Path, label: Option<&'static str>) -> Result<()> {
        for table in self.lead.iter_mut().chain(&mut self.tables) {
            table.label = label;
            let path = |extension: &str| folder.join("tables").join(format!("{}.{extension}", table.name));
            files::write(&path("csv"), render::csv::table(table)?)?;
            files::write(&path("md"), render::markdown::titled_table(table))?;
            files::write(&path("tex"), render::latex::table(table))?;
        }
        Ok(())
    }

    fn write_pages(&self, folder: &Path) -> Result<String> {
        files::write(&folder.join(folder::PAGE), render::html::page(self))?;
        files::write(&folder.join(folder::MARKDOWN), render::markdown::page(self))?;
        Ok(self.tables.first().map(render::markdown::titled_table).unwrap_or_default())
    }
}

/// Gives the SVG.
fn write_figure(folder: &Path, name: &str, chart: &charts::Chart, label: Option<&str>) -> Result<String> {
    let path = |extension: &str| folder.join("figures").join(format!("{name}.{extension}"));
    let svg = charts::svg(chart, label)?;
    files::write(&path("svg"), &svg)?;
    charts::png(chart, label, &path("png")).with_context(|| format!("cannot write {}", path("png").display()))?;
    Ok(svg)
}

fn caveat<Kind>(item: &ReportItem<Kind>, failures: &Failures) -> Option<String> {
    let is_variant = |method: &str, of: &String| outline::with_ablations(of).iter().any(|name| name == method);
    failures.caveat(|method, setting| {
        item.all_methods().iter().any(|own| is_variant(method, own))
            && item.settings.iter().any(|own| own.to_string() == setting)
    })
}

fn noted(table: Table, caveat: Option<String>) -> Table {
    Table { note: [table.note].into_iter().chain(caveat.clone()).join(" "), caveat, ..table }
}
