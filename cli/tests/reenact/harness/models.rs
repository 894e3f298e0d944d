//! What a well-behaved provider would say to the events of [`sale`](super::sale).

use std::cmp::Ordering;

use serde_json::{Value, json};

use super::{Call, Response};

/// Answers from the `price` tool, judges by the evidence, and extracts amounts of money.
pub fn faithful(call: &Call) -> Response {
    match call.instrument_input() {
        Some(pair) if call.is_judge() => judge(&pair),
        Some(input) => extract(&input),
        None => answer(call),
    }
}

fn answer(call: &Call) -> Response {
    if let Some(result) = call.results().last() {
        return Response::text(result);
    }
    let question = call.question();
    let item = question.rsplit(' ').next().unwrap().trim_end_matches('?');
    if call.tools().contains(&"price") && !call.request.forbid_tool_calls {
        Response::tool_call("price", &json!({"sku": item}).to_string())
    } else {
        Response::text("I do not know.")
    }
}

fn judge(pair: &Value) -> Response {
    let evidence = figures(&pair["evidence"]);
    let supported = |answer| {
        let stated = figures(&pair[answer]);
        evidence.iter().filter(|fact| stated.contains(fact)).count()
    };
    Response::verdict(match supported("answer_a").cmp(&supported("answer_b")) {
        Ordering::Greater => "A_much_better",
        Ordering::Equal => "tie",
        Ordering::Less => "B_much_better",
    })
}

fn extract(input: &Value) -> Response {
    let amounts = figures(&input["answer"]).into_iter();
    let facts: Vec<_> = amounts
        .filter(|word| word.starts_with('$'))
        .map(|text| json!({"type": "money", "text": text}))
        .collect();
    Response::text(&json!({"facts": facts}).to_string())
}

fn figures(text: &Value) -> Vec<&str> {
    let words = text.as_str().unwrap().split_whitespace();
    words
        .filter(|word| word.contains(|c: char| c.is_ascii_digit()))
        .collect()
}
