//! The gate's result for one row of its tables.

use crate::report::TableRow;

pub struct RowCheck {
    /// The dataset and setting, or for a speed the setting alone.
    pub group: String,
    pub method: String,
    pub result: &'static str,
    /// Why it fails the gate, if it does.
    pub failure: Option<String>,
    /// There was nothing to compare it with, or too little.
    pub is_skipped: bool,
    pub cells: TableRow,
}
