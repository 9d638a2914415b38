//! One run of the suite on the unchanged program, with probes for infection and def-use.

use std::collections::HashMap;
use std::time::Duration;

use anyhow::{Result, ensure};
use itertools::Itertools;

use super::decisions;
use super::runner::MutantRunner;
use crate::collect::java::events::TestResult;
use crate::collect::java::tsv;
use crate::collect::logged;
use crate::subject::{CoverageGoals, MutantAnalysis, Subject, TestIndex};
use crate::support::files;
use crate::support::progress::Progress;

/// A probe at every use of a variable slows a test down.
const SLOWDOWN: u64 = 30;

pub fn run(runner: &MutantRunner, subject: &Subject) -> Result<(Vec<MutantAnalysis>, Vec<CoverageGoals>)> {
    let (project, mutants) = (runner.project, subject.mutants.as_deref().unwrap_or_default());
    let methods = subject.program.as_ref().map_or(&[][..], |program| &program.methods);
    files::write(&runner.folder.join("classes.txt"), methods.iter().map(|method| &method.class).unique().join("\n"))?;
    let mut command = project.helper(&[], "firstfail.mutant.MutantAnalysisMain")?;
    command.arg(&runner.folder).args([&project.build.pom.classes, &mutants.len().to_string()]);
    logged::run(command, &runner.folder.join("scrutiny.log"))?;
    let facts = tsv::read(&runner.folder.join("facts.tsv"))?;
    let probes = facts.last().map_or(Ok(0), |row| row.number(1))?;
    let (mut infecting, was_hit) = run_probes(runner, mutants.len(), probes)?;

    let (mut analyses, mut goals) = (vec![MutantAnalysis::default(); mutants.len()], decisions::goals(subject));
    let positions: HashMap<_, _> =
        methods.iter().map(|method| (method.class.as_str(), method.signature.as_str())).zip(0..).collect();
    for row in &facts {
        match row.text(0) {
            "mutant" => {
                let analysis = &mut analyses[row.number::<usize>(1)?];
                (analysis.is_equivalent, analysis.change) = (row.number(2)?, row.text(3).into());
            }
            "observed" => {
                let mutant: usize = row.number(1)?;
                analyses[mutant].infecting = Some(infecting[mutant].drain(..).sorted().dedup().collect());
            }
            "def-uses" => {
                // Traces leave class initializers out, so their goals are left out too.
                if let Some(&method) =
                    positions.get(&(row.text(1), row.text(2))).filter(|_| row.text(2) != "<clinit>()V")
                {
                    let method_goals: &mut CoverageGoals = &mut goals[method];
                    method_goals.def_uses = row.numbers::<usize>(3)?.into_iter().map(|probe| was_hit[probe]).collect();
                }
            }
            _ => {}
        }
    }
    Ok((analyses, goals))
}

/// The tests that hit each mutant's probe, and whether any test hit each probe.
fn run_probes(runner: &MutantRunner, mutants: usize, probes: usize) -> Result<(Vec<Vec<TestIndex>>, Vec<bool>)> {
    let project = runner.project;
    let (mut infecting, mut was_hit) = (vec![Vec::new(); mutants], vec![false; probes]);
    let mut worker = runner.suite.worker(project, runner.test_classes, &[format!("-Dfirstfail.nodes={probes}")])?;
    let roots = runner.roots.iter().copied().unique().collect_vec();
    let (progress, mut passed) = (Progress::new(&project.label("infection"), roots.len()), 0);
    let limit = Duration::from_secs(SLOWDOWN * u64::from(project.options.test_timeout));
    for root in roots {
        worker.load(Some(&runner.folder.join("probed")))?;
        let mut test = None;
        for event in worker.ask("trace", std::slice::from_ref(root), |_| limit)?.events {
            if let Some(result) = TestResult::of(&event) {
                test = runner.positions.get(result.unique_id).copied();
                passed += usize::from(test.is_some() && result.has_passed());
            } else if let Some(test) = test.filter(|_| event.text(0) == "trace") {
                for probe in event.numbers::<usize>(1)?.into_iter().step_by(2) {
                    was_hit[probe] = true;
                    infecting.get_mut(probe).into_iter().for_each(|tests| tests.push(test));
                }
            }
        }
        progress.step();
    }
    let failed = runner.roots.len().saturating_sub(passed);
    ensure!(passed > 0, "no test passes with the probes for infection; collect with --mutants 0, and report this");
    if failed > 0 {
        eprintln!("warning: {failed} tests do not pass with probes, so infection and def-use may be undercounted");
    }
    Ok((infecting, was_hit))
}
