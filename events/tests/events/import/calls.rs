//! Logs of requests and responses.

use proptest::prelude::*;

use super::*;

const CALL: &str = r#"[tool call] stock({"sku":"B-7"})"#;

fn pair(id: &str, messages: &[Value], reply: Value, input: u64) -> Value {
    let usage = json!({"prompt_tokens": input, "completion_tokens": 1});
    let response =
        json!({"id": id, "choices": [{"message": reply, "finish_reason": "stop"}], "usage": usage});
    json!({"latency_ms": 100, "request": {"model": "m", "messages": messages, "user": "private"}, "response": response})
}

/// Two users ask the same thing, and the model makes the same call for each.
fn twins() -> Vec<Value> {
    let question = || say("user", "Stock?");
    let second = |id, text| [question(), asks(id), result(id, text)];
    vec![
        pair("a1", &[question()], asks("a"), 10),
        pair("b1", &[question()], asks("b"), 200),
        pair("a2", &second("a", "4"), say("assistant", "Four"), 20),
        pair("b2", &second("b", "5"), say("assistant", "Five"), 300),
    ]
}

proptest! {
    #![proptest_config(crate::quick())]

    #[test]
    fn calls_join_by_their_ids_in_any_order(records in Just(twins()).prop_shuffle()) {
        let mut imported = Job::lines(&records).run();
        imported.events.sort_by_key(|event| event.id.clone());
        let turns = json!([["Stock?", ["4"], "Four", [30, 2]], ["Stock?", ["5"], "Five", [500, 2]]]);
        prop_assert_eq!(imported.turns(), turns);
        let rest = imported.each(|event| json!([event.id, event.latency_ms, event.params]));
        prop_assert_eq!(rest, json!([["a2", 200.0, {}], ["b2", 200.0, {}]]));
    }
}

#[test]
fn overlapping_exports_count_a_call_once_and_a_missing_call_leaves_tokens_unknown() {
    let records = [twins(), twins()].concat();
    let imported = Job::lines(&records).run();
    assert_eq!(imported.report["calls"]["input_tokens"], 530);
    assert_eq!(imported.report["records"]["skipped"], 4);
    let partial = Job::lines(&twins()[1..3]).run();
    let turns = json!([
        ["Stock?", [], CALL, [200, 1]],
        ["Stock?", ["4"], "Four", null]
    ]);
    assert_eq!(partial.turns(), turns);
}

#[test]
fn each_turn_takes_those_that_end_in_calls() {
    let (q, a) = (|text| say("user", text), |text| say("assistant", text));
    let messages = json!([
        q("Q1"),
        a("A1"),
        q("Q2"),
        asks("a"),
        result("a", "4"),
        q("Q3"),
        a("A3"),
        q("Q4"),
        asks("b"),
        result("b", "5"),
    ]);
    let job = Job::lines(&[json!({"conversation": "c", "messages": messages})]);
    let turns = |imported: Imported| {
        imported.each(|event| json!([event.question().text(), event.answer()]))
    };
    assert_eq!(turns(job.run()), json!([["Q3", "A3"]]));
    let all = json!([["Q1", "A1"], ["Q2", CALL], ["Q3", "A3"], ["Q4", CALL]]);
    assert_eq!(turns(job.each_turn().run()), all);
}

#[test]
fn counts_may_be_written_with_a_point() {
    let mut record = pair("a", &[say("user", "Q")], say("assistant", "A"), 0);
    record["response"]["usage"]["prompt_tokens"] = json!(12.0);
    assert_eq!(
        Job::lines(&[record]).run().turns(),
        json!([["Q", [], "A", [12, 1]]])
    );
}

#[test]
fn feedback_joins_on_any_call_of_the_turn() {
    let imported = Job::lines(&twins()).feedback("flags.csv", "id\nb1\n").run();
    assert_eq!(imported.flags(), json!([null, true]));
}

#[test]
fn turns_share_a_conversation_but_strangers_with_one_example_do_not() {
    let history = |rest: &[&str]| -> Vec<Value> {
        let texts = ["Example", "Shown"].iter().chain(rest);
        let roles = ["user", "assistant"].iter().cycle();
        texts
            .zip(roles)
            .map(|(text, role)| say(role, text))
            .collect()
    };
    let imported = Job::lines(&[
        pair(
            "2",
            &history(&["Q1", "A1", "Q2"]),
            say("assistant", "A2"),
            5,
        ),
        pair("1", &history(&["Q1"]), say("assistant", "A1"), 5),
        pair("3", &history(&["Q3"]), say("assistant", "A3"), 5),
    ])
    .run();
    let names = imported.each(|event| json!(event.conversation));
    assert!(names[0].is_string());
    assert_eq!(names, json!([names[0], names[0], null]));
}

#[test]
fn a_previous_response_id_brings_its_history() {
    let call = |id: &str, previous: Option<&str>, input: Value, output: Value| {
        let usage = json!({"input_tokens": 10, "output_tokens": 2});
        json!({
            "request": {"model": "m", "instructions": "Help", "previous_response_id": previous, "input": input},
            "response": {"id": id, "object": "response", "status": "completed", "output": [output], "usage": usage},
        })
    };
    let answer = || json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Four"}]});
    let asking =
        json!({"type": "function_call", "call_id": "c", "name": "stock", "arguments": "{}"});
    let results = json!([{"type": "function_call_output", "call_id": "c", "output": "4"}]);
    let imported = Job::lines(&[
        call("r2", Some("r1"), results, answer()),
        call("r1", None, json!("Stock?"), asking),
        call("r9", Some("gone"), json!("And B-9?"), answer()),
    ])
    .run();
    assert_eq!(
        imported.turns(),
        json!([["Stock?", ["4"], "Four", [20, 4]]])
    );
    assert_eq!(imported.events[0].history().len(), 1);
    assert_eq!(
        imported.skipped("previous_response_id"),
        json!(["log.jsonl:3"])
    );
}

#[test]
fn litellm_metadata_and_errors_reach_neither_events_nor_report() {
    let call = |status: &str, content: &str| {
        json!({"call_type": "acompletion", "status": status, "model": "m", "response": "A",
            "messages": [say("user", content)], "error_str": "private", "metadata": {"email": "private"}})
    };
    let imported = Job::lines(&[
        call("success", "Q"),
        call("failure", "private"),
        call("success", "redacted-by-litellm"),
    ])
    .run();
    assert_eq!(imported.turns(), json!([["Q", [], "A", null]]));
    assert_eq!(imported.skipped("failed"), json!(["log.jsonl:2"]));
    assert_eq!(imported.skipped("hid or cut"), json!(["log.jsonl:3"]));
    assert!(!format!("{:?}{}", imported.events, imported.report).contains("private"));
}
