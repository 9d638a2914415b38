//! Orders one subject's tests, outside any study.

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use rayon::prelude::*;

use super::{catalogue, subjects, workers};
use crate::episode::{Cut, Diff, Project, Training};
use crate::names::Located;
use crate::prioritize::{Order, Ties, Trained};
use crate::subject::bundled;

/// A learned method is first trained on the bundled subjects of other families.
pub fn order_one(project: &Project, method: &str, diff: Option<&Diff>, ties: &Ties, seed: u64) -> Result<Order> {
    let method =
        catalogue::tuned()?.resolve(&Located { value: method.into(), place: "--method".into() }, diff.is_some())?;
    ensure!(diff.is_some() || !method.needs_diff(), "`{}` needs a diff; give one with --diff", method.name);
    if let Some(need) = method.lacks(&project.evidence) {
        bail!(
            "`{}` is not applicable to {}: it needs {}; choose another method",
            method.name,
            project.name(),
            need.name()
        );
    }
    let mut training = None;
    if method.training_key().is_some() {
        let load = |name: &str| Ok(Project::new(bundled::load(name)?, Cut::default()));
        let bundle: Vec<Project> = bundled::names().into_par_iter().map(load).collect::<Result<_>>()?;
        let others = bundle
            .iter()
            .filter(|other| other.manifest.family != project.manifest.family && !subjects::share_code(other, project));
        let others = others.collect_vec();
        eprintln!("Training {} on {} bundled subjects of other families", method.name, others.len());
        training = Some(
            Training::new(&others, method.ablation, diff.is_some(), seed).context("there is nothing to train on")?,
        );
    }
    let evidence = project.evidence.ablated(method.ablation);
    let mut orders = workers::map(&[training], 1, |training| {
        let trained = training.as_ref().and_then(|training| method.train(training));
        let model = trained.as_ref().map(Trained::model);
        Ok(method.read(&evidence, model, ties, diff.is_some())(diff))
    })?;
    Ok(orders.remove(0))
}
