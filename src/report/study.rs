//! Puts together the report of a study.

use std::path::Path;

use anyhow::Result;
use itertools::{Itertools, iproduct};

use super::answer::{self, RankingAnswer};
use super::caveats::Caveats;
use super::charts::CaptionedChart;
use super::document::{ANSWER, Figure, Report, STANDINGS};
use super::failed_rows::FailedRows;
use super::scored_run::ScoredRun;
use super::selection::Selection;
use super::table::Table;
use super::writing::write_figure;
use super::{explorer, figures, healing, metric_notes, summary, tables, verdicts};
use crate::episode::Setting;
use crate::formats::scores::ScoreTable;
use crate::output::folder::Contents;
use crate::record::folder;
use crate::record::manifest::{self, RunRecord};
use crate::record::outline::{self, ReportItem};

/// Makes the report of the run in that folder again, and returns what the terminal is to show.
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

/// Writes a run's report in a new folder, and returns its first table and its answer for the terminal.
pub fn write(record: RunRecord, scores: ScoreTable, folder: &Path) -> Result<String> {
    let failed = FailedRows::of(&scores);
    let run = ScoredRun::new(record, scores);
    failed.alert().inspect(|alert| eprintln!("warning: {alert}"));
    let (outline, overall_caveat) = (&run.record.outline, failed.caveat());
    let of_item = |item| with_caveat(tables::make(item, &run), failed.caveat_on(shown_by(item)));
    let of_claims = |table: Option<Table>| table.map(|table| with_caveat(table, overall_caveat.clone()));
    let selections = Selection::all_of(&run);
    let RankingAnswer { answer, chart, main_selections, selections: ranked } = answer::of_methods(&selections, &run);
    let caveats = Caveats::of(&run, &selections);
    let mut report = Report {
        title: run.record.title.clone(),
        answer,
        warnings: caveats.general.iter().cloned().chain(failures_in(&main_selections, &failed)).collect(),
        links: Vec::new(),
        opening_tables: of_claims(verdicts::of_claims(&run)).into_iter().collect(),
        notes: outline.notes.clone(),
        explorer: explorer::of(&selections, &run, |selection| {
            caveats.of_any([selection]).into_iter().chain(failures_in(&[selection], &failed)).collect()
        }),
        tables: outline.tables.iter().map(of_item).chain(of_claims(verdicts::of_printed(&run))).collect(),
        figures: Vec::new(),
        appendix: failed.table().into_iter().collect(),
        summary: summary::paragraphs(&run.record),
        caveats: caveats.all_specific(),
        caveats_by_section: caveats.by_section(&run),
        not_applicable: run.record.not_applicable.clone(),
    };
    report.caveats_by_section.extend([
        (ANSWER.into(), caveats.common_to(&main_selections)),
        (STANDINGS.into(), failures_in(&ranked, &failed).into_iter().chain(caveats.of_any(ranked)).collect()),
    ]);
    answer::claims::add_to(&mut report, &run);
    // Each table and figure is labelled, since it may be copied out of its report.
    let label = summary::label(run.record.quick);
    report.write_tables(folder, label)?;
    let painter = figures::painter(&run.record, label);
    let draw = |name: &str, title: &str, drawn: CaptionedChart| -> Result<Figure> {
        let svg = write_figure(folder, name, &drawn.chart, &painter)?;
        Ok(Figure { name: name.into(), title: title.into(), caption: drawn.caption, svg })
    };
    report.answer.figure = chart.map(|drawn| draw(&outline.answer_figure_name(), "Who is ahead", drawn)).transpose()?;
    for item in &outline.figures {
        let Some(drawn) = figures::make(item, &run) else {
            let why = metric_notes::missing(item, &run).map_or(String::new(), |why| format!(". {why}"));
            report
                .not_applicable
                .push(format!("{}: not applicable: this run has nothing to draw for it{why}", item.name));
            continue;
        };
        let caption = [drawn.caption].into_iter().chain(failed.caveat_on(shown_by(item))).join(" ");
        report.figures.push(draw(&item.name, item.title(), drawn.chart.with_caption(caption))?);
    }
    report.write_pages(folder)
}

fn failures_in(selections: &[&Selection], failed: &FailedRows) -> Option<String> {
    let shown = selections.iter().flat_map(|own| iproduct!([own.setting], own.methods.clone()));
    failed.caveat_on(shown).map(|caveat| format!("{caveat} The table “Failed rows” has the reasons."))
}

/// Each method that the item may show, in each of its settings.
fn shown_by<Kind>(item: &ReportItem<Kind>) -> impl Iterator<Item = (Setting, String)> {
    let methods = item.all_methods().into_iter().flat_map(|method| outline::with_ablations(&method));
    iproduct!(item.settings.clone(), methods)
}

fn with_caveat(table: Table, caveat: Option<String>) -> Table {
    Table { note: [table.note].into_iter().chain(caveat.clone()).join(" "), caveat, ..table }
}
