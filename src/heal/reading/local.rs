//! A language model on this machine. A message takes the class whose examples mean most nearly the same.

use std::path::Path;

use anyhow::{Context, Result};
use itertools::Itertools;

use super::{Class, hub};
use crate::formats::tokens;
use crate::learn::bert::Bert;

/// Written for this purpose, and taken from no dataset.
const EXAMPLES: &str = include_str!("examples.txt");
const NEAREST: usize = 2;

pub struct Reader {
    pub(in crate::heal) model: Bert,
    examples: Vec<(&'static str, Vec<f32>)>,
}

/// Without the package in a Java exception's name.
fn words(message: &str) -> String {
    let (name, rest) = message.split_once([':', ' ']).unwrap_or((message, ""));
    let (text, mut words) = (format!("{} {rest}", name.rsplit('.').next().unwrap_or(name)), String::new());
    tokens::each_term(&text.chars().take(400).collect::<String>(), false, |word| words += &format!("{word} "));
    words
}

impl Reader {
    pub fn open(name: &str) -> Result<Self> {
        let model = match Path::new(name).is_dir() {
            true => Bert::load(name.as_ref()).context("give --model a BERT model such as the default")?,
            false => hub::load(name)?,
        };
        let examples = EXAMPLES.lines().filter_map(|line| line.split_once('\t'));
        Ok(Self { examples: examples.map(|(class, text)| (class, model.embed(&words(text)))).collect(), model })
    }

    pub fn class(&self, message: &str) -> Class {
        let meaning = self.model.embed(&words(message));
        let nearness = |class: &Class| {
            let own = self.examples.iter().filter(|example| example.0 == class.name());
            let cosines = own.map(|example| example.1.iter().zip(&meaning).map(|(a, b)| a * b).sum::<f32>());
            cosines.k_largest_by(NEAREST, f32::total_cmp).sum::<f32>()
        };
        Class::ALL.into_iter().max_by(|a, b| nearness(a).total_cmp(&nearness(b))).unwrap_or(Class::Assertion)
    }
}
