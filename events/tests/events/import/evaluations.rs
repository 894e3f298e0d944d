//! The results of Inspect, promptfoo and tau2-bench.

use std::io::{Cursor, Write};

use reenact_events::import::is_evaluation_result;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use super::*;

fn header() -> Value {
    json!({"eval": {"task": "depot", "model": "openai/azure/m"}, "plan": {"config": {"stop_seqs": ["END"]}}})
}

fn sample(epoch: u64, answer: &str, scores: Value) -> Value {
    let call = json!({"role": "assistant", "content": "", "tool_calls": [{"id": "c", "function": "stock", "arguments": {}}]});
    let model = |tokens| {
        json!({"event": "model", "model": "openai/azure/m", "tools": [{"name": "stock"}],
        "output": {"usage": {"input_tokens": tokens, "output_tokens": 1}}})
    };
    json!({"id": 7, "epoch": epoch, "target": ["4", "four"], "scores": scores, "attachments": {"k": "4 left"},
        "messages": [say("user", "Q"), call, result("c", "attachment://k"), say("assistant", answer)],
        "events": [model(5), {"event": "span_begin", "type": "scorers"}, model(900)]})
}

#[test]
fn an_inspect_log_is_the_same_as_json_and_as_an_archive() {
    let scores = json!({"match": {"value": "C"}, "judge": {"value": {"tone": "P", "safe": false, "why": "text"}}});
    let samples = [
        sample(1, "Four", scores),
        sample(2, "Five", json!({"match": {"value": "I"}})),
    ];
    let document = json!({"samples": samples, "plan": header()["plan"], "eval": header()["eval"]});
    let job = Job::of("log.json", document.to_string());
    let imported = job.run();
    assert_eq!(
        imported.turns()[0],
        json!(["Q", ["4 left"], "Four", [5, 1]])
    );
    assert_eq!(
        imported.setups()[0],
        json!([null, ["stock"], {"stop": ["END"]}])
    );
    assert_eq!(
        imported.each(|event| json!([
            event.id,
            event.conversation,
            event.model,
            event.expected,
            event.scores
        ])),
        json!([["7:1", "7", "m", ["4", "four"], {"match": 1.0, "judge.tone": 0.5, "judge.safe": 0.0}],
            ["7:2", "7", "m", ["4", "four"], {"match": 0.0}]])
    );

    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    let members = [
        (
            "samples/7_epoch_1.json",
            &samples[0],
            CompressionMethod::Deflated,
        ),
        (
            "samples/7_epoch_2.json",
            &samples[1],
            CompressionMethod::Zstd,
        ),
        ("header.json", &header(), CompressionMethod::Stored),
    ];
    for (name, content, method) in members {
        archive
            .start_file(
                name,
                SimpleFileOptions::default().compression_method(method),
            )
            .unwrap();
        write!(archive, "{content}").unwrap();
    }
    let packed = Job::of("log.eval", archive.finish().unwrap().into_inner());
    assert_eq!(packed.run().events, imported.events);
    let is_result = |job: &Job| is_evaluation_result(&job.options.files[0]);
    assert_eq!(
        [&job, &packed, &Job::lines(&[chat("a")])].map(is_result),
        [true, true, false]
    );
}

#[test]
fn a_scored_sample_keeps_its_score_however_it_ended() {
    let endings = [
        json!([say("user", "Q"), say("assistant", "")]),
        json!([say("user", "Q")]),
        json!([
            say("user", "Q"),
            say("assistant", "Hm"),
            say("user", "Go on"),
            asks("c"),
            result("c", "4"),
            say("assistant", "")
        ]),
    ];
    let mut log = header();
    log["samples"] = (endings.iter().enumerate()).map(|(id, messages)| json!({"id": id, "messages": messages, "scores": {"match": {"value": "I"}}})).collect();
    let imported = Job::lines(&[log]).run();
    assert_eq!(
        imported.each(|event| json!([event.id, event.scores["match"]])),
        json!([["0:1", 0.0], ["1:1", 0.0], ["2:1", 0.0]])
    );
}

fn row(provider: &str, test: u64, city: &str) -> Value {
    json!({"testIdx": test, "promptIdx": provider.len(), "provider": {"id": provider}, "prompt": {"raw": format!("Weather in {city}?"), "label": "ask"},
        "testCase": {"vars": {"city": city}, "assert": [{"type": "equals", "value": "Sun in {{city}}"}, {"type": "contains", "value": "Sun"}]},
        "response": {"output": "Rain"}, "success": false, "error": "It differs", "score": 0.25, "namedScores": {"tone": 1}})
}

fn promptfoo(rows: &[Value]) -> Imported {
    Job::lines(&[json!({"evalId": "e", "results": {"version": 3, "results": rows}})]).run()
}

#[test]
fn a_promptfoo_case_has_one_id_whatever_its_provider_and_its_place() {
    let one = promptfoo(&[
        row("openai:chat:m", 0, "Oslo"),
        row("openai:chat:m", 1, "Rome"),
        row("openai:chat:m", 2, "Oslo"),
    ]);
    let other = Job::lines(&[
        row("ollama:n:8b", 2, "Oslo"),
        row("ollama:n:8b", 0, "Rome"),
        row("ollama:n:8b", 1, "Oslo"),
    ])
    .run();
    let ids = |imported: &Imported, order: [usize; 3]| {
        order.map(|index| imported.events[index].id.clone())
    };
    assert_eq!(ids(&one, [0, 1, 2]), ids(&other, [2, 1, 0]));
    assert_eq!(one.events[0].conversation, one.events[2].conversation);
    assert_eq!(
        other.each(|event| json!([
            event.model,
            event.expected,
            event.scores,
            event.labels.get("column")
        ]))[1],
        json!(["n:8b", "Sun in Rome", {"pass": 0.0, "score": 0.25, "tone": 1.0}, null])
    );
}

#[test]
fn several_promptfoo_columns_are_labelled() {
    let imported = promptfoo(&[row("openai:m", 0, "Oslo"), row("file://app.py", 0, "Oslo")]);
    assert_eq!(
        imported.each(|event| json!([event.model, event.labels["column"]])),
        json!([["m", "openai:m / ask"], [null, "file://app.py / ask"]])
    );
    assert_ne!(imported.events[0].id, imported.events[1].id);
    assert_eq!(imported.report["repaired"], json!([]));
}

#[test]
fn a_tau2_simulation_gets_its_policy_and_loses_the_users_own_calls() {
    let call =
        |id, requestor| json!({"id": id, "name": "stock", "arguments": {}, "requestor": requestor});
    let result =
        |id, requestor| json!({"role": "tool", "id": id, "content": id, "requestor": requestor});
    let messages = json!([{"role": "user", "tool_calls": [call("u", "user")]}, result("u", "user"), say("user", "Q"),
        {"role": "assistant", "tool_calls": [call("a", "assistant"), call("b", "assistant")]},
        result("b", "assistant"), result("a", "assistant"), say("assistant", "A"), say("user", "###STOP###")]);
    let imported = Job::lines(&[json!({"info": {"agent_info": {"llm": "m"}, "environment_info": {"policy": "S"}},
        "simulations": [{"task_id": "3", "trial": 0, "messages": messages, "reward_info": {"reward": 1.0}}]})]).run();
    assert_eq!(imported.turns(), json!([["Q", ["a", "b"], "A", null]]));
    assert_eq!(
        imported.each(|event| json!([event.id, event.history()[0].text(), event.scores])),
        json!([["3:0", "S", {"reward": 1.0}]])
    );
}
