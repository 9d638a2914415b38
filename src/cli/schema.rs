//! `firstfail schema`

pub fn run() -> String {
    format!("{:#}\n", crate::experiment::kinds::schema().as_value())
}
