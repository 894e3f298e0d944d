//! What is sent in place of what a cloud lacks, and what is refused before anything is paid.

use reenact_wire::Api;
use serde_json::json;

use super::{CLOUDS, on_cloud, thoughtful};
use crate::harness::{Mock, Project, SWAP, assert_has, sales};

#[test]
fn a_gemini_model_needs_only_its_key_and_gets_the_nearest_settings() {
    let (mock, mut events) = (Mock::new(thoughtful), sales(2));
    for event in &mut events {
        event["params"] = json!({"reasoning_effort": "none", "logit_bias": {"1": 2}, "top_p": 0.5});
    }
    let project = Project::new(
        &mock,
        &events,
        "variants = [{ name = 'swap', model = 'gemini-3.8-flash' }]",
    )
    .with_variable("GOOGLE_GEMINI_BASE_URL", &mock.origin);
    project.run().exits(2).says("GOOGLE_API_KEY is not set");
    let project = project.with_variable("GEMINI_API_KEY", "made-up-key-1");
    let plan = project.reenact("plan test.toml --json").exits(0).stdout;
    assert_has(&plan, "gets the effort `low` in its place");
    assert_has(&plan, "`logit_bias` is not sent");
    project.run().exits(0);
    let call = &mock.calls_where(|call| call.api == Api::Gemini)[0];
    assert_eq!(call.path, "/v1beta/models/gemini-3.8-flash:generateContent");
    assert_eq!(call.headers["x-goog-api-key"], "made-up-key-1");
    let config = json!({"topP": 0.5, "thinkingConfig": {"thinkingLevel": "LOW"}});
    assert_eq!(call.json()["generationConfig"], config);
}

#[test]
fn a_provider_named_vertex_picks_each_models_api() {
    let mock = Mock::new(thoughtful);
    let settings = "providers.vertex.project = 'shop'\n\
        models.old = { provider = 'vertex', id = 'claude-haiku-4-5@20251001' }\n\
        models.new = { provider = 'vertex', id = 'gemini-3.8-flash' }";
    Project::new(&mock, &sales(2), &format!("{SWAP}\n{settings}"))
        .run()
        .exits(0);
    for model in [
        "anthropic/models/claude-haiku-4-5@20251001:rawPredict",
        "google/models/gemini-3.8-flash:generateContent",
    ] {
        let path = format!("/v1/projects/shop/locations/global/publishers/{model}");
        assert_eq!(
            mock.calls_where(|call| call.path == path).len(),
            4,
            "{path}"
        );
    }
}

#[test]
fn frozen_steps_get_a_stand_in_that_the_plan_names() {
    for (api, note, sent) in [
        (
            Api::Gemini,
            "Google's stand-in",
            r#""thoughtSignature":"c2tpcF90"#,
        ),
        (Api::Bedrock, "is told in words", "without calling a tool"),
    ] {
        let mock = Mock::new(thoughtful);
        let settings = format!(
            "{SWAP}\nreplay.tools = 'frozen'\n{}",
            on_cloud(api, &["new"])
        );
        let project = Project::new(&mock, &sales(2), &settings);
        project
            .reenact("plan test.toml --json")
            .exits(0)
            .prints(note);
        project.run().exits(0);
        let call = &mock.calls_where(|call| call.api == api)[0];
        assert_has(&call.body, sent);
        assert!(call.request.forbid_tool_calls && call.tools().len() == 3);
    }
}

#[test]
fn batches_and_a_proxied_incumbent_are_refused_before_any_call() {
    let mock = Mock::new(thoughtful);
    for api in CLOUDS {
        let project = Project::new(
            &mock,
            &sales(2),
            &format!("{SWAP}\n{}", on_cloud(api, &["new"])),
        );
        project
            .reenact("run test.toml --batch")
            .exits(2)
            .says("run without --batch");
        let canary = [
            "incumbent = 'old'\nlisten = '127.0.0.1:0'",
            &on_cloud(api, &["old"]),
        ];
        project.write_settings("canary.toml", &mock.origin, &canary);
        project
            .reenact("canary serve canary.toml")
            .exits(2)
            .says("cannot record calls to");
    }
    assert_eq!(mock.count(), 0);
}

#[test]
fn a_table_that_cannot_work_is_refused_with_its_fix() {
    let project = Project::empty();
    project.write_lines("events.jsonl", &sales(2));
    let plan = |table: &str| {
        let start = "events = 'events.jsonl'\nmodels.old.provider = 'cloud'\n[providers.cloud]";
        project.write("test.toml", format!("{start}\n{table}"));
        project.reenact("plan test.toml --json")
    };
    for (table, fix) in [
        ("api = 'bedrock'", "needs a region"),
        ("api = 'bedrock'\nregion = 'example.com/'", "must be an id"),
        (
            "api = 'bedrock'\nregion = 'us-east-1'\nstream = true",
            "remove `stream`",
        ),
        ("api = 'vertex-gemini'", "needs a project"),
        ("api = 'gemini'\nregion = 'us'", "has no `region`"),
        (
            "api = 'gemini'\nbase_url = 'http://127.0.0.1:9/v1beta'",
            "must not end with `/v1beta`",
        ),
        (
            "api = 'gemini'\nkey_command = []",
            "must start with a program",
        ),
        (
            "api = 'gemini'\nkey_command = ['get', '--token', 'abc']",
            "would carry a key",
        ),
        (
            "api = 'gemini'\nkey_command = ['get']\napi_key_env = 'KEY'",
            "not both",
        ),
    ] {
        plan(table).exits(2).says(fix);
    }
    for (table, fix) in [
        (
            "api = 'vertex-gemini'\nproject = 'shop'",
            "print-access-token",
        ),
        (
            "api = 'bedrock'\nregion = 'us-east-1'",
            "set AWS_BEARER_TOKEN_BEDROCK or AWS_ACCESS_KEY_ID",
        ),
    ] {
        plan(table).exits(0).prints(fix);
    }
}

#[test]
fn thinking_fits_a_logged_cap_and_a_budgets_cap_makes_room_for_thinking() {
    for (logged, cap, thinking) in [(Some(300), 300, 150), (None, 65_536, 24_576)] {
        let (mock, mut events) = (Mock::new(thoughtful), sales(2));
        for event in &mut events {
            event["params"] = json!({"reasoning_effort": "high", "max_tokens": logged});
        }
        let settings = "budget_usd = 50\nmodels.old.price = { input = 0, output = 0 }\n\
            variants = [{ name = 'swap', model = 'gemini-2.5-flash' }]";
        let project = Project::new(&mock, &events, settings)
            .with_variable("GOOGLE_GEMINI_BASE_URL", &mock.origin)
            .with_variable("GEMINI_API_KEY", "made-up-key-1");
        let plan = project.reenact("plan test.toml --json").exits(0).stdout;
        assert_eq!(plan.contains("a thinking budget of 150"), logged.is_some());
        project.run().exits(0);
        let call = &mock.calls_where(|call| call.api == Api::Gemini)[0];
        let config =
            json!({"maxOutputTokens": cap, "thinkingConfig": {"thinkingBudget": thinking}});
        assert_eq!(call.json()["generationConfig"], config);
    }
}

#[test]
fn on_converse_logged_thinking_is_dropped_only_for_a_swap_to_another_maker() {
    let (mock, mut events) = (Mock::new(thoughtful), sales(1));
    events[0]["params"] = json!({"thinking": {"type": "adaptive"}});
    let arn = "arn:aws:bedrock:us-east-1:123456789012:application-inference-profile/abc123";
    for (id, is_sent) in [("amazon.nova-pro-v1:0", false), (arn, true)] {
        let cloud = on_cloud(Api::Bedrock, &["old", "new"]);
        let project = Project::new(
            &mock,
            &events,
            &format!("{SWAP}\nmodels.new.id = '{id}'\n{cloud}"),
        );
        let plan = project.reenact("plan test.toml --json").exits(0).stdout;
        assert_eq!(plan.contains("`thinking` is not sent"), !is_sent);
        project.run().exits(0);
        for (model, is_sent) in [("old", true), (id, is_sent)] {
            let call = &mock.calls_where(|call| call.model() == model)[0];
            assert_eq!(call.body.contains("adaptive"), is_sent, "{model}");
        }
    }
}
