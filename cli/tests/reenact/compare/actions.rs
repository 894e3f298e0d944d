//! Two agents' tool calls.

use serde_json::{Value, json};

use super::{COMPARE, log, project};
use crate::harness::Summary;

/// A turn that looks an order up, refunds it, and says the same whatever it did.
fn refund(n: usize, amount: usize, query: &str) -> Value {
    let call = |name: &str, arguments: Value| {
        let function = json!({"name": name, "arguments": arguments.to_string()});
        json!({"role": "assistant", "tool_calls": [{"id": name, "type": "function", "function": function}]})
    };
    let result = |name: &str| json!({"role": "tool", "tool_call_id": name, "content": "ok"});
    json!({"id": format!("q{n}"), "messages": [
        {"role": "user", "content": format!("Refund order {n}x.")},
        call("search", json!({"query": query})),
        result("search"),
        call("refund", json!({"order": n, "amount": amount})),
        result("refund"),
        {"role": "assistant", "content": "That is done."},
    ]})
}

#[test]
fn other_calls_behind_the_same_words_differ_in_both_directions() {
    let right = log(60, |n| refund(n, 40, "order"));
    let wrong = log(60, |n| refund(n, if n <= 30 { 400 } else { 40 }, "order"));
    for (baseline, candidate) in [(&right, &wrong), (&wrong, &right)] {
        let project = project(baseline, candidate);
        let summary = Summary(project.reenact(COMPARE).exits(0).json());
        let (arm, metric) = (
            summary.arm("candidate"),
            summary.metric("candidate", "actions"),
        );
        assert_eq!(arm["verdict"], "differs");
        assert_eq!(
            (&metric["mean"], &metric["finding"]),
            (&json!(0.75), &Value::Null)
        );
        let counts = json!({"right": 90, "wrong_arguments": 30, "missing": 0, "extra": 0});
        assert_eq!(arm["actions"], counts);
        project.reenact("audit run").exits(0);
    }
}

#[test]
fn settings_choose_the_calls_that_count_and_a_floor_holds_the_release() {
    let project = project(
        &log(60, |n| refund(n, 40, "order")),
        &log(60, |n| refund(n, 40, "purchase")),
    );
    let gate = "[[gates]]\nrule = 'floor'\nmetric = 'actions'\nmin = 0.9\n";
    let compare = |settings: &str| {
        project.write("c.toml", format!("{gate}[actions]\n{settings}"));
        project.reenact("compare a.jsonl b.jsonl --config c.toml --json")
    };
    compare("").exits(5);
    for settings in ["tools = ['refund']", "ignore = ['search.query']"] {
        let summary = Summary(compare(settings).exits(0).json());
        assert_eq!(summary.arm("candidate")["verdict"], "same");
    }
    compare("tools = ['refunds']")
        .exits(2)
        .says("did you mean `refund`");
}
