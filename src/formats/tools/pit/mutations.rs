//! The `mutation` elements of PIT's `mutations.xml`.

use std::path::Path;

use anyhow::{Result, ensure};
use memchr::memmem;

use crate::formats::reading::{Element, XmlEvent, XmlReader};
use crate::support::files;

/// After any other status, such as a time-out, PIT names no killer though there may be many.
const KNOWN_OUTCOMES: [&str; 3] = ["KILLED", "SURVIVED", "NO_COVERAGE"];

/// One `mutation` element. The text of a child that it lacks is empty.
#[derive(Clone, Debug, Default)]
pub struct Mutation {
    pub status: String,
    pub is_detected: bool,
    pub source_file: String,
    pub mutated_class: String,
    pub mutated_method: String,
    method_description: String,
    pub line_number: u32,
    mutator: String,
    /// The positions of the mutated instructions, joined by dashes.
    pub indexes: String,
    /// Without a full matrix, PIT names only the first killer.
    killing_test: String,
    killing_tests: String,
    succeeding_tests: String,
    covering_tests: String,
}

impl Mutation {
    pub fn signature(&self) -> String {
        format!("{}{}", self.mutated_method, self.method_description)
    }

    /// The mutator's short name, such as `NegateConditionals`.
    pub fn operator(&self) -> String {
        self.mutator.rsplit('.').next().unwrap_or_default().replace("Mutator", "")
    }

    /// The key by which `MutantSample.java` knows the mutants that an earlier run finished.
    pub fn identity(&self) -> String {
        format!("{} {} {} {}", self.mutated_class, self.signature(), self.mutator, self.indexes.replace('-', " "))
    }

    /// False after a time-out or a crash, when `killing_tests` is empty whatever the tests would do.
    pub fn has_known_outcome(&self) -> bool {
        KNOWN_OUTCOMES.contains(&self.status.as_str())
    }

    pub fn killing_tests(&self) -> Vec<&str> {
        let mut names = split_test_names(&self.killing_tests);
        names.extend(Some(self.killing_test.as_str()).filter(|name| !name.is_empty()));
        names
    }

    pub fn succeeding_tests(&self) -> Vec<&str> {
        split_test_names(&self.succeeding_tests)
    }

    pub fn covering_tests(&self) -> Vec<&str> {
        split_test_names(&self.covering_tests)
    }
}

/// The whole elements of a report that PIT was stopped in the middle of, or had not yet begun.
pub fn finished_mutations(report: &Path) -> Result<Vec<Mutation>> {
    let count = count_finished(report);
    if count == 0 {
        return Ok(Vec::new());
    }
    let mut reader = MutationReader::new(XmlReader::open_as(report, "mutations", "a report of PIT")?);
    let mut finished = Vec::with_capacity(count);
    while finished.len() < count
        && let Some(mutation) = reader.next_mutation()?
    {
        finished.push(mutation.clone());
    }
    Ok(finished)
}

/// How many mutants PIT has written so far.
pub fn count_finished(report: &Path) -> usize {
    memmem::find_iter(&files::read(report).unwrap_or_default(), "</mutation>").count()
}

/// Reads one element after another into the same buffers, since a report may be gigabytes long.
pub struct MutationReader {
    xml: XmlReader,
    children: ChildElements,
}

#[derive(Default)]
struct ChildElements {
    mutation: Mutation,
    line_number: String,
    has_all_killers: bool,
    has_first_killer: bool,
}

impl MutationReader {
    pub fn new(xml: XmlReader) -> Self {
        Self { xml, children: ChildElements::default() }
    }

    /// Whether the elements read so far name every killer.
    pub fn is_full_matrix(&self) -> bool {
        self.children.has_all_killers && !self.children.has_first_killer
    }

    pub fn next_mutation(&mut self) -> Result<Option<&Mutation>> {
        self.children.clear();
        let mut start_tag = None;
        while let Some(event) = self.xml.next_event()? {
            match event {
                XmlEvent::Open(element) if element.name == "mutation" => start_tag = Some(element),
                XmlEvent::Open(element) => {
                    if let Some(text) = self.children.text_of(element.name.as_bytes()) {
                        self.xml.add_text(text)?;
                    }
                }
                XmlEvent::Close(name) if name == "mutation" => {
                    if let Some(start_tag) = &start_tag {
                        return self.finish(start_tag).map(Some);
                    }
                }
                XmlEvent::Close(_) => {}
            }
            self.read_plain_children();
        }
        Ok(None)
    }

    /// The fast path, for children that are no more than `<name>text</name>`.
    fn read_plain_children(&mut self) {
        let mut take = |name: &[u8], text: &str| {
            if let Some(buffer) = self.children.text_of(name) {
                buffer.push_str(text);
            }
            name != b"mutation"
        };
        while self.xml.take_leaf(&mut take) {}
    }

    fn finish(&mut self, start_tag: &Element) -> Result<&Mutation> {
        let mutation = &mut self.children.mutation;
        mutation.status = start_tag.get("status").unwrap_or_default();
        ensure!(
            !mutation.mutated_class.is_empty() && !mutation.status.is_empty(),
            self.xml.problem("the mutation has no class or no status; give PIT's own report")
        );
        mutation.is_detected = start_tag.value("detected").map_or(mutation.status == "KILLED", |value| value == "true");
        mutation.line_number = self.xml.number(self.children.line_number.trim_start_matches('-'), "lineNumber")?;
        Ok(mutation)
    }
}

impl ChildElements {
    /// The buffer for the text of such a child, if it is one that we read. Repeated ones are joined by dashes.
    #[inline(always)]
    fn text_of(&mut self, name: &[u8]) -> Option<&mut String> {
        self.has_all_killers |= name == b"killingTests";
        self.has_first_killer |= name == b"killingTest";
        let (_, text) = self.buffers().into_iter().find(|(known, _)| known.as_bytes() == name)?;
        if !text.is_empty() {
            text.push('-');
        }
        Some(text)
    }

    fn clear(&mut self) {
        self.buffers().into_iter().for_each(|(_, text)| text.clear());
    }

    #[inline(always)]
    fn buffers(&mut self) -> [(&'static str, &mut String); 11] {
        let mutation = &mut self.mutation;
        [
            ("sourceFile", &mut mutation.source_file),
            ("mutatedClass", &mut mutation.mutated_class),
            ("mutatedMethod", &mut mutation.mutated_method),
            ("methodDescription", &mut mutation.method_description),
            ("lineNumber", &mut self.line_number),
            ("mutator", &mut mutation.mutator),
            ("index", &mut mutation.indexes),
            ("killingTest", &mut mutation.killing_test),
            ("killingTests", &mut mutation.killing_tests),
            ("succeedingTests", &mut mutation.succeeding_tests),
            ("coveringTests", &mut mutation.covering_tests),
        ]
    }
}

/// PIT does not escape the `|` between names. One inside a name's brackets is not followed by a package.
pub fn split_test_names(list: &str) -> Vec<&str> {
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
    names.retain(|name| !name.is_empty());
    names
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::support::scratch::Scratch;

    fn entry(status: &str, killers: &str) -> String {
        format!(
            "<mutation detected='true' status='{status}'><mutatedClass>a.B</mutatedClass>\
             <mutatedMethod>&lt;init&gt;</mutatedMethod><methodDescription>()V</methodDescription>\
             <lineNumber>3</lineNumber><mutator>M</mutator><indexes><index>4</index><index>9</index></indexes>\
             <killingTests>{killers}</killingTests><coveringTests>x|y</coveringTests></mutation>\n"
        )
    }

    #[test]
    fn a_time_out_leaves_the_killers_unknown_and_a_cut_entry_is_not_finished() {
        let xml =
            format!("<mutations>{}{}{}", entry("KILLED", "x|y"), entry("TIMED_OUT", ""), &entry("KILLED", "x")[..90]);
        let mutations = finished_mutations(&Scratch::new().write("mutations.xml", xml)).unwrap();
        assert_eq!(mutations.len(), 2);
        assert_eq!(mutations[0].identity(), "a.B <init>()V M 4 9");
        assert_eq!(mutations[0].killing_tests(), ["x", "y"]);
        assert!(mutations[0].has_known_outcome() && !mutations[1].has_known_outcome());
    }

    #[test]
    fn a_report_cut_anywhere_gives_its_whole_entries() {
        let (scratch, entry) = (Scratch::new(), entry("KILLED", "x"));
        let xml = format!("<?xml version='1.0' encoding='UTF-8'?>\n<mutations>\n{entry}{entry}</mutations>");
        for length in 0..=xml.len() {
            let finished = finished_mutations(&scratch.write("mutations.xml", &xml[..length])).unwrap();
            assert_eq!(finished.len(), xml[..length].matches("</mutation>").count());
        }
        assert!(finished_mutations(&scratch.path().join("missing.xml")).unwrap().is_empty());
    }
}
