//! OpenTelemetry spans as OTLP, Jaeger, Phoenix and MLflow export them, in the GenAI conventions,
//! OpenLLMetry's flattened form, OpenInference, or those of the AI SDK and Google's ADK.

mod attributes;
mod messages;

use serde_json::Value;

use super::mlflow;
use super::parsed::{Exchange, Logged};
use crate::import::node::Node;
use crate::import::score::Score;
use crate::import::shapes::FAILED;
use crate::import::value::{count, first, hash, instant, items, text};
use messages::DROPPED;

pub(super) use messages::{add_beside_messages, output, prompt};

const TRACE: &[&str] = &["traceId", "trace_id", "traceID", "context.trace_id"];
const SPAN: &[&str] = &["spanId", "span_id", "spanID", "context.span_id"];
const CONVERSATION: &[&str] = &[
    "gen_ai.conversation.id",
    "session.id",
    "langfuse.session.id",
    "traceloop.association.properties.conversation_id",
    "traceloop.association.properties.session_id",
    "traceloop.association.properties.thread_id",
    "traceloop.association.properties.chat_id",
];

/// One of a span's ids. The Python SDK nests them under `context`.
fn id(span: &Value, keys: &[&str]) -> Option<String> {
    text(span, keys).or_else(|| text(&span["context"], keys))
}

pub(super) fn is_span(record: &Value) -> bool {
    let marks = [
        "startTimeUnixNano",
        "attributes",
        "operationName",
        "span_kind",
    ];
    marks.iter().any(|key| record.get(key).is_some())
        && id(record, TRACE).is_some()
        && id(record, SPAN).is_some()
}

/// Rewrites a span so that its attributes are one flat object, in conventions that are read here.
pub(super) fn normalise(span: &mut Value) {
    attributes::normalise(span);
    if is_mlflow(span) {
        mlflow::translate_span(span);
    }
}

pub(super) fn is_mlflow(span: &Value) -> bool {
    span["attributes"].get("mlflow.traceRequestId").is_some()
}

/// Evaluations come from a program, so they are counted but never used as a user's feedback.
pub(super) fn scores(span: &Value) -> Vec<Score> {
    let events = items(&span["events"]).iter();
    let events: Vec<Value> =
        (events.map(|event| attributes::read(&event["attributes"]).into())).collect();
    let score = |attributes: &Value| {
        Some(Score {
            subject: hash(&text(span, SPAN)?),
            name: text(attributes, &["gen_ai.evaluation.name"])?,
            value: String::new(),
            is_boolean: false,
            is_automatic: true,
        })
    };
    events
        .iter()
        .chain([&span["attributes"]])
        .filter_map(score)
        .collect()
}

pub(super) fn read(span: &Value) -> Logged {
    let attributes = &span["attributes"];
    let mut node = Node {
        trace: id(span, TRACE),
        span: id(span, SPAN),
        parent: text(span, &["parentSpanId", "parent_span_id", "parent_id"]),
        start: instant(
            span,
            &["startTimeUnixNano", "start_time_unix_nano", "start_time"],
        ),
        end: instant(span, &["endTimeUnixNano", "end_time_unix_nano", "end_time"]),
        ..Node::default()
    };
    node.metadata.conversation = text(attributes, CONVERSATION);
    // A log record carries the id of the span that it describes, so it is treated as that span's
    // child.
    if let Some(time) = instant(span, &["timeUnixNano", "observedTimeUnixNano"]) {
        node.start = Some(time);
        node.parent = node.span.take();
    }
    let kinds = [
        "openinference.span.kind",
        "gen_ai.operation.name",
        "llm.request.type",
        "langsmith.span.kind",
        "ai.operationId",
    ];
    let kind = text(attributes, &kinds)
        .unwrap_or_default()
        .to_ascii_lowercase();
    let is_adk_call = attributes["gcp.vertex.agent.llm_request"]
        .as_str()
        .is_some_and(|request| request != "{}");
    match kind.rsplit('.').next().unwrap_or_default() {
        "llm" | "chat" | "completion" | "generate_content" | "text_completion" | "dogenerate"
        | "dostream" => Logged::call(node, exchange(span)),
        "tool" | "execute_tool" | "toolcall" => Logged::tool(
            node,
            text(
                attributes,
                &["gen_ai.tool.name", "tool.name", "ai.toolCall.name"],
            ),
            text(
                attributes,
                &["gen_ai.tool.call.id", "tool.id", "ai.toolCall.id"],
            ),
            first(
                attributes,
                &[
                    "gen_ai.tool.call.result",
                    "output.value",
                    "ai.toolCall.result",
                ],
            ),
        ),
        _ if is_adk_call => Logged::call(node, exchange(span)),
        _ => Logged::step(
            node,
            first(
                attributes,
                &[
                    "input.value",
                    "gen_ai.input.messages",
                    "traceloop.entity.input",
                ],
            ),
            first(
                attributes,
                &[
                    "output.value",
                    "gen_ai.output.messages",
                    "traceloop.entity.output",
                    "ai.response.text",
                ],
            ),
        ),
    }
}

fn exchange(span: &Value) -> Exchange {
    let attributes = &span["attributes"];
    let status = span
        .get("status_code")
        .unwrap_or(first(&span["status"], &["code", "status_code"]));
    let mut output = if *status == 2 || status.as_str().is_some_and(|code| code.ends_with("ERROR"))
    {
        Err(FAILED.into())
    } else if count(span, &["droppedAttributesCount"]).is_some_and(|dropped| dropped > 0)
        || messages::lacks_tools(attributes)
    {
        Err(DROPPED.into())
    } else {
        output(attributes)
    };
    if let Ok(output) = &mut output {
        let served = text(attributes, &["gen_ai.response.model", "llm.model_name"]);
        output.model = served.or(output.model.take());
        output.id = text(attributes, &["gen_ai.response.id"]).or(output.id.take());
    }
    let tokens = |side: &str, old: &str| {
        let keys = [
            format!("gen_ai.usage.{side}_tokens"),
            format!("gen_ai.usage.{old}_tokens"),
            format!("llm.token_count.{old}"),
        ];
        count(attributes, &keys.each_ref().map(String::as_str))
    };
    let mut prompt = prompt(attributes);
    if let Ok(prompt) = &mut prompt {
        add_beside_messages(prompt, attributes);
    }
    Exchange {
        prompt,
        output,
        requested: text(attributes, &["gen_ai.request.model"]),
        tokens: (tokens("input", "prompt"), tokens("output", "completion")),
    }
}
