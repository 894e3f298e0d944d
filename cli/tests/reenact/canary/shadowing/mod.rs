//! The shadow: what the candidate is sent, what that costs, and what its pairs decide.
#![cfg(unix)]

mod replaying;
mod scoring;
mod spending;

use reenact_wire::Api;
use serde_json::{Value, json};

use super::served::{self, Served};
use crate::harness::{Call, Mock, Output, Project, Response, faithful, sale};

const API: Api = Api::OpenAiChat;
const SHADOW: &str = "shadow = { share = 1.0, budget_usd = 1 }\n";
const JUDGE: &str = "judges = [{ model = 'neutral' }]\n";
const BASELINE: &str = "canary/shadow/baseline.jsonl";
const CANDIDATE: &str = "canary/shadow/candidate.jsonl";
const ROWS: &str = "canary/shadow/turns.jsonl";
const REPLIES: &str = "canary/shadow/replies.jsonl";

/// A provider whose `new` follows this script, and whose other models are faithful.
fn mock(new: impl Fn(&Call) -> Response + Send + Sync + 'static) -> Mock {
    Mock::new(move |call| match call.model() {
        "new" => new(call),
        _ if call.is_judge() => exacting(call),
        _ => faithful(call),
    })
}

/// A judge that prefers an answer that quotes the evidence. A turn's id is random and picks its
/// planted error, so a judge that missed some kinds would catch a different share on each run.
fn exacting(call: &Call) -> Response {
    let pair = call.instrument_input().unwrap();
    let text = |key| pair[key].as_str().unwrap();
    let quotes = |key| text("evidence").lines().any(|line| line == text(key));
    match ["answer_a", "answer_b"].map(|key| !text(key).is_empty() && quotes(key)) {
        [true, false] => Response::verdict("A_much_better"),
        [false, true] => Response::verdict("B_much_better"),
        _ => faithful(call),
    }
}

fn project(mock: &Mock, settings: &str) -> Project {
    served::project(&mock.origin, API, &format!("{SHADOW}{settings}"))
}

/// The application's first call about item `B-{n}`.
fn opening(n: usize) -> Value {
    let sale = sale(n);
    let messages = &sale["messages"].as_array().unwrap()[..2];
    json!({"model": "old", "max_tokens": 100, "tools": sale["tools"], "messages": messages})
}

/// Runs the application's tool loop to its answer, and gives the turn's id.
fn converse(served: &Served, n: usize, mut body: Value) -> String {
    loop {
        let answer = served.call(API, &body).has_status(200);
        let message = answer.json()["choices"][0]["message"].clone();
        let Some(call) = message["tool_calls"][0]["id"].as_str() else {
            return answer.event();
        };
        let mut result = sale(n)["messages"][3].clone();
        result["tool_call_id"] = call.into();
        (body["messages"].as_array_mut().unwrap()).extend([message, result]);
    }
}

/// Serves these turns, and waits until the shadow has dealt with each.
fn ask(served: &Served, items: impl IntoIterator<Item = usize>) {
    let dealt = || served.metric("shadow_pairs_total") + served.metric("dropped_total");
    let mut due = dealt();
    for n in items {
        converse(served, n, opening(n));
        due += 1.0;
    }
    served::wait_until("the shadow catching up", || dealt() >= due);
}

/// The same, from start to stop.
fn serve(project: &Project, items: impl IntoIterator<Item = usize>) -> Output {
    let served = Served::start(project);
    ask(&served, items);
    served.stop()
}

fn report(project: &Project, exit: i32) -> Value {
    let output = project.reenact("canary report canary.toml --json");
    output.exits(exit).json()
}

fn shadowed(mock: &Mock) -> usize {
    mock.calls_where(|call| call.model() == "new").len()
}

/// The `n` of the item that a call is about.
fn item(call: &Call) -> usize {
    let question = call.question();
    let number = question.rsplit('-').next().unwrap();
    number.trim_end_matches('?').parse().unwrap()
}
