//! `firstfail subsume`

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use itertools::Itertools;
use serde_json::json;

use super::terminal;
use crate::formats::order;
use crate::mutation::redundancy::{self, SubsumptionCounts};
use crate::mutation::second_order;
use crate::mutation::subsumption::{SubsumptionGraph, SubsumptionNode};
use crate::report::mutation::diagram::SubsumptionDiagram;
use crate::report::{markdown_section, mutation};
use crate::subject::Subject;
use crate::subject::sets;
use crate::{experiment, output};

const MOST_TESTS: usize = 10;

#[derive(Args)]
pub struct Options {
    /// A subject with a full kill matrix
    subject: PathBuf,
    /// Write the whole graph for Graphviz
    #[arg(long, value_name = "FILE")]
    dot: Option<PathBuf>,
    /// Draw the graph, or a part of a large one
    #[arg(long, value_name = "FILE")]
    svg: Option<PathBuf>,
    /// Write the ids of a minimal set of mutants, one a line
    #[arg(long, value_name = "FILE")]
    minimal: Option<PathBuf>,
    /// Score these of the subject's tests too, listed one a line
    #[arg(long, value_name = "FILE")]
    tests: Option<PathBuf>,
    /// Print one JSON object, with every list whole
    #[arg(long)]
    json: bool,
}

pub fn load_with_mutants(path: &Path) -> Result<Subject> {
    let subject = experiment::load_subject(path)?;
    ensure!(
        subject.mutants.as_ref().is_some_and(|mutants| !mutants.is_empty()),
        "{} has no mutants; collect it with --mutants above 0, or import a kill matrix",
        path.display()
    );
    Ok(subject)
}

pub fn run(options: &Options) -> Result<String> {
    let outputs = [("--dot", &options.dot), ("--svg", &options.svg), ("--minimal", &options.minimal)]
        .map(|(flag, path)| (flag, path.as_deref()));
    super::outputs::check(&outputs, options.tests.clone())?;
    let subject = load_with_mutants(&options.subject)?;
    if subject.manifest.first_killer_only {
        eprintln!(
            "warning: {} names only each mutant's first killer, so its killed mutants count as unknown; import a full matrix",
            options.subject.display()
        );
    }
    let (graph, mutants) = (SubsumptionGraph::of(&subject), subject.mutants.as_deref().unwrap_or_default());
    if let Some((flag, _)) = outputs.iter().find(|(_, path)| path.is_some() && graph.nodes.is_empty()) {
        bail!("no mutant of {} has known killers, so there is no graph; leave out {flag}", options.subject.display());
    }
    let (counts, ids) =
        (SubsumptionCounts::of(&subject, &graph), |all: &[usize]| all.iter().map(|&at| &mutants[at].id).collect_vec());
    let listed = options.tests.as_deref().map(|path| score_listed(path, &subject, &graph, &counts)).transpose()?;
    if options.dot.is_some() || options.svg.is_some() {
        let diagram = SubsumptionDiagram::new(&graph, mutants);
        options.dot.iter().try_for_each(|path| output::file::write(path, diagram.dot()))?;
        if let Some(path) = &options.svg {
            let (svg, caption) = diagram.svg().context("there is no graph to draw; leave out --svg")?;
            output::file::write(path, svg)?;
            eprintln!("{}: {caption}", path.display());
        }
    }
    let set = ids(&graph.minimal_set());
    options
        .minimal
        .iter()
        .try_for_each(|path| output::file::write(path, set.iter().map(|id| format!("{id}\n")).join("")))?;
    if !options.json {
        let tables =
            mutation::subsumption::tables(&subject, &graph, MOST_TESTS).iter().map(markdown_section).join("\n");
        let shown = |share: Option<f64>| share.map_or("unknown".into(), |share| format!("{:.1}%", 100.0 * share));
        let listed = listed.map(|ListedTests { tests, nodes, score }| {
            format!(
                "\nThe listed tests ({tests}) kill {nodes} of the {} minimal nodes: subsuming score {}, mutation score {}.\n",
                counts.minimal_nodes,
                shown(counts.subsuming_score(nodes)),
                shown(score)
            )
        });
        return Ok(terminal::markdown(&tables) + &listed.unwrap_or_default());
    }
    let mut all = json!(counts);
    all["mutation_score"] = json!(counts.mutation_score(counts.killed));
    all["subsuming_score"] = json!(counts.subsuming_score(counts.minimal_nodes));
    all["minimal_set"] = json!(set);
    all["minimal_node_mutants"] = graph.minimal().map(|node| json!(ids(&node.mutants))).collect();
    all["operators"] = json!(redundancy::operators(&subject, &graph));
    let sole = redundancy::sole_killers(&graph).into_iter();
    all["sole_killers"] =
        sole.map(|(test, killed)| (subject.tests[test as usize].id.clone(), json!(ids(killed)))).collect();
    all["second_order"] = json!(second_order::SecondOrderFindings::of(&subject, &graph));
    all["listed_tests"] = json!(listed.map(|ListedTests { tests, nodes, score }| {
        json!({ "tests": tests, "minimal_nodes": nodes, "subsuming_score": counts.subsuming_score(nodes), "mutation_score": score })
    }));
    Ok(format!("{all:#}\n"))
}

/// What the tests of `--tests` achieve.
#[derive(Clone, Copy)]
struct ListedTests {
    tests: usize,
    /// The minimal nodes that they kill.
    nodes: usize,
    /// Their mutation score.
    score: Option<f64>,
}

fn score_listed(
    path: &Path,
    subject: &Subject,
    graph: &SubsumptionGraph,
    counts: &SubsumptionCounts,
) -> Result<ListedTests> {
    let ids = subject.tests.iter().map(|test| test.id.clone()).collect_vec();
    let tests = order::read_some(path, &ids)?.into_iter().sorted().collect_vec();
    ensure!(!tests.is_empty(), "{} lists no test; write one a line", path.display());
    let is_killed = |node: &&SubsumptionNode| sets::shared(node.killers, &tests) > 0;
    let killed = graph.nodes.iter().filter(is_killed).map(|node| node.mutants.len()).sum();
    Ok(ListedTests {
        tests: tests.len(),
        nodes: graph.minimal().filter(is_killed).count(),
        score: counts.mutation_score(killed),
    })
}
