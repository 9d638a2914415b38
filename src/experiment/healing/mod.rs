//! The healing study: real suites in random orders, healed by each method.

mod faults;
mod messages;
mod oracle;
mod site;
mod study;
mod training;
mod trial;

use std::path::Path;

use anyhow::Result;
use itertools::Itertools;

pub use study::Study;

use crate::heal::reading::Classifier;
use crate::output::folder::Contents;
use crate::record::folder::MANIFEST;
use crate::record::healing::{self as record, Manifest, Record};
use crate::report::healing;
use crate::support::progress::Progress;
use crate::support::{files, workers};
use site::{Site, Workshop};

const STUDY: Contents = Contents { name: "healing study", manifest: MANIFEST, listed_in: &healing::files_in };

/// Gives the first table, for the terminal.
pub fn run(study: &Study, out: &Path, threads: usize) -> Result<String> {
    STUDY.check(out, healing::all_files())?;
    files::prepare_folder(out, "--out")?;
    let (plan, workshop) = (&study.healing, Workshop::new(study)?);
    let classifier = Classifier::loaded(&plan.model)?;
    let messages = messages::classed(study, &classifier)?;
    let prepare =
        |projects| workers::map(&<[_]>::iter(projects).collect_vec(), threads, |project| Site::new(&workshop, project));
    let (training, unseen) = (prepare(&plan.training)?, prepare(&plan.unseen)?);
    let knowledge = training::train(plan, &training, &classifier, threads)?;
    let progress = Progress::new("Healing", unseen.iter().map(|site| site.runs).sum());
    let trials = workers::map(&unseen, threads, |site| trial::run(plan, site, &knowledge, &classifier, &progress))?;
    let manifest = Manifest {
        format_version: record::FORMAT_VERSION,
        kind: record::KIND.into(),
        title: study.title.clone(),
        is_quick: study.is_quick,
        firstfail: env!("CARGO_PKG_VERSION").into(),
        seed: plan.seed,
        model: plan.model.clone(),
        requirements: plan.requirements.clone(),
        training: training.iter().map(Site::described).collect(),
        unseen: unseen.iter().map(Site::described).collect(),
        paper: plan.paper.clone(),
        checksums: Default::default(),
    };
    let (scores, culprits, faults): (Vec<_>, Vec<_>, Vec<_>) = trials.into_iter().multiunzip();
    let mut record =
        Record { manifest, scores: scores.concat(), culprits: culprits.concat(), faults: faults.concat(), messages };
    let (shown, _) = STUDY.publish(out, |fresh| {
        record.save(fresh)?;
        files::write(&fresh.join(record::AGENT), serde_json::to_vec(&knowledge)?)?;
        healing::write(&record, fresh)
    })?;
    Ok(shown)
}
