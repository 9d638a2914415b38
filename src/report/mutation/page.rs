//! One subject's mutation report.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use itertools::Itertools;

use super::cells::{self, named_row};
use super::diagram::SubsumptionDiagram;
use super::{subsumption, survivors};
use crate::evaluate::bootstrap::Estimate;
use crate::mutation::adequacy::{Adequacy, AdequacyMeasures};
use crate::mutation::coupling;
use crate::mutation::subsumption::SubsumptionGraph;
use crate::output::folder::Contents;
use crate::report::charts::{Bar, Bars, Chart, ChartPainter, MethodStyles};
use crate::report::document::{Answer, Figure, Report};
use crate::report::render::{csv, html, markdown};
use crate::report::table::Table;
use crate::subject::Subject;
use crate::support::files;

const REPORT: &str = "mutation.html";
const SURVIVORS: &str = "survivors.html";
const GRAPH: &str = "subsumption.dot";
const TITLE: &str = "Mutation analysis of ";
const MOST_TESTS: usize = 50;

/// Replaces an earlier report in the folder, and returns the first tables as Markdown, with the page's path.
pub fn write(subject: &Subject, sources: Option<&Path>, folder: &Path) -> Result<(String, PathBuf)> {
    let contents = Contents { name: "mutation report", manifest: REPORT, listed_in: &files_in };
    contents.check(folder, [REPORT, SURVIVORS, GRAPH].map(String::from))?;
    let (adequacy, graph) = (Adequacy::of(subject), SubsumptionGraph::of(subject));
    let (name, whole) = (&subject.manifest.name, adequacy.whole());
    let Breakdown { classes, operators } = Breakdown::of(subject, &adequacy);
    let coverage = |heading, all: &[(&str, AdequacyMeasures)]| {
        all.iter().map(|(name, measures)| named_row(heading, name, cells::adequacy(measures))).collect()
    };
    let funnels = [("all", &whole)].into_iter().chain(operators.iter().map(|(name, measures)| (*name, measures)));
    let funnels =
        funnels.filter_map(|(name, measures)| Some(named_row("Operator", name, cells::funnel(measures)?))).collect();
    let couplings = coupling::of(subject, &graph).iter().map(|coupling| cells::coupling(&[coupling])).collect();
    let by_operator = "Coverage is that of the methods which have the operator's mutants.";
    let mut tables = vec![
        Table::new("coverage", "Coverage and mutation", cells::ADEQUACY.into(), vec![cells::adequacy(&whole)]),
        Table::new("funnel", "Weak and strong mutation", cells::FUNNEL.into(), funnels),
        Table::new("by-operator", "By operator", by_operator.into(), coverage("Operator", &operators)),
        Table::new("coupling", "Coupling to faults", cells::coupling_note(), couplings),
    ];
    tables.retain(|table| !table.columns.is_empty());
    let shown = tables.iter().take(2).map(markdown::titled_table).join("\n");
    tables.extend(subsumption::tables(subject, &graph, MOST_TESTS));
    let diagram = SubsumptionDiagram::new(&graph, subject.mutants.as_deref().unwrap_or_default());
    let figure =
        |(svg, caption)| Figure { name: "subsumption".into(), title: "The subsumption graph".into(), caption, svg };
    let report = Report {
        title: format!("{TITLE}{name}"),
        answer: Answer {
            findings: finding(&whole).into_iter().collect(),
            figure: coverage_figure(&whole)?,
            ..Answer::default()
        },
        warnings: warnings(subject),
        summary: subject.manifest.credit.iter().map(|credit| format!("The data is by {credit}")).collect(),
        links: vec![(
            SURVIVORS,
            format!("Surviving mutants: {}", adequacy.outcomes.iter().filter(|outcome| outcome.is_survivor()).count()),
        )],
        tables,
        figures: diagram.svg().map(figure).into_iter().collect(),
        appendix: (!classes.is_empty())
            .then(|| Table::new("by-class", "By class", String::new(), coverage("Class", &classes)))
            .into_iter()
            .collect(),
        ..Report::default()
    };
    contents.publish(folder, |fresh| {
        files::write(&fresh.join(REPORT), html::page(&report))?;
        files::write(
            &fresh.join(SURVIVORS),
            html::page(&survivors::page(subject, &adequacy.outcomes, sources, REPORT)),
        )?;
        files::write(&fresh.join(GRAPH), diagram.dot())?;
        let mut tables = report.tables.iter().chain(&report.appendix);
        tables.try_for_each(|table| files::write(&fresh.join(format!("{}.csv", table.name)), csv::table(table)?))
    })?;
    Ok((shown, folder.join(REPORT)))
}

/// The page is the report's manifest: each of its tables has a CSV file.
fn files_in(folder: &Path) -> Vec<String> {
    let page = files::read_text(&folder.join(REPORT)).ok().filter(|page| page.contains(&format!("<title>{TITLE}")));
    let Some(page) = page else { return Vec::new() };
    let tables = html::table_names(&page).map(|name| format!("{name}.csv"));
    tables.chain([REPORT, SURVIVORS, GRAPH].map(String::from)).collect()
}

/// A subject's measures by top-level class, and by mutation operator.
struct Breakdown<'a> {
    classes: Vec<(&'a str, AdequacyMeasures)>,
    operators: Vec<(&'a str, AdequacyMeasures)>,
}

#[derive(Default)]
struct MethodsAndMutants {
    methods: Vec<usize>,
    mutants: Vec<usize>,
}

impl<'a> Breakdown<'a> {
    fn of(subject: &'a Subject, adequacy: &Adequacy) -> Self {
        let mut classes: BTreeMap<&str, MethodsAndMutants> = BTreeMap::new();
        let mut operators: BTreeMap<&str, MethodsAndMutants> = BTreeMap::new();
        if let Some(program) = &subject.program {
            for (at, method) in program.methods.iter().enumerate() {
                classes.entry(method.top_level_class()).or_default().methods.push(at);
            }
            for (at, mutant) in subject.mutants.iter().flatten().enumerate() {
                let method = program.method_of(mutant.nodes[0]) as usize;
                classes.entry(program.methods[method].top_level_class()).or_default().mutants.push(at);
                let of_operator = operators.entry(&mutant.operator).or_default();
                of_operator.methods.push(method);
                of_operator.mutants.push(at);
            }
        }
        let measured = |groups: BTreeMap<&'a str, MethodsAndMutants>| {
            let named = groups.into_iter().filter(|(name, _)| !name.is_empty());
            named
                .map(|(name, group)| (name, adequacy.measure(group.methods.into_iter().unique(), group.mutants)))
                .collect()
        };
        Self { classes: measured(classes), operators: measured(operators) }
    }
}

fn finding(measures: &AdequacyMeasures) -> Option<String> {
    let (mutants, score) = (&measures.mutants, 100.0 * measures.mutants.share()?);
    let lines = measures.lines.share().map(|share| format!(" They run {:.1}% of the lines.", 100.0 * share));
    Some(format!(
        "The tests kill {} of {} mutants, which is {score:.1}%.{}",
        mutants.met,
        mutants.all,
        lines.unwrap_or_default()
    ))
}

/// `None` if nothing was measured.
fn coverage_figure(measures: &AdequacyMeasures) -> Result<Option<Figure>> {
    let row = |(heading, share): (&str, Option<f64>)| {
        let value = Estimate { mean: 100.0 * share?, interval: None, families: 1 };
        let bar = Bar { value, text: format!("{:.1}", value.mean), paper: None };
        Some((heading.trim_end_matches(" (%)").to_owned(), vec![Some(bar)]))
    };
    let rows = cells::coverage_shares(measures).into_iter().filter_map(row).collect_vec();
    if rows.is_empty() {
        return Ok(None);
    }
    let bars = Bars { axis: "Coverage (%)".into(), series: vec![String::new()], rows, threshold: None };
    let svg = ChartPainter { styles: MethodStyles::default(), label: None }.svg(&Chart::Bars(bars))?;
    let caption =
        "How much the tests cover, by each measure. Mutation coverage is the share of mutants that they kill.";
    Ok(Some(Figure { name: "coverage".into(), title: "Coverage".into(), caption: caption.into(), svg }))
}

fn warnings(subject: &Subject) -> Vec<String> {
    let (manifest, mutants) = (&subject.manifest, subject.mutants.as_ref().map_or(0, Vec::len));
    let left =
        manifest.tallies.get("mutants").and_then(|outcomes| outcomes.get("not sampled")).filter(|&&left| left > 0);
    let unobserved = "Infection, equivalence, and branch, condition and def-use coverage were not observed. `firstfail collect` \
        observes them, and with --amend adds them to a subject that it made.";
    let warnings = [
        left.map(|left| format!("The mutants are a sample: {mutants} of {}.", mutants + left)),
        subject.mutant_analyses.is_empty().then(|| unobserved.into()),
        manifest.first_killer_only.then(|| {
            "Only each mutant's first killer is known, so subsumption and coupling cannot be computed.".into()
        }),
    ];
    warnings.into_iter().flatten().collect()
}
