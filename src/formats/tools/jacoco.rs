//! JaCoCo's XML. A report has no tests of its own, so a folder holds one for each test.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use anyhow::Result;

use super::line_coverage::{LineCoverage, MethodStart, SourceFile, test_of};
use super::report_files::some_files_in;
use crate::formats::measurements::Measurements;
use crate::formats::reading::{XmlEvent, XmlReader};

pub fn read(path: &Path, into: &mut Measurements) -> Result<()> {
    let (mut coverage, mut classes, mut methods) = (LineCoverage::default(), HashSet::new(), HashSet::new());
    for report in some_files_in(path, &[".xml"])? {
        let (mut xml, test) = (XmlReader::open_as(&report, "report", "a report of JaCoCo")?, test_of(&report, path));
        let (mut package, mut class, mut file) = (String::new(), String::new(), String::new());
        let mut listed = HashSet::new();
        let mut files: BTreeMap<String, SourceFile> = BTreeMap::new();
        while let Some(event) = xml.next_event()? {
            let element = match event {
                XmlEvent::Open(element) => element,
                XmlEvent::Close(name) if name == "package" => {
                    for (name, file) in std::mem::take(&mut files).into_iter().filter(|(name, _)| listed.remove(name)) {
                        let path = if package.is_empty() { name } else { format!("{package}/{name}") };
                        coverage.add(SourceFile { path, ..file }, test.as_deref(), into)?;
                    }
                    continue;
                }
                XmlEvent::Close(_) => continue,
            };
            let get = |key: &str| element.get(key).unwrap_or_default();
            let number = |key: &str| element.get(key).map_or(Ok(0), |text| xml.number(&text, key));
            match element.name.as_str() {
                "package" => package = get("name"),
                "class" => {
                    (class, file) = (get("name").replace('/', "."), get("sourcefilename"));
                    classes.insert(class.clone());
                }
                "method" => {
                    methods.insert((class.clone(), get("name"), get("desc")));
                    let start = MethodStart { line: number("line")?, class: class.clone(), name: get("name") };
                    files.entry(file.clone()).or_default().methods.push(start);
                }
                "sourcefile" => {
                    file = get("name");
                    files.entry(file.clone()).or_default();
                    listed.insert(file.clone());
                }
                // `ci` counts instructions that ran, not how often.
                "line" => files.entry(file.clone()).or_default().lines.push((number("nr")?, number("ci")?.min(1))),
                _ => {}
            }
        }
    }
    into.fact("classes", classes.len());
    into.fact("methods", methods.len());
    coverage.add_facts(path, into);
    Ok(())
}
