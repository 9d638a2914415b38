//! A pretrained BERT encoder, as sentence-transformers publishes them, for inference only.

mod word_piece;

use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use burn::tensor::Tensor;
use burn::tensor::activation::{gelu, softmax};
use itertools::Itertools;
use safetensors::{Dtype, SafeTensors};
use serde::Deserialize;

use super::tensors::{constant, values};
use crate::support::files;
use word_piece::WordPiece;

pub const FILES: [&str; 3] = ["config.json", "vocab.txt", "model.safetensors"];
const MAX_TOKENS: usize = 64;

#[derive(Deserialize)]
struct BertConfig {
    model_type: String,
    hidden_size: usize,
    intermediate_size: usize,
    num_attention_heads: usize,
    num_hidden_layers: usize,
    layer_norm_eps: f32,
}

struct Linear {
    weight: Tensor<2>,
    bias: Tensor<2>,
}

struct LayerNorm {
    scale: Tensor<2>,
    shift: Tensor<2>,
    epsilon: f32,
}

struct EncoderLayer {
    query: Linear,
    key: Linear,
    value: Linear,
    attention_output: Linear,
    attention_norm: LayerNorm,
    intermediate: Linear,
    output: Linear,
    output_norm: LayerNorm,
}

pub struct Bert {
    config: BertConfig,
    tokenizer: WordPiece,
    /// Of words, positions and segments, row after row.
    embeddings: [Vec<f32>; 3],
    embedding_norm: LayerNorm,
    layers: Vec<EncoderLayer>,
}

impl Linear {
    fn forward(&self, rows: Tensor<2>) -> Tensor<2> {
        rows.matmul(self.weight.clone()) + self.bias.clone()
    }
}

impl LayerNorm {
    fn forward(&self, rows: Tensor<2>) -> Tensor<2> {
        let centred = rows.clone() - rows.mean_dim(1);
        let deviation = ((centred.clone() * centred.clone()).mean_dim(1) + self.epsilon).sqrt();
        centred / deviation * self.scale.clone() + self.shift.clone()
    }
}

impl EncoderLayer {
    fn forward(&self, rows: Tensor<2>, heads: usize) -> Tensor<2> {
        let [tokens, width] = rows.dims();
        let by_head = |projection: &Linear| -> Tensor<3> {
            projection.forward(rows.clone()).reshape([tokens, heads, width / heads]).swap_dims(0, 1)
        };
        let scores = by_head(&self.query).matmul(by_head(&self.key).swap_dims(1, 2)) / ((width / heads) as f32).sqrt();
        let context = softmax(scores, 2).matmul(by_head(&self.value)).swap_dims(0, 1).reshape([tokens, width]);
        let attended = self.attention_norm.forward(self.attention_output.forward(context) + rows);
        self.output_norm.forward(self.output.forward(gelu(self.intermediate.forward(attended.clone()))) + attended)
    }
}

impl Bert {
    pub fn load(folder: &Path) -> Result<Self> {
        let [config_file, words, weights] = FILES.map(|name| folder.join(name));
        let config: BertConfig = serde_json::from_str(&files::read_text(&config_file)?)
            .with_context(|| format!("{} does not describe a BERT model", config_file.display()))?;
        let (width, intermediate_width) = (config.hidden_size, config.intermediate_size);
        let is_valid = width.min(intermediate_width) > 0 && width.checked_rem(config.num_attention_heads) == Some(0);
        ensure!(config.model_type == "bert" && is_valid, "{} does not describe a BERT model", config_file.display());
        let bytes = files::read(&weights)?;
        let all = SafeTensors::deserialize(&bytes)
            .map_err(|problem| anyhow!("{} is damaged: {problem}", weights.display()))?;
        let floats = |name: &str, count: usize| {
            // Models from TensorFlow have other names for a normalization's scale and shift.
            let older = name.replace("LayerNorm.weight", "LayerNorm.gamma").replace("LayerNorm.bias", "LayerNorm.beta");
            let mut names = ["", "bert."].into_iter().cartesian_product([name, &older]);
            let found = names.find_map(|(prefix, name)| all.tensor(&format!("{prefix}{name}")).ok());
            let found = found.filter(|tensor| tensor.dtype() == Dtype::F32 && tensor.data().len() / 4 >= count);
            let found = found.with_context(|| format!("{} lacks `{name}` in 32-bit floats", weights.display()))?;
            let (chunks, _) = found.data().as_chunks();
            anyhow::Ok(chunks[..count].iter().map(|bytes| f32::from_le_bytes(*bytes)).collect_vec())
        };
        let bias =
            |name: &str, outputs| floats(&format!("{name}.bias"), outputs).map(|values| constant(values, outputs));
        let norm = |name: &str| {
            let scale = constant(floats(&format!("{name}.weight"), width)?, width);
            anyhow::Ok(LayerNorm { scale, shift: bias(name, width)?, epsilon: config.layer_norm_eps })
        };
        let layer = |at: usize| {
            let linear = |part: &str, inputs: usize, outputs: usize| {
                let name = format!("encoder.layer.{at}.{part}");
                let weight = floats(&format!("{name}.weight"), inputs.saturating_mul(outputs))?;
                anyhow::Ok(Linear { weight: constant(weight, inputs).transpose(), bias: bias(&name, outputs)? })
            };
            anyhow::Ok(EncoderLayer {
                query: linear("attention.self.query", width, width)?,
                key: linear("attention.self.key", width, width)?,
                value: linear("attention.self.value", width, width)?,
                attention_output: linear("attention.output.dense", width, width)?,
                attention_norm: norm(&format!("encoder.layer.{at}.attention.output.LayerNorm"))?,
                intermediate: linear("intermediate.dense", width, intermediate_width)?,
                output: linear("output.dense", intermediate_width, width)?,
                output_norm: norm(&format!("encoder.layer.{at}.output.LayerNorm"))?,
            })
        };
        let vocabulary = files::read_text(&words)?;
        let tokenizer =
            WordPiece::new(&vocabulary).with_context(|| format!("{} is no BERT vocabulary", words.display()))?;
        let table = |name: &str, rows: usize| {
            floats(&format!("embeddings.{name}_embeddings.weight"), rows.saturating_mul(width))
        };
        Ok(Self {
            embeddings: [
                table("word", vocabulary.lines().count())?,
                table("position", MAX_TOKENS)?,
                table("token_type", 1)?,
            ],
            embedding_norm: norm("embeddings.LayerNorm")?,
            layers: (0..config.num_hidden_layers).map(layer).try_collect()?,
            tokenizer,
            config,
        })
    }

    /// The mean of the last layer's rows, scaled to length 1.
    pub fn embed(&self, words: &str) -> Vec<f32> {
        let (tokens, [by_word, by_position, by_segment]) = (self.tokenizer.tokens(words, MAX_TOKENS), &self.embeddings);
        let BertConfig { hidden_size: width, num_attention_heads: heads, .. } = self.config;
        let cells = tokens.iter().enumerate().cartesian_product(0..width);
        let sums =
            cells.map(|((at, token), k)| by_word[token * width + k] + by_position[at * width + k] + by_segment[k]);
        let mut rows = self.embedding_norm.forward(constant(sums.collect(), width));
        for layer in &self.layers {
            rows = layer.forward(rows, heads);
        }
        let mean = values(rows.mean_dim(0));
        let length = mean.iter().map(|value| value * value).sum::<f32>().sqrt();
        mean.into_iter().map(|value| value / length).collect()
    }
}
