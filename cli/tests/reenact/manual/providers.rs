//! The providers that `docs/providers.md` sets up.

use serde_json::json;

use super::{markdown::blocks, page};
use crate::harness::{Mock, Project, faithful, sale};

#[test]
fn each_documented_provider_is_called_at_its_path_with_its_own_key() {
    let mock = Mock::new(faithful);
    let tables = blocks(&page("docs/providers.md"), "toml")[0].to_owned();
    let to_mock = |line: &str| match line.split_once("://") {
        Some((setting, rest)) if setting.starts_with("base_url") => format!(
            "base_url = \"{}{}\n",
            mock.origin,
            &rest[rest.find('/').unwrap()..]
        ),
        _ => format!("{line}\n"),
    };
    let tables: String = tables.lines().map(to_mock).collect();
    for (model, path, key) in [
        ("qwen", "/v1/chat/completions", None),
        ("llama", "/v1/chat/completions", None),
        (
            "mistral",
            "/api/v1/chat/completions",
            Some(("authorization", "Bearer made-up-1")),
        ),
        (
            "gemini",
            "/v1beta/openai/chat/completions",
            Some(("authorization", "Bearer made-up-2")),
        ),
        (
            "azure-gpt",
            "/openai/v1/responses",
            Some(("api-key", "made-up-3")),
        ),
    ] {
        let project = Project::empty()
            .with_variable("OPENAI_API_KEY", "made-up-0")
            .with_variable("OPENROUTER_API_KEY", "made-up-1")
            .with_variable("GEMINI_API_KEY", "made-up-2")
            .with_variable("AZURE_OPENAI_API_KEY", "made-up-3");
        let mut event = sale(1);
        event["model"] = json!(model);
        project.write_lines("events.jsonl", &[event]);
        project.write("test.toml", format!("events = 'events.jsonl'\n{tables}"));
        project.run().exits(0);
        let call = mock.calls().pop().unwrap();
        let sent = ["authorization", "api-key"]
            .into_iter()
            .filter_map(|name| Some((name, call.headers.get(name)?.to_str().unwrap())));
        assert_eq!(
            (call.path.as_str(), sent.collect::<Vec<_>>()),
            (path, Vec::from_iter(key))
        );
    }
}

#[test]
#[cfg(unix)]
fn each_documented_cloud_is_called_at_its_path_with_its_commands_key() {
    let mock = Mock::new(faithful);
    let manual = page("docs/providers.md");
    let mut tables: toml::Table = blocks(&manual, "toml")[1].parse().unwrap();
    for (name, version) in [("bedrock", ""), ("vertex", "/v1")] {
        let provider = tables["providers"][name].as_table_mut().unwrap();
        provider.insert(
            "base_url".into(),
            format!("{}{version}", mock.origin).into(),
        );
        provider["key_command"] = vec!["/bin/sh", "-c", "echo made-up-1"].into();
    }
    let vertex = "/v1/projects/my-project/locations/us-east5/publishers";
    for (model, path) in [
        (
            "haiku",
            "/model/us.anthropic.claude-haiku-4-5-20251001-v1%3A0/converse".into(),
        ),
        (
            "sonnet",
            format!("{vertex}/anthropic/models/claude-sonnet-5-5:rawPredict"),
        ),
        (
            "flash",
            format!("{vertex}/google/models/gemini-3.8-flash:generateContent"),
        ),
    ] {
        let (project, mut event) = (Project::empty(), sale(1));
        event["model"] = json!(model);
        project.write_lines("events.jsonl", &[event]);
        project.write("test.toml", format!("events = 'events.jsonl'\n{tables}"));
        assert!(project.run().exits(0).summary()["spent_usd"].as_f64() > Some(0.0));
        let call = mock.calls().pop().unwrap();
        assert_eq!(call.path, path);
        assert_eq!(call.headers["authorization"], "Bearer made-up-1");
    }
}
