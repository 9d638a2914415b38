//! Names the places that a runner reports as the functions that a diff names.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use anyhow::Result;
use itertools::Itertools;

use super::recorded::RecordedCoverage;
use crate::formats::{definitions, test_id};
use crate::repository::Repository;
use crate::runners::{Events, Outcome, Place};
use crate::subject::Method;
use crate::subject::commits::Function;

/// Of the tests that passed. One that failed has stopped short of what it usually touches.
pub fn coverage_of_run(events: &Events, repository: &Repository) -> Result<RecordedCoverage> {
    let mut coverage = RecordedCoverage::default();
    if events.coverage.by_test.is_empty() {
        return Ok(coverage);
    }
    let functions = functions_at(&events.coverage.places.iter().collect_vec(), repository)?;
    let has_passed = events.results.iter().map(|test| (&test.id, test.outcome == Outcome::Passed));
    let has_passed = has_passed.into_grouping_map().min();
    let by_test: BTreeMap<_, _> = events.coverage.by_test.iter().collect();
    for (id, places) in by_test.into_iter().filter(|(id, _)| has_passed.get(id) == Some(&true)) {
        coverage.set(id, places.iter().unique().filter_map(|&place| functions[place].as_ref()));
    }
    Ok(coverage)
}

fn functions_at(places: &[&Place], repository: &Repository) -> Result<Vec<Option<Function>>> {
    let sources = repository.files()?.into_iter().filter(|path| definitions::is_source(path));
    let by_stem = sources.into_group_map_by(|path| Path::new(path).file_stem().unwrap_or_default().to_owned());
    let mut outlines = HashMap::new();
    let function_at = |place: &&Place| match place {
        Place::DataFile(file) => Some(Function { file: file.clone(), name: String::new() }),
        Place::Line { file, line } => {
            let outline = outlines.entry(file.clone()).or_insert_with(|| outline(file, &repository.source(file)));
            let (_, name) = outline.iter().find(|(lines, _)| lines.contains(line))?;
            Some(Function { file: file.clone(), name: name.clone() })
        }
        Place::Method { class, name } => {
            let path = test_id::top_class(class).replace('.', "/");
            let file_of = |path: &str| {
                let files = by_stem.get(Path::new(path).file_name()?)?;
                let in_package = files.iter().find(|file| Path::new(file).with_extension("").ends_with(path));
                in_package.or(files.iter().exactly_one().ok())
            };
            // Kotlin's functions outside classes are in a class that is named after their file.
            let file = file_of(&path).or_else(|| file_of(path.strip_suffix("Kt")?))?.clone();
            let signature = name.strip_prefix("lambda$").and_then(|rest| rest.split('$').next()).unwrap_or(name).into();
            let method = Method { file, class: class.clone(), signature, class_statements: None };
            Some(Function { name: name_in_source(&method)?, file: method.file })
        }
    };
    Ok(places.iter().map(function_at).collect())
}

/// The lines and the name of each function. A nested one comes after the function around it.
fn outline(path: &str, source: &str) -> Vec<(std::ops::Range<u32>, String)> {
    let all = definitions::parse(path, source);
    let functions = all.iter().positions(|definition| definition.is_function);
    functions.map(|at| (all[at].lines.clone(), definitions::path_of(&all, at).join("."))).collect()
}

/// As a [`Function`] is named. A constructor has the name of its class, and code outside functions has no name.
pub(super) fn name_in_source(method: &Method) -> Option<String> {
    let classes = match method.file.strip_suffix(".py") {
        Some(module) => method.class.split('.').skip(module.trim_end_matches("/__init__").split('/').count()).collect(),
        None => method.class.rsplit('.').next()?.split_terminator('$').collect_vec(),
    };
    let name = match method.name() {
        "" => return None,
        "<init>" => *classes.last()?,
        name => name.split('.').next()?,
    };
    Some(classes.iter().chain([&name]).join("."))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_method_is_named_as_its_source_names_it() {
        for (file, class, signature, expected) in [
            ("shop/Cart.java", "shop.Cart$Line", "total()I", Some("Cart.Line.total")),
            ("shop/Cart.java", "shop.Cart", "<init>()V", Some("Cart.Cart")),
            ("shop/cart.py", "shop.cart.Cart.Line", "total.inner(self)", Some("Cart.Line.total")),
            ("shop/__init__.py", "shop.Cart", "__init__(self)", Some("Cart.__init__")),
            ("shop/cart.py", "", "total(cart)", Some("total")),
            ("shop/cart.py", "shop.cart.Cart", "(body)", None),
        ] {
            let (file, class, signature) = (file.into(), class.into(), signature.into());
            assert_eq!(name_in_source(&Method { file, class, signature, class_statements: None }).as_deref(), expected);
        }
    }
}
