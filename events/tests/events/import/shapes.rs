//! The shapes that APIs and frameworks give to messages, tools and settings.

use super::*;

fn exchange(request: Value, response: Value) -> Imported {
    Job::lines(&[json!({"request": request, "response": response})]).run()
}

fn traced(input: Value, output: Value) -> Value {
    json!({"id": "g", "traceId": "t", "type": "GENERATION", "startTime": "2026-07-01T09:00:00Z",
        "model": "m", "input": input, "output": output})
}

fn pairs(event: &Event) -> Value {
    (event.exchanges())
        .map(|(call, result)| json!([call.name, call.arguments, result.text]))
        .collect()
}

#[test]
fn gemini_results_are_paired_by_name_and_order_and_its_settings_get_their_usual_names() {
    let call = |name, sku| json!({"functionCall": {"name": name, "args": {"sku": sku}}});
    let result =
        |name, text| json!({"function_response": {"name": name, "response": {"result": text}}});
    let schema =
        json!({"type": "OBJECT", "properties": {"type": {"type": "STRING", "nullable": true}}});
    let request = json!({"model": "projects/p/locations/l/publishers/google/models/gemini-x",
        "systemInstruction": {"parts": {"text": "S"}},
        "contents": ["Q", {"role": "model", "parts": [call("stock", 1), call("price", 1), call("stock", 2)]},
            {"role": "user", "parts": [result("price", "$5"), result("stock", "4"), result("stock", "9")]}],
        "tools": [{"functionDeclarations": [{"name": "stock", "parameters": schema}, {"name": "price"}]}],
        "toolConfig": {"functionCallingConfig": {"mode": "ANY"}}, "safetySettings": [{"threshold": "OFF"}],
        "generationConfig": {"maxOutputTokens": 9, "topP": 0.5, "stopSequences": ["END"], "mediaResolution": "LOW",
            "thinkingConfig": {"thinkingBudget": 128}, "responseMimeType": "application/json", "responseSchema": schema}});
    let chunk = |part| json!({"candidates": [{"content": {"parts": [part]}}]});
    let mut last = chunk(json!({"text": "ur"}));
    last["candidates"][0]["finishReason"] = "STOP".into();
    last["usageMetadata"] =
        json!({"promptTokenCount": 7, "candidatesTokenCount": 2, "thoughtsTokenCount": 3});
    let imported = exchange(
        request,
        json!([
            chunk(json!({"text": "Hm", "thought": true})),
            chunk(json!({"text": "Fo"})),
            last
        ]),
    );
    let event = &imported.events[0];
    assert_eq!(
        (event.model.as_deref(), &*event.answer()),
        (Some("gemini-x"), "Four")
    );
    assert_eq!(
        pairs(event),
        json!([
            ["stock", "{\"sku\":1}", "4"],
            ["price", "{\"sku\":1}", "$5"],
            ["stock", "{\"sku\":2}", "9"]
        ])
    );
    let schema = json!({"type": "object", "properties": {"type": {"type": ["string", "null"]}}});
    assert_eq!(json!(event.tools[0].parameters), schema);
    let settings = json!({"tool_choice": "required", "safety_settings": [{"threshold": "OFF"}], "max_tokens": 9, "top_p": 0.5, "stop": ["END"],
        "thinking": {"type": "enabled", "budget_tokens": 128},
        "response_format": {"type": "json_schema", "json_schema": {"name": "output", "schema": schema}}});
    assert_eq!(
        imported.setups(),
        json!([["S", ["stock", "price"], settings]])
    );
    assert!(imported.repaired("left out: `media_resolution`"));
    assert_eq!(imported.report["calls"]["output_tokens"], 5);
}

#[test]
fn a_converse_stream_is_assembled_and_one_that_is_cut_short_is_refused() {
    let request = json!({"modelId": "arn:aws:bedrock:r:1:inference-profile/us.nova", "system": [{"text": "S"}, {"cachePoint": {}}],
        "messages": [{"role": "user", "content": [{"text": "Q"}, {"image": {"format": "png", "source": {"bytes": "AAAA"}}}]},
            {"role": "assistant", "content": [{"toolUse": {"toolUseId": "c", "name": "stock", "input": {}}}]},
            {"role": "user", "content": [{"toolResult": {"toolUseId": "c", "content": [{"json": {"left": 4}}]}}]}],
        "inferenceConfig": {"maxTokens": 9}, "additionalModelRequestFields": {"reasoningConfig": {"maxReasoningEffort": "low"}},
        "toolConfig": {"tools": [{"toolSpec": {"name": "stock", "inputSchema": {"json": {"type": "object"}}}}],
            "toolChoice": {"tool": {"name": "stock"}}}});
    let delta =
        |index, delta| json!({"contentBlockDelta": {"contentBlockIndex": index, "delta": delta}});
    let events = [
        json!({"messageStart": {"role": "assistant"}}),
        delta(0, json!({"reasoningContent": {"text": "Hm"}})),
        delta(1, json!({"text": "Fo"})),
        delta(1, json!({"text": "ur"})),
        json!({"messageStop": {"stopReason": "end_turn"}}),
    ];
    let imported = exchange(request.clone(), json!(events));
    assert_eq!(
        imported.turns(),
        json!([["Q", ["{\"left\":4}"], "Four", null]])
    );
    let settings = json!({"max_tokens": 9, "reasoning_effort": "low", "tool_choice": {"type": "function", "function": {"name": "stock"}}});
    assert_eq!(imported.setups(), json!([["S", ["stock"], settings]]));
    assert_eq!(imported.events[0].model.as_deref(), Some("us.nova"));
    assert!(
        imported.events[0]
            .to_line()
            .contains("data:image/png;base64,AAAA")
    );
    assert_eq!(
        exchange(request, json!(events[..3])).skipped("ends before"),
        json!(["log.jsonl:1"])
    );
}

#[test]
fn each_frameworks_tool_loop_gives_the_same_turn() {
    let constructed = |class: &str, fields| json!({"lc": 1, "type": "constructor", "id": ["messages", class], "kwargs": fields});
    let as_text =
        json!([{"id": "c", "type": "function", "function": {"name": "stock", "arguments": "{}"}}])
            .to_string();
    let loops = [
        json!([[
            constructed("HumanMessage", json!({"content": "Q"})),
            constructed(
                "AIMessageChunk",
                json!({"content": "", "tool_calls": [{"name": "stock", "args": {}, "id": "c"}]})
            ),
            constructed("ToolMessage", json!({"content": "4", "tool_call_id": "c"}))
        ]]),
        json!({"prompt": [say("user", "Q"),
            {"role": "assistant", "content": [{"type": "tool-call", "toolCallId": "c", "toolName": "stock", "input": {}}]},
            {"role": "tool", "content": [{"type": "tool-result", "toolCallId": "c", "output": {"type": "text", "value": "4"}}]}]}),
        json!([say("user", "Q"), asks("c"), say("stock", "4")]),
        json!([say("user", "Q"), say("tool", &as_text), say("tool", "4")]),
        json!([{"from": "human", "value": "Q"}, {"from": "function_call", "value": "{\"name\":\"stock\"}"}, {"from": "observation", "value": "4"}]),
        json!({"args": [[say("user", "Q"), asks("c"), result("c", "4")]], "kwargs": {}}),
    ];
    for input in loops {
        let imported = Job::lines(&[traced(input.clone(), json!("A"))]).run();
        assert_eq!(
            imported.turns(),
            json!([["Q", ["4"], "A", null]]),
            "{input}"
        );
    }
}

#[test]
fn an_answer_is_found_inside_any_envelope() {
    let message = say("assistant", "A");
    let envelopes = [
        json!({"index": 0, "message": message}),
        json!([{"index": 0, "message": message, "finish_reason": "stop"}, {"index": 1, "message": say("assistant", "B")}]),
        json!({"generations": [[{"text": "A"}]]}),
        json!({"choices": [{"text": "A", "finish_reason": "stop"}]}),
        json!({"Content": {"role": "model", "parts": [{"text": "A"}]}, "FinishReason": "STOP"}),
        json!({"text": "A", "finishReason": "stop", "response": {"modelId": "m"}}),
        json!({"messages": [say("user", "Q"), message]}),
        json!({"results": [{"outputText": "A"}], "inputTextTokenCount": 3}),
        json!([{"choices": [{"delta": {"content": "A"}}]}, {"choices": [{"delta": {}, "finish_reason": "stop"}]}]),
        json!("{'role': 'assistant', 'text': 'A'}"),
        json!("\"A\""),
    ];
    for output in envelopes {
        let imported = Job::lines(&[traced(json!("Q"), output.clone())]).run();
        assert_eq!(imported.turns(), json!([["Q", [], "A", null]]), "{output}");
    }
}

#[test]
fn json_that_the_model_wrote_stays_its_answer() {
    let answers = [
        r#"{"question":"Which?","choices":["a","b"]}"#,
        r#"{"role":"manager","usage":"daily"}"#,
        r#"[{"type":"phone_call","minutes":3}]"#,
        r#"[{"id":"c","type":"action","function":"stock"}]"#,
        "['a', 'b']",
        "[]",
    ];
    for answer in answers {
        let imported = Job::lines(&[traced(json!("Q"), json!(answer))]).run();
        assert_eq!(imported.turns(), json!([["Q", [], answer, null]]));
    }
}

#[test]
fn a_response_gives_back_its_instructions_and_tools_but_not_the_servers_defaults() {
    let response = json!({"id": "resp_1", "object": "response", "instructions": "S", "temperature": 1.0, "top_p": 0.5,
        "tool_choice": "auto", "reasoning": {"effort": "low", "summary": null}, "tools": [{"type": "function", "name": "stock"}],
        "output": [{"type": "message", "content": [{"type": "output_text", "text": "A"}]}]});
    assert_eq!(
        Job::lines(&[traced(json!("Q"), response.clone())])
            .run()
            .setups(),
        json!([["S", ["stock"], {"top_p": 0.5, "reasoning": {"effort": "low"}}]])
    );
    let whole = exchange(json!({"model": "m", "input": "Q"}), response);
    assert_eq!(whole.setups()[0][2], json!({}));
}

#[test]
fn a_prompt_that_a_tracer_flattened_is_split_but_a_users_question_is_not() {
    let text = "system: S\nmore\nuser: Q";
    let imported = Job::lines(&[
        traced(json!(text), json!("A")),
        json!({"question": text, "answer": "A"}),
    ])
    .run();
    assert_eq!(
        imported.each(|event| json!(event.question().text())),
        json!(["Q", text])
    );
    assert_eq!(imported.setups()[0][0], "S\nmore");
}

#[test]
fn ollamas_options_replay_under_their_usual_names() {
    let request = json!({"model": "m", "messages": [say("user", "Q")], "format": "json", "think": false,
        "keep_alive": "5m", "options": {"num_predict": 9, "num_ctx": 8192}});
    let imported = exchange(
        request,
        json!({"message": say("assistant", "A"), "done": true, "prompt_eval_count": 5, "eval_count": 1}),
    );
    assert_eq!(imported.turns(), json!([["Q", [], "A", [5, 1]]]));
    assert_eq!(
        imported.setups()[0][2],
        json!({"response_format": {"type": "json_object"}, "reasoning_effort": "none", "max_tokens": 9})
    );
    assert!(imported.repaired("`num_ctx`"));
}
