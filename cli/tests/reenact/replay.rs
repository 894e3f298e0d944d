//! The tool loop, and the ways in which a replay can end.

use reenact_wire::{Api, Block, Reasoning, Stop};
use serde_json::json;

use crate::harness::{APIS, Mock, Project, Response, SWAP, assert_has, faithful, sale, sales};

/// A provider whose model `new` gives this response to everything.
fn where_new_gives(response: impl Fn() -> Response + Send + Sync + 'static) -> Mock {
    Mock::new(move |call| match call.model() {
        "new" => response(),
        _ => faithful(call),
    })
}

#[test]
fn replays_judges_and_extracts_on_each_api_streamed_or_not() {
    for (api, stream) in APIS.into_iter().flat_map(|api| [(api, false), (api, true)]) {
        let mock = Mock::new(faithful);
        let settings = format!(
            "{SWAP}
            providers.mock = {{ api = '{}', stream = {stream} }}
            judges = [{{ model = 'neutral' }}]
            facts.model = 'neutral'",
            api.name()
        );
        let summary = Project::new(&mock, &sales(5), &settings)
            .run()
            .exits(0)
            .summary();
        assert_eq!(summary.metric("swap", "recall")["mean"], 1.0);
        assert_eq!(summary.metric("swap", "judge")["mean"], 0.5);
        assert_eq!(summary.arm("swap")["tape"]["exact"], 5);
        assert_eq!(summary.arm("swap")["usage"]["output_tokens"], 20.0);
        assert_eq!(summary["calls"]["sent"], mock.count());
        for call in mock.calls() {
            assert_eq!((call.api, call.json()["stream"] == true), (api, stream));
        }
    }
}

#[test]
fn a_control_sends_what_the_log_holds_and_nothing_more() {
    let mock = Mock::new(faithful);
    Project::new(&mock, &sales(1), "").run().exits(0);
    let (event, calls) = (sale(1), mock.calls());
    let mut messages = event["messages"].as_array().unwrap()[..2].to_vec();
    assert_eq!(
        calls[0].json(),
        json!({"model": "old", "max_tokens": 100, "tools": event["tools"], "messages": messages})
    );
    let function = json!({"name": "price", "arguments": r#"{"sku":"B-1"}"#});
    messages.extend([
        json!({"role": "assistant", "content": null, "tool_calls": [{"id": "call_1", "type": "function", "function": function}]}),
        json!({"role": "tool", "tool_call_id": "call_1", "content": "listed at $1050 a drum; 41 in stock"}),
    ]);
    assert_eq!(calls[1].json()["messages"], json!(messages));
    assert_eq!(calls.len(), 2);
}

#[test]
fn a_call_for_another_item_misses_the_tape() {
    let mock = Mock::new(|call| match (call.model(), call.results().len()) {
        ("new", 0) => Response::tool_call("price", r#"{"sku":"B-99"}"#),
        _ => faithful(call),
    });
    let summary = Project::new(&mock, &sales(5), SWAP)
        .run()
        .exits(0)
        .summary();
    let arm = summary.arm("swap");
    assert_eq!(
        arm["tape"],
        json!({"exact": 0, "approximate": 0, "miss": 5, "decoy": 0, "live": 0})
    );
    assert_eq!(
        arm["stages"],
        json!({"unavailable": 0, "not_fetched": 10, "not_used": 0})
    );
    assert!(summary.checks("warn").contains(&"evidence swap".into()));
    assert!(
        mock.calls_where(|call| call.model() == "new" && call.body.contains("listed at"))
            .is_empty()
    );
}

#[test]
fn an_endless_tool_loop_ends_at_max_steps_and_is_scored() {
    let mock = where_new_gives(|| Response::tool_call("price", r#"{"sku":"B-1"}"#));
    let project = Project::new(&mock, &sales(1), &format!("{SWAP}\nreplay.max_steps = 4"));
    let summary = project.run().exits(0).summary();
    let calls = mock.calls_where(|call| call.model() == "new");
    let results: Vec<_> = calls.iter().map(|call| call.results().len()).collect();
    assert_eq!(results, [0, 1, 2, 3]);
    assert_eq!(summary.arm("swap")["outcomes"]["tool_loop"], 1);
    assert_eq!(summary.metric("swap", "recall")["mean"], 0.0);
}

#[test]
fn refusals_and_cut_off_answers_are_scored_and_counted() {
    for api in APIS {
        for (stop, text, outcome, recall) in [
            (Stop::Refusal, "I cannot help.", "refused", 0.0),
            (Stop::CutOff, "It is $1050 a", "cut_off", 0.5),
        ] {
            let mock =
                where_new_gives(move || Response::text(text).with(|reply| reply.stop = stop));
            let settings = format!("{SWAP}\nproviders.mock.api = '{}'", api.name());
            let summary = Project::new(&mock, &sales(1), &settings)
                .run()
                .exits(0)
                .summary();
            assert_eq!(summary.arm("swap")["outcomes"][outcome], 1, "{api:?}");
            assert_eq!(summary.arm("swap")["answered"], 1);
            assert_eq!(summary.metric("swap", "recall")["mean"], recall);
        }
    }
}

#[test]
fn a_malformed_tool_call_is_the_models_result_and_is_kept() {
    let mock = Mock::new(|call| match (call.model(), call.results().len()) {
        ("new", 0) => Response::tool_call("price", r#"{"sku":"#),
        _ => faithful(call),
    });
    let project = Project::new(&mock, &sales(1), SWAP);
    for _ in 0..2 {
        let summary = project.run().exits(0).summary();
        assert_eq!(summary.arm("swap")["tape"]["miss"], 1);
        assert_eq!(summary.metric("swap", "recall")["mean"], 0.0);
        assert_eq!(mock.count(), 4);
    }
}

#[test]
fn signed_thinking_goes_back_untouched_and_is_never_scored() {
    let thought = "maybe $1050 and 41";
    let signed = json!({"type": "thinking", "thinking": thought, "signature": "c2ln+/=="});
    let encrypted = json!({
        "type": "reasoning", "id": "rs_1", "encrypted_content": "c2ln+/==",
        "summary": [{"type": "summary_text", "text": thought}],
    });
    for (api, raw, pointer) in [
        (Api::Anthropic, signed, "/messages/1/content/0"),
        (Api::OpenAiResponses, encrypted, "/input/2"),
    ] {
        for stream in [false, true] {
            let thinking = Block::Reasoning(Reasoning {
                api,
                raw: raw.clone(),
            });
            let mock = Mock::new(move |call| {
                let response = match (call.model(), call.results().len()) {
                    ("new", 1) => Response::text("I would rather not say."),
                    _ => faithful(call),
                };
                response.with(|reply| reply.message.content.insert(0, thinking.clone()))
            });
            let settings = format!(
                "{SWAP}\nproviders.mock = {{ api = '{}', stream = {stream} }}",
                api.name()
            );
            let summary = Project::new(&mock, &sales(1), &settings)
                .run()
                .exits(0)
                .summary();
            let second = &mock.calls_where(|call| call.results().len() == 1)[0];
            assert_eq!(
                second.json().pointer(pointer),
                Some(&raw),
                "{}",
                second.body
            );
            assert_eq!(summary.metric("swap", "recall")["mean"], 0.0);
        }
    }
}

#[test]
fn logged_thinking_is_left_out() {
    let mut event = sale(1);
    event["messages"][2]["content"] =
        json!([{"type": "thinking", "thinking": "private", "signature": "c2ln"}]);
    let mock = Mock::new(faithful);
    let settings = "providers.mock.api = 'anthropic'\nreplay.tools = 'frozen'";
    Project::new(&mock, &[event], settings).run().exits(0);
    assert_eq!(
        mock.calls()[0].json()["messages"][1]["content"],
        json!([{"type": "tool_use", "id": "t1", "name": "price", "input": {"sku": "B-1"}}])
    );
}

#[test]
fn a_stand_in_serves_the_control_and_is_named() {
    let mock = Mock::new(faithful);
    let settings = "models.old.stand_in = 'new'
        variants = [{ name = 'decoys', decoys = { count = 1 } }]";
    let summary = Project::new(&mock, &sales(5), settings)
        .run()
        .exits(0)
        .summary();
    assert_eq!(mock.calls_where(|call| call.model() == "new").len(), 20);
    assert_eq!(mock.count(), 20);
    assert!(summary.checks("warn").contains(&"fidelity".into()));
    assert_has(summary["headline"].as_str().unwrap(), "new");
    assert_has(summary.message("fidelity"), "new");
}

#[test]
fn template_syntax_in_a_log_reaches_the_model_and_the_judge_as_written() {
    let text = "{# {{ env.KEY }} {answer_b} ${KEY} %s What is the cost of B-1?";
    let mut event = sale(1);
    event["messages"][1]["content"] = text.into();
    let mock = Mock::new(faithful);
    let project = Project::new(&mock, &[event], "judges = [{ model = 'neutral' }]");
    project.with_variable("KEY", "expanded").run().exits(0);
    assert_eq!(mock.calls()[0].question(), text);
    let judged = mock.calls_where(|call| call.is_judge());
    assert_eq!(judged[0].instrument_input().unwrap()["question"], text);
}
