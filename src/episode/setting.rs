//! What is known when the tests are ordered.

use std::fmt;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

use crate::support::names;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Setting {
    #[default]
    Blind,
    /// A diff of this many edits, one of them the fault.
    Change(usize),
    History,
}

impl Setting {
    pub const CHANGE: Self = Self::Change(5);
    const ALL: [Self; 5] = [Self::Blind, Self::CHANGE, Self::Change(1), Self::Change(20), Self::History];

    pub fn knows_change(self) -> bool {
        matches!(self, Self::Change(_))
    }

    /// The same for diffs of every size, which one model serves.
    pub fn kind(self) -> Self {
        if self.knows_change() { Self::CHANGE } else { self }
    }
}

impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Blind => write!(f, "blind"),
            Self::History => write!(f, "history"),
            Self::CHANGE => write!(f, "change"),
            Self::Change(edits) => write!(f, "change-{edits}"),
        }
    }
}

impl JsonSchema for Setting {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Setting".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "description": "What is known when the tests are ordered.", "enum": Self::ALL })
    }
}

impl From<Setting> for String {
    fn from(setting: Setting) -> Self {
        setting.to_string()
    }
}

impl TryFrom<String> for Setting {
    type Error = anyhow::Error;

    fn try_from(name: String) -> anyhow::Result<Self> {
        let found = Self::ALL.into_iter().find(|setting| setting.to_string() == name);
        found.ok_or_else(|| names::unknown("setting", &name, Self::ALL.map(String::from)))
    }
}
