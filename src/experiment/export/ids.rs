//! What an export calls suites, episodes and tests. Ready-made orders come back under these names.
//!
//! Each is a digest or a shuffle of what a method may know, so it tells nothing of an outcome, and can be worked out
//! again from the study without the export.

use itertools::{Itertools, izip};
use serde::Serialize;

use crate::episode::{Ablation, Diff, Edit, Project, Setting};
use crate::plugin::messages::Declaration;
use crate::plugin::{Numbering, SentEvidence, words_and_names};
use crate::prioritize::Ties;
use crate::support::files;

/// Tests are numbered as they are for an entrant under this seed, whatever the study's seeds are.
pub const SEED: u64 = 1;
const DIGITS: usize = 16;

/// A subject's code, which `blind` and `change` share, or its builds in `history` or in `commit`.
pub struct SuiteId(String);

impl SuiteId {
    pub fn new(project: &Project, setting: Setting) -> Self {
        if setting.orders_builds() {
            return Self(id("s", &(project.name(), setting.kind())));
        }
        // An order is void once other mutants are held out, since its maker knew their killers.
        let evidence_mutants = project.evidence.mutants().map(|mutant| &mutant.id).collect_vec();
        Self(id("s", &(project.name(), &project.test_ids, evidence_mutants)))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// `name` is the episode's in the scores. That of a fault is left out, so faults that look alike share one id.
    pub fn episode(&self, setting: Setting, name: &str, diff: Option<&Diff>) -> String {
        self.episode_with(diff.map(Diff::edits).unwrap_or_default(), setting, name, diff)
    }

    /// Its id in an export that was made before the subject's source text was fetched.
    pub fn episode_without_text(&self, setting: Setting, name: &str, diff: Option<&Diff>) -> String {
        let edits = diff.into_iter().flat_map(Diff::edits).map(|edit| Edit { text: String::new(), ..edit.clone() });
        self.episode_with(&edits.collect_vec(), setting, name, diff)
    }

    fn episode_with(&self, edits: &[Edit], setting: Setting, name: &str, diff: Option<&Diff>) -> String {
        if setting.orders_builds() {
            return id("e", &(&self.0, name));
        }
        let edits = as_shown(edits).into_iter().map(|Edit { nodes, tokens, names, text }| (nodes, tokens, names, text));
        id("e", &(&self.0, setting, edits.collect_vec(), diff.map(|diff| diff.earlier_failures().len())))
    }
}

/// A diff's rows in the export. The stored words hold a seeded fault that the text leaves out, so beside a text they
/// must decide nothing: not the id, not which episodes are one, and not the sequence of the rows.
pub fn as_shown(edits: &[Edit]) -> Vec<Edit> {
    let (words, names) = words_and_names(edits, &Declaration::wanting_everything());
    izip!(edits, words, names).map(|(edit, tokens, names)| Edit { tokens, names, ..edit.clone() }).sorted().collect()
}

fn id(prefix: &str, of: &impl Serialize) -> String {
    format!("{prefix}-{}", &files::sha256(serde_json::json!(of).to_string().as_bytes())[..DIGITS])
}

pub fn is_episode_id(name: &str) -> bool {
    let digits = name.strip_prefix("e-");
    digits.is_some_and(|digits| digits.len() == DIGITS && digits.chars().all(|digit| digit.is_ascii_hexdigit()))
}

/// In a history each test gets its number with its first build, so the numbers tell nothing of later ones.
pub fn numbering(project: &Project, setting: Setting) -> Numbering {
    if !setting.orders_builds() {
        let (numbers, _) = Ties::random(project.evidence.tests, SEED).into_parts();
        return Numbering::new(numbers);
    }
    let (mut sent, mut numbering) = (SentEvidence::default(), Numbering::default());
    let replayed = project.builds(setting, Ablation::default()).replay(&mut |_, build, _| {
        sent.build_request(build, &Declaration::default(), &mut numbering, SEED);
        Ok(())
    });
    replayed.expect("a replay fails only if its visitor does");
    numbering
}
