//! MLflow's traces. Their spans are read as OpenTelemetry's.

use serde_json::{Value, json};

use super::parsed::Logged;
use crate::import::mapping::expected;
use crate::import::node::Node;
use crate::import::paths::is_name;
use crate::import::score::Score;
use crate::import::value::{decoded, field, hash, is_given, items, text, unquoted};

const ANSWERS: [&str; 3] = ["expected_response", "expected_answer", "expected_output"];

fn trace_id(record: &Value) -> Option<String> {
    text(&record["info"], &["trace_id", "request_id"])
}

pub(super) fn is_trace(record: &Value) -> bool {
    trace_id(record).is_some()
        && !field(
            &record["info"],
            &["trace_metadata", "request_metadata", "state"],
        )
        .is_null()
}

/// A trace as its header and its spans. A data frame has each trace as JSON in a column.
pub(super) fn unpack(record: &Value) -> Option<Vec<Value>> {
    let column = decoded(&record["trace"]);
    let trace = [record, &column]
        .into_iter()
        .find(|trace| is_trace(trace))?;
    let spans = items(&trace["data"]["spans"]).iter().cloned();
    Some(
        [json!({"info": trace["info"]})]
            .into_iter()
            .chain(spans)
            .collect(),
    )
}

fn assessments(record: &Value) -> impl Iterator<Item = &Value> {
    (items(&record["info"]["assessments"]).iter()).filter(|assessment| assessment["valid"] != false)
}

fn name(assessment: &Value) -> &str {
    field(assessment, &["assessment_name", "name"])
        .as_str()
        .unwrap_or_default()
}

/// The names of the expectations that are not a right answer, such as facts that it must have.
pub(super) fn unread(record: &Value) -> impl Iterator<Item = &str> {
    (assessments(record).filter(|assessment| is_given(&assessment["expectation"])))
        .map(name)
        .filter(|name| !ANSWERS.contains(name) && is_name(name))
}

pub(super) fn scores(record: &Value) -> Vec<Score> {
    let score = |assessment: &Value| {
        Some(Score {
            subject: hash(&trace_id(record)?),
            name: text(assessment, &["assessment_name", "name"])?,
            value: text(&assessment["feedback"], &["value"])?,
            is_boolean: false,
            is_automatic: assessment["source"]["source_type"] != "HUMAN",
        })
    };
    assessments(record).filter_map(score).collect()
}

pub(super) fn read(record: &Value) -> Logged {
    let mut node = Node {
        trace: trace_id(record),
        ..Node::default()
    };
    let metadata = field(&record["info"], &["trace_metadata", "request_metadata"]);
    node.metadata.conversation = text(metadata, &["mlflow.trace.session"]);
    node.metadata.expected = assessments(record)
        .filter(|assessment| ANSWERS.contains(&name(assessment)))
        .find_map(|assessment| {
            let right = &assessment["expectation"]["value"];
            expected(Some(right).filter(|right| is_given(right))?)
        });
    Logged::of(node)
}

/// Adds the OpenInference attributes that a span's own stand for. Each of its own is JSON text.
pub(super) fn translate_span(span: &mut Value) {
    let attributes = &span["attributes"];
    let own = |name: &str| unquoted(&attributes[name]);
    let trace = own("mlflow.traceRequestId");
    let kind = match own("mlflow.spanType").as_str() {
        Some("CHAT_MODEL" | "LLM") => "LLM",
        Some("TOOL") => "TOOL",
        _ => "CHAIN",
    };
    let usage = decoded(&attributes["mlflow.chat.tokenUsage"]);
    // A list of completions differs from a model's own list only while it is not yet text.
    let outputs = &attributes["mlflow.spanOutputs"];
    let completions = outputs
        .as_str()
        .and_then(|text| serde_json::from_str::<Vec<String>>(text).ok());
    // LangChain's settings are in one attribute, and DSPy has an attribute for each.
    let settings = attributes
        .get("invocation_params")
        .cloned()
        .unwrap_or_else(|| {
            let names = attributes
                .as_object()
                .into_iter()
                .flat_map(|all| all.keys());
            (names.filter(|name| !name.contains('.')))
                .map(|name| (name.clone(), own(name)))
                .collect()
        });
    let translated = [
        ("openinference.span.kind", json!(kind)),
        ("input.value", attributes["mlflow.spanInputs"].clone()),
        (
            "output.value",
            completions.map_or_else(|| outputs.clone(), Value::from),
        ),
        ("llm.invocation_parameters", settings),
        ("llm.model_name", own("mlflow.llm.model")),
        ("llm.token_count.prompt", usage["input_tokens"].clone()),
        ("llm.token_count.completion", usage["output_tokens"].clone()),
        (
            "gen_ai.tool.definitions",
            attributes["mlflow.chat.tools"].clone(),
        ),
        ("tool.name", span["name"].clone()),
    ];
    for (name, value) in translated.into_iter().filter(|(_, value)| !value.is_null()) {
        span["attributes"][name] = value;
    }
    span["trace_id"] = trace;
}
