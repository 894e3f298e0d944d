//! OpenTelemetry and Langfuse.

use super::*;

fn span(id: &str, second: u64, attributes: Value) -> Value {
    let wrap = |(key, value): (&String, &Value)| {
        let text = value
            .as_str()
            .map_or_else(|| value.to_string(), String::from);
        json!({"key": key, "value": {"stringValue": text}})
    };
    let attributes: Value = attributes.as_object().unwrap().iter().map(wrap).collect();
    let time = |second: u64| format!("{}000000000", 1_796_115_600 + second);
    json!({"traceId": "t", "spanId": id, "startTimeUnixNano": time(second),
        "endTimeUnixNano": time(second + 1), "attributes": attributes})
}

fn export(spans: &[Value]) -> Value {
    json!({"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]})
}

fn genai(id: &str, second: u64, input: Value, output: Value) -> Value {
    let attributes = json!({"gen_ai.operation.name": "chat", "gen_ai.input.messages": input,
        "gen_ai.output.messages": [{"role": "assistant", "parts": [output]}], "app.team": "field",
        "gen_ai.system_instructions": [{"type": "text", "content": "Help"}],
        "gen_ai.usage.input_tokens": 10, "gen_ai.usage.output_tokens": 2});
    span(id, second, attributes)
}

#[test]
fn a_trace_over_several_lines_keeps_its_image_and_takes_a_result_from_the_tools_span() {
    let image =
        json!({"type": "blob", "modality": "image", "mime_type": "image/png", "content": "AAAA"});
    let question = json!({"role": "user", "parts": [{"type": "text", "content": "Stock?"}, image]});
    let call = json!({"type": "tool_call", "id": "c", "name": "stock", "arguments": {}});
    let second = json!([question, {"role": "assistant", "parts": [call]}]);
    let tool = json!({"gen_ai.operation.name": "execute_tool", "gen_ai.tool.call.id": "c", "gen_ai.tool.call.result": "4"});
    let imported = Job::lines(&[
        export(&[genai(
            "s3",
            2,
            second,
            json!({"type": "text", "content": "Four"}),
        )]),
        export(&[span("s2", 1, tool), genai("s1", 0, json!([question]), call)]),
    ])
    .map("labels.team=attributes.app.team")
    .run();
    assert_eq!(
        imported.turns(),
        json!([["Stock?", ["4"], "Four", [20, 4]]])
    );
    let rest = imported.each(|event| {
        json!([
            event.id,
            event.history()[0].text(),
            event.latency_ms,
            event.labels
        ])
    });
    assert_eq!(rest, json!([["t", "Help", 3000.0, {"team": "field"}]]));
    assert!(
        imported.events[0]
            .to_line()
            .contains("data:image/png;base64,AAAA")
    );
}

#[test]
fn flattened_messages_are_ordered_by_number_and_a_gap_is_refused() {
    let mut attributes = json!({"openinference.span.kind": "LLM",
        "llm.output_messages.0.message.role": "assistant",
        "llm.output_messages.0.message.contents.0.message_content.text": "A"});
    for index in (0..11).rev() {
        let key = |name| format!("llm.input_messages.{index}.message.{name}");
        attributes[key("role")] = ["user", "assistant"][index % 2].into();
        attributes[key("content")] = format!("M{index}").into();
    }
    let whole = Job::lines(&[export(&[span("s", 0, attributes.clone())])]).run();
    assert_eq!(whole.turns(), json!([["M10", [], "A", null]]));
    (attributes.as_object_mut().unwrap()).retain(|key, _| !key.contains("messages.3."));
    let holed = Job::lines(&[export(&[span("s", 0, attributes)])]).run();
    assert_eq!(
        holed.skipped("lost some attributes"),
        json!(["log.jsonl:1"])
    );
}

fn generation(id: &str, second: u64, question: &str, answer: &str) -> Value {
    json!({"id": id, "trace_id": "t", "type": "GENERATION", "provided_model_name": "m",
        "start_time": format!("2026-07-01 09:00:0{second}.000"), "output": answer,
        "input": json!([say("user", question)]).to_string(),
        "usage_details": {"input": 5, "input_cache_read": 100, "output": 3, "total": 108}})
}

#[test]
fn the_call_that_gave_the_traces_output_is_its_event() {
    let job = Job::lines(&[
        json!({"data": [generation("g1", 1, "Rewrite", "query"), generation("g3", 3, "Title", "Stock")], "meta": {}}),
        generation("g2", 2, "Stock?", "Four"),
        json!({"id": "t", "timestamp": "2026-07-01", "project_id": "p", "session_id": "c", "output": {"answer": "Four"}}),
        json!({"name": "thumbs", "value": 0, "data_type": "BOOLEAN", "trace_id": "t"}),
    ]);
    let imported = job.run();
    assert_eq!(imported.turns(), json!([["Stock?", [], "Four", [105, 3]]]));
    assert_eq!(
        imported.skipped("side call"),
        json!(["log.jsonl:1", "log.jsonl:1 record 2"])
    );
    let all = job.each_turn().run();
    assert_eq!(
        all.each(|event| json!([event.id, event.conversation, event.corrected])),
        json!([["g1", "c", null], ["g3", "c", null], ["t", "c", true]])
    );
}

#[test]
fn a_side_call_does_not_stand_in_for_an_answer_that_failed() {
    let mut failed = generation("g2", 2, "Stock?", "");
    failed["level"] = "ERROR".into();
    let imported = Job::lines(&[generation("g1", 1, "Rewrite", "query"), failed]).run();
    assert_eq!(imported.turns(), json!([]));
    assert_eq!(imported.skipped("failed"), json!(["log.jsonl:2"]));
}
