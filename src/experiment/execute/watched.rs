//! Watches the files of methods from outside firstfail. No key can hold all of them, since what a program reads is
//! known only once it has run.

use std::path::Path;

use anyhow::{Context, Result};
use itertools::Itertools;

use crate::plugin::{ExternalProgram, RecordedInputs};
use crate::prioritize::ExternalMethod;

/// A user's program, or a folder of precomputed orders.
pub struct WatchedMethod {
    pub name: String,
    pub entrant: ExternalMethod,
}

impl WatchedMethod {
    fn program(&self) -> Option<&ExternalProgram> {
        self.entrant.program()
    }

    pub(super) fn can_be_cached(&self) -> bool {
        self.program().is_none_or(ExternalProgram::can_be_cached)
    }

    /// What it has read so far. `None` if that is not wholly known, or if a file was edited meanwhile, and then its
    /// output must not be cached.
    pub(super) fn inputs(&self) -> Option<RecordedInputs> {
        let inputs = self.program().map(|program| program.reads.so_far()).unwrap_or_default();
        (self.can_be_cached() && self.entrant.changed_file().is_none()).then_some(inputs)
    }

    /// Whether an output of those inputs can be reused.
    pub(super) fn accepts(&self, stored: Option<&RecordedInputs>) -> bool {
        let Some(stored) = stored else { return false };
        self.can_be_cached() && self.program().is_none_or(|program| program.reads.accept(stored))
    }

    /// The inputs that are no longer as they were.
    pub(super) fn changes_since(&self, stored: &RecordedInputs) -> Vec<String> {
        self.program().map(|program| program.reads.differences(stored)).unwrap_or_default()
    }

    /// A file of its own that is not here as it was on the machine which had those inputs.
    pub(super) fn differing_file(&self, stored: &RecordedInputs) -> Option<String> {
        Some(self.program()?.reads.differing_file(stored)?.display().to_string())
    }

    pub(super) fn note_if_uncached(&self) -> Option<String> {
        (self.program()?.declaration.is_ok() && !self.can_be_cached()).then(|| {
            format!(
                "`{}` runs every time, since it does not report all that it reads; to cache it, list its files in `files`",
                self.name
            )
        })
    }

    /// Refuses a program that does not answer. Otherwise gives a line on the files that the cache watches, if any.
    pub(super) fn check(&self) -> Result<Option<String>> {
        let (name, Some(program)) = (&self.name, self.program()) else { return Ok(None) };
        program.declaration.clone().with_context(|| format!("every row of `{name}` would fail"))?;
        let at_start = program.reads.at_start();
        let read = at_start.own_files().map(|(path, _)| path.display().to_string());
        let read = read.filter(|path| !path.contains(".dist-info"));
        let files = program.tracked_files.checksums.keys().cloned().chain(read).unique().join(", ");
        let more = program.reads.is_complete().map_or("", |_| ", its packages, and whatever else it reads");
        Ok(self.can_be_cached().then(|| format!("`{name}` runs again on a change to: {files}{more}")))
    }
}

/// A sentence on the first file that was edited during the run, among those that `counts`.
pub(super) fn edited_file(methods: &[WatchedMethod], counts: fn(&Path) -> bool) -> Option<String> {
    methods.iter().find_map(|method| {
        let path = method.entrant.changed_file().filter(|path| counts(path))?;
        Some(format!(
            "{} of `{}` changed during the run; if the program writes it, let it write under $FIRSTFAIL_SCRATCH",
            path.display(),
            method.name
        ))
    })
}
