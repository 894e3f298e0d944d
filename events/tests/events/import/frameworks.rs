//! What frameworks and clouds put around a call's prompt, reply and settings.

use super::*;

fn generation(input: Value, output: Value) -> Value {
    json!({"id": "g", "traceId": "t", "type": "GENERATION", "startTime": "2026-07-01", "input": input, "output": output})
}

fn span(attributes: Value) -> Value {
    json!({"trace_id": "t", "span_id": "s", "attributes": attributes})
}

fn invocation(request: Value, response: Value) -> Value {
    json!({"input": {"inputBodyJson": request}, "output": {"outputBodyJson": response}})
}

fn one(record: Value) -> Imported {
    Job::lines(&[record]).run()
}

#[test]
fn a_frameworks_envelope_is_not_the_answer() {
    for output in [
        json!(["assistant", "A"]),
        json!([["assistant", "A"]]),
        json!(["A"]),
        json!({"replies": ["A"]}),
        json!({"replies": ["A", "B"], "meta": [{}, {}]}),
        json!({"replies": [{"_role": "assistant", "_content": [{"text": "A"}]}]}),
    ] {
        let imported = one(generation(json!("Q"), output.clone()));
        assert_eq!(imported.turns(), json!([["Q", [], "A", null]]), "{output}");
        assert_eq!(imported.report["repaired"], json!([]));
    }
}

#[test]
fn any_other_structured_answer_is_kept_and_reported() {
    for output in [
        json!(["ai", "ml"]),
        json!({"verdict": "A"}),
        json!({"replies": ["Yes", "No"]}),
        json!("[\"A\"]"),
    ] {
        let mut record = generation(json!("Q"), output.clone());
        let imported = one(record.clone());
        assert_eq!(
            *imported.events[0].answer(),
            *output.as_str().map_or(output.to_string(), String::from)
        );
        assert!(imported.repaired("the model's own text"), "{output}");
        record["modelParameters"] = json!({"response_format": {"type": "json_object"}});
        assert_eq!(one(record).report["repaired"], json!([]));
    }
}

#[test]
fn json_that_a_logger_cut_is_skipped() {
    let (asked, said) = (
        r#"[{"role": "user", "content": "Wh..."#,
        r#"{"id": "c", "choices": [{"mess"#,
    );
    for record in [
        generation(json!(asked), json!("A")),
        generation(json!("[\n  {\n    \"ro"), json!("A")),
        generation(json!("Q"), json!(said)),
        generation(json!({"messages": asked}), json!("A")),
        json!({"question": asked, "answer": "A"}),
        json!({"question": "Q", "answer": said}),
        json!({"request": {"messages": [say("user", "Q")]}, "response": said}),
    ] {
        assert_eq!(
            one(record.clone()).skipped("cut short"),
            json!(["log.jsonl:1"]),
            "{record}"
        );
    }
}

#[test]
fn json_that_a_user_or_a_model_wrote_is_kept() {
    let asked = r#"{"role": "user"} is what?"#;
    assert_eq!(
        one(generation(json!(asked), json!("A"))).turns()[0][0],
        asked
    );
    let imported =
        one(json!({"input": r#"{"question": "Q", "user": "u"}"#, "output": r#"{"city": "Os"#}));
    assert_eq!(imported.events.len(), 1);
    assert!(
        imported.repaired("the question is JSON") && imported.repaired("the answer is broken JSON")
    );
}

#[test]
fn the_calls_that_geminis_sdk_made_itself_are_steps() {
    let turn = |role, part| json!({"role": role, "parts": [part]});
    let history = [
        turn("user", json!({"text": "Q"})),
        turn(
            "model",
            json!({"function_call": {"name": "stock", "args": {}}}),
        ),
        turn(
            "user",
            json!({"function_response": {"name": "stock", "response": {"result": "4"}}}),
        ),
    ];
    let response = json!({"candidates": [{"content": turn("model", json!({"text": "A"})), "finish_reason": "STOP"}],
        "usage_metadata": {"prompt_token_count": 9}, "automatic_function_calling_history": history});
    for response in [json!([response]), response] {
        let imported = one(json!({"request": {"contents": "Q"}, "response": response}));
        assert_eq!(imported.turns(), json!([["Q", ["4"], "A", null]]));
    }
}

#[test]
fn geminis_batches_and_vertexs_request_logs_need_no_map() {
    let request = json!({"contents": [{"role": "user", "parts": [{"text": "Q"}]}]});
    let response =
        json!({"candidates": [{"content": {"role": "model", "parts": [{"text": "A"}]}}]});
    let logged =
        one(json!({"full_request": request.to_string(), "full_response": response.to_string()}));
    assert_eq!(logged.turns(), json!([["Q", [], "A", null]]));
    let batch = Job::lines(&[
        json!({"key": "a", "request": request}),
        json!({"key": "b", "request": request}),
        json!({"key": "b", "error": {"code": 3}}),
        json!({"key": "a", "response": response}),
    ])
    .run();
    assert_eq!(
        batch.each(|event| json!([event.id, event.answer()])),
        json!([["a", "A"]])
    );
    assert_eq!(batch.skipped("failed"), json!(["log.jsonl:3"]));
}

#[test]
fn a_system_prompt_and_settings_beside_the_messages_are_kept() {
    let request = json!({"system": "S", "messages": [say("user", "Q")], "temperature": 0.2,
        "tools": [{"name": "stock", "input_schema": {"type": "object"}}]});
    let phoenix = span(
        json!({"openinference.span.kind": "LLM", "input.value": request.to_string(), "output.value": "A",
        "llm.input_messages.0.message.role": "user", "llm.input_messages.0.message.content": "Q"}),
    );
    assert_eq!(
        one(phoenix).setups(),
        json!([["S", ["stock"], {"temperature": 0.2}]])
    );
    for (system, kept) in [
        ("Be brief.", json!("Be brief.")),
        ("anthropic", Value::Null),
    ] {
        let mut record = generation(json!("Q"), json!("A"));
        record["modelParameters"] = json!({"system": system});
        assert_eq!(one(record).setups()[0][0], kept);
    }
    let run = json!({"id": "r", "run_type": "llm", "inputs": {"prompt": "Q"}, "outputs": {"output": "A"},
        "extra": {"metadata": {"ls_temperature": 0.3, "ls_max_tokens": 50, "seed": 1}}});
    assert_eq!(
        one(run).setups()[0][2],
        json!({"temperature": 0.3, "max_tokens": 50})
    );
    let conventional = span(
        json!({"gen_ai.operation.name": "chat", "gen_ai.prompt": "Q", "gen_ai.completion": "A",
        "gen_ai.output.type": "json", "gen_ai.request.stop_sequences": "[\"END\"]"}),
    );
    assert_eq!(
        one(conventional).setups()[0][2],
        json!({"stop": ["END"], "response_format": {"type": "json_object"}})
    );
}

#[test]
fn dspys_span_has_its_model_and_settings_and_other_expectations_are_listed() {
    let call = span(
        json!({"mlflow.traceRequestId": "\"t\"", "mlflow.spanType": "\"CHAT_MODEL\"", "model": "\"m\"",
        "mlflow.spanInputs": "{\"prompt\": \"Q\"}", "mlflow.spanOutputs": "[\"A\"]", "temperature": "0.2", "cache": "true"}),
    );
    let facts = json!({"assessment_name": "expected_facts", "expectation": {"value": ["F"]}});
    let imported = one(
        json!({"info": {"trace_id": "t", "state": "OK", "assessments": [facts]}, "data": {"spans": [call]}}),
    );
    assert_eq!(
        imported.each(|event| json!([event.answer(), event.model, event.params, event.expected])),
        json!([["A", "m", {"temperature": 0.2}, null]])
    );
    assert_eq!(imported.report["unread"], json!({"expected_facts": 1}));
}

#[test]
fn a_chat_template_is_read_or_reported() {
    let import = |prompt| {
        one(invocation(
            json!({"prompt": prompt}),
            json!({"generation": "A"}),
        ))
    };
    for prompt in [
        "<|begin_of_text|><|start_header_id|>system<|end_header_id|>\n\nS<|eot_id|><|start_header_id|>user<|end_header_id|>\n\nQ<|eot_id|><|start_header_id|>assistant<|end_header_id|>\n\n",
        "<|im_start|>system\nS<|im_end|>\n<|im_start|>user\nQ<|im_end|>\n<|im_start|>assistant\n",
    ] {
        let imported = import(prompt);
        assert_eq!(
            [&imported.setups()[0][0], &imported.turns()[0][0]],
            ["S", "Q"]
        );
    }
    for prompt in [
        "<s>[INST] Q [/INST]",
        "<|im_start|>user\nQ<|im_end|><|im_start|>assistant\nSure,",
    ] {
        assert!(import(prompt).repaired("chat template"));
    }
}

#[test]
fn converses_pieces_of_one_text_are_joined() {
    let request = json!({"messages": [{"role": "user", "content": [{"guardContent": {"text": {"text": "Q"}}}]}]});
    let delta = |index, text| json!({"contentBlockDelta": {"delta": {"text": text}, "contentBlockIndex": index}});
    let content = json!([{"citationsContent": {"content": [{"text": "Four"}], "citations": []}}, {"text": " left"}]);
    for response in [
        json!([{"messageStart": {}}, delta(0, "Four"), delta(1, " left"), {"messageStop": {"stopReason": "end_turn"}}]),
        json!({"output": {"message": {"role": "assistant", "content": content}}}),
    ] {
        assert_eq!(
            one(invocation(request.clone(), response)).turns(),
            json!([["Q", [], "Four left", null]])
        );
    }
}

#[test]
fn calls_in_tags_and_haystacks_parts_are_calls() {
    let from = |role, value: &str| json!({"from": role, "value": value});
    let tagged = r#"<tool_call>{"name": "stock", "arguments": {"sku": "B"}}</tool_call>"#;
    let results = r#"<tool_response>4</tool_response> <tool_response>{"name": "stock", "content": "5"}</tool_response>"#;
    let hermes = [
        from("human", "Q"),
        from("gpt", &tagged.repeat(2)),
        from("tool", results),
        from("gpt", "A"),
    ];
    assert_eq!(
        one(json!({"conversations": hermes})).turns(),
        json!([["Q", ["4", "5"], "A", null]])
    );
    let leaked = one(json!({"messages": [say("user", "Q"), say("assistant", tagged)]}));
    assert_eq!(&*leaked.events[0].answer(), tagged);

    let call = json!({"tool_name": "stock", "arguments": {}, "id": "c"});
    let result = json!({"result": "4", "origin": call, "error": false});
    let message = |role, part| json!({"_role": role, "_content": [part]});
    for (call, result) in [
        (
            json!({"tool_call": call}),
            json!({"tool_call_result": result}),
        ),
        (call, result),
    ] {
        let input = json!([
            message("user", json!({"text": "Q"})),
            message("assistant", call),
            message("tool", result)
        ]);
        assert_eq!(
            one(generation(input, json!("A"))).turns(),
            json!([["Q", ["4"], "A", null]])
        );
    }
}
