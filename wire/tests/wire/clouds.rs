//! What is particular to Gemini and Converse.

use reenact_wire::{
    Api, Dialect, Family, Hints, Message, Reply, ReplyError, Request, Role, Stop, StreamReader,
    dropped_params, lowered_thinking, read_messages, read_reply, read_route, route,
    thinking_budget, write_request,
};
use serde_json::{Value, json};

fn written(api: Api, family: Family, messages: Vec<Message>, params: Value) -> Value {
    let params = params.as_object().unwrap().clone();
    let request = Request {
        model: "m".into(),
        messages,
        params,
        ..Request::default()
    };
    let dialect = Dialect {
        family,
        ..Dialect::new(api)
    };
    serde_json::from_slice(&write_request(&request, &dialect, Hints::default())).unwrap()
}

fn asked() -> Vec<Message> {
    vec![Message::new(Role::User, "Hi")]
}

fn read(api: Api, body: Value) -> Result<Reply, ReplyError> {
    read_reply(api, body.to_string().as_bytes())
}

#[test]
fn any_models_name_goes_to_the_path_and_back() {
    for api in [
        Api::Gemini,
        Api::Bedrock,
        Api::VertexGemini,
        Api::VertexAnthropic,
    ] {
        for model in ["a", "a/b:0@1", "../x?y#z", "é\"\\ {model},"] {
            for stream in [false, api.can_stream()] {
                let request = Request {
                    model: model.into(),
                    messages: asked(),
                    ..Request::default()
                };
                let body = write_request(
                    &request,
                    &Dialect::new(api),
                    Hints {
                        stream,
                        ..Hints::default()
                    },
                );
                let routed = route(api, &body, stream).unwrap();
                assert_eq!(
                    serde_json::from_slice::<Value>(&routed.body)
                        .unwrap()
                        .get("model"),
                    None
                );
                let path = routed.path.trim_end_matches("?alt=sse");
                assert!(
                    !path.contains(['?', '#']) && !path.contains("/../"),
                    "{path}"
                );
                let (found, named) = read_route(path, &routed.body).unwrap();
                let [sent, named] =
                    [body, named].map(|body| serde_json::from_slice::<Value>(&body).unwrap());
                assert_eq!((found, named), (api, sent));
            }
        }
    }
}

#[test]
fn gemini_thinks_by_level_or_by_budget_and_never_by_both() {
    let budget = json!({"type": "enabled", "budget_tokens": 2000});
    let both = json!({"thinking": budget, "reasoning_effort": "high"});
    for (family, params, config) in [
        (
            Family::Other,
            json!({"reasoning_effort": "medium"}),
            json!({"thinkingLevel": "MEDIUM"}),
        ),
        (
            Family::EarlyGemini,
            json!({"reasoning_effort": "medium"}),
            json!({"thinkingBudget": 8192}),
        ),
        (
            Family::Other,
            json!({"thinking": budget}),
            json!({"thinkingBudget": 2000}),
        ),
        (
            Family::Other,
            json!({"thinking": {"type": "disabled"}}),
            json!({"thinkingBudget": 0}),
        ),
        (
            Family::Other,
            json!({"thinking": {"type": "adaptive"}}),
            Value::Null,
        ),
        (
            Family::Other,
            both.clone(),
            json!({"thinkingLevel": "HIGH"}),
        ),
    ] {
        assert_eq!(
            written(Api::Gemini, family, asked(), params)["generationConfig"]["thinkingConfig"],
            config
        );
    }
    assert_eq!(
        dropped_params(both.as_object().unwrap(), &Dialect::new(Api::Gemini)),
        ["thinking"]
    );
}

#[test]
fn what_an_api_has_no_place_for_is_reported() {
    let params = json!({"parallel_tool_calls": false, "seed": 1, "min_p": 0.1, "temperature": 1.5});
    let dropped = |api| dropped_params(params.as_object().unwrap(), &Dialect::new(api));
    assert_eq!(dropped(Api::Gemini), ["min_p", "parallel_tool_calls"]);
    assert_eq!(
        dropped(Api::Bedrock),
        ["parallel_tool_calls", "seed", "temperature"]
    );
}

#[test]
fn extra_body_adds_to_the_nested_settings_but_cannot_raise_the_cost() {
    let config = json!({"candidateCount": 8, "maxOutputTokens": 999, "thinkingConfig": {"includeThoughts": true}});
    let params = json!({"max_tokens": 9, "extra_body": {"generationConfig": config}});
    assert_eq!(
        written(Api::Gemini, Family::Other, asked(), params)["generationConfig"],
        json!({"maxOutputTokens": 9, "thinkingConfig": {"includeThoughts": true}})
    );
    let extra = json!({"inferenceConfig": {"maxTokens": 999}, "guardrailConfig": {"trace": "enabled"}, "own": 1});
    let body = written(
        Api::Bedrock,
        Family::Claude,
        asked(),
        json!({"extra_body": extra}),
    );
    assert_eq!(body["inferenceConfig"], json!({"maxTokens": 8192}));
    assert_eq!(body["guardrailConfig"], json!({"trace": "enabled"}));
    assert_eq!(body["additionalModelRequestFields"], json!({"own": 1}));
}

#[test]
fn a_history_is_repaired_as_each_api_demands() {
    let call = |id: &str| json!({"id": id, "type": "function", "function": {"name": id, "arguments": "{}"}});
    let messages = read_messages(&json!([
        {"role": "assistant", "content": "Welcome."},
        {"role": "user", "content": "Hi"},
        {"role": "assistant", "tool_calls": [call("a"), call("b")]},
        {"role": "tool", "tool_call_id": "b", "content": "", "is_error": true},
        {"role": "tool", "tool_call_id": "a", "content": "A"},
    ]))
    .unwrap();
    let early = written(
        Api::Gemini,
        Family::EarlyGemini,
        messages.clone(),
        json!({}),
    );
    assert_eq!(early["contents"][0]["role"], "user");
    assert_eq!(
        early["contents"][3]["parts"][0],
        json!({"functionCall": {"name": "a", "args": {}}})
    );
    assert_eq!(
        early["contents"][4]["parts"],
        json!([
            {"functionResponse": {"name": "a", "response": {"output": "A"}}},
            {"functionResponse": {"name": "b", "response": {"error": ""}}},
        ])
    );
    let calls =
        &written(Api::Gemini, Family::Other, messages.clone(), json!({}))["contents"][3]["parts"];
    assert!(calls[0]["thoughtSignature"].is_string() && calls[1]["thoughtSignature"].is_null());

    let converse = written(Api::Bedrock, Family::Claude, messages, json!({}));
    assert_eq!(converse["messages"][0]["role"], "user");
    assert_eq!(converse["toolConfig"]["tools"].as_array().unwrap().len(), 1);
    let failed = json!({"toolUseId": "b", "content": [{"text": "(empty)"}], "status": "error"});
    assert_eq!(converse["messages"][4]["content"][0]["toolResult"], failed);
}

#[test]
fn geminis_parts_go_back_with_each_signature_where_it_was() {
    let parts = json!([
        {"text": "Hmm.", "thought": true},
        {"text": "Looking.", "thoughtSignature": "b25l"},
        {"functionCall": {"name": "a", "args": {"z": 1, "a": 2}}, "thoughtSignature": "dHdv"},
        {"functionCall": {"id": "x1", "name": "b", "args": {}}},
        {"text": "", "thoughtSignature": "dGhyZWU="},
    ]);
    let body = json!({"candidates": [{"content": {"parts": parts}, "finishReason": "STOP"}]});
    let reply = read(Api::VertexGemini, body).unwrap();
    assert_eq!(
        (reply.stop, &*reply.message.text()),
        (Stop::ToolCalls, "Looking.")
    );
    let messages = [asked(), vec![reply.message]].concat();
    assert_eq!(
        written(Api::VertexGemini, Family::Other, messages, json!({}))["contents"][1]["parts"],
        parts
    );
}

#[test]
fn a_gemini_stream_is_one_text_and_needs_its_finish_reason() {
    let chunk = |part: Value| json!({"candidates": [{"content": {"parts": [part]}}], "usageMetadata": {"promptTokenCount": 5}});
    let chunks = [
        chunk(json!({"text": "It is $1"})),
        chunk(json!({"text": "05"})),
        chunk(json!({"text": "0.", "thoughtSignature": "b25l"})),
        json!({"candidates": [{"finishReason": "STOP"}]}),
        json!({"usageMetadata": {"promptTokenCount": 5, "candidatesTokenCount": 3}}),
    ];
    let first = |count: usize| {
        let mut reader = StreamReader::new(Api::Gemini);
        chunks[..count]
            .iter()
            .for_each(|chunk| reader.feed(format!("data: {chunk}\r\n\r\n").as_bytes()));
        reader.finish()
    };
    assert!(matches!(first(3), Err(ReplyError::Malformed(_))));
    let reply = read_reply(Api::Gemini, &first(5).unwrap()).unwrap();
    assert_eq!(
        (&*reply.message.text(), reply.usage.unwrap().output),
        ("It is $1050.", 3)
    );
}

#[test]
fn usage_is_put_in_buckets_that_do_not_overlap() {
    let counts = json!({"promptTokenCount": 100, "cachedContentTokenCount": 60, "candidatesTokenCount": 7, "thoughtsTokenCount": 30});
    let gemini = json!({"candidates": [{"finishReason": "STOP"}], "usageMetadata": counts});
    let counts = json!({"inputTokens": 40, "cacheReadInputTokens": 60, "cacheWriteInputTokens": 5, "outputTokens": 37});
    let converse =
        json!({"output": {"message": {"content": []}}, "stopReason": "end_turn", "usage": counts});
    for (api, body, written) in [(Api::Gemini, gemini, 0), (Api::Bedrock, converse, 5)] {
        let usage = read(api, body).unwrap().usage.unwrap();
        assert_eq!(
            [
                usage.input,
                usage.cache_read,
                usage.cache_write,
                usage.output
            ],
            [40, 60, written, 37]
        );
    }
}

#[test]
fn a_stop_is_the_models_result_or_the_servers_failure() {
    let stop = |api, body| read(api, body).ok().map(|reply| reply.stop);
    for (reason, expected) in [
        ("MAX_TOKENS", Some(Stop::CutOff)),
        ("RECITATION", Some(Stop::Refusal)),
        ("MALFORMED_FUNCTION_CALL", Some(Stop::End)),
        ("MISSING_THOUGHT_SIGNATURE", None),
        ("OTHER", None),
    ] {
        assert_eq!(
            stop(
                Api::Gemini,
                json!({"candidates": [{"finishReason": reason}]})
            ),
            expected,
            "{reason}"
        );
    }
    assert_eq!(
        stop(
            Api::Gemini,
            json!({"promptFeedback": {"blockReason": "SAFETY"}})
        ),
        Some(Stop::Refusal)
    );
    for (reason, expected) in [
        ("model_context_window_exceeded", Stop::CutOff),
        ("guardrail_intervened", Stop::Refusal),
        ("stop_sequence", Stop::End),
    ] {
        let body =
            json!({"output": {"message": {"content": [{"text": "No."}]}}, "stopReason": reason});
        assert_eq!(stop(Api::Bedrock, body), Some(expected), "{reason}");
    }
    for body in [
        json!({}),
        json!([]),
        json!(7),
        json!({"candidates": [], "output": {}}),
        json!({"choices": []}),
    ] {
        assert_eq!(
            [Api::Gemini, Api::Bedrock].map(|api| stop(api, body.clone())),
            [None, None]
        );
    }
}

#[test]
fn geminis_thinking_leaves_room_under_the_cap() {
    let stated = |tokens: u64| json!({"type": "enabled", "budget_tokens": tokens});
    let extra = json!({"generation_config": {"thinking_config": {"thinking_budget": 900}}});
    for (key, value, least_thinking, must_think, tokens, is_lowered) in [
        ("reasoning_effort", json!("high"), 1, false, 150, true),
        ("reasoning_effort", json!("high"), 512, false, 0, true),
        ("reasoning_effort", json!("high"), 200, true, 200, true),
        ("reasoning_effort", json!("none"), 1, false, 0, false),
        ("thinking", json!({"type": "adaptive"}), 1, false, 150, true),
        ("thinking", stated(300), 1, false, 150, true),
        ("thinking", stated(250), 1, false, 250, false),
        ("thinking_budget", json!(5000), 1, false, 150, true),
        ("extra_body", extra, 1, false, 150, true),
    ] {
        let dialect = Dialect {
            family: Family::EarlyGemini,
            least_thinking,
            must_think,
            ..Dialect::new(Api::VertexGemini)
        };
        let params = json!({"max_tokens": 300, key: value})
            .as_object()
            .unwrap()
            .clone();
        assert_eq!(thinking_budget(&params, &dialect), tokens, "{params:?}");
        assert_eq!(
            lowered_thinking(&params, &dialect).is_some(),
            is_lowered,
            "{params:?}"
        );
        let request = Request {
            messages: asked(),
            params,
            ..Request::default()
        };
        let body: Value =
            serde_json::from_slice(&write_request(&request, &dialect, Hints::default())).unwrap();
        assert_eq!(
            body["generationConfig"],
            json!({"maxOutputTokens": 300, "thinkingConfig": {"thinkingBudget": tokens}})
        );
    }
}

#[test]
fn a_config_in_snake_case_is_merged_and_guarded() {
    let config = json!({"max_output_tokens": 999, "candidate_count": 8, "top_k": 3});
    let params = json!({"max_tokens": 9, "extra_body": {"generation_config": config}});
    let body = written(Api::Gemini, Family::Other, asked(), params);
    assert_eq!(
        body["generationConfig"],
        json!({"maxOutputTokens": 9, "topK": 3})
    );
    assert_eq!(body.get("generation_config"), None);
}

#[test]
fn a_clouds_own_setting_reaches_only_that_cloud() {
    for (key, field, owner) in [
        ("safety_settings", "safetySettings", Api::Gemini),
        ("guardrailConfig", "guardrailConfig", Api::Bedrock),
    ] {
        for api in Api::ALL {
            let mut cases = vec![(json!({key: "marked"}), key.to_owned())];
            // A gateway that speaks an older API may take either from `extra_body`.
            if !matches!(api, Api::Anthropic | Api::OpenAiChat | Api::OpenAiResponses) {
                cases.push((
                    json!({"extra_body": {key: "marked"}}),
                    format!("extra_body.{key}"),
                ));
            }
            for (params, name) in cases {
                let dropped = dropped_params(params.as_object().unwrap(), &Dialect::new(api));
                let body = written(api, Family::Other, asked(), params);
                if api.format() == owner {
                    assert_eq!((&body[field], dropped.len()), (&json!("marked"), 0));
                } else {
                    assert_eq!(dropped, [name], "{api}");
                    assert!(!body.to_string().contains("marked"), "{api}");
                }
            }
        }
    }
}

#[test]
fn on_converse_only_claude_gets_claudes_thinking() {
    let params = json!({"thinking": {"type": "adaptive"}, "reasoning_effort": "high"});
    let dropped = dropped_params(params.as_object().unwrap(), &Dialect::new(Api::Bedrock));
    assert_eq!(dropped, ["reasoning_effort", "thinking"]);
    for (family, is_sent) in [(Family::Claude, true), (Family::Other, false)] {
        let body = written(Api::Bedrock, family, asked(), params.clone());
        for field in ["outputConfig", "additionalModelRequestFields"] {
            assert_eq!(body.get(field).is_some(), is_sent, "{field}");
        }
    }
}

#[test]
fn a_reply_that_is_not_known_to_be_whole_is_a_failure() {
    let content = json!({"parts": [{"text": "There are"}]});
    assert!(read(Api::Gemini, json!({"candidates": [{"content": content}]})).is_err());
    for reason in [json!("service_unavailable"), Value::Null] {
        let body = json!({"output": {"message": {"content": [{"text": "There are"}]}}, "stopReason": reason});
        assert!(read(Api::Bedrock, body).is_err(), "{reason}");
    }
}

#[test]
fn only_a_guardrail_makes_a_call_free() {
    for (reason, is_believed) in [("guardrail_intervened", true), ("end_turn", false)] {
        let usage = json!({"inputTokens": 0, "outputTokens": 0});
        let body =
            json!({"output": {"message": {"content": []}}, "stopReason": reason, "usage": usage});
        assert_eq!(
            read(Api::Bedrock, body).unwrap().usage.is_some(),
            is_believed
        );
    }
}
