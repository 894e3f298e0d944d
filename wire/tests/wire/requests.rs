use std::sync::Arc;

use reenact_wire::*;
use serde_json::{Value, json};

use crate::support::*;

fn untidy() -> Request {
    let mut request = question();
    request.messages = vec![
        Message::new(Role::Developer, "S"),
        message(
            Role::User,
            [Block::Text("Q".into()), Block::Text("R".into())],
        ),
        message(
            Role::Assistant,
            [
                Block::Text("".into()),
                call("a", "price", "{\"n\": 1}"),
                call("a", "x.y", "["),
            ],
        ),
        Message::new(Role::System, "Later"),
        message(Role::Tool, [result("a", "4")]),
        message(Role::Tool, [result("a", "")]),
    ];
    request
}

#[test]
fn an_untidy_log_as_anthropic_takes_it() {
    let expected = json!({
        "model": "m", "max_tokens": 8192, "system": "S",
        "tools": [{"name": "price", "input_schema": {"type": "object", "properties": {}}}],
        "messages": [
            {"role": "user", "content": [{"type": "text", "text": "Q"}, {"type": "text", "text": "R"}]},
            {"role": "assistant", "content": [
                {"type": "tool_use", "id": "a", "name": "price", "input": {"n": 1}},
                {"type": "tool_use", "id": "call00002", "name": "x_y", "input": {"raw_arguments": "["}}]},
            {"role": "user", "content": [
                {"type": "tool_result", "tool_use_id": "a", "content": "4"},
                {"type": "tool_result", "tool_use_id": "call00002"},
                {"type": "text", "text": "Later"}]},
        ],
    });
    assert_eq!(body(&untidy(), Api::Anthropic), expected);
}

#[test]
fn an_untidy_log_as_chat_takes_it() {
    let expected = json!({
        "model": "m",
        "tools": [{"type": "function", "function": {"name": "price"}}],
        "messages": [
            {"role": "developer", "content": "S"},
            {"role": "user", "content": "Q\nR"},
            {"role": "assistant", "content": null, "tool_calls": [
                {"type": "function", "id": "a", "function": {"name": "price", "arguments": "{\"n\": 1}"}},
                {"type": "function", "id": "call00002", "function": {"name": "x_y", "arguments": "["}}]},
            {"role": "tool", "tool_call_id": "a", "content": "4"},
            {"role": "tool", "tool_call_id": "call00002", "content": ""},
            {"role": "system", "content": "Later"},
        ],
    });
    assert_eq!(body(&untidy(), Api::OpenAiChat), expected);
}

#[test]
fn an_untidy_log_as_responses_takes_it() {
    let expected = json!({
        "model": "m", "store": false,
        "tools": [{"type": "function", "name": "price", "strict": false,
            "parameters": {"type": "object", "properties": {}}}],
        "input": [
            {"type": "message", "role": "developer", "content": "S"},
            {"type": "message", "role": "user", "content": "Q\nR"},
            {"type": "function_call", "call_id": "a", "name": "price", "arguments": "{\"n\": 1}"},
            {"type": "function_call", "call_id": "call00002", "name": "x_y", "arguments": "["},
            {"type": "function_call_output", "call_id": "a", "output": "4"},
            {"type": "function_call_output", "call_id": "call00002", "output": ""},
            {"type": "message", "role": "system", "content": "Later"},
        ],
    });
    assert_eq!(body(&untidy(), Api::OpenAiResponses), expected);
}

#[test]
fn results_find_their_calls_by_id_then_by_position() {
    let mut request = question();
    let calls = ["a", "b", "c"].map(|id| call(id, "price", "{}"));
    let results = [result("", "1"), result("a", "2"), result("z", "3")];
    request.messages.extend([
        message(Role::Assistant, calls),
        message(Role::Tool, results),
    ]);
    let sent = body(&request, Api::OpenAiChat);
    let expected = json!([
        {"role": "tool", "tool_call_id": "b", "content": "1"},
        {"role": "tool", "tool_call_id": "a", "content": "2"},
        {"role": "tool", "tool_call_id": "c", "content": "No result was recorded for this call."},
        {"role": "user", "content": "3"},
    ]);
    assert_eq!(json!(sent["messages"].as_array().unwrap()[2..]), expected);
}

#[test]
fn a_results_image_reaches_every_api() {
    let url = "data:image/png;base64,AA";
    let request = request(json!([
        {"role": "user", "content": "Q"},
        {"role": "assistant", "tool_calls": [{"id": "a", "name": "f"}]},
        {"role": "tool", "tool_call_id": "a", "content": [{"type": "image_url", "image_url": url}]},
    ]));
    assert_eq!(
        body(&request, Api::Anthropic)["messages"][2]["content"][0]["content"],
        json!([{"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AA"}}])
    );
    assert_eq!(
        body(&request, Api::OpenAiChat)["messages"][3],
        json!({"role": "user", "content": [{"type": "image_url", "image_url": {"url": url}}]})
    );
    assert_eq!(
        body(&request, Api::OpenAiResponses)["input"][2]["output"],
        json!([{"type": "input_image", "image_url": url, "detail": "auto"}])
    );
}

#[test]
fn reasoning_goes_back_only_to_the_api_that_made_it() {
    let thinking = json!({"type": "thinking", "thinking": "", "signature": "SIGNED"});
    let anthropic = json!([thinking, {"type": "tool_use", "id": "a", "name": "f", "input": {}}]);
    let chat = json!({"role": "assistant", "content": "<think>SIGNED</think>\nSo",
        "reasoning_details": [{"data": "SIGNED"}],
        "tool_calls": [{"type": "function", "id": "a", "extra_content": {"google": "SIGNED"},
            "function": {"name": "f", "arguments": "{}"}}]});
    let item =
        json!({"type": "reasoning", "id": "r", "summary": [], "encrypted_content": "SIGNED"});
    let said =
        json!({"type": "message", "role": "assistant", "phase": "commentary", "content": "So"});
    let mut output = said.clone();
    output["content"] = json!([{"type": "output_text", "text": "So"}]);
    let cases = [
        (
            json!({"content": anthropic}),
            vec![("/messages/1/content", anthropic)],
        ),
        (
            json!({"choices": [{"message": chat}]}),
            vec![("/messages/1", chat)],
        ),
        (
            json!({"output": [item, output]}),
            vec![("/input/1", item), ("/input/2", said)],
        ),
    ];
    for (maker, (answer, returned)) in APIS.into_iter().zip(cases) {
        let mut request = question();
        request.messages.push(reply(maker, answer).unwrap().message);
        for (place, expected) in returned {
            assert_eq!(body(&request, maker).pointer(place), Some(&expected));
        }
        for api in APIS {
            assert_eq!(
                body(&request, api).to_string().contains("SIGNED"),
                api == maker
            );
        }
    }
}

#[test]
fn hints_mark_the_prefix_and_the_last_message() {
    let hinted = |request: &Request, api, prompt_cache| {
        let hints = Hints {
            stream: true,
            prompt_cache,
            cap: None,
        };
        let bytes = write_request(request, &Dialect::new(api), hints);
        let (read, read_hints) = read_request(api, &bytes).unwrap();
        assert_eq!(read, received(request, api));
        assert_eq!(read_hints == hints, api == Api::Anthropic);
        serde_json::from_slice::<Value>(&bytes).unwrap()
    };
    let marks = |body: &Value| body.to_string().matches("cache_control").count();
    let mark = json!({"type": "ephemeral"});

    let sent = hinted(&question(), Api::Anthropic, PromptCache::Prefix);
    assert_eq!(
        (&sent["tools"][0]["cache_control"], marks(&sent)),
        (&mark, 1)
    );
    let sent = hinted(&untidy(), Api::Anthropic, PromptCache::Conversation);
    assert_eq!(
        (&sent["system"][0]["cache_control"], marks(&sent)),
        (&mark, 2)
    );
    assert_eq!(sent["messages"][2]["content"][2]["cache_control"], mark);
    let sent = hinted(&untidy(), Api::OpenAiChat, PromptCache::Conversation);
    assert_eq!(
        (&sent["stream_options"], marks(&sent)),
        (&json!({"include_usage": true}), 0)
    );
}

fn closed_schema() -> Value {
    json!({"type": "object", "properties": {"n": {"type": "number"}},
        "required": ["n"], "additionalProperties": false})
}

fn structured(via: Structured) -> Request {
    let (name, schema) = ("out".into(), Arc::new(closed_schema()));
    Request {
        tools: Vec::new(),
        output: Some(OutputSchema { name, schema, via }),
        ..question()
    }
}

#[test]
fn structured_output_is_asked_for_natively() {
    let (request, schema) = (structured(Structured::Native), closed_schema());
    assert_eq!(
        body(&request, Api::Anthropic)["output_config"],
        json!({"format": {"type": "json_schema", "schema": schema}})
    );
    assert_eq!(
        body(&request, Api::OpenAiChat)["response_format"],
        json!({"type": "json_schema", "json_schema": {"name": "out", "schema": schema, "strict": true}})
    );
    assert_eq!(
        body(&request, Api::OpenAiResponses)["text"],
        json!({"format": {"type": "json_schema", "name": "out", "schema": schema, "strict": true}})
    );
    assert_eq!(received(&request, Api::OpenAiChat), request);
}

#[test]
fn an_output_tool_is_forced_only_where_it_can_be() {
    let request = structured(Structured::Tool);
    let mut dialect = Dialect::new(Api::Anthropic);
    let sent = body_in(&request, &dialect, Hints::default());
    assert_eq!(sent["tool_choice"], json!({"type": "tool", "name": "out"}));
    assert_eq!(sent["tools"][0]["input_schema"], closed_schema());
    dialect.can_force_tools = false;
    let sent = body_in(&request, &dialect, Hints::default());
    assert_eq!(
        (sent.get("tool_choice"), &sent["tools"][0]["strict"]),
        (None, &json!(true))
    );
}

#[test]
fn strict_is_sent_only_with_a_schema_that_the_api_can_enforce() {
    let (mut bounded, mut optional) = (closed_schema(), closed_schema());
    bounded["properties"]["n"]["minimum"] = json!(1);
    optional["required"] = json!([]);
    let mut request = question();
    request.tools = read_tools(&json!([
        {"name": "a", "strict": true, "parameters": bounded},
        {"name": "b", "strict": true, "parameters": optional},
    ]))
    .unwrap();
    let strict = |api| Vec::from_iter(received(&request, api).tools.iter().map(|tool| tool.strict));
    assert_eq!(strict(Api::Anthropic), [None, Some(true)]);
    assert_eq!(strict(Api::OpenAiResponses), [Some(true), Some(false)]);
}

#[test]
fn what_cannot_be_repaired_is_named() {
    let fault = |names: &[String], api| {
        let tools = names.iter().map(|name| json!({"name": name})).collect();
        let request = Request {
            tools: read_tools(&tools).unwrap(),
            ..question()
        };
        let fault = check_request(&request, api).err();
        fault.map(|fault| fault.to_string().split(';').next().unwrap().to_owned())
    };
    let long = ["n".repeat(65)];
    assert_eq!(fault(&long, Api::Anthropic), None);
    assert_eq!(
        fault(&long, Api::OpenAiChat).unwrap(),
        "tools[0].name: openai-chat refuses this name"
    );
    assert_eq!(
        fault(&["a".into(), "a".into()], Api::Anthropic).unwrap(),
        "tools[1].name: tools[0] has the same name"
    );
    let many: Vec<_> = (0..129).map(|n| format!("t{n}")).collect();
    assert_eq!(fault(&many[..128], Api::OpenAiChat), None);
    assert_eq!(fault(&many, Api::OpenAiResponses), None);
    assert_eq!(
        fault(&many, Api::OpenAiChat).unwrap(),
        "tools: openai-chat takes at most 128 tools, not 129"
    );
    let unasked = check_request(
        &request(json!([{"role": "system", "content": "S"}])),
        Api::Anthropic,
    );
    assert!(
        unasked
            .unwrap_err()
            .to_string()
            .starts_with("messages: there is no user message")
    );
    let linked = request(json!([{"role": "user", "content": [
        {"type": "document", "source": {"type": "url", "url": "https://x.test/a.pdf"}}]}]));
    assert_eq!(
        APIS.map(|api| check_request(&linked, api).is_ok()),
        [true, false, true]
    );
}

#[test]
fn another_models_call_gets_geminis_stand_in_signature() {
    let signature = |needs_signed_calls| {
        let dialect = Dialect {
            needs_signed_calls,
            ..Dialect::new(Api::OpenAiChat)
        };
        let sent = body_in(&untidy(), &dialect, Hints::default());
        sent["messages"][2]["tool_calls"][0]["extra_content"]["google"]["thought_signature"].clone()
    };
    assert_eq!(signature(true), "skip_thought_signature_validator");
    assert_eq!(signature(false), Value::Null);
}
