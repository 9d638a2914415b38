//! PIT's `mutations.xml` and `linecoverage.xml`, of any version.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Result, ensure};

use super::files_in;
use crate::formats::measurements::{MeasuredMutant, Measurements, Place};
use crate::formats::reading::{Element, Step, Xml};
use crate::formats::test_name;

/// After any other status, such as a time-out, PIT names no killer though there may be many.
const JUDGED: [&str; 3] = ["KILLED", "SURVIVED", "NO_COVERAGE"];

/// The children of a mutation that are read.
const FIELDS: [&str; 11] = [
    "sourceFile",
    "mutatedClass",
    "mutatedMethod",
    "methodDescription",
    "lineNumber",
    "mutator",
    "index",
    "killingTest",
    "killingTests",
    "succeedingTests",
    "coveringTests",
];

/// Each one's text, and whether it is there. The texts are kept from one mutation to the next for their room.
#[derive(Default)]
struct Fields([(String, bool); FIELDS.len()]);

impl Fields {
    #[inline(always)]
    fn get(&self, name: &str) -> Option<&str> {
        let field = &self.0[FIELDS.iter().position(|known| *known == name)?];
        field.1.then_some(&field.0)
    }

    #[inline(always)]
    fn text(&self, name: &str) -> &str {
        self.get(name).unwrap_or_default()
    }

    /// Where the text of such a child goes, if it is read. A repeated one, such as `index`, is joined by dashes.
    #[inline(always)]
    fn place_for(&mut self, name: &[u8]) -> Option<&mut String> {
        let (text, is_there) = &mut self.0[FIELDS.iter().position(|known| known.as_bytes() == name)?];
        if std::mem::replace(is_there, true) {
            text.push('-')
        } else {
            text.clear()
        }
        Some(text)
    }

    /// Reads the plain children that come next.
    fn read_leaves(&mut self, xml: &mut Xml) {
        let mut take = |name: &[u8], text: &str| {
            self.place_for(name).into_iter().for_each(|place| place.push_str(text));
            name != b"mutation"
        };
        while xml.take_leaf(&mut take) {}
    }
}

pub fn read(path: &Path, into: &mut Measurements) -> Result<()> {
    let files = files_in(path, &["mutations.xml", "linecoverage.xml"])?;
    ensure!(
        !files.is_empty(),
        "{} holds no mutations.xml; run PIT with -DoutputFormats=XML -DfullMutationMatrix -DexportLineCoverage",
        path.display()
    );
    let (mut blocks, mut full_matrix) = (Vec::new(), None);
    for file in &files {
        let (xml, root) = Xml::open(file)?;
        match root.name.as_str() {
            "mutations" if full_matrix.is_none() => full_matrix = Some(mutations(xml, into)?),
            "mutations" => return Err(xml.problem("this is the folder's second report; give the folder of one run")),
            "coverage" => blocks.extend(covered_blocks(xml, into)?),
            _ => return Err(xml.wrong_root(&root, "a report of PIT")),
        }
    }
    // PIT lists the blocks of test classes too.
    let names = into.tests.keys().filter(|_| !blocks.is_empty()).map(|name| test_name::canonical(name));
    let test_files: HashSet<String> =
        names.map(|name| Place::in_java(name.split('#').next().unwrap_or_default(), "", 0).file).collect();
    blocks.retain(|(place, _)| !test_files.contains(&place.file));
    if full_matrix.is_none() || !blocks.is_empty() {
        into.fact("blocks", blocks.len());
    }
    for (place, tests) in blocks {
        let place = into.place(place)?;
        tests.into_iter().for_each(|test| into.hit(test, place, 1));
    }
    match full_matrix {
        Some(full) => into.conclude_mutants(full, 0),
        None => into.fact("tests", into.tests.len()),
    }
    Ok(())
}

/// Whether the report names every killer.
fn mutations(mut xml: Xml, into: &mut Measurements) -> Result<bool> {
    let (mut fields, mut entry) = (Fields::default(), None);
    let (mut all_killers, mut first_killer) = (false, false);
    while let Some(step) = xml.step()? {
        match step {
            Step::Open(element) if element.name == "mutation" => entry = Some(element),
            Step::Open(element) => {
                fields.place_for(element.name.as_bytes()).map_or(Ok(()), |text| xml.add_text(text))?
            }
            Step::Close(name) if name == "mutation" => {
                all_killers |= fields.get("killingTests").is_some();
                first_killer |= fields.get("killingTest").is_some();
                entry.take().map_or(Ok(()), |entry| add(&entry, &fields, &xml, into))?;
                fields.0.iter_mut().for_each(|field| field.1 = false);
            }
            Step::Close(_) => {}
        }
        fields.read_leaves(&mut xml);
    }
    Ok(all_killers && !first_killer)
}

fn add(entry: &Element, fields: &Fields, xml: &Xml, into: &mut Measurements) -> Result<()> {
    let (class, status) = (fields.text("mutatedClass"), entry.get("status").unwrap_or_default());
    ensure!(
        !class.is_empty() && !status.is_empty(),
        xml.problem("the mutation has no class or no status; give PIT's own report")
    );
    let line = xml.number(fields.text("lineNumber").trim_start_matches('-'), "lineNumber")?;
    let mut tests = |names: &[&str]| {
        let mut tests = Vec::with_capacity(names.len());
        for name in names.iter().filter(|name| !name.is_empty()) {
            tests.push(into.test(name)?);
        }
        anyhow::Ok(tests)
    };
    let covering = tests(&split(fields.text("coveringTests")))?;
    let mut killers = tests(&split(fields.text("killingTests")))?;
    killers.extend(tests(&[fields.text("killingTest")])?);
    let covering = [&covering[..], &tests(&split(fields.text("succeedingTests")))?, &killers].concat();
    let known = JUDGED.contains(&status.as_str()) && (status != "KILLED" || !killers.is_empty());
    let mut mutant = MeasuredMutant {
        detected: entry.value("detected").map_or(status == "KILLED", |detected| detected == "true"),
        killers: known.then_some(killers),
        status,
        covering,
        ..MeasuredMutant::default()
    };
    if !into.counting {
        let (method, file) = (fields.text("mutatedMethod"), fields.text("sourceFile"));
        let mut place = Place::in_java(class, method, line);
        if !file.is_empty() {
            place.file.replace_range(place.file.rfind('/').map_or(0, |slash| slash + 1).., file);
        }
        let operator = fields.text("mutator").rsplit('.').next().unwrap_or_default().replace("Mutator", "");
        mutant.id = format!("{class}.{method}{} {operator} {}", fields.text("methodDescription"), fields.text("index"));
        (mutant.place, mutant.operator) = (into.place(place)?, operator);
    }
    into.add_mutant(mutant)
}

/// PIT does not escape the `|` between names. One inside a name's brackets is not followed by a package.
pub(super) fn split(list: &str) -> Vec<&str> {
    let (bytes, mut names, mut start) = (list.as_bytes(), Vec::with_capacity(list.len() / 64), 0);
    let package = |start: usize| memchr::memchr(b'.', &bytes[start..]).map(|dot| &bytes[start..start + dot]);
    // Counted only where the packages differ, which is rare.
    let (mut counted, mut open) = (0, 0);
    for at in memchr::memchr_iter(b'|', bytes) {
        let mut is_closed = || {
            open += bytes[counted..at]
                .iter()
                .map(|&byte| isize::from(byte == b'[') - isize::from(byte == b']'))
                .sum::<isize>();
            counted = at;
            open <= 0
        };
        if package(at + 1) == package(start) || is_closed() {
            names.push(&list[start..at]);
            (start, counted, open) = (at + 1, at + 1, 0);
        }
    }
    names.push(&list[start..]);
    names
}

fn covered_blocks(mut xml: Xml, into: &mut Measurements) -> Result<Vec<(Place, Vec<u32>)>> {
    let mut blocks: Vec<(Place, Vec<u32>)> = Vec::new();
    while let Some(step) = xml.step()? {
        let Step::Open(element) = step else { continue };
        let get = |key: &str| {
            element
                .get(key)
                .ok_or_else(|| xml.problem(format!("<{}> has no `{key}`; give PIT's own report", element.name)))
        };
        match (element.name.as_str(), blocks.last_mut()) {
            ("block", _) => {
                let (method, number) = (get("method")?, get("number")?);
                blocks.push((
                    Place { part: format!("{method} {number}"), ..Place::in_java(&get("classname")?, &method, 0) },
                    Vec::new(),
                ));
            }
            ("test", Some(block)) => block.1.push(into.test(&get("name")?)?),
            ("tests", _) => {}
            _ => return Err(xml.problem("this is not PIT's block coverage; for Cobertura's XML, export LCOV instead")),
        }
    }
    Ok(blocks)
}
