//! LangSmith's runs, from its API, its bulk exports or its SDK's own uploads.

use serde_json::Value;

use super::parsed::{Exchange, Logged};
use crate::import::node::Node;
use crate::import::score::Score;
use crate::import::shapes::{FAILED, Output, Prompt, tokens};
use crate::import::value::{decoded, hash, instant, is_given, text};

pub(super) fn is_run(record: &Value) -> bool {
    is_given(&record["id"])
        && (record["dotted_order"].is_string()
            || (record["run_type"].is_string() && record.get("inputs").is_some()))
}

/// The id of a run that is only a post or only a patch, and whether it is the post.
pub(in crate::import) fn half(record: &Value) -> Option<(String, bool)> {
    let has_end = is_given(&record["end_time"]) || is_given(&record["outputs"]);
    let has_start = record["run_type"].is_string() && !record["inputs"].is_null();
    let is_patch = !has_start
        && is_given(&record["trace_id"])
        && record.get("outputs").is_some()
        && record.get("parent_run_id").is_some();
    let id = text(record, &["id"]).filter(|_| is_run(record) || is_patch)?;
    (has_start != has_end).then_some((id, has_start))
}

/// Takes the runs that a run holds, at any depth.
pub(super) fn take_children(run: &mut Value) -> Vec<Value> {
    let Some(Value::Array(children)) = run.get_mut("child_runs").map(Value::take) else {
        return Vec::new();
    };
    let mut runs = Vec::new();
    for mut child in children.into_iter().filter(Value::is_object) {
        child["trace_id"] = trace(run).into();
        child["parent_run_id"] = run["id"].clone();
        runs.extend(take_children(&mut child));
        runs.push(child);
    }
    runs
}

fn trace(run: &Value) -> Option<String> {
    let root = || {
        Some(
            run["dotted_order"]
                .as_str()?
                .split('.')
                .next()?
                .split_once('Z')?
                .1
                .into(),
        )
    };
    (text(run, &["trace_id"]).or_else(root)).or_else(|| text(run, &["parent_run_id", "id"]))
}

pub(super) fn scores(run: &Value) -> Vec<Score> {
    let by_name = decoded(&run["feedback_stats"]);
    let score = |(name, summary): (&String, &Value)| {
        Some(Score {
            subject: hash(&text(run, &["id"])?),
            name: name.clone(),
            value: text(summary, &["avg"])?,
            is_boolean: false,
            is_automatic: false,
        })
    };
    by_name
        .as_object()
        .into_iter()
        .flatten()
        .filter_map(score)
        .collect()
}

pub(super) fn read(run: &Value) -> Logged {
    let [extra, outputs] = ["extra", "outputs"].map(|key| decoded(&run[key]));
    let metadata = &extra["metadata"];
    let mut node = Node {
        trace: trace(run),
        span: text(run, &["id"]),
        parent: text(run, &["parent_run_id"]),
        start: instant(run, &["start_time"]),
        end: instant(run, &["end_time"]),
        ..Node::default()
    };
    // The run's own `session_id` is its project.
    node.metadata.conversation = text(metadata, &["thread_id", "session_id", "conversation_id"]);
    // A value that is not a dictionary is logged under `output`.
    let is_wrapped = outputs.as_object().is_some_and(|all| {
        all.keys()
            .all(|key| ["output", "outputs", "usage_metadata"].contains(&&**key))
    });
    let output = if is_wrapped {
        outputs.get("output").unwrap_or(&outputs["outputs"])
    } else {
        &*outputs
    };
    match run["run_type"].as_str() {
        Some("llm") => {
            let mut prompt = Prompt::traced(&run["inputs"]);
            if let Ok(prompt) = &mut prompt {
                prompt.add_traced(&extra["invocation_params"]);
                let fields = metadata.as_object().into_iter().flatten();
                let settings = fields
                    .filter_map(|(key, value)| Some((key.strip_prefix("ls_")?, value.clone())));
                prompt.add_settings(&settings.collect());
                prompt.add_tools(&extra["options"]["tools"]);
                prompt.model = prompt
                    .model
                    .take()
                    .or_else(|| text(metadata, &["ls_model_name"]));
            }
            let counts = [run, &outputs["usage_metadata"]].map(tokens);
            let exchange = Exchange {
                prompt,
                output: if is_given(&run["error"]) {
                    Err(FAILED.into())
                } else {
                    Output::read(output)
                },
                requested: None,
                tokens: counts
                    .into_iter()
                    .find(|(input, _)| *input > Some(0))
                    .unwrap_or_default(),
            };
            Logged::call(node, exchange)
        }
        Some("tool") => Logged::tool(node, text(run, &["name"]), None, output),
        _ => Logged::step(node, &run["inputs"], output),
    }
}
