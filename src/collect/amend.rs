//! `--amend`: adds the mutant analysis to a subject that is already measured.

use anyhow::{Result, ensure};

use super::{Options, manifest_command};
use crate::subject::{Program, Subject, store};

/// `None` unless `--amend` is given.
pub fn load(options: &Options) -> Result<Option<Subject>> {
    options.amend.then(|| store::load(&options.out)).transpose()
}

/// Mutants and tests are found again by their positions, which holds only for the very same program.
pub fn check_program(subject: &Subject, built: &Program, options: &Options) -> Result<()> {
    ensure!(
        subject
            .program
            .as_ref()
            .is_some_and(|program| program.methods == built.methods && program.nodes == built.nodes),
        "{} was not measured from this build of {}; repeat the command in its manifest with --amend, or collect afresh",
        options.out.display(),
        options.source
    );
    Ok(())
}

pub fn save(subject: &mut Subject, options: &Options) -> Result<()> {
    let manifest = &mut subject.manifest;
    manifest.command = manifest.command.as_ref().map(|command| manifest_command::with_pairs(command, options.pairs));
    store::amend(subject, &options.out)
}
