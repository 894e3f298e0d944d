//! `reenact compare`: two logs, joined by id.

mod actions;
mod doubts;
mod example;
mod instruments;
mod other_tools;
mod pairing;
mod references;

use serde_json::{Value, json};

use crate::harness::Project;

const COMPARE: &str = "compare a.jsonl b.jsonl --out run --json";

/// An answer to question `n`, from a record in the system prompt.
fn logged(n: usize, record: &str, answer: &str) -> Value {
    json!({"id": format!("q{n}"), "messages": [
        {"role": "system", "content": format!("Use the record.\n{record}")},
        {"role": "user", "content": format!("What about order {n}x?")},
        {"role": "assistant", "content": answer},
    ]})
}

/// One that states the record's price, SKU and stock.
fn whole(n: usize) -> Value {
    let (price, stock) = (1000 + 50 * n, 300 + 9 * n);
    let record = format!("Price: ${price}\nSKU: KX-{n}\nStock: {stock}");
    logged(
        n,
        &record,
        &format!("It is ${price} as KX-{n} with {stock} left."),
    )
}

/// One whose prompt and answer lack the SKU.
fn without_sku(n: usize) -> Value {
    let (price, stock) = (1000 + 50 * n, 300 + 9 * n);
    let record = format!("Price: ${price}\nStock: {stock}");
    logged(n, &record, &format!("It is ${price} with {stock} left."))
}

/// The first fifteen lose their SKU.
fn upgraded(n: usize) -> Value {
    if n <= 15 { without_sku(n) } else { whole(n) }
}

fn log(events: usize, event: impl Fn(usize) -> Value) -> Vec<Value> {
    (1..=events).map(event).collect()
}

fn project(baseline: &[Value], candidate: &[Value]) -> Project {
    let project = Project::empty();
    project.write_lines("a.jsonl", baseline);
    project.write_lines("b.jsonl", candidate);
    project
}
