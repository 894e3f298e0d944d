use reenact_wire::*;
use serde_json::{Value, json};

use crate::support::*;

fn settings_of(request: &Request, dialect: &Dialect) -> Value {
    let mut sent = params(body_in(request, dialect, Hints::default()));
    sent.retain(|key, _| !["model", "messages", "input", "tools", "store"].contains(&key.as_str()));
    sent.into()
}

fn with(logged: &Value) -> Request {
    Request {
        params: params(logged.clone()),
        ..question()
    }
}

/// What is sent, and what is reported as dropped.
fn translated(logged: &Value, api: Api) -> (Value, String) {
    let (request, dialect) = (with(logged), Dialect::new(api));
    let dropped = dropped_params(&request.params, &dialect);
    (settings_of(&request, &dialect), dropped.join(" "))
}

#[test]
fn every_spelling_becomes_every_other() {
    let schema = json!({"type": "object", "additionalProperties": false});
    let spellings = [
        json!({"max_tokens": 99, "temperature": 0.5,
            "tool_choice": {"type": "tool", "name": "price", "disable_parallel_tool_use": true},
            "output_config": {"effort": "low", "format": {"type": "json_schema", "schema": schema}}}),
        json!({"max_tokens": 99, "temperature": 0.5, "parallel_tool_calls": false,
            "tool_choice": {"type": "function", "function": {"name": "price"}},
            "reasoning_effort": "low", "response_format": {"type": "json_schema",
                "json_schema": {"name": "output", "schema": schema, "strict": true}}}),
        json!({"max_output_tokens": 99, "temperature": 0.5, "parallel_tool_calls": false,
            "tool_choice": {"type": "function", "name": "price"}, "reasoning": {"effort": "low"},
            "text": {"format": {"type": "json_schema", "name": "output", "schema": schema, "strict": true}}}),
    ];
    for logged in &spellings {
        for (api, expected) in APIS.into_iter().zip(&spellings) {
            assert_eq!(translated(logged, api), (expected.clone(), String::new()));
        }
    }
}

#[test]
fn what_has_no_counterpart_is_dropped_and_named() {
    let logged = json!({"seed": 1, "top_k": 5, "min_p": 0.1, "stop": ["\n", "END"], "top_p": null,
        "temperature": 1.5, "reasoning": {"summary": "auto"}, "system": "other"});
    assert_eq!(
        translated(&logged, Api::Anthropic),
        (
            json!({"max_tokens": 8192, "top_k": 5, "min_p": 0.1, "stop_sequences": ["END"]}),
            "reasoning.summary seed stop system temperature".into()
        )
    );
    assert_eq!(
        translated(&logged, Api::OpenAiChat),
        (
            json!({"seed": 1, "min_p": 0.1, "stop": ["\n", "END"], "temperature": 1.5}),
            "reasoning.summary system top_k".into()
        )
    );
    assert_eq!(
        translated(&logged, Api::OpenAiResponses).1,
        "seed stop system top_k"
    );
}

#[test]
fn transport_keys_and_overrides_never_go_out() {
    let mut logged = json!({"stream": true, "stream_options": {}, "n": 3, "user": "u", "store": true,
        "metadata": {}, "previous_response_id": "r", "api_key": "k", "model": "other",
        "messages": [], "input": [], "tools": []});
    logged["extra_body"] = logged.clone();
    for api in APIS {
        let bytes = |request| write_request(&request, &Dialect::new(api), Hints::default());
        assert_eq!(bytes(with(&logged)), bytes(question()));
        assert_eq!(translated(&logged, api).1, "");
    }
}

#[test]
fn extra_body_reaches_a_compatible_server_but_cannot_move_the_cap() {
    let logged = json!({"max_tokens": 9, "extra_body": {"top_k": 5, "max_tokens": 9000}});
    assert_eq!(
        translated(&logged, Api::OpenAiChat),
        (
            json!({"max_tokens": 9, "top_k": 5}),
            "extra_body.max_tokens".into()
        )
    );
}

#[test]
fn thinking_and_effort_translate_where_they_mean_the_same() {
    let off = json!({"max_tokens": 99, "thinking": {"type": "disabled"}});
    let none = json!({"max_tokens": 99, "reasoning_effort": "none"});
    assert_eq!(translated(&off, Api::OpenAiChat).0, none);
    assert_eq!(translated(&none, Api::Anthropic).0, off);

    let thinking = json!({"type": "enabled", "budget_tokens": 10_000});
    let logged = json!({"thinking": thinking, "tool_choice": "required"});
    assert_eq!(
        translated(&logged, Api::Anthropic),
        (
            json!({"thinking": thinking, "max_tokens": 18_192}),
            "tool_choice".into()
        )
    );
    assert_eq!(
        translated(&logged, Api::OpenAiChat),
        (json!({"tool_choice": "required"}), "thinking".into())
    );
}

#[test]
fn the_cap_is_the_one_that_is_sent() {
    let caps =
        |logged: Value| APIS.map(|api| output_cap(&params(logged.clone()), &Dialect::new(api)));
    assert_eq!(caps(json!({})), [Some(8192), None, None]);
    assert_eq!(caps(json!({"max_tokens": -1})), [Some(8192), None, None]);
    assert_eq!(
        caps(json!({"max_completion_tokens": 5.0})),
        [Some(5), Some(5), Some(16)]
    );
    let dialect = Dialect {
        token_cap: TokenCap::MaxCompletionTokens,
        ..Dialect::new(Api::OpenAiChat)
    };
    assert_eq!(
        settings_of(&with(&json!({"max_tokens": 5})), &dialect),
        json!({"max_completion_tokens": 5})
    );
}

#[test]
fn a_forced_call_cannot_loop_or_name_a_missing_tool() {
    let sent = |request: &Request| settings_of(request, &Dialect::new(Api::OpenAiChat));
    let mut request = with(&json!({"tool_choice": "required"}));
    assert_eq!(sent(&request), json!({"tool_choice": "required"}));
    request
        .messages
        .push(message(Role::Assistant, [call("a", "price", "{}")]));
    request
        .messages
        .push(message(Role::Tool, [result("a", "4")]));
    assert_eq!(sent(&request), json!({}));
    request.messages.push(Message::new(Role::User, "And?"));
    assert_eq!(sent(&request), json!({"tool_choice": "required"}));
    request.forbid_tool_calls = true;
    assert_eq!(sent(&request), json!({"tool_choice": "none"}));
    assert!(
        APIS.iter()
            .all(|&api| received(&request, api).forbid_tool_calls)
    );
    request.tools.clear();
    request
        .params
        .insert("parallel_tool_calls".into(), false.into());
    assert_eq!(sent(&request), json!({}));
    assert_eq!(
        sent(&with(&json!({"function_call": {"name": "pruned"}}))),
        json!({})
    );
}

#[test]
fn a_variant_overrides_a_setting_under_any_spelling() {
    let merged = |base, over| Value::from(merge_params(&params(base), &params(over)));
    assert_eq!(
        merged(
            json!({"max_completion_tokens": 1, "temperature": 1, "stop_sequences": ["x"], "seed": 2}),
            json!({"max_tokens": 9, "temperature": null, "stop": null}),
        ),
        json!({"max_tokens": 9, "seed": 2})
    );
    assert_eq!(
        merged(
            json!({"reasoning": {"effort": "low", "summary": "auto"}}),
            json!({"output_config": {"effort": "high"}}),
        ),
        json!({"reasoning": {"summary": "auto"}, "output_config": {"effort": "high"}})
    );
    assert_eq!(
        merged(
            json!({"reasoning_effort": "low"}),
            json!({"reasoning": null})
        ),
        json!({})
    );
    assert_eq!(
        merged(
            json!({"tool_choice": {"type": "any", "disable_parallel_tool_use": true}}),
            json!({"tool_choice": "auto"}),
        ),
        json!({"tool_choice": "auto", "parallel_tool_calls": false})
    );
}

#[test]
fn an_override_wins_between_thinking_and_no_effort() {
    let sent = |base, over| {
        let merged = merge_params(&params(base), &params(over));
        APIS.map(|api| translated(&merged.clone().into(), api).0)
    };
    let adaptive = json!({"type": "adaptive"});
    let [anthropic, ..] = sent(
        json!({"reasoning_effort": "none"}),
        json!({"thinking": adaptive}),
    );
    assert_eq!(anthropic["thinking"], adaptive);
    let off = json!({"thinking": {"type": "disabled"}});
    let [_, chat, _] = sent(json!({"reasoning_effort": "high"}), off);
    assert_eq!(chat, json!({"reasoning_effort": "none"}));
    let [anthropic, ..] = sent(
        json!({"thinking": adaptive}),
        json!({"reasoning_effort": "none"}),
    );
    assert_eq!(anthropic["thinking"], json!({"type": "disabled"}));
}
