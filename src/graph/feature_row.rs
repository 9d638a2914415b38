//! What rows of features are built from.

use std::sync::LazyLock;

use itertools::Itertools;

/// An array of features, written as `name = formula`. The names are for the reader. A model knows a feature only by its
/// position, so the order must not change while stored models use it.
macro_rules! named_features {
    ($($name:ident = $value:expr),* $(,)?) => { [$($value),*] };
}
pub(crate) use named_features;

/// Compresses a count to a range that suits a network's inputs.
pub fn log_scaled(count: f32) -> f32 {
    count.ln_1p() / 3.0
}

/// Most counts are small, and a look-up is much quicker than a logarithm.
pub fn log_count(count: usize) -> f32 {
    static SMALL: LazyLock<[f32; 256]> = LazyLock::new(|| std::array::from_fn(|count| log_scaled(count as f32)));
    SMALL.get(count).copied().unwrap_or_else(|| log_scaled(count as f32))
}

/// 0 where the whole is 0.
pub fn ratio(part: f32, whole: f32) -> f32 {
    if whole > 0.0 { part / whole } else { 0.0 }
}

pub fn one_hot<const WIDTH: usize>(position: usize) -> [f32; WIDTH] {
    std::array::from_fn(|column| (column == position).into())
}

/// For each group of words, 1 if the text has one of them. Spaces separate the words of both.
pub fn mentions<const COUNT: usize>(text: &str, groups: [&str; COUNT]) -> [f32; COUNT] {
    groups.map(|group| text.split(' ').any(|word| group.split(' ').contains(&word)).into())
}

pub fn concatenated<const WIDTH: usize>(parts: &[&[f32]]) -> [f32; WIDTH] {
    let row = parts.concat();
    let width = row.len();
    row.try_into().unwrap_or_else(|_| unreachable!("a row of {WIDTH} has {width} features"))
}
