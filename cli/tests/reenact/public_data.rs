//! The tau-bench airline conversations (Sierra Research, MIT) under every kind of variant.

use std::{collections::HashSet, fs};

use reenact_wire::{Api, Block};
use serde_json::{Value, json};

use crate::harness::{Call, Mock, Project, Response};

const DATA: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../shared/data");

fn conversations() -> Vec<Value> {
    let read = |name| -> Value {
        serde_json::from_slice(&fs::read(format!("{DATA}/tau-bench/{name}")).unwrap()).unwrap()
    };
    let (tools, runs) = (
        read("airline-tools.json"),
        read("gpt-4o-airline.trials-0-1.json"),
    );
    let event = |run: &Value| json!({"model": "gpt-4o", "tools": tools, "messages": run["traj"]});
    runs.as_array().unwrap().iter().map(event).collect()
}

/// Refuses what the providers do: reused ids, calls and results out of step, and blank text.
fn strict(call: &Call) -> Response {
    let (mut ids, mut open) = (HashSet::new(), HashSet::new());
    let mut blocks = call
        .request
        .messages
        .iter()
        .flat_map(|message| &message.content);
    let is_sound = blocks.all(|block| match block {
        Block::ToolCall(call) => ids.insert(&call.id) && open.insert(&call.id),
        Block::ToolResult(result) => open.remove(&result.call_id),
        _ => open.is_empty(),
    });
    if !is_sound || !open.is_empty() || call.body.contains(r#""text":"""#) {
        return Response::error(400, "invalid_request_error", "messages.0 is invalid");
    }
    Response::text("I would rather not say.")
}

#[test]
#[ignore = "needs the public data in ../shared"]
fn every_kind_of_variant_replays_on_both_apis_in_both_modes() {
    let events = conversations();
    for (api, mode) in [Api::Anthropic, Api::OpenAiChat]
        .into_iter()
        .flat_map(|api| [(api, "tape"), (api, "frozen")])
    {
        let mock = Mock::new(strict);
        let settings = format!(
            "providers.mock.api = '{}'
            models.gpt-4o.provider = 'mock'
            replay.tools = '{mode}'
            variants = [
                {{ name = 'model', model = 'new' }},
                {{ name = 'params', params = {{ temperature = 0.5 }} }},
                {{ name = 'system', system = {{ append = 'Be brief.' }} }},
                {{ name = 'prune', prune = {{ keep = 1 }}, ablation = true }},
                {{ name = 'decoys', decoys = {{ count = 3 }} }},
                {{ name = 'pad', pad = {{ to_tokens = 14000, corpus = '{DATA}/padding' }} }},
            ]",
            api.name()
        );
        let project = Project::new(&mock, &events, &settings);
        let summary = project
            .reenact("run test.toml --json --keep-going")
            .exits(4)
            .summary();
        // A model that says nothing cannot be faithful, and nothing else may be wrong.
        assert_eq!(summary.checks("fail"), ["fidelity"]);
        assert_eq!(
            summary["calls"],
            json!({"sent": 700, "cached": 0, "failed": 0})
        );
        let arms = summary["arms"].as_array().unwrap().iter();
        assert_eq!(
            arms.map(|arm| &arm["answered"]).collect::<Vec<_>>(),
            [100; 7]
        );
        assert_eq!(mock.calls_where(|call| call.api == api).len(), 700);
    }
}
