//! One entry of the catalogue of public datasets.

use serde::Deserialize;

use super::download::PinnedRepository;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Dataset {
    pub holds: String,
    pub credit: String,
    pub licence: String,
    pub(super) repositories: Vec<PinnedRepository>,
}
