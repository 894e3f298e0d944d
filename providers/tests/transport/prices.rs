use reenact_providers::{Price, default_api, known_model};
use reenact_wire::{Api, Surcharges, Usage, read_reply};

const MIXED: Usage = Usage {
    input: 1_000,
    cache_read: 10_000,
    cache_write: 2_000,
    output: 500,
    surcharges: Surcharges {
        fast: false,
        regional: false,
        priority: false,
    },
};

#[test]
fn each_bucket_has_its_own_price() {
    let price = &known_model("claude-opus-5").unwrap().price;
    assert_eq!(price.cost(&MIXED), 0.035);
    assert_eq!(price.cost_uncached(&MIXED), 0.0775);
    assert_eq!(price.worst_case(13_000, 500), 0.09375);
}

#[test]
fn cached_input_is_counted_once_on_either_api() {
    let price: Price = toml::from_str("input = 10\noutput = 0\ncache_read = 1").unwrap();
    let anthropic = r#"{"content":[],"stop_reason":"end_turn","usage":{"input_tokens":5,"cache_read_input_tokens":100,"output_tokens":1}}"#;
    let chat = r#"{"choices":[{"message":{"content":"a"},"finish_reason":"stop"}],"usage":{"prompt_tokens":105,"completion_tokens":1,"prompt_tokens_details":{"cached_tokens":100}}}"#;
    for (api, body) in [(Api::Anthropic, anthropic), (Api::OpenAiChat, chat)] {
        let usage = read_reply(api, body.as_bytes()).unwrap().usage.unwrap();
        assert_eq!(price.cost(&usage), 0.00015);
    }
}

#[test]
fn a_long_call_is_dearer_as_a_whole() {
    let price = &known_model("gpt-5.5").unwrap().price;
    let usage = |cache_read| Usage {
        input: 272_000,
        cache_read,
        output: 1_000,
        ..Usage::default()
    };
    assert_eq!(price.cost(&usage(0)), 1.39);
    assert_eq!(price.cost(&usage(1)), 2.765001);
    assert_eq!(price.worst_case(300_000, 1_000), 3.045);
}

#[test]
fn a_users_price_needs_two_sound_figures() {
    let read = |text: &str| toml::from_str::<Price>(text);
    assert_eq!(read("input = 5\noutput = 25").unwrap().cost(&MIXED), 0.0775);
    assert!(read("input = 5").is_err());
    assert!(read("input = 5\noutput = 25\ncached = 1").is_err());
    for figure in ["-1", "nan", "inf"] {
        let price = read(&format!("input = 0\noutput = {figure}")).unwrap();
        assert!(price.check().unwrap_err().contains("`output`"));
    }
}

#[test]
fn only_exact_names_and_snapshots_are_known() {
    assert_eq!(known_model("gpt-5.4-2026-03-05").unwrap().price.input, 2.5);
    assert_eq!(
        known_model("claude-sonnet-4-5-20250929")
            .unwrap()
            .retired
            .as_deref(),
        Some("2026-11-30")
    );
    assert!(known_model("claude-opus-5-5").unwrap().refuses_forced_tools);
    for id in [
        "gpt-5.4-huge",
        "deepseek-r1:8b",
        "claude-opus-5-9",
        "",
        "éééééé",
    ] {
        assert_eq!(known_model(id), None, "{id}");
    }
}

#[test]
fn a_name_implies_an_api() {
    assert_eq!(default_api("claude-next"), Some(Api::Anthropic));
    for id in ["gpt-5.4", "gpt-5.4-mini", "gpt-5.10", "gpt-6-sol"] {
        assert_eq!(default_api(id), Some(Api::OpenAiResponses), "{id}");
    }
    for id in ["gpt-4o", "gpt-4.1", "gpt-5", "gpt-5.2", "gpt-35-turbo"] {
        assert_eq!(default_api(id), Some(Api::OpenAiChat), "{id}");
    }
    assert_eq!(["gpt-oss-120b", "llama"].map(default_api), [None, None]);
}

#[test]
fn a_model_is_known_under_its_cloud_and_gateway_names() {
    for (id, name) in [
        (
            "us.anthropic.claude-haiku-4-5-20251001-v1:0",
            "claude-haiku-4-5",
        ),
        (
            "bedrock/global.anthropic.claude-opus-4-6-v1",
            "claude-opus-4-6",
        ),
        (
            "arn:aws:bedrock:us-east-1:1:inference-profile/eu.anthropic.claude-sonnet-4-6",
            "claude-sonnet-4-6",
        ),
        ("claude-haiku-4-5@20251001", "claude-haiku-4-5"),
        ("anthropic/claude-fable-5.2", "claude-fable-5-2"),
        ("claude-3-5-haiku-latest", "claude-3-5-haiku"),
        ("azure/GPT-4o", "gpt-4o"),
        ("gpt-35-turbo", "gpt-3.5-turbo"),
        ("models/gemini-2.5-pro", "gemini-2.5-pro"),
        (
            "ft:gpt-4o-mini-2024-07-18:acme::9x",
            "ft:gpt-4o-mini-2024-07-18",
        ),
    ] {
        assert!(known_model(name).is_some(), "{name}");
        assert_eq!(known_model(id), known_model(name), "{id}");
    }
    let input = |id| known_model(id).unwrap().price.input;
    assert_eq!(
        ["gpt-4o-2024-08-06", "gpt-4o-2024-05-13", "o3"].map(input),
        [2.5, 5.0, 2.0]
    );
}

#[test]
fn a_reply_says_which_surcharges_apply() {
    let cost = |model, api, body: &str| {
        let usage = read_reply(api, body.as_bytes()).unwrap().usage.unwrap();
        (known_model(model).unwrap().price.cost(&usage) * 100.0).round() / 100.0
    };
    let claude = r#"{"content":[],"usage":{"input_tokens":1000000,"output_tokens":0,"speed":"fast","inference_geo":"us"}}"#;
    assert_eq!(cost("claude-opus-5", Api::Anthropic, claude), 11.0);
    let gpt = r#"{"output":[],"service_tier":"priority","usage":{"input_tokens":100000,"output_tokens":0}}"#;
    assert_eq!(cost("gpt-5.4", Api::OpenAiResponses, gpt), 0.5);
}
