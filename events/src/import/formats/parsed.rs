//! What the reader of each format makes of a record.

use serde_json::Value;

use crate::import::node::{Body, Instructions, Node, ToolRun};
use crate::import::score::Score;
use crate::import::shapes::{Output, Prompt, span_result};
use crate::import::value::{as_text, decoded, hash, is_given, last_question, unquoted};

pub(in crate::import) enum Parsed {
    Transcript {
        event: Value,
        /// The hashes of its ids.
        aliases: Vec<u64>,
        has_own_id: bool,
        repairs: Vec<String>,
        /// Whether the last question has a field of its own, and so is the one that the record is
        /// about.
        names_question: bool,
    },
    Call(Box<Node>, Body),
    /// Any other part of a trace, with its result if it is a tool's.
    Span(Box<Node>, Option<Value>),
    Score(Score),
    Unusable(String),
}

/// A call or a span as its format logs it, before `--map` is applied.
pub(super) struct Logged {
    pub node: Node,
    pub exchange: Option<Exchange>,
    pub result: Option<Value>,
}

impl Logged {
    pub fn of(node: Node) -> Self {
        Self {
            node,
            exchange: None,
            result: None,
        }
    }

    pub fn call(node: Node, exchange: Exchange) -> Self {
        Self {
            exchange: Some(exchange),
            ..Self::of(node)
        }
    }

    /// A tool's own span.
    pub fn tool(
        mut node: Node,
        name: Option<String>,
        call_id: Option<String>,
        output: &Value,
    ) -> Self {
        let (result, named) = span_result(output);
        node.tool = Some(ToolRun {
            call_id: call_id.or(named),
            name: name.unwrap_or_default(),
        });
        Self {
            result: Some(result).filter(is_given),
            ..Self::of(node)
        }
    }

    /// Any other span. The root of a trace shows what the user asked and saw.
    pub fn step(mut node: Node, input: &Value, output: &Value) -> Self {
        if node.parent.is_none() {
            (node.inputs, node.outputs) = (text_hashes(input), text_hashes(output));
            node.instructions = instructions(input);
        }
        Self::of(node)
    }
}

pub(super) struct Exchange {
    pub prompt: Result<Prompt, String>,
    pub output: Result<Output, String>,
    /// The model named outside the request's body. It overrides the body's, as `tokens` does.
    pub requested: Option<String>,
    pub tokens: (Option<u64>, Option<u64>),
}

fn instructions(input: &Value) -> Option<Instructions> {
    let mut messages = Prompt::read(input).ok()?.messages;
    let question = hash(&last_question(&messages)?);
    messages.truncate(
        messages
            .iter()
            .take_while(|message| message["role"] == "system")
            .count(),
    );
    (!messages.is_empty()).then_some(Instructions { question, messages })
}

/// The hashes of the last texts in a trace's output or input, among which may be its answer or
/// its question.
fn text_hashes(output: &Value) -> Vec<u64> {
    const MOST: usize = 32;
    let mut hashes = vec![hash(as_text(&unquoted(output)).trim())];
    let output = decoded(output);
    let mut pending = vec![&*output];
    while let Some(value) = pending.pop().filter(|_| hashes.len() < MOST) {
        match value {
            Value::String(text) => hashes.push(hash(text.trim())),
            Value::Array(all) => pending.extend(all.last()),
            Value::Object(all) => pending.extend(all.values()),
            _ => {}
        }
    }
    hashes
}
