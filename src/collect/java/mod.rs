//! Measures a Java project. The helpers that run inside its JVMs are in `jvm/`.

mod assemble;
mod build;
mod bytecode;
mod faults;
mod harness;
mod maven;
mod mutation;
mod project;
mod suite;
#[cfg(test)]
mod tests;
mod tools;
mod tracing;
mod tsv;
mod worker;

use anyhow::Result;

use super::workspace::Workspace;
use super::{Options, Stage};
use crate::files;
use crate::subject::{Subject, store};
use build::Source;
use project::Project;
use tools::Tools;

/// Measures and saves the subject; `None` when asked to stop after an earlier stage.
pub fn collect(options: &Options) -> Result<Option<Subject>> {
    store::check_destination(&options.out)?;
    let work = Workspace::location(options)?;
    let source = Source::identify(options, &work)?;
    let tools = Tools::find()?;
    let measuring =
        (&options.module, &options.exclude, &options.jvm_arg, options.repeats, options.test_timeout, options.seed);
    let inputs = format!("{} {} {} {measuring:?}", env!("CARGO_PKG_VERSION"), tools.jdk_version, source.fingerprint()?);
    let workspace = Workspace::open(work, &inputs)?;
    let stops_after = |stage| options.stop_after == Some(stage);

    let build = workspace.stage("build", || {
        eprintln!("Building {} in {}", options.source, workspace.root().display());
        source.build(&tools, &workspace, options.module.as_deref())
    })?;
    let harness = workspace.stage("harness", || harness::prepare(&tools, &workspace, &build))?;
    let project = Project { options, tools, workspace, build, harness };
    let bytecode = bytecode::analyse(&project)?;
    if stops_after(Stage::Build) {
        return Ok(None);
    }
    let suite = project.workspace.stage("durations", || suite::measure(&project, &bytecode.test_classes))?;
    if stops_after(Stage::Durations) {
        return Ok(None);
    }
    let mut traced = project.workspace.stage("traces", || tracing::trace(&project, &bytecode, suite))?;
    if stops_after(Stage::Traces) {
        return Ok(None);
    }
    let matrix =
        (options.mutants > 0).then(|| mutation::analyse(&project, &bytecode.program, &mut traced.suite)).transpose()?;
    if stops_after(Stage::Mutants) {
        return Ok(None);
    }
    let tried = faults::label(&project, &bytecode, &traced)?;

    let subject = assemble::subject(&project, bytecode, &traced, matrix.as_ref(), &tried);
    store::save(&subject, &options.out)?;
    if options.work.is_none() {
        files::remove_folder(project.workspace.root())?;
    }
    Ok(Some(subject))
}
