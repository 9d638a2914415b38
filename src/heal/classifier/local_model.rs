//! A language model on this machine. A message gets the class whose examples are closest to it in meaning.

use std::path::Path;

use anyhow::{Context, Result};
use itertools::Itertools;

use super::class::FailureClass;
use super::hub;
use crate::formats::tokens;
use crate::learn::bert::Bert;

/// Written for this purpose, and taken from no dataset.
const EXAMPLES: &str = include_str!("examples.txt");
/// A class is scored by this many of its examples, the most similar ones.
const NEIGHBOURS: usize = 2;

pub struct LocalModel {
    pub(in crate::heal) bert: Bert,
    examples: Vec<Example>,
}

struct Example {
    class_name: &'static str,
    embedding: Vec<f32>,
}

/// The message as plain words, without the package in a Java exception's name.
fn words(message: &str) -> String {
    let (name, rest) = message.split_once([':', ' ']).unwrap_or((message, ""));
    let (text, mut words) = (format!("{} {rest}", name.rsplit('.').next().unwrap_or(name)), String::new());
    tokens::each_term(&text.chars().take(400).collect::<String>(), false, |word| words += &format!("{word} "));
    words
}

impl LocalModel {
    /// `name` is a folder, or a model on Hugging Face.
    pub fn open(name: &str) -> Result<Self> {
        let bert = match Path::new(name).is_dir() {
            true => Bert::load(name.as_ref()).context("give --model a BERT model such as the default")?,
            false => hub::load(name)?,
        };
        let examples = EXAMPLES.lines().filter_map(|line| line.split_once('\t'));
        let examples = examples.map(|(class_name, text)| Example { class_name, embedding: bert.embed(&words(text)) });
        Ok(Self { examples: examples.collect(), bert })
    }

    pub fn classify(&self, message: &str) -> FailureClass {
        let embedding = self.bert.embed(&words(message));
        let cosine = |example: &Example| example.embedding.iter().zip(&embedding).map(|(a, b)| a * b).sum::<f32>();
        let similarity = |class: &FailureClass| {
            let examples = self.examples.iter().filter(|example| example.class_name == class.name());
            examples.map(cosine).k_largest_by(NEIGHBOURS, f32::total_cmp).sum::<f32>()
        };
        let best = FailureClass::ALL.into_iter().max_by(|a, b| similarity(a).total_cmp(&similarity(b)));
        best.unwrap_or(FailureClass::Assertion)
    }
}
