//! The explorer that `reenact report --html FILE --with-text` adds to a page.

mod data;
mod in_browser;
mod losses;

use serde_json::{Value, json};

use crate::harness::{Call, Mock, Project, Response, faithful, sales};

const SETTINGS: &str = "
repeats = 2
variants = [{ name = 'swap', model = 'new' }]
judges = [{ model = 'neutral' }]
gates = [{ name = 'no promises', rule = 'forbidden', pattern = 'guarantee' }]";

/// Markup, a right-to-left override and an escape code, as a log may hold them.
const MARKUP: &str = "</script><!--<script><b id=injected>😀 \u{202e}txt.exe \u{1b}[31m";
const ODD_ID: &str = "-it's <i>8</i> & #8";

/// The new model loses one fact of e2 and both of e3, fails on e4, answers e5 with markup, and
/// breaks a rule on e7.
fn uneven(call: &Call) -> Response {
    match (1..=7).find(|&n| call.model() == "new" && call.is_about(n)) {
        Some(2) => Response::text("It costs 1,100 dollars."),
        Some(3 | 6) => Response::text("I do not know."),
        Some(4) => Response::error(400, "invalid_request_error", "No."),
        Some(5) => Response::text(&format!("{MARKUP} $1250 for 45")),
        Some(7) => Response::text("We guarantee $1350 for 47"),
        _ => faithful(call),
    }
}

/// Forty sales, of which e6 is flagged, the eighth has an odd id, and every third is German.
fn events() -> Vec<Value> {
    let mut events = sales(40);
    for (event, n) in events.iter_mut().zip(1..) {
        event["labels"] = json!({"lang": if n % 3 == 0 { "de" } else { "en" }});
    }
    events[4]["labels"]["note"] = json!(MARKUP);
    events[5]["corrected"] = json!(true);
    events[7]["id"] = json!(ODD_ID);
    events
}

/// Runs `test.toml` into `run`, and writes `page.html`.
fn explored(events: &[Value], settings: &str, model: fn(&Call) -> Response) -> Project {
    let mock = Mock::new(model);
    let project = Project::new(&mock, events, settings);
    project.reenact("run test.toml --out run --keep-going");
    write_page(&project);
    project
}

fn write_page(project: &Project) {
    project
        .reenact("report run --html page.html --with-text --exit-zero")
        .exits(0);
}

/// Two logs of three sales. The candidate loses e2's count and its relevant chunk, and lacks e3.
fn compared() -> Project {
    let mut baseline = sales(3);
    for event in &mut baseline {
        event["retrieved"] = json!([{"id": "prices"}, {"id": "faq"}]);
        event["relevant"] = json!({"prices": 1});
    }
    let mut candidate = baseline[..2].to_vec();
    candidate[1]["messages"][4]["content"] = json!("It is $1100 a drum.");
    candidate[1]["retrieved"] = json!([{"id": "faq"}]);
    let project = Project::empty();
    project.write_lines("old.jsonl", &baseline);
    project.write_lines("new.jsonl", &candidate);
    project.reenact("compare old.jsonl new.jsonl --out run --keep-going");
    write_page(&project);
    project
}

/// Two logs of 120 orders, of which every fifth asks for a refund and every third is German. For a
/// refund the candidate's prompts lack the `SKU:` line, and its answers the code. It also gets the
/// price of `q10` wrong, and of `q7`, which is no refund.
fn refunds() -> Project {
    let order = |n: usize, is_candidate: bool| {
        let (price, is_refund) = (1000 + 50 * n, n.is_multiple_of(5));
        let topic = if is_refund { "refund" } else { "delivery" };
        let (line, code) = match is_candidate && is_refund {
            true => (String::new(), String::new()),
            false => (format!("\n- SKU: KX-{n}"), format!(" for KX-{n}")),
        };
        let stated = if is_candidate && [7, 10].contains(&n) {
            99
        } else {
            price
        };
        let call =
            json!({"id": "t", "type": "function", "function": {"name": "find", "arguments": "{}"}});
        json!({
            "id": format!("q{n}"),
            "labels": {"lang": if n.is_multiple_of(3) { "de" } else { "en" }},
            "expected": format!("${price} for KX-{n}"),
            "messages": [
                {"role": "system", "content": format!("Be brief.\nSKU: private-{}", n + usize::from(is_candidate))},
                {"role": "user", "content": format!("What does my {topic} come to?")},
                {"role": "assistant", "tool_calls": [call]},
                {"role": "tool", "tool_call_id": "t", "content": format!("Price: ${price}{line}")},
                {"role": "assistant", "content": format!("It is ${stated}{code}.")},
            ],
        })
    };
    let project = Project::empty();
    for (file, is_candidate) in [("old.jsonl", false), ("new.jsonl", true)] {
        let events = Vec::from_iter((1..=120).map(|n| order(n, is_candidate)));
        project.write_lines(file, &events);
    }
    project.reenact("compare old.jsonl new.jsonl --out run --keep-going");
    write_page(&project);
    project
}
