//! A first paid run cannot overspend or mislead, whatever its provider does.

mod budgets;
mod check;
mod fairness;
mod faults;
mod settings;

use std::sync::{Arc, Mutex};

use reenact_wire::{Usage, stated_cap};
use serde_json::{Value, json};

use crate::harness::{Call, Mock, Project, Response, SWAP, faithful};

/// Event `e{n}`, which model `old` answered from its system prompt, with no cap on its reply.
fn lookup(n: usize) -> Value {
    json!({
        "id": format!("e{n}"),
        "model": "old",
        "messages": [
            {"role": "system", "content": record(n)},
            {"role": "user", "content": format!("What is the cost of B-{n}?")},
            {"role": "assistant", "content": record(n)},
        ],
    })
}

fn lookups(count: usize) -> Vec<Value> {
    (1..=count).map(lookup).collect()
}

fn record(n: usize) -> String {
    format!(
        "It is ${} a drum, and we have {} in stock.",
        1000 + 50 * n,
        40 + n
    )
}

/// The first line of the system prompt, which is the right answer to a [`lookup`].
fn right_answer(call: &Call) -> String {
    call.system().lines().next().unwrap().to_owned()
}

fn knows(call: &Call) -> Response {
    match call.is_judge() {
        true => faithful(call),
        false => Response::text(&right_answer(call)),
    }
}

fn with_each(mut events: Vec<Value>, change: impl Fn(&mut Value)) -> Vec<Value> {
    events.iter_mut().for_each(change);
    events
}

fn billing(response: Response, input: u64, output: u64) -> Response {
    response.with(|reply| {
        reply.usage = Some(Usage {
            input,
            output,
            ..Usage::default()
        });
    })
}

fn cap(call: &Call) -> Option<u64> {
    stated_cap(&call.request.params)
}

/// What a provider has charged, in dollars, whether or not its replies said so.
#[derive(Clone, Default)]
struct Bill(Arc<Mutex<f64>>);

impl Bill {
    fn add(&self, usd: f64) {
        *self.0.lock().unwrap() += usd;
    }

    fn usd(&self) -> f64 {
        *self.0.lock().unwrap()
    }
}

/// Makes the last run's replies older, in its journal and in the cache.
pub fn age_last_run(project: &Project, hours: i64) {
    let journal = project.last_run().join("journal.jsonl");
    project.write(&journal, aged_journal(project, usize::MAX, hours));
    std::fs::remove_dir_all(project.path("results/.cache")).unwrap();
    project.reenact("cache rebuild").exits(0);
}

/// The last run's journal, as it would be if its first so many replies were older.
pub fn aged_journal(project: &Project, replies: usize, hours: i64) -> String {
    let lines = project.read_lines(project.last_run().join("journal.jsonl"));
    let age = |(at, mut line): (usize, Value)| {
        if at < replies {
            line["reply"]["time"] = json!(line["reply"]["time"].as_i64().unwrap() - hours * 3600);
        }
        line.as_object_mut().unwrap().shift_remove("hash");
        let line = line.to_string();
        let start = line.strip_suffix('}').unwrap();
        format!(
            "{start},\"hash\":\"{}\"}}\n",
            &blake3::hash(start.as_bytes()).to_hex()[..32]
        )
    };
    lines.into_iter().enumerate().map(age).collect()
}
