//! A language model behind an OpenAI-compatible API.

use std::io::Write;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use serde_json::{Value, json};

use super::Class;

const MOST_CHARACTERS: usize = 4000;
const TASK: &str = "Class the failure of a test. Answer with one word. timeout: it ran out of time. environment: the network, \
    the machine or a service let it down. contamination: it met state that another test left behind. dependency: it lacked \
    something that another test sets up. assertion: any other wrong result.";

pub fn address(text: &str) -> Result<String, &'static str> {
    let is_web = text.starts_with("http://") || text.starts_with("https://");
    is_web.then(|| text.trim_end_matches('/').into()).ok_or("give an address that starts with http:// or https://")
}

pub fn ask(url: &str, model: &str, message: &str, log: &str) -> Result<Class> {
    let failure = format!("{message}\n\n{}", log.chars().tail(MOST_CHARACTERS).collect::<String>());
    let body = json!({"model": model, "messages": [{"role": "system", "content": TASK}, {"role": "user", "content": failure}]});
    let key =
        std::env::var("FIRSTFAIL_API_KEY").ok().map(|key| ("header", format!("Authorization: Bearer {}", key.trim())));
    let settings = [
        ("url", format!("{url}/chat/completions")),
        ("header", "Content-Type: application/json".into()),
        ("data-raw", body.to_string()),
    ];
    let line = |(name, value): (&str, String)| {
        format!("{name} = \"{}\"", value.replace('\\', r"\\").replace('"', "\\\"").replace('\n', ""))
    };
    // On standard input, since other users can read a command line.
    let mut curl = Command::new("curl");
    curl.args("--fail --silent --show-error --globoff --max-time 60 --config -".split(' '));
    let spawned = curl.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut child = spawned.context("cannot start curl; install it")?;
    child
        .stdin
        .take()
        .context("curl takes no input")?
        .write_all(settings.into_iter().chain(key).map(line).join("\n").as_bytes())?;
    let output = child.wait_with_output()?;
    let said = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{}; check --endpoint, --model and FIRSTFAIL_API_KEY", said.trim());
    let answer: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
    let text = answer["choices"][0]["message"]["content"].as_str().unwrap_or_default().to_lowercase().replace('-', "");
    let named = Class::ALL.into_iter().filter_map(|class| Some((text.find(class.name())?, class))).min();
    named.map(|own| own.1).context("the endpoint's answer names no class; check --endpoint and --model")
}
