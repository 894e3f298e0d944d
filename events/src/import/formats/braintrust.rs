//! Braintrust's logs and experiments, in which each row is a span.

use serde_json::Value;

use super::parsed::{Exchange, Logged};
use crate::import::mapping::expected;
use crate::import::node::Node;
use crate::import::score::Score;
use crate::import::shapes::{FAILED, Output, Prompt, tokens};
use crate::import::value::{as_text, decoded, hash, instant, is_given, items, text};
use crate::table::key;

pub(super) fn is_span(record: &Value) -> bool {
    is_given(&record["root_span_id"]) && is_given(&record["span_id"])
}

pub(super) fn scores(record: &Value) -> Vec<Score> {
    let logged = decoded(&record["scores"]);
    let given = (logged.as_object().into_iter().flatten()).filter(|(_, value)| !value.is_null());
    let score = |(name, value): (&String, &Value)| {
        Some(Score {
            subject: hash(&text(record, &["span_id"])?),
            name: name.clone(),
            value: as_text(value).into(),
            is_boolean: false,
            is_automatic: decoded(&record["span_attributes"])["type"] == "score",
        })
    };
    given.filter_map(score).collect()
}

pub(super) fn read(record: &Value) -> Logged {
    let [attributes, metadata, metrics, parents] =
        ["span_attributes", "metadata", "metrics", "span_parents"].map(|key| decoded(&record[key]));
    let mut node = Node {
        trace: text(record, &["root_span_id"]),
        span: text(record, &["span_id"]),
        parent: items(&parents).first().map(|id| as_text(id).into()),
        start: instant(&metrics, &["start"]).or_else(|| instant(record, &["created"])),
        end: instant(&metrics, &["end"]),
        ..Node::default()
    };
    node.metadata.conversation = text(&metadata, &["conversation_id", "session_id", "thread_id"]);
    // A scorer's own model calls are no part of the answer, and what it expects is its own.
    if attributes["purpose"] == "scorer" || attributes["type"] == "score" {
        return Logged::of(node);
    }
    node.metadata.expected = Some(&record["expected"])
        .filter(|right| is_given(right))
        .and_then(expected);
    let (input, output) = (&record["input"], &record["output"]);
    match attributes["type"].as_str().map(key).as_deref() {
        Some("llm") => {
            let exchange = Exchange {
                prompt: prompt(input, &metadata),
                output: if is_given(&record["error"]) {
                    Err(FAILED.into())
                } else {
                    Output::traced(output)
                },
                requested: text(&metadata, &["model"]).or_else(|| text(record, &["model"])),
                tokens: tokens(&metrics),
            };
            Logged::call(node, exchange)
        }
        Some("tool") => Logged::tool(node, text(&attributes, &["name"]), None, output),
        _ => Logged::step(node, input, output),
    }
}

fn prompt(input: &Value, metadata: &Value) -> Result<Prompt, String> {
    let mut prompt = Prompt::traced(input)?;
    // Braintrust logs Anthropic's system prompt after the messages.
    if let Some(system) = prompt.messages.pop_if(|last| last["role"] == "system") {
        let place = if prompt.has_system() {
            prompt.messages.len()
        } else {
            0
        };
        prompt.messages.insert(place, system);
    }
    prompt.add_traced(metadata);
    prompt.fill_system(&metadata["system"]);
    Ok(prompt)
}
