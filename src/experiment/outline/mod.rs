//! Checks the tables, figures and claims that a study asks for, and fills in what it leaves out.

mod items;
mod published;
mod scope;
mod usual;

use std::fmt::Display;

use anyhow::{Context, Result, bail};
use itertools::Itertools;

use super::sources;
use super::study::RawStudy;
use crate::formats::toml_file::TomlFile;
use crate::record::outline::{FigureKind, Item, Outline, TableKind};
use crate::report::mutation::claims::MutationClaims;
pub use scope::Scope;

pub fn complete(study: &RawStudy, file: &TomlFile, scope: &Scope) -> Result<Outline> {
    let mut outline = Outline { tables: study.tables.clone(), figures: study.figures.clone(), ..Outline::default() };
    if outline.tables.is_empty() && outline.figures.is_empty() {
        outline = usual::outline(scope, study.references.is_some());
    }
    outline.notes = study.notes.clone();
    items::complete(&mut outline, file, scope)?;
    let open = |name: &str, keys: &[&dyn Display]| {
        sources::read(&sources::beside(&file.path, name)).with_context(|| file.place(keys))
    };
    if let Some(name) = &study.claims {
        outline.claims = Some(published::claims(&open(name, &[&"claims"])?, scope)?);
    }
    if let Some(name) = &study.references {
        outline.references = Some(published::references(&open(name, &[&"references"])?, scope)?);
    }
    check_references(&outline, file)?;
    check_mutation(&outline, study, file)?;
    if let Some(name) = study.mutation.as_ref().and_then(|mutation| mutation.claims.as_ref()) {
        outline.mutation_claims = Some(MutationClaims::read(&open(name, &[&"mutation", &"claims"])?)?);
    }
    Ok(outline)
}

fn check_references(outline: &Outline, file: &TomlFile) -> Result<()> {
    let needs_references =
        |item: &Item<TableKind>| matches!(item.kind, TableKind::Agreement | TableKind::Misses | TableKind::References);
    if let Some(number) = outline.tables.iter().position(needs_references).filter(|_| outline.references.is_none()) {
        bail!(
            "{}: this kind needs other figures; name their file with `references`",
            file.place(&[&"tables", &number, &"kind"])
        );
    }
    Ok(())
}

fn check_mutation(outline: &Outline, study: &RawStudy, file: &TomlFile) -> Result<()> {
    let own = study.mutation.as_ref();
    let lack = |kind: TableKind| match kind {
        _ if !kind.is_of_mutation() => None,
        TableKind::MutationClaims if own.is_none_or(|own| own.claims.is_none()) => Some("`claims` under [mutation]"),
        TableKind::Releases if own.is_none_or(|own| own.earlier.is_empty()) => Some("`earlier` under [mutation]"),
        TableKind::Prediction | TableKind::PredictionByProject | TableKind::Releases
            if own.is_none_or(|own| own.models.is_empty()) =>
        {
            Some("`models` under [mutation]")
        }
        _ => own.is_none().then_some("a line [mutation]"),
    };
    let tables = outline.tables.iter().enumerate().map(|(number, item)| ("tables", number, item.kind));
    let figures = outline.figures.iter().positions(|item| item.kind == FigureKind::MutationCost);
    for (key, number, kind) in tables.chain(figures.map(|number| ("figures", number, TableKind::MutationCost))) {
        if let Some(lack) = lack(kind) {
            bail!("{}: this kind needs {lack}; add it", file.place(&[&key, &number, &"kind"]));
        }
    }
    Ok(())
}
