//! PIT's `mutations.xml`, as `collect` has it written, entry by entry. `tools::pit` reads anyone's finished report.

use anyhow::Result;
use itertools::Itertools;
use serde::Deserialize;

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Mutation {
    #[serde(rename = "@status")]
    pub status: String,
    pub mutated_class: String,
    mutated_method: String,
    method_description: String,
    pub line_number: u32,
    pub mutator: String,
    indexes: Indexes,
    killing_tests: String,
    covering_tests: String,
}

#[derive(Debug, Deserialize)]
struct Indexes {
    index: Vec<u32>,
}

impl Mutation {
    pub fn signature(&self) -> String {
        format!("{}{}", self.mutated_method, self.method_description)
    }

    pub fn indexes(&self) -> impl Iterator<Item = &u32> {
        self.indexes.index.iter()
    }

    pub fn identity(&self) -> String {
        format!("{} {} {} {}", self.mutated_class, self.signature(), self.mutator, self.indexes().join(" "))
    }

    /// `None` after a time-out or a crash: PIT then names no killer, though there may be many.
    pub fn killers(&self) -> Option<impl Iterator<Item = &str>> {
        matches!(self.status.as_str(), "KILLED" | "SURVIVED" | "NO_COVERAGE").then(|| names(&self.killing_tests))
    }

    pub fn covering(&self) -> impl Iterator<Item = &str> {
        names(&self.covering_tests)
    }
}

fn names(list: &str) -> impl Iterator<Item = &str> {
    list.split('|').filter(|name| !name.is_empty())
}

/// The whole entries of a report that PIT may still be writing, or was stopped in the middle of.
pub fn finished_mutations(xml: &str) -> Result<Vec<Mutation>> {
    const END: &str = "</mutation>";
    xml.split_inclusive(END)
        .filter(|entry| entry.ends_with(END))
        .filter_map(|entry| entry.find("<mutation ").map(|start| &entry[start..]))
        .map(|entry| Ok(quick_xml::de::from_str(entry)?))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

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
        let mutations = finished_mutations(&xml).unwrap();
        assert_eq!(mutations.len(), 2);
        assert_eq!(mutations[0].identity(), "a.B <init>()V M 4 9");
        assert_eq!(mutations[0].killers().unwrap().collect::<Vec<_>>(), ["x", "y"]);
        assert!(mutations[1].killers().is_none());
    }
}
