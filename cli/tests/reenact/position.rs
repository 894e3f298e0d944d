//! Padding around the evidence, on the wire.

use reenact_wire::Usage;
use serde_json::{Value, json};

use crate::harness::{APIS, Call, Mock, Project, Response, assert_has, faithful, sale, sales};

const EVIDENCE: &str = "listed at $1050";

/// The model's input is counted at four bytes a token.
fn counting(model: impl Fn(&Call) -> Response + Send + Sync + 'static) -> Mock {
    Mock::new(move |call| {
        let input = call.body.len() as u64 / 4;
        model(call).with(|reply| {
            reply.usage = Some(Usage {
                input,
                output: 9,
                ..Usage::default()
            })
        })
    })
}

fn padded(mock: &Mock, events: &[Value], settings: &str, position: &str) -> Project {
    let pad = format!("{{ to_tokens = 4000, corpus = 'corpus.txt', position = '{position}' }}");
    let project = Project::new(
        mock,
        events,
        &format!("{settings}\nvariants = [{{ name = 'v', pad = {pad} }}]"),
    );
    project.write(
        "corpus.txt",
        "The tide turns twice a day along this coast.\n\n".repeat(400),
    );
    project
}

/// The sentences of padding before the evidence and after it, in the last request.
fn sides(mock: &Mock) -> [usize; 2] {
    let last = mock.calls().pop().unwrap();
    let (before, after) = last.body.split_once(EVIDENCE).unwrap();
    [before, after].map(|side| side.matches("tide").count())
}

#[test]
fn tool_results_lie_at_the_start_the_middle_or_the_end() {
    for (api, mode) in APIS
        .into_iter()
        .flat_map(|api| [(api, "tape"), (api, "frozen")])
    {
        let settings = format!(
            "providers.mock.api = '{}'\nreplay.tools = '{mode}'",
            api.name()
        );
        let [start, middle, end] = ["start", "middle", "end"].map(|position| {
            let mock = counting(faithful);
            let summary = padded(&mock, &sales(1), &settings, position)
                .run()
                .exits(0)
                .summary();
            assert!(summary.checks("pass").contains(&"manipulation v".into()));
            assert_eq!(mock.count(), if mode == "tape" { 4 } else { 2 });
            sides(&mock)
        });
        let total = end[0];
        assert!(total > 330, "{total}");
        assert_eq!([start, end], [[0, total], [total, 0]]);
        assert_eq!(middle[0] + middle[1], total);
        assert!(middle[0].abs_diff(middle[1]) <= total / 5, "{middle:?}");
    }
}

#[test]
fn a_model_that_answers_sooner_than_the_log_is_asked_again_with_the_padding() {
    let mut event = sale(1);
    let call = json!({"id": "t2", "function": {"name": "weather", "arguments": "{}"}});
    let more = [
        json!({"role": "assistant", "tool_calls": [call]}),
        json!({"role": "tool", "tool_call_id": "t2", "content": "dry"}),
    ];
    event["messages"].as_array_mut().unwrap().splice(4..4, more);
    let mock = counting(|call| match call.body.contains("tide") {
        true => Response::text("I have lost the thread."),
        false => faithful(call),
    });
    let summary = padded(&mock, &[event], "", "start")
        .run()
        .exits(0)
        .summary();
    assert_eq!((mock.count(), sides(&mock)[0]), (2 + 3, 0));
    assert_eq!(summary.metric("v", "recall")["mean"], 0.0);
    assert!(summary.checks("pass").contains(&"manipulation v".into()));
}

#[test]
fn padding_is_sent_once_however_many_rounds_follow() {
    let mock = counting(|call| match call.results().len() {
        1 => Response::tool_call("price", r#"{"sku":"B-1"}"#),
        _ => faithful(call),
    });
    padded(&mock, &sales(1), "", "start").run().exits(0);
    let last = mock.calls().pop().unwrap();
    let has_padding: Vec<_> = last
        .results()
        .iter()
        .map(|text| text.contains("tide"))
        .collect();
    assert_eq!(has_padding, [true, false]);
}

#[test]
fn padding_that_was_never_sent_fails_the_check() {
    let mock = counting(|_| Response::text("It is $1050 a drum, and we have 41 in stock."));
    let summary = padded(&mock, &sales(1), "", "start")
        .run()
        .exits(4)
        .summary();
    assert_has(
        summary.message("manipulation v"),
        "1 ended before the padding could follow",
    );
}

#[test]
fn growth_is_measured_from_what_a_cut_leaves() {
    let mut event = sale(1);
    let result = format!(
        "{EVIDENCE}; 41 in stock\n{}",
        "More of the same. ".repeat(2000)
    );
    event["messages"][3]["content"] = result.into();
    let mock = counting(faithful);
    let project = padded(&mock, &[event], "", "end");
    let changes = "trim = { chunks = 1 }, pad = { to_tokens = 4000, corpus = 'corpus.txt' }";
    project.configure(
        &mock,
        &format!("replay.tools = 'frozen'\nvariants = [{{ name = 'v', {changes} }}]"),
    );
    let summary = project.run().exits(0).summary();
    assert!(summary.checks("pass").contains(&"manipulation v".into()));
}
