//! Finds and checks the subjects that `[mutation]` names besides those that are ranked.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};

use crate::experiment::config::sources;
use crate::experiment::config::study_file::MutationConfig;
use crate::experiment::plan::{Plan, StudySubject};
use crate::formats::toml_file::TomlFile;
use crate::mutation::prediction;
use crate::support::names::Located;

#[derive(Default)]
pub struct ExtraSubjects {
    /// They are analysed, and not ranked.
    pub others: Vec<PathBuf>,
    pub earlier: Vec<EarlierRelease>,
}

pub struct EarlierRelease {
    pub path: PathBuf,
    /// The position in the plan of the subject that it is a release of.
    pub later: usize,
}

impl ExtraSubjects {
    /// There are none in a run on only some of the study's subjects, or on others.
    pub fn find(config: &MutationConfig, file: &TomlFile, plan: &Plan) -> Result<Self> {
        if !plan.has_all_subjects() {
            return Ok(Self::default());
        }
        let others = expand("others", &config.others, file)?;
        // Loading what is no subject gives the error that says so.
        for other in others.iter().filter(|other| sources::stamp(&other.value).is_none()) {
            sources::load_subject(&other.value).context(other.place.clone())?;
        }
        let earlier = expand("earlier", &config.earlier, file)?.into_iter().map(|path| earlier_release(path, plan));
        Ok(Self {
            others: others.into_iter().map(|other| other.value).collect(),
            earlier: earlier.collect::<Result<_>>()?,
        })
    }
}

/// The subjects that the names under that key stand for.
fn expand(key: &str, names: &[String], file: &TomlFile) -> Result<Vec<Located<PathBuf>>> {
    let mut found = Vec::new();
    for name in file.each(names, &[&"mutation", &key]) {
        let paths = sources::subjects_at(&sources::beside(&file.path, &name.value)).context(name.place.clone())?;
        found.extend(paths.into_iter().map(|value| Located { value, place: name.place.clone() }));
    }
    Ok(found)
}

fn earlier_release(Located { value: path, place }: Located<PathBuf>, plan: &Plan) -> Result<EarlierRelease> {
    let earlier = sources::load_subject(&path).context(place.clone())?;
    if let Some(lack) = prediction::missing_evidence(&earlier) {
        bail!("{place}: it has no {lack}; measure it with `firstfail collect`");
    }
    let family = &earlier.manifest.family;
    let is_later = |subject: &StudySubject| subject.manifest.family == *family && !subject.record.lockbox;
    let later = plan.subjects.iter().position(is_later);
    let later =
        later.with_context(|| format!("{place}: no development subject is of its family, `{family}`; add one"))?;
    ensure!(
        plan.subjects[later].manifest.checksums != earlier.manifest.checksums,
        "{place}: it is the subject to predict; name another release"
    );
    Ok(EarlierRelease { path, later })
}
