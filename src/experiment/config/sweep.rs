//! Expands one `[[runs]]` table into the names of methods.

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use rand::seq::index;

use super::study_file::RunConfig;
use crate::episode::Setting;
use crate::formats::toml_file::TomlFile;
use crate::prioritize::Catalogue;
use crate::support::names::Located;
use crate::support::seed;

const LARGEST_GRID: usize = 1_000_000;

pub fn method_names(
    run: &RunConfig,
    number: usize,
    setting: Setting,
    file: &TomlFile,
    catalogue: &Catalogue,
) -> Result<Vec<Located<String>>> {
    ensure!(
        !run.methods.is_empty(),
        "{}: `methods` is empty; name at least one",
        file.place(&[&"runs", &number, &"methods"])
    );
    let mut names = Vec::new();
    for method in file.each(&run.methods, &[&"runs", &number, &"methods"]) {
        catalogue.resolve(&method, setting)?;
        // Each suffix is tried alone first, so that an error points at its own line.
        let checked = |suffix: String, place: String| {
            catalogue.resolve(&Located { value: format!("{}{suffix}", method.value), place }, setting).map(|_| suffix)
        };
        let mut axes = Vec::new();
        for (key, values) in &run.sweep {
            let place = file.place(&[&"runs", &number, &"sweep", key]);
            ensure!(!values.is_empty(), "{place}: `{key}` has no values; give some, or remove it");
            let suffix = |value: &toml::Value| {
                format!("/{key}={}", value.as_str().map_or_else(|| value.to_string(), String::from))
            };
            axes.push(
                values
                    .iter()
                    .map(suffix)
                    .unique()
                    .map(|suffix| checked(suffix, place.clone()))
                    .collect::<Result<Vec<_>>>()?,
            );
        }
        let mut ablations = vec![String::new()];
        for ablation in file.each(&run.ablations, &[&"runs", &number, &"ablations"]) {
            ablations.push(checked(format!("/{}", ablation.value), ablation.place)?);
        }
        let points = points(&axes, run.trials).with_context(|| file.place(&[&"runs", &number, &"trials"]))?;
        for (point, ablation) in points.iter().cartesian_product(&ablations) {
            names.push(Located { value: format!("{}{point}{ablation}", method.value), place: method.place.clone() });
        }
    }
    Ok(names)
}

/// The whole grid, or a fixed random sample of it: the same for every method of the run.
fn points(axes: &[Vec<String>], trials: Option<usize>) -> Result<Vec<String>> {
    let size =
        axes.iter().try_fold(1_usize, |size, axis| size.checked_mul(axis.len())).filter(|&size| size <= LARGEST_GRID);
    let size = size.with_context(|| format!("the sweep has over {LARGEST_GRID} points; give fewer values"))?;
    ensure!(trials != Some(0), "`trials` is 0; give at least 1");
    let chosen = index::sample(&mut seed::stream(0, &["sweep"]), size, trials.unwrap_or(size).min(size));
    let point = |mut number: usize| {
        let values = axes.iter().rev().map(|axis| {
            let value = axis[number % axis.len()].as_str();
            number /= axis.len();
            value
        });
        values.collect_vec().into_iter().rev().collect()
    };
    Ok(chosen.into_iter().sorted().map(point).collect())
}
