//! Orders one subject's tests, outside any study.

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use rayon::prelude::*;

use super::member::Classes;
use super::{catalogue, replay};
use crate::episode::{Cut, Diff, Project, Setting, Training};
use crate::names::Located;
use crate::prioritize::Order;
use crate::subject::bundled;
use crate::workers;

/// A learned method is first trained on the bundled subjects of other families.
pub fn order_one(project: &Project, method: &str, diff: Option<&Diff>, ties_first: bool, seed: u64) -> Result<Order> {
    let setting = match diff {
        _ if !project.history.is_empty() => Setting::History,
        Some(_) => Setting::CHANGE,
        None => Setting::Blind,
    };
    let mut method =
        catalogue::tuned()?.catalogue.resolve(&Located { value: method.into(), place: "--method".into() }, setting)?;
    method.check_setting(setting, "give one with --diff")?;
    ensure!(
        !method.is_optimal(),
        "`{}` needs the outcome, so it is only a row of a study; choose another method",
        method.name
    );
    // `random` is nothing but ties, and would otherwise give the suite's own order.
    method.ties_first |= ties_first && method.base != "random";
    let ties = &method.ties(project.evidence.tests, seed, 0);
    if let Some(need) = method.lacks(project.evidence.available()) {
        bail!(
            "`{}` is not applicable to {}: it needs {}; choose another method",
            method.name,
            project.name(),
            need.name()
        );
    }
    if let Some(order) = replay::next_order(&method, project, ties, seed) {
        return Ok(order);
    }
    let mut training = None;
    if method.training_key().is_some() {
        let load = |name: &str| Ok(Project::new(bundled::load(name)?, Cut::default()));
        let bundle: Vec<Project> = bundled::names().into_par_iter().map(load).collect::<Result<_>>()?;
        let classes = Classes::of(project);
        let others = bundle.iter().filter(|other| {
            other.manifest.family != project.manifest.family && !Classes::of(other).mostly_shared_with(&classes)
        });
        let others = others.collect_vec();
        eprintln!("Training {} on {} bundled subjects of other families", method.name, others.len());
        training = Some(
            Training::new(&others, method.ablation, diff.is_some(), seed).context("there is nothing to train on")?,
        );
    }
    let evidence = project.evidence.ablated(method.ablation);
    let mut orders = workers::map(&[training], 1, |training| {
        let trained = training.as_ref().and_then(|training| method.train(training));
        let model = trained.and_then(|trained| method.restore(&trained.epochs[trained.best]));
        Ok(method.read(&evidence, model.as_deref(), ties, diff.is_some())(diff))
    })?;
    Ok(orders.remove(0))
}
