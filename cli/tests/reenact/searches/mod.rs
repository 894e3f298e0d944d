//! `reenact bisect` and `reenact repair`, against a mock whose answers depend on the system prompt.

mod bisect;
mod repair;

use serde_json::{Value, json};

use crate::harness::{Call, Response};

fn price(item: usize) -> String {
    format!("It costs ${}.", 1000 + 7 * item)
}

/// Event `e{n}` asks for the price of an item, which its `expected` gives.
fn event(n: usize, item: usize, prompt: &str) -> Value {
    json!({
        "id": format!("e{n}"),
        "model": "old",
        "params": {"max_tokens": 50},
        "expected": format!("${}", 1000 + 7 * item),
        "messages": [
            {"role": "system", "content": prompt},
            {"role": "user", "content": format!("What is the price of item {item}")},
            {"role": "assistant", "content": price(item)},
        ],
    })
}

fn events(count: usize, prompt: &str) -> Vec<Value> {
    (1..=count).map(|n| event(n, n, prompt)).collect()
}

fn item(call: &Call) -> usize {
    call.question().rsplit(' ').next().unwrap().parse().unwrap()
}

fn answer(call: &Call, is_right: bool) -> Response {
    match is_right {
        true => Response::text(&price(item(call))),
        false => Response::text("It costs $3."),
    }
}
