//! A pretrained BERT encoder, as sentence-transformers publishes them, for reading alone.

use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use burn::tensor::Tensor;
use burn::tensor::activation::{gelu, softmax};
use itertools::Itertools;
use safetensors::{Dtype, SafeTensors};
use serde::Deserialize;

use super::tensors::{constant, values};
use super::word_piece::WordPiece;
use crate::support::files;

pub const FILES: [&str; 3] = ["config.json", "vocab.txt", "model.safetensors"];
const MOST_TOKENS: usize = 64;

#[derive(Deserialize)]
struct Shape {
    model_type: String,
    hidden_size: usize,
    intermediate_size: usize,
    num_attention_heads: usize,
    num_hidden_layers: usize,
    layer_norm_eps: f32,
}

/// A linear layer, or the scale and shift of a normalization.
struct Affine(Tensor<2>, Tensor<2>);

struct Layer {
    query: Affine,
    key: Affine,
    value: Affine,
    mixed: Affine,
    after_attention: Affine,
    wide: Affine,
    narrow: Affine,
    after_all: Affine,
}

pub struct Bert {
    shape: Shape,
    tokenizer: WordPiece,
    /// Of words, positions and segments, row after row.
    embeddings: [Vec<f32>; 3],
    first: Affine,
    layers: Vec<Layer>,
}

impl Affine {
    fn linear(&self, rows: Tensor<2>) -> Tensor<2> {
        rows.matmul(self.0.clone()) + self.1.clone()
    }

    fn normalized(&self, rows: Tensor<2>, epsilon: f32) -> Tensor<2> {
        let centred = rows.clone() - rows.mean_dim(1);
        let spread = ((centred.clone() * centred.clone()).mean_dim(1) + epsilon).sqrt();
        centred / spread * self.0.clone() + self.1.clone()
    }
}

impl Bert {
    pub fn load(folder: &Path) -> Result<Self> {
        let [config, words, weights] = FILES.map(|name| folder.join(name));
        let shape: Shape = serde_json::from_str(&files::read_text(&config)?)
            .with_context(|| format!("{} does not describe a BERT model", config.display()))?;
        let (width, wide) = (shape.hidden_size, shape.intermediate_size);
        let is_sound = width.min(wide) > 0 && width.checked_rem(shape.num_attention_heads) == Some(0);
        ensure!(shape.model_type == "bert" && is_sound, "{} does not describe a BERT model", config.display());
        let bytes = files::read(&weights)?;
        let all = SafeTensors::deserialize(&bytes)
            .map_err(|problem| anyhow!("{} is damaged: {problem}", weights.display()))?;
        let floats = |name: &str, count: usize| {
            // Models from TensorFlow have other names for a normalization's scale and shift.
            let older = name.replace("LayerNorm.weight", "LayerNorm.gamma").replace("LayerNorm.bias", "LayerNorm.beta");
            let mut names = ["", "bert."].into_iter().cartesian_product([name, &older]);
            let found = names.find_map(|(prefix, name)| all.tensor(&format!("{prefix}{name}")).ok());
            let found = found.filter(|own| own.dtype() == Dtype::F32 && own.data().len() / 4 >= count);
            let found = found.with_context(|| format!("{} lacks `{name}` in 32-bit floats", weights.display()))?;
            anyhow::Ok(found.data().as_chunks().0[..count].iter().map(|bytes| f32::from_le_bytes(*bytes)).collect_vec())
        };
        let bias = |name: &str, outputs| floats(&format!("{name}.bias"), outputs).map(|own| constant(own, outputs));
        let norm = |name: &str| {
            anyhow::Ok(Affine(constant(floats(&format!("{name}.weight"), width)?, width), bias(name, width)?))
        };
        let layer = |at: usize| {
            let linear = |part: &str, inputs: usize, outputs: usize| {
                let name = format!("encoder.layer.{at}.{part}");
                let weight = floats(&format!("{name}.weight"), inputs.saturating_mul(outputs))?;
                anyhow::Ok(Affine(constant(weight, inputs).transpose(), bias(&name, outputs)?))
            };
            anyhow::Ok(Layer {
                query: linear("attention.self.query", width, width)?,
                key: linear("attention.self.key", width, width)?,
                value: linear("attention.self.value", width, width)?,
                mixed: linear("attention.output.dense", width, width)?,
                after_attention: norm(&format!("encoder.layer.{at}.attention.output.LayerNorm"))?,
                wide: linear("intermediate.dense", width, wide)?,
                narrow: linear("output.dense", wide, width)?,
                after_all: norm(&format!("encoder.layer.{at}.output.LayerNorm"))?,
            })
        };
        let listed = files::read_text(&words)?;
        let tokenizer =
            WordPiece::new(&listed).with_context(|| format!("{} is no BERT vocabulary", words.display()))?;
        let table = |name: &str, rows: usize| {
            floats(&format!("embeddings.{name}_embeddings.weight"), rows.saturating_mul(width))
        };
        Ok(Self {
            embeddings: [
                table("word", listed.lines().count())?,
                table("position", MOST_TOKENS)?,
                table("token_type", 1)?,
            ],
            first: norm("embeddings.LayerNorm")?,
            layers: (0..shape.num_hidden_layers).map(layer).try_collect()?,
            tokenizer,
            shape,
        })
    }

    /// The mean of the last layer, of length 1.
    pub fn embed(&self, words: &str) -> Vec<f32> {
        let (tokens, [by_word, by_position, by_segment]) =
            (self.tokenizer.tokens(words, MOST_TOKENS), &self.embeddings);
        let Shape { hidden_size: width, num_attention_heads: heads, layer_norm_eps: epsilon, .. } = self.shape;
        let cells = tokens.iter().enumerate().cartesian_product(0..width);
        let sums =
            cells.map(|((at, token), k)| by_word[token * width + k] + by_position[at * width + k] + by_segment[k]);
        let mut rows = self.first.normalized(constant(sums.collect(), width), epsilon);
        for layer in &self.layers {
            let by_head = |part: &Affine| -> Tensor<3> {
                part.linear(rows.clone()).reshape([tokens.len(), heads, width / heads]).swap_dims(0, 1)
            };
            let scores =
                by_head(&layer.query).matmul(by_head(&layer.key).swap_dims(1, 2)) / ((width / heads) as f32).sqrt();
            let heard = softmax(scores, 2).matmul(by_head(&layer.value)).swap_dims(0, 1).reshape([tokens.len(), width]);
            let middle = layer.after_attention.normalized(layer.mixed.linear(heard) + rows, epsilon);
            rows = layer
                .after_all
                .normalized(layer.narrow.linear(gelu(layer.wide.linear(middle.clone()))) + middle, epsilon);
        }
        let mean = values(rows.mean_dim(0));
        let length = mean.iter().map(|value| value * value).sum::<f32>().sqrt();
        mean.into_iter().map(|value| value / length).collect()
    }
}
