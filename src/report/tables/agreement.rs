//! Our figures beside other people's.

use itertools::Itertools;

use super::Content;
use crate::formats::scores::Metric;
use crate::record::references::{ALL_PROJECTS, ReferenceColumn};
use crate::report::Run;
use crate::report::table::{Cell, Line};

const RULE: &str =
    "Figures are fractions. One matches if ours is within the tolerance of it, which was set before the run.";

struct Figure<'a> {
    column: &'a ReferenceColumn,
    project: &'a str,
    theirs: f64,
    ours: Option<f64>,
}

impl Figure<'_> {
    fn difference(&self) -> Option<f64> {
        Some(self.ours? - self.theirs)
    }

    fn matches(&self) -> bool {
        self.difference().is_some_and(|difference| difference.abs() <= self.column.tolerance + 1e-12)
    }

    fn line(&self) -> Line {
        let why = self.column.explanations.get(self.project).map_or("Not explained.", String::as_str);
        let own = vec![
            ("Project", Cell::text(self.project)),
            ("Ours", Cell::number(self.ours, 4)),
            ("Theirs", Cell::Number(self.theirs, 4)),
            ("Difference", Cell::number(self.difference(), 4)),
            ("Result", Cell::Badge(if self.matches() { "match" } else { "miss" })),
            ("Why", if self.matches() { Cell::Empty } else { Cell::text(why) }),
        ];
        [heading(self.column), own].concat()
    }
}

fn heading(column: &ReferenceColumn) -> Line {
    [("Dataset", &column.dataset), ("Method", &column.method), ("Metric", &column.metric), ("Source", &column.source)]
        .map(|(name, text)| (name, Cell::text(text)))
        .into()
}

fn figures<'a>(column: &'a ReferenceColumn, run: &Run) -> Vec<Figure<'a>> {
    let metric = Metric::named(&column.metric);
    let arena = run.scores.arena(column.setting, Some(&column.dataset), std::slice::from_ref(&column.method));
    let series = arena.series(&column.method, |row| row.get(metric?));
    let figure = |(project, &theirs): (&'a String, &f64)| Figure {
        column,
        project,
        theirs,
        ours: series.of_episodes(|name| project == ALL_PROJECTS || name.project == *project).mean(),
    };
    column.figures.iter().map(figure).collect()
}

fn columns(run: &Run) -> impl Iterator<Item = &ReferenceColumn> {
    run.record.outline.references.iter().flat_map(|references| &references.columns)
}

pub fn summary(run: &Run) -> Content {
    let line = |column: &ReferenceColumn| {
        let figures = figures(column, run);
        let largest = figures.iter().filter_map(Figure::difference).map(f64::abs).max_by(f64::total_cmp);
        let counts = vec![
            ("Figures", Cell::count(figures.len())),
            ("Matched", Cell::count(figures.iter().filter(|figure| figure.matches()).count())),
            ("Largest difference", Cell::number(largest, 4)),
            ("Tolerance", Cell::text(column.tolerance)),
        ];
        [heading(column), counts].concat()
    };
    (columns(run).map(line).collect(), RULE.into())
}

pub fn each(run: &Run, misses_only: bool) -> Content {
    let all = columns(run).flat_map(|column| figures(column, run)).collect_vec();
    let lines = all.iter().filter(|figure| !misses_only || !figure.matches()).map(Figure::line).collect();
    (lines, format!("{} of {} figures match. {RULE}", all.iter().filter(|figure| figure.matches()).count(), all.len()))
}
