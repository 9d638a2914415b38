//! The page of surviving mutants, by file and line.

use std::path::Path;

use itertools::Itertools;

use crate::mutation::adequacy::MutantOutcome;
use crate::report::document::Report;
use crate::report::table::{Cell, Table};
use crate::subject::{Method, Node, Subject};
use crate::support::text;

/// Where a project's folder may keep its sources.
const ROOTS: [&str; 5] = ["", "src/main/java", "src", "src/java", "source"];

fn advice(outcome: MutantOutcome) -> &'static str {
    match outcome {
        MutantOutcome::Equivalent => "equivalent: no test can kill it",
        MutantOutcome::Unreached => "not reached: write a test that runs it",
        MutantOutcome::Uninfected => "not infected: try other inputs",
        MutantOutcome::Unpropagated => "infected: check more of the result",
        _ => "survived",
    }
}

fn lines_of(sources: Option<&Path>, file: &str) -> Vec<String> {
    // A subject may come from anyone, so its paths stay inside the folder.
    let is_inside = Path::new(file).components().all(|part| matches!(part, std::path::Component::Normal(_)));
    let read = |folder: &Path| ROOTS.iter().find_map(|root| std::fs::read(folder.join(root).join(file)).ok());
    let bytes = sources.filter(|_| is_inside).and_then(read).unwrap_or_default();
    text::lossy(&bytes).lines().map(|line| line.trim().into()).collect()
}

/// A mutant that no test kills, with where it is.
struct Survivor<'a> {
    method: &'a Method,
    node: Node,
    mutant: usize,
}

/// `report_file` is the page to link back to.
pub(super) fn page(
    subject: &Subject,
    outcomes: &[MutantOutcome],
    sources: Option<&Path>,
    report_file: &'static str,
) -> Report {
    let mutants = subject.mutants.as_deref().unwrap_or_default();
    let locate = |mutant: usize| {
        let program = subject.program.as_ref()?;
        let node = program.nodes[mutants[mutant].nodes[0] as usize];
        Some(Survivor { method: &program.methods[node.method as usize], node, mutant })
    };
    let survivors = outcomes.iter().positions(|outcome| outcome.is_survivor()).filter_map(locate);
    let by_file =
        survivors.sorted_by_key(|&Survivor { method, node, mutant }| (&method.file, node.line, mutant)).collect_vec();
    let text = |text: &str| if text.is_empty() { Cell::Empty } else { Cell::text(text) };
    let mut unread = 0;
    let table = |(number, of_file): (usize, &[Survivor])| {
        let file = &of_file[0].method.file;
        let code = lines_of(sources, file);
        unread += usize::from(sources.is_some() && code.is_empty());
        let row = |&Survivor { method, node, mutant: at }: &Survivor| {
            let change = subject.mutant_analyses.get(at).map_or(&mutants[at].operator, |analysis| &analysis.change);
            vec![
                ("Line", Cell::count_if_any(node.line as usize)),
                ("Method", text(method.name())),
                ("Code", text(code.get((node.line as usize).wrapping_sub(1)).map_or("", String::as_str))),
                ("Change", text(change)),
                ("State", Cell::text(advice(outcomes[at]))),
                ("Tests that reach it", Cell::count_if_any(mutants[at].covering.len())),
                ("Mutant", Cell::text(&mutants[at].id)),
            ]
        };
        let title = if file.is_empty() { "In no known file" } else { file };
        Table::new(&number.to_string(), title, String::new(), of_file.iter().map(row).collect())
    };
    let tables = by_file.chunk_by(|a, b| a.method.file == b.method.file).enumerate().map(table).collect_vec();
    let warning = (unread > 0)
        .then(|| format!("{unread} of {} files are not in --sources, so their code is not shown.", tables.len()));
    warning.iter().for_each(|warning| eprintln!("warning: {warning}"));
    Report {
        title: format!("Surviving mutants of {}: {}", subject.manifest.name, by_file.len()),
        warnings: warning.into_iter().collect(),
        links: vec![(report_file, "The mutation report".into())],
        tables,
        ..Report::default()
    }
}
