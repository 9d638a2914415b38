//! PIT's `mutations.xml` and `linecoverage.xml`, of any version.

mod mutations;

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Result, ensure};

use super::report_files::files_in;
use crate::formats::measurements::{CodeLocation, MeasuredMutant, Measurements};
use crate::formats::reading::{XmlEvent, XmlReader};
use crate::formats::test_name;
use mutations::MutationReader;
#[cfg(test)]
pub use mutations::split_test_names;
pub use mutations::{Mutation, count_finished, finished_mutations};

pub fn read(path: &Path, into: &mut Measurements) -> Result<()> {
    let files = files_in(path, &["mutations.xml", "linecoverage.xml"])?;
    ensure!(
        !files.is_empty(),
        "{} holds no mutations.xml; run PIT with -DoutputFormats=XML -DfullMutationMatrix -DexportLineCoverage",
        path.display()
    );
    let (mut blocks, mut full_matrix) = (Vec::new(), None);
    for file in &files {
        let (xml, root) = XmlReader::open(file)?;
        match root.name.as_str() {
            "mutations" if full_matrix.is_none() => full_matrix = Some(add_mutations(xml, into)?),
            "mutations" => return Err(xml.problem("this is the folder's second report; give the folder of one run")),
            "coverage" => blocks.extend(covered_blocks(xml, into)?),
            _ => return Err(xml.wrong_root(&root, "a report of PIT")),
        }
    }
    // PIT lists the blocks of test classes too.
    let names = into.tests.keys().filter(|_| !blocks.is_empty()).map(|name| test_name::canonical(name));
    let test_files: HashSet<String> =
        names.map(|name| CodeLocation::in_java(name.split('#').next().unwrap_or_default(), "", 0).file).collect();
    blocks.retain(|(location, _)| !test_files.contains(&location.file));
    if full_matrix.is_none() || !blocks.is_empty() {
        into.fact("blocks", blocks.len());
    }
    for (location, tests) in blocks {
        let location = into.location(location)?;
        tests.into_iter().for_each(|test| into.hit(test, location, 1));
    }
    match full_matrix {
        Some(full) => into.add_mutant_facts(full, 0),
        None => into.fact("tests", into.tests.len()),
    }
    Ok(())
}

/// Returns whether the report names every killer.
fn add_mutations(xml: XmlReader, into: &mut Measurements) -> Result<bool> {
    let mut reader = MutationReader::new(xml);
    while let Some(mutation) = reader.next_mutation()? {
        add_mutation(mutation, into)?;
    }
    Ok(reader.is_full_matrix())
}

fn add_mutation(mutation: &Mutation, into: &mut Measurements) -> Result<()> {
    let mut positions = |names: Vec<&str>| {
        let mut tests = Vec::with_capacity(names.len());
        for name in names {
            tests.push(into.test(name)?);
        }
        anyhow::Ok(tests)
    };
    let covering = positions(mutation.covering_tests())?;
    let killers = positions(mutation.killing_tests())?;
    let covering = [&covering[..], &positions(mutation.succeeding_tests())?, &killers].concat();
    let are_killers_known = mutation.has_known_outcome() && (mutation.status != "KILLED" || !killers.is_empty());
    let mut mutant = MeasuredMutant {
        detected: mutation.is_detected,
        killers: are_killers_known.then_some(killers),
        status: mutation.status.clone(),
        covering,
        ..MeasuredMutant::default()
    };
    if !into.only_counts {
        let (class, operator) = (&mutation.mutated_class, mutation.operator());
        let mut location = CodeLocation::in_java(class, &mutation.mutated_method, mutation.line_number);
        if !mutation.source_file.is_empty() {
            location.file.replace_range(location.file.rfind('/').map_or(0, |slash| slash + 1).., &mutation.source_file);
        }
        mutant.id = format!("{class}.{} {operator} {}", mutation.signature(), mutation.indexes);
        (mutant.location, mutant.operator) = (into.location(location)?, operator);
    }
    into.add_mutant(mutant)
}

fn covered_blocks(mut xml: XmlReader, into: &mut Measurements) -> Result<Vec<(CodeLocation, Vec<u32>)>> {
    let mut blocks: Vec<(CodeLocation, Vec<u32>)> = Vec::new();
    while let Some(event) = xml.next_event()? {
        let XmlEvent::Open(element) = event else { continue };
        let get = |key: &str| {
            element
                .get(key)
                .ok_or_else(|| xml.problem(format!("<{}> has no `{key}`; give PIT's own report", element.name)))
        };
        match (element.name.as_str(), blocks.last_mut()) {
            ("block", _) => {
                let (method, number) = (get("method")?, get("number")?);
                blocks.push((
                    CodeLocation {
                        part: format!("{method} {number}"),
                        ..CodeLocation::in_java(&get("classname")?, &method, 0)
                    },
                    Vec::new(),
                ));
            }
            ("test", Some((_, tests))) => tests.push(into.test(&get("name")?)?),
            ("tests", _) => {}
            _ => return Err(xml.problem("this is not PIT's block coverage; for Cobertura's XML, export LCOV instead")),
        }
    }
    Ok(blocks)
}
