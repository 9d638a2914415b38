//! The figures that a paper prints on subsumption and second-order mutants.

use anyhow::{Result, ensure};
use globset::Glob;
use serde::{Deserialize, Serialize};

use crate::formats::toml_file::TomlFile;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MutationClaims {
    pub format_version: Option<u32>,
    pub source: String,
    pub claims: Vec<MutationClaim>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MutationClaim {
    pub text: String,
    pub measure: MutationMeasure,
    pub printed: f64,
    #[serde(default)]
    pub tolerance: f64,
    /// A pattern for the names of the paper's own subjects, which are pooled. Without one, the claim is
    /// judged on every subject that has the measure.
    pub subjects: Option<String>,
    /// Other printed numbers, for `sum` and `reduction`.
    #[serde(default)]
    pub numbers: Vec<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum MutationMeasure {
    Sum,
    /// The percentage by which the second number is smaller than the first.
    Reduction,
    Mutants,
    MinimalNodes,
    MinimalMutants,
    Ss2oms,
    BeyondMinimal,
    AcrossMinimal,
    /// The number of subjects in which SS2OMs save as many mutants as the subsumption graph does.
    PairsAhead,
    SavedByGraph,
    SavedByPairs,
    SameMinimal,
    DifferentMinimal,
    MinimalAndSubsumed,
    SameSubsumed,
    DifferentSubsumed,
}

impl MutationClaims {
    pub fn read(file: &TomlFile) -> Result<Self> {
        let claims: Self = file.parse()?;
        for (number, claim) in claims.claims.iter().enumerate() {
            let location = |key: &str| file.place(&[&"claims", &number, &key]);
            let (fits, wanted) = match claim.measure {
                MutationMeasure::Sum => (!claim.numbers.is_empty(), "the `numbers` to add"),
                MutationMeasure::Reduction => {
                    (matches!(claim.numbers[..], [before, _] if before > 0.0), "`numbers` as [before, after]")
                }
                _ => (claim.numbers.is_empty(), "no `numbers`"),
            };
            ensure!(fits, "{}: give this measure {wanted}", location("measure"));
            let is_finite = claim.numbers.iter().chain([&claim.printed, &claim.tolerance]).all(|own| own.is_finite());
            ensure!(
                is_finite && claim.tolerance >= 0.0,
                "{}: give finite numbers, and no negative `tolerance`",
                location("printed")
            );
            let is_pattern = claim.subjects.iter().all(|pattern| Glob::new(pattern).is_ok());
            ensure!(is_pattern, "{}: give a pattern such as \"diniz-*\"", location("subjects"));
        }
        Ok(claims)
    }
}
