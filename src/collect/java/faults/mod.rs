//! The `reverted` and `sstubs` datasets: edits of the source, labelled by running the tests.

mod candidate;
mod earlier;
mod labeller;
mod reverted;
mod sstubs;

use anyhow::Result;

pub use candidate::Candidate;
pub use labeller::Label;

use super::bytecode::Bytecode;
use super::project::Project;
use super::tracing::Traced;
use labeller::Labeller;

pub type Tried = Vec<(Candidate, Label)>;

/// Every candidate that was tried, by dataset.
pub fn label(project: &Project, bytecode: &Bytecode, traced: &Traced) -> Result<[(&'static str, Tried); 2]> {
    let covered = traced.covered_nodes(bytecode.program.nodes.len());
    let list = |dataset: &str, arguments: &dyn Fn() -> Result<Vec<String>>| {
        let mut candidates = candidate::list(project, &bytecode.program, dataset, arguments)?;
        candidates.retain(|candidate| candidate.nodes.iter().any(|&node| covered[node as usize]));
        anyhow::Ok(candidates)
    };
    let options = project.options;
    let mut labeller = Labeller::new(project, bytecode, traced)?;

    let mut reverted = Vec::new();
    if options.reverts != Some(0) {
        project.workspace.reset_unless_made_from("reverted", &options.earlier.join("\n"))?;
        let candidates = list("reverted", &|| earlier::releases(project))?;
        let label = |candidate: &Candidate| labeller.label("reverted", candidate);
        reverted = reverted::search(candidates, options.reverts, options.seed, &project.label("reverted"), label)?;
    }
    let mut sstubs = Vec::new();
    if options.sstubs > 0 {
        let candidates =
            list("sstubs", &|| Ok([vec![options.seed.to_string()], project.build.javac_options()?].concat()))?;
        let label = |candidate: &Candidate| labeller.label("sstubs", candidate);
        sstubs = sstubs::search(candidates, options.sstubs, options.seed, &project.label("sstubs"), label)?;
    }
    Ok([("reverted", reverted), ("sstubs", sstubs)])
}
