//! The page of a backtest: which order a project should use, and what stopping early would save and miss.

mod comparison;
mod durations;
mod savings;

use anyhow::Result;
use itertools::Itertools;

use super::charts::{Chart, ChartPainter, Dots, MethodStyles};
use super::document::{Answer, Figure, Report};
use super::grammar::counted;
use super::prose::code;
use super::render;
use super::table::{Cell, Table};
use crate::evaluate::bootstrap::Estimate;
use crate::record::backtest::Backtest;
use comparison::{Failures, MethodScore, is_sure_lead};
pub use comparison::{recommended, scores};
use durations::Unit;
pub use savings::savings;
use savings::{Saving, Stop};

const FEWEST_CUT_FAILURES: usize = 5;
const ASSUMPTIONS: &str = "No test was run again. Each method ordered each build from what was known before it. The times are \
    the tests' own, one after another, without the build or the runner's start. It is assumed that any order is allowed, and \
    that the same tests fail in every order. Maven and Gradle keep a class's tests together, so they gain less than is shown.";

pub struct Page {
    pub html: String,
    /// The tables and the findings, for the terminal.
    pub markdown: String,
}

struct Writer<'a> {
    backtest: &'a Backtest,
    failures: Failures<'a>,
    method: &'a str,
    present: &'static str,
    unit: Unit,
}

/// The savings are those of `method`.
pub fn page(backtest: &Backtest, method: &str) -> Result<Page> {
    let usual_seconds = backtest.median_seconds();
    let (failures, unit) = (Failures::of(backtest), Unit::for_build(usual_seconds));
    let writer = Writer { backtest, failures, method, present: backtest.present_method(), unit };
    let savings = savings(backtest, method);
    let mut tables = vec![writer.methods_table(), writer.savings_table(&savings)];
    tables.retain(|table| !table.columns.is_empty());
    let basis = format!(
        "This rests on {} from {}. The median build's tests take {}. Failing builds: {}. Streaks that they form: {}. \
         Brackets hold 95% intervals.",
        counted(backtest.builds.len(), "build", "builds"),
        backtest.source,
        unit.shown(usual_seconds),
        writer.failures.count(),
        writer.failures.streaks()
    );
    let findings = writer.findings(&savings);
    let report = Report {
        title: "Which order to use, and what it saves".into(),
        answer: Answer { findings, details: vec![basis.clone()], figure: writer.figure()?, standings: None },
        warnings: writer.cautions(),
        tables,
        summary: vec![ASSUMPTIONS.into()],
        ..Report::default()
    };
    let sentences = report.warnings.iter().chain([&basis]).chain(&report.answer.findings);
    let sentences = sentences.map(|sentence| render::markdown::text(sentence) + "\n");
    let tables = report.tables.iter().map(render::markdown::table);
    Ok(Page { markdown: tables.chain(sentences).join("\n"), html: render::html::page(&report) })
}

/// A table that would otherwise remark that its intervals rest on one family, which goes without saying here.
fn table(name: &str, title: &str, note: String, rows: Vec<super::TableRow>) -> Table {
    Table { note, ..Table::new(name, title, String::new(), rows) }
}

impl Writer<'_> {
    fn in_unit(&self, seconds: Option<Estimate>) -> Cell {
        Cell::estimate(seconds.map(|own| own.scaled(self.unit.per_second())), self.unit.decimals)
    }

    fn minutes_saved(&self, saving: &Saving) -> Cell {
        Cell::Estimate(saving.seconds_per_build.scaled(self.backtest.builds_per_month.unwrap_or(100.0) / 60.0), 1)
    }

    fn findings(&self, savings: &[Saving]) -> Vec<String> {
        let (Some(ours), Some(present), Some(lead)) = (
            self.failures.seconds(self.method),
            self.failures.seconds(self.present),
            self.failures.lead(self.method, self.present),
        ) else {
            return vec!["No build failed, so the orders cannot be compared. Give more builds.".into()];
        };
        let times = format!(
            "meets the first failure after {} on average, and your present order after {}",
            self.unit.shown(ours.mean),
            self.unit.shown(present.mean)
        );
        let (name, lead_in_words) =
            (code(self.method), format!("{} {}", self.in_unit(Some(lead)).shown(), self.unit.choose("s", "min")));
        let order = if self.method == self.present {
            format!(
                "Keep your present order. It meets the first failure after {} on average.",
                self.unit.shown(present.mean)
            )
        } else if is_sure_lead(lead) {
            format!("Use {name}. It {times}. That is {lead_in_words} sooner.")
        } else if lead.interval.is_some() {
            format!("It is unclear whether {name} beats your present order. It {times}. Its lead is {lead_in_words}.")
        } else {
            format!("Too few builds have failed to be sure of any order. So far {name} {times}.")
        };
        let period = if self.backtest.builds_per_month.is_some() { "a month" } else { "in 100 builds" };
        let of_saving = |saving: &Saving| {
            let missed = match saving.missed {
                0 => "no failing build".into(),
                missed => format!("{missed} of the {} failing builds", saving.failing),
            };
            format!(
                "{} would save {} minutes {period}, and miss {missed}.",
                code(&saving.flags),
                self.minutes_saved(saving).shown()
            )
        };
        // Until it has met some new failures in shortened builds, nothing is known of what it misses.
        let surest = savings
            .iter()
            .find(|saving| saving.stop == Stop::Confidence && saving.newly_failing_cut >= FEWEST_CUT_FAILURES);
        [order].into_iter().chain(savings.first().into_iter().chain(surest).map(of_saving)).collect()
    }

    fn cautions(&self) -> Vec<String> {
        let partial = self.backtest.builds.iter().filter(|build| build.has_failed() && build.is_partial).count();
        let of_partial = (partial > 0).then(|| {
            format!(
                "in {partial} of the failing builds some tests did not run. Those count as passing, which favours the order \
                 that ran. The savings are counted from running every test"
            )
        });
        self.backtest
            .cautions
            .iter()
            .cloned()
            .chain(of_partial)
            .map(|caution| format!("Note that {caution}."))
            .collect()
    }

    fn methods_table(&self) -> Table {
        let (unit, in_unit) = (self.unit, |seconds: f64| seconds * self.unit.per_second());
        let row = |score: MethodScore| {
            let lead = self.failures.lead(score.method, self.present).filter(|_| score.method != self.present);
            let result = lead.filter(|lead| lead.interval.is_some()).map(|lead| match lead {
                _ if is_sure_lead(lead) => "better",
                _ if is_sure_lead(lead.scaled(-1.0)) => "worse",
                _ => "unclear",
            });
            vec![
                ("Method", Cell::text(score.method)),
                (
                    unit.choose("Mean (s)", "Mean (min)"),
                    Cell::Number(in_unit(score.first_failure_seconds), self.unit.decimals),
                ),
                (
                    unit.choose("Median (s)", "Median (min)"),
                    Cell::Number(in_unit(score.median_seconds), self.unit.decimals),
                ),
                (
                    unit.choose("If new (s)", "If new (min)"),
                    Cell::number(score.new_failure_seconds.map(in_unit), self.unit.decimals),
                ),
                ("Mean rank", Cell::Number(score.first_failure_rank, 1)),
                (unit.choose("Sooner by (s)", "Sooner by (min)"), self.in_unit(lead)),
                ("Result", result.map_or(Cell::Empty, Cell::Badge)),
                ("Builds", if score.runs == self.failures.count() { Cell::Empty } else { Cell::count(score.runs) }),
            ]
        };
        let scores = scores(self.backtest)
            .into_iter()
            .sorted_by(|a, b| a.first_failure_seconds.total_cmp(&b.first_failure_seconds));
        let note = format!(
            "{} is your present order, which the others are compared with. “If new” is the mean over the builds in which no test \
             failed again. The intervals resample streaks of failing builds, and need six. `firstfail test --method NAME` runs \
             any of these methods.",
            code(self.present)
        );
        table("methods", "Time to the first failure", note, scores.map(row).collect())
    }

    fn savings_table(&self, savings: &[Saving]) -> Table {
        let per_month = self.backtest.builds_per_month;
        let row = |saving: &Saving| {
            let can_miss = saving.stop != Stop::FailFast && saving.builds_cut > 0;
            vec![
                ("Flags", Cell::text(&saving.flags)),
                (
                    if per_month.is_some() { "Minutes saved a month" } else { "Minutes saved in 100 builds" },
                    self.minutes_saved(saving),
                ),
                (
                    "Test time saved (%)",
                    Cell::percent((saving.seconds > 0.0).then(|| saving.seconds_saved / saving.seconds), 1),
                ),
                ("Builds cut short", Cell::count(saving.builds_cut)),
                ("Failing builds missed", Cell::text(format!("{} of {}", saving.missed, saving.failing))),
                ("New failures missed (%)", Cell::estimate(saving.missed_percent().filter(|_| can_miss), 1)),
            ]
        };
        let rate = per_month.map_or(
            "The builds' dates do not tell how many there are in a month; give `--builds-per-month`.".into(),
            |count| format!("A month has {count:.1} builds."),
        );
        let note = format!(
            "Each row adds its flags to `firstfail test`, and is compared with running every test. {rate} A budget gives half its \
             time to the tests that have waited longest. Only the other half counts here, so it would miss at most as many builds \
             as are shown. Add the time of your build and of the runner's start to it. `--confidence` cuts no build until \
             it has seen enough new failures, which are 19 for 95%. That time is included."
        );
        table("savings", "What stopping early saves and misses", note, savings.iter().map(row).collect())
    }

    fn figure(&self) -> Result<Option<Figure>> {
        let seconds =
            |method: &&str| Some(((*method).to_owned(), self.failures.seconds(method)?.scaled(self.unit.per_second())));
        let rows = self
            .backtest
            .methods
            .iter()
            .filter_map(seconds)
            .sorted_by(|a, b| a.1.mean.total_cmp(&b.1.mean))
            .collect_vec();
        let Some(present) = rows.iter().find(|(method, _)| method == self.present).map(|(_, own)| own.mean) else {
            return Ok(None);
        };
        let axis = self.unit.choose("Seconds to the first failure", "Minutes to the first failure").into();
        let styles = MethodStyles::new(&[self.backtest.methods.iter().map(|&method| method.into()).collect()]);
        let chart = Chart::Dots(Dots { axis, rows, groups: Vec::new(), reference_line: Some(present) });
        let svg = ChartPainter { styles, label: None }.svg(&chart)?;
        let caption = "The mean over the failing builds. The dashed line is your present order.".into();
        Ok(Some(Figure { name: "first-failure".into(), title: "Time to the first failure".into(), caption, svg }))
    }
}
