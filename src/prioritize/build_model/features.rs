//! What the model reads of a build, and the weight that each feature has before any training.

use super::suspects::Suspect;

/// A struct of features, each written as `name = initial weight`. Stored weights go by these names.
macro_rules! feature_set {
    ($(#[$doc:meta])* $set:ident { $($(#[$field_doc:meta])* $field:ident = $initial:expr,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq)]
        pub struct $set {
            $($(#[$field_doc])* pub $field: f32,)*
        }

        impl $set {
            const INITIAL: &[(&str, f64)] = &[$((stringify!($field), $initial)),*];
            pub const WIDTH: usize = Self::INITIAL.len();

            pub fn values(&self) -> [f32; Self::WIDTH] {
                [$(self.$field),*]
            }
        }
    };
}

feature_set! {
    /// How likely a test is to fail whatever has changed, by its earlier runs.
    RecordFeatures {
        quick_decay = 1.0,
        medium_decay = 1.0,
        slow_decay = 1.0,
        failure_recency_in_own_runs = 1.0,
        failure_recency_in_cycles = 0.0,
        has_failed = 0.0,
        failure_rate = 0.0,
        is_new = 0.0,
        log_cycles_run = 0.0,
        log_seconds = 0.0,
        log_idle_cycles = 0.0,
        idle_after_failure = 0.0,
        transition_rate = 0.0,
        last_cycle_failed_share = 0.0,
        last_run_failed = 0.0,
        last_cycle_log_runs = 0.0,
        slow_excess = 0.0,
        quick_excess = 0.0,
        relative_failure_share = 0.0,
    }
}

feature_set! {
    /// What a commit adds to that. A *rarity* is the logarithm of how many tests there are for each such test, and 0 for
    /// the others. It lets a few such tests keep their share in a suite of any size.
    OwnFeatures {
        /// Always 1. Its weight sets the share of failures that no suspect causes.
        constant = -2.0,
        log_suspects = 0.0,
        is_edited = 0.5,
        edited_rarity = 0.5,
        new_rarity = 0.5,
        file_is_changed = 0.0,
        first_run_recency = 0.0,
        log_cases = 0.0,
        log_size = 0.0,
    }
}

feature_set! {
    /// How likely a suspect is to be the cause.
    SuspectFeatures {
        /// The highest of any test.
        best_similarity = 0.0,
        best_rare_words = 0.0,
        is_named_by_a_test = 0.0,
        log_size = 0.0,
        /// High where lines were altered, and low where they were only added or removed.
        kept_names_share = 0.0,
        is_in_a_test_file = 0.0,
        is_reached_by_a_test = 1.0,
        log_suspects_in_file = 0.0,
    }
}

feature_set! {
    /// How likely a test is to expose a fault in any suspect.
    TestFeatures {
        first_run_recency = 0.0,
        log_cases = -0.5,
        log_size = 0.0,
        failure_recency = 0.0,
        log_transitions = 0.0,
        covered_suspects = 0.0,
        is_edited = 0.0,
    }
}

feature_set! {
    /// How likely a test is to expose a fault in one suspect. A similarity is relative to that of the suspect's best test.
    PairFeatures {
        /// Of the test's source with all the suspect's words, with the names that only one side of its diff has, and
        /// with the names of its definitions and its file.
        log_similarity = 1.0,
        altered_names_similarity = 0.0,
        definitions_similarity = 0.0,
        /// Of the test's id, which holds its file and its case, with those last names.
        id_similarity = 0.0,
        /// Each shared word counts 1, which the tests that use it share.
        rare_words = 0.0,
        names_definition = 0.0,
        references_reach_file = 0.0,
        reference_walk = 0.5,
        covers_definition = 1.0,
        covers_file = 0.5,
    }
}

/// Where each set starts among the weights. The records come first, since in a history all the other features are 0.
pub const OWN: usize = RecordFeatures::WIDTH;
pub const SUSPECT: usize = OWN + OwnFeatures::WIDTH;
pub const TEST: usize = SUSPECT + SuspectFeatures::WIDTH;
pub const PAIR: usize = TEST + TestFeatures::WIDTH;
pub const WEIGHTS: usize = PAIR + PairFeatures::WIDTH;

pub type WeightVector = [f64; WEIGHTS];

#[derive(Clone)]
pub struct TestRow {
    pub record: RecordFeatures,
    pub own: OwnFeatures,
    pub exposing: TestFeatures,
    /// It failed in its last run, and the build has a commit.
    pub is_failing: bool,
    /// How many of the build's tests it stands for, which is more than 1 in a sample.
    pub count: f32,
}

pub struct SuspectRow {
    pub suspect: Suspect,
    pub features: SuspectFeatures,
    /// One for each test.
    pub pairs: Vec<PairFeatures>,
}

pub struct BuildFeatures {
    pub tests: Vec<TestRow>,
    pub suspects: Vec<SuspectRow>,
}

fn named_initial_weights() -> impl Iterator<Item = (String, f64)> {
    let sets = [
        ("record", RecordFeatures::INITIAL),
        ("own", OwnFeatures::INITIAL),
        ("suspect", SuspectFeatures::INITIAL),
        ("test", TestFeatures::INITIAL),
        ("pair", PairFeatures::INITIAL),
    ];
    sets.into_iter().flat_map(|(set, own)| own.iter().map(move |(name, weight)| (format!("{set}.{name}"), *weight)))
}

/// In the order of the weights.
pub fn weight_names() -> Vec<String> {
    named_initial_weights().map(|(name, _)| name).collect()
}

pub fn initial_weights() -> WeightVector {
    let mut weights = [0.0; WEIGHTS];
    weights.iter_mut().zip(named_initial_weights()).for_each(|(weight, (_, initial))| *weight = initial);
    weights
}
