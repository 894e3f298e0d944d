//! Clusters from a provider's embeddings, on a mock that gives each event's number a direction.

use std::sync::{Arc, Mutex};

use axum::Router;
use axum::http::{HeaderMap, StatusCode};
use axum::routing::post;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::runtime::Runtime;

use super::{compare, explained, numbers, question};
use crate::harness::{Project, assert_near};

const FLAGS: &str = "--embeddings own:vectors --config own.toml";

#[derive(Default)]
struct Served {
    texts: Vec<String>,
    /// Calls fail once this many texts are served.
    most: Option<usize>,
}

fn reply(served: &mut Served, body: &str) -> (StatusCode, String) {
    if served.most.is_some_and(|most| served.texts.len() >= most) {
        return (StatusCode::INTERNAL_SERVER_ERROR, "down".to_owned());
    }
    let body: Value = serde_json::from_str(body).unwrap();
    assert_eq!(body["model"], "vectors");
    let texts: Vec<String> = serde_json::from_value(body["input"].clone()).unwrap();
    // The items come last first, so that only their indexes place them.
    let data = texts.iter().enumerate().rev().map(|(index, text)| {
        let number: usize = text.trim_matches(|c: char| !c.is_ascii_digit()).parse().unwrap();
        json!({"index": index, "embedding": Vec::from_iter((0..6).map(|at| f64::from(at == number % 6)))})
    });
    let reply = json!({"data": Vec::from_iter(data), "usage": {"prompt_tokens": 10 * texts.len()}});
    served.texts.extend(texts);
    (StatusCode::OK, reply.to_string())
}

/// A comparison whose broken questions share no word, and a server that can tell them apart.
fn prepared(settings: &str) -> (Project, Arc<Mutex<Served>>, Runtime) {
    let served = Arc::new(Mutex::new(Served::default()));
    let shared = served.clone();
    let serve = move |headers: HeaderMap, body: String| async move {
        assert_eq!(headers["authorization"], "Bearer made-up-key");
        reply(&mut shared.lock().unwrap(), &body)
    };
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(1)
        .enable_all()
        .build()
        .unwrap();
    let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
    let address = listener.local_addr().unwrap();
    runtime.spawn(
        axum::serve(listener, Router::new().route("/v1/embeddings", post(serve))).into_future(),
    );

    let [baseline, candidate] = [false, true].map(|is_candidate| {
        let event = |n: usize| {
            question(
                n,
                &format!("How long for x{n:03}?"),
                !(is_candidate && n.is_multiple_of(6)),
            )
        };
        Vec::from_iter((0..120).map(event))
    });
    let (project, _) = compare(&baseline, &candidate);
    project.write("own.toml", format!(
        "{settings}\nmodels.vectors.price = {{ input = 100, output = 0 }}\n[providers.own]\napi = 'openai-chat'\n\
         base_url = 'http://{address}/v1'\napi_key_env = 'OWN_KEY'\nconcurrency = 1"
    ));
    (
        project.with_variable("OWN_KEY", "made-up-key"),
        served,
        runtime,
    )
}

#[test]
fn embeddings_find_what_words_cannot_and_are_paid_for_once() {
    let (project, served, _runtime) = prepared("");
    assert_eq!(explained(&project, "")["groups"], json!([]));
    let command = format!("explain run --json {FLAGS}");
    let first = project
        .reenact(&command)
        .exits(0)
        .says("Bought 120 embeddings for $0.12")
        .json();
    assert_eq!(
        numbers(&first["arms"][0]["groups"][0]["events"]),
        Vec::from_iter((0..120).step_by(6))
    );
    assert_near(&first["embeddings"]["spent_usd"], 0.12);

    let second = project
        .reenact(&command)
        .exits(0)
        .says("took 120 from the cache")
        .json();
    assert_eq!(second["arms"], first["arms"]);
    assert_eq!(served.lock().unwrap().texts.len(), 120);
    assert!(project.files_with("made-up-key").is_empty());
}

#[test]
fn what_was_bought_before_a_failure_is_kept() {
    let (project, served, _runtime) = prepared("");
    served.lock().unwrap().most = Some(64);
    let command = format!("explain run {FLAGS}");
    project
        .reenact(&command)
        .exits(3)
        .says("Bought 64 embeddings");
    served.lock().unwrap().most = None;
    project
        .reenact(&command)
        .exits(0)
        .says("Bought 56 embeddings");
    assert_eq!(served.lock().unwrap().texts.len(), 120);
}

#[test]
fn nothing_is_sent_past_a_budget_or_for_a_bad_name() {
    let (project, served, _runtime) = prepared("budget_usd = 0.01");
    for (flags, words) in [
        (FLAGS, "raise `budget_usd`"),
        ("--embeddings vectors", "PROVIDER:MODEL"),
        ("--embeddings own:vectors", "--config"),
        (&format!("{FLAGS} --arm other"), "no arm `other`"),
    ] {
        project
            .reenact(&format!("explain run {flags}"))
            .exits(2)
            .says(words);
    }
    assert!(served.lock().unwrap().texts.is_empty());
}
