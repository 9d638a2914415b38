//! How `heal` gets its model and asks an endpoint, against servers of the tests' own.

use std::process::Command;

use crate::common::checkout::{Checkout, POLLUTED, PYTEST, assert_says, said};
use crate::common::server::{Reply, Request, Server};
use crate::common::{read, write};
use serde_json::{Value, json};

const MODEL: &str = "shop/tiny";
const FILES: [&str; 3] = ["config.json", "vocab.txt", "model.safetensors"];
const VICTIM: &str = "test_a.py::test_victim";
const KEY: &str = "a-made-up-key";
const BUSY: &str = "429 Too Many Requests\nRetry-After: 0";
const USERS_VARIABLES: [&str; 7] =
    ["HF_", "FIRSTFAIL_MODEL", "ALL_PROXY", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "XDG_CACHE_HOME"];

/// A BERT model of width 2 and no layers, with these names for the scale and shift of its normalization.
fn model_file(name: &str, [scale, shift]: [&str; 2]) -> Vec<u8> {
    if name == FILES[0] {
        let shape = json!({"model_type": "bert", "hidden_size": 2, "intermediate_size": 2, "num_attention_heads": 1,
            "num_hidden_layers": 0, "layer_norm_eps": 1e-6});
        return shape.to_string().into();
    } else if name == FILES[1] {
        return "[CLS]\n[SEP]\n[UNK]\n".into();
    }
    let (mut header, mut data) = (json!({}), Vec::new());
    let tables = [("word", 3), ("position", 64), ("token_type", 1)];
    let tables = tables.map(|(name, rows)| (format!("{name}_embeddings.weight"), vec![rows, 2]));
    for (name, shape) in tables.into_iter().chain([scale, shift].map(|name| (format!("LayerNorm.{name}"), vec![2]))) {
        let start = data.len();
        data.extend((0..shape.iter().product::<u8>()).flat_map(|value| f32::from(value).to_le_bytes()));
        header[format!("embeddings.{name}")] =
            json!({"dtype": "F32", "shape": shape, "data_offsets": [start, data.len()]});
    }
    let header = header.to_string();
    [&(header.len() as u64).to_le_bytes(), header.as_bytes(), &data].concat()
}

fn download(request: &Request, names: [&str; 2]) -> Reply {
    match request.target().strip_prefix(&format!("GET /{MODEL}/resolve/main/")) {
        Some(file) => Reply::new("200 OK", model_file(file, names)),
        None => Reply::new("404 Not Found", ""),
    }
}

fn usual_download(request: &Request) -> Reply {
    download(request, ["weight", "bias"])
}

fn answer(text: &str) -> Reply {
    Reply::new("200 OK", json!({"choices": [{"message": {"content": text}}]}).to_string())
}

fn polluted() -> Checkout {
    Checkout::with(&[("test_a.py", POLLUTED)])
}

impl Checkout {
    /// With this server as the hub, and a home of its own for Hugging Face.
    fn heal_by(&self, server: &Server, options: &str) -> Command {
        let mut command = self.command(&format!("heal --report ../report.json --model {MODEL} {options} {PYTEST}"));
        for (name, _) in std::env::vars_os() {
            if USERS_VARIABLES.iter().any(|start| name.to_string_lossy().to_uppercase().starts_with(start)) {
                command.env_remove(name);
            }
        }
        command.env("HF_ENDPOINT", &server.address).env("HF_HOME", self.0.path().join("home"));
        command
    }

    /// All that it printed.
    #[track_caller]
    fn heal_by_endpoint(&self, server: &Server) -> String {
        let options = format!("--junit ../junit.xml --endpoint {}/v1", server.address);
        said(0, self.heal_by(server, &options).env("FIRSTFAIL_API_KEY", KEY))
    }

    fn reader(&self) -> Value {
        self.entry(VICTIM)["classed_by"].take()
    }
}

#[test]
#[ignore = "needs git and pytest"]
fn a_named_endpoint_reads_the_log() {
    let (server, project) = (Server::start(|_, _| answer("Time-out.")), polluted());
    project.heal_by_endpoint(&server);
    let request = &server.requests()[0];
    assert_eq!(request.target(), "POST /v1/chat/completions");
    assert_eq!(request.header("Authorization"), Some(&*format!("Bearer {KEY}")));
    let body: Value = serde_json::from_slice(&request.body).unwrap();
    assert_eq!(body["model"], MODEL);
    assert_says(body["messages"][1]["content"].as_str().unwrap(), "assert not S");
    assert_eq!([&project.entry(VICTIM)["class"], &project.reader()], ["timeout", MODEL]);
}

#[test]
#[ignore = "needs git and pytest"]
fn a_busy_endpoint_is_asked_again_and_its_thinking_is_no_answer() {
    let thinking = "<think>A timeout? No.</think>\nenvironment";
    let server = Server::start(|_, earlier| if earlier == 0 { Reply::new(BUSY, "") } else { answer(thinking) });
    let project = polluted();
    project.heal_by_endpoint(&server);
    assert_eq!([&project.entry(VICTIM)["class"], &project.reader()], ["environment", MODEL]);
}

#[test]
#[ignore = "needs git and pytest"]
fn an_endpoint_that_asks_for_a_long_wait_is_given_up_on() {
    let (server, project) =
        (Server::start(|_, _| Reply::new("429 Too Many Requests\nRetry-After: 3600", "")), polluted());
    assert_says(&project.heal_by_endpoint(&server), "429");
    assert_eq!((server.requests().len(), project.reader()), (1, "rules".into()));
}

#[test]
#[ignore = "needs git and pytest"]
fn an_endpoints_error_is_shown_without_the_key_that_it_echoes() {
    let server = Server::start(|request, _| {
        let message = format!("{} has expired", request.header("Authorization").unwrap());
        Reply::new("401 Unauthorized", json!({"error": {"message": message}}).to_string())
    });
    let project = polluted();
    let text = project.heal_by_endpoint(&server);
    assert_says(&text, "has expired");
    let files = ["../report.json", "../junit.xml", ".git/firstfail/heal-pytest.json"];
    for output in files.map(|name| read(&project.root(), name)).into_iter().chain([text]) {
        assert!(!output.contains(KEY), "{output}");
    }
    assert_eq!(project.reader(), "rules");
}

#[test]
#[ignore = "needs git and pytest"]
fn a_model_is_got_once_from_a_busy_hub_with_the_token_and_kept_in_its_home() {
    let hub =
        Server::start(|request, earlier| if earlier == 0 { Reply::new(BUSY, "") } else { usual_download(request) });
    let project = polluted();
    for _ in 0..2 {
        said(0, project.heal_by(&hub, "").env("HF_TOKEN", KEY));
        assert_eq!((hub.requests().len(), project.reader()), (1 + FILES.len(), MODEL.into()));
    }
    assert!(hub.requests().iter().all(|request| request.header("Authorization") == Some(&format!("Bearer {KEY}"))));
    assert!(project.0.path().join("home/assets/firstfail/models/shop--tiny/model.safetensors").exists());
}

#[test]
#[ignore = "needs git and pytest"]
fn a_model_that_hugging_faces_own_clients_cached_is_not_got_again() {
    let (hub, project) = (Server::start(|request, _| usual_download(request)), polluted());
    let cached = project.0.path().join("home/hub/models--shop--tiny");
    write(&cached, "refs/main", "abc");
    std::fs::create_dir_all(cached.join("snapshots/abc")).unwrap();
    for name in FILES {
        std::fs::write(cached.join("snapshots/abc").join(name), model_file(name, ["weight", "bias"])).unwrap();
    }
    said(0, &mut project.heal_by(&hub, ""));
    assert_eq!((hub.requests().len(), project.reader()), (0, MODEL.into()));
}

#[test]
#[ignore = "needs git and pytest"]
fn the_hub_is_left_alone_only_if_offline_is_set_to_a_yes() {
    let (hub, project) = (Server::start(|request, _| usual_download(request)), polluted());
    for (offline, requests, reader) in [("1", 0, "rules"), ("false", FILES.len(), MODEL), ("1", FILES.len(), MODEL)] {
        said(0, project.heal_by(&hub, "").env("HF_HUB_OFFLINE", offline));
        assert_eq!((hub.requests().len(), project.reader()), (requests, reader.into()));
    }
}

#[test]
#[ignore = "needs git and pytest"]
fn a_refusal_is_shown_and_a_sign_in_page_is_not_kept_as_the_model() {
    let project = polluted();
    let gated = Server::start(|_, _| Reply::new("403 Forbidden\nX-Error-Message: Accept the licence first", ""));
    assert_says(&said(0, &mut project.heal_by(&gated, "")), "Accept the licence first");
    let portal = Server::start(|_, _| Reply::new("200 OK", "<html>Please sign in</html>"));
    assert_says(&said(0, &mut project.heal_by(&portal, "")), "was not kept");
    assert_eq!(project.reader(), "rules");
    let mut kept = walkdir::WalkDir::new(project.0.path().join("home")).into_iter().map(Result::unwrap);
    assert!(!kept.any(|entry| FILES.iter().any(|name| entry.file_name() == *name)));
    said(0, &mut project.heal_by(&Server::start(|request, _| usual_download(request)), ""));
    assert_eq!(project.reader(), MODEL);
}

#[test]
#[ignore = "needs git and pytest"]
fn a_model_with_tensorflows_names_for_a_normalization_loads() {
    let project = polluted();
    said(0, &mut project.heal_by(&Server::start(|request, _| download(request, ["gamma", "beta"])), ""));
    assert_eq!(project.reader(), MODEL);
}
