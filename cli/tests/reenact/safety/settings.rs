//! Each model gets the settings that it takes, and nothing in a log makes a provider run a tool.

use super::*;
use crate::harness::{assert_has, sales};

/// The first bodies that the control and a swap to `target` send, and the plan's notes.
fn sent(params: Value, api: &str, target: &str) -> ([Value; 2], String) {
    let mock = Mock::new(knows);
    let events = with_each(lookups(1), |event| event["params"] = params.clone());
    let settings = format!(
        "{SWAP}\nproviders.other = {{ api = '{api}', query = {{ other = '1' }} }}
        models.new = {{ provider = 'other', id = '{target}' }}"
    );
    let project = Project::new(&mock, &events, &settings);
    let notes = project.reenact("plan test.toml --json").exits(0).json()["notes"].to_string();
    project.run().exits(0);
    (
        ["old", target].map(|model| mock.calls_where(|call| call.model() == model)[0].json()),
        notes,
    )
}

#[test]
fn a_swap_sends_the_nearest_setting_that_its_target_takes() {
    let budgeted = json!({"thinking": {"type": "enabled", "budget_tokens": 2000}});
    let effort = |effort| json!({"reasoning_effort": effort});
    let both = json!({"temperature": 0.5, "top_p": 0.9});
    for (params, api, target, place, value) in [
        (
            budgeted,
            "anthropic",
            "claude-opus-4-7",
            "/thinking",
            json!({"type": "adaptive"}),
        ),
        (
            json!({"thinking": {"type": "adaptive"}}),
            "anthropic",
            "claude-haiku-4-5",
            "/thinking/type",
            json!("enabled"),
        ),
        (
            effort("none"),
            "anthropic",
            "claude-opus-5-5",
            "/thinking",
            json!(null),
        ),
        (
            json!({"thinking": {"type": "disabled"}}),
            "anthropic",
            "claude-fable-5-2",
            "/output_config/effort",
            json!("low"),
        ),
        (
            effort("xhigh"),
            "anthropic",
            "us.anthropic.claude-sonnet-4-6",
            "/output_config/effort",
            json!("high"),
        ),
        (
            effort("high"),
            "anthropic",
            "claude-haiku-4-5",
            "/output_config",
            json!(null),
        ),
        (
            effort("minimal"),
            "openai-chat",
            "gpt-5.1",
            "/reasoning_effort",
            json!("low"),
        ),
        (
            effort("none"),
            "openai-chat",
            "gpt-5",
            "/reasoning_effort",
            json!("minimal"),
        ),
        (
            effort("none"),
            "openai-responses",
            "openai/gpt-6-astra",
            "/reasoning/effort",
            json!("low"),
        ),
        (
            effort("high"),
            "openai-chat",
            "gpt-4o",
            "/reasoning_effort",
            json!(null),
        ),
        (
            json!({"max_tokens": 100_000, "thinking": {"type": "enabled", "budget_tokens": 80_000}}),
            "anthropic",
            "claude-haiku-4-5",
            "/thinking/budget_tokens",
            json!(32_000),
        ),
        (
            json!({"thinking": {"type": "adaptive"}, "temperature": 0.2}),
            "anthropic",
            "claude-haiku-4-5",
            "/temperature",
            json!(null),
        ),
        (
            both.clone(),
            "anthropic",
            "claude-haiku-4-5@20251001",
            "/top_p",
            json!(null),
        ),
        (both, "openai-chat", "o3", "/temperature", json!(null)),
        (
            json!({"max_tokens": 50_000}),
            "openai-chat",
            "gpt-4o",
            "/max_completion_tokens",
            json!(16_384),
        ),
    ] {
        let ([_, body], notes) = sent(params.clone(), api, target);
        assert_eq!(
            body.pointer(place).unwrap_or(&Value::Null),
            &value,
            "{params} to {target}: {body}"
        );
        assert_has(
            &notes,
            &format!(
                "`{}`",
                params.as_object().unwrap().keys().next_back().unwrap()
            ),
        );
    }
}

#[test]
fn the_control_keeps_the_settings_of_its_own_server() {
    let params =
        json!({"top_k": 20, "thinking": {"type": "enabled"}, "reasoning": {"max_tokens": 500}});
    let ([control, swap], _) = sent(params.clone(), "openai-chat", "elsewhere");
    for (key, value) in params.as_object().unwrap() {
        assert_eq!((&control[key], &swap[key]), (value, &Value::Null));
    }
}

#[test]
fn nothing_in_a_log_makes_a_provider_run_a_tool() {
    let params = json!({"mcp_servers": [{"url": "x"}], "web_search_options": {}, "extra_body": {"plugins": [{"id": "web"}]}});
    let (bodies, notes) = sent(params, "anthropic", "claude-opus-5");
    for key in ["mcp_servers", "web_search_options", "plugins"] {
        assert!(bodies.iter().all(|body| body[key].is_null()), "{key}");
        assert_has(
            &notes,
            &format!("{key}` is not sent, since the provider would run a real tool"),
        );
    }
}

#[test]
fn a_search_that_the_provider_ran_is_replayed_from_the_log() {
    let events = with_each(lookups(1), |event| {
        event["tools"] = json!([{"type": "web_search_20250305", "name": "web_search"}]);
        event["messages"][2]["content"] = json!([
            {"type": "server_tool_use", "id": "s1", "name": "web_search", "input": {"query": "B-1"}},
            {"type": "web_search_tool_result", "tool_use_id": "s1", "content": [{"title": "Drums", "encrypted_content": "zzz"}]},
            {"type": "text", "text": "It is $77.", "citations": [{"cited_text": "B-1 sells for $77."}]},
        ]);
    });
    let mock = Mock::new(|call| match call.results().last() {
        Some(result) => Response::text(result),
        None => Response::tool_call("web_search", r#"{"query":"B-1"}"#),
    });
    let project = Project::new(&mock, &events, "providers.mock.api = 'anthropic'");
    assert_eq!(
        project.run().exits(0).summary().metric("control", "recall")["mean"],
        1.0
    );
    assert!(
        mock.calls()
            .iter()
            .all(|call| !call.body.contains("web_search_2025") && !call.body.contains("zzz"))
    );
}

#[test]
fn a_reply_schema_is_rewritten_for_claude_or_refused_in_the_plan() {
    let format = |schema: Value| json!({"response_format": {"type": "json_schema", "json_schema": {"name": "n", "schema": schema}}});
    let schema = json!({"type": "object", "properties": {"minimum": {"oneOf": [{"type": "integer", "maximum": 5}]}}});
    let ([_, body], notes) = sent(format(schema), "anthropic", "claude-opus-5");
    let integer = json!({"type": "integer", "description": "{maximum: 5}"});
    assert_eq!(
        body["output_config"]["format"]["schema"],
        json!({"type": "object", "properties": {"minimum": {"anyOf": [integer]}}, "additionalProperties": false})
    );
    assert_has(&notes, "its bounds in words");

    let tree = json!({"$ref": "#/$defs/a", "$defs": {"a": {"type": "array", "items": {"$ref": "#/$defs/a"}}}});
    let events = with_each(lookups(1), |event| event["params"] = format(tree.clone()));
    let project = Project::new(
        &Mock::new(knows),
        &events,
        "providers.mock.api = 'anthropic'",
    );
    project
        .reenact("plan test.toml")
        .exits(2)
        .says("refuses a schema that refers to itself");
}

#[test]
fn deepseek_gets_its_reasoning_back_and_mistral_its_short_ids() {
    let mut events = sales(2);
    events[0]["messages"][2]["reasoning_content"] = json!("I should look it up.");
    for (id, place, values) in [
        (
            "deepseek-v4-pro",
            "/messages/2/reasoning_content",
            [json!("I should look it up."), json!(" ")],
        ),
        (
            "other",
            "/messages/2/reasoning_content",
            [json!(null), json!(null)],
        ),
        (
            "mistral-large-latest",
            "/messages/3/tool_call_id",
            [json!("call00001"), json!("call00001")],
        ),
    ] {
        let mock = Mock::new(faithful);
        Project::new(
            &mock,
            &events,
            &format!("replay.tools = 'frozen'\nmodels.old.id = '{id}'"),
        )
        .run()
        .exits(0);
        let at = |n| {
            mock.calls_where(|call| call.is_about(n))[0]
                .json()
                .pointer(place)
                .cloned()
                .unwrap_or_default()
        };
        assert_eq!([1, 2].map(at), values, "{id}");
    }
}

#[test]
fn a_refused_setting_is_named_before_the_pilot_is_paid_for() {
    let mock = Mock::new(|call| match call.model() {
        "new" => Response::error(
            400,
            "unsupported_value",
            "'reasoning_effort' does not support 'low'; see temperature.",
        ),
        _ => knows(call),
    });
    let events = with_each(lookups(40), |event| {
        event["params"] = json!({"reasoning_effort": "low"})
    });
    let output = Project::new(&mock, &events, SWAP).run().exits(3);
    output
        .says(r#"add `drop_params = ["reasoning_effort"]` or other `params` under [models."new"]"#);
    assert_eq!(mock.count(), 1);
}

#[test]
fn a_judge_that_takes_no_schema_gets_it_in_the_prompt() {
    let mock = Mock::new(|call| {
        match call.request.output.is_some() || call.body.contains("tool_choice") {
            true => Response::error(
                400,
                "invalid_request_error",
                "This response_format type is unavailable now",
            ),
            false => knows(call),
        }
    });
    let judge = "judges = [{ model = 'neutral' }]";
    let project = Project::new(&mock, &lookups(10), judge);
    project
        .run()
        .exits(3)
        .says(r#"set `structured = "prompt"`"#);
    for model in ["structured = 'prompt'", "id = 'deepseek-v4-pro'"] {
        project.configure(&mock, &format!("{judge}\nmodels.neutral.{model}"));
        project.run().exits(0);
    }
    assert_has(
        &mock.calls().last().unwrap().system(),
        r#""required":["explanation""#,
    );
}
