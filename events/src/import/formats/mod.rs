//! Recognises each record's format, and reads it.

mod langfuse;
mod pair;
mod spans;
mod transcript;

use serde_json::Value;

use super::chat::{Output, Prompt};
use super::feedback::Score;
use super::mapping::{Found, Mapping, Usual, names};
use super::node::{Body, Call, Facts, Node};
use super::report::{Ledger, Place};
use super::source::Record;
use super::value::{as_text, decoded, items, text};
use super::{ImportError, hash};
pub(super) use langfuse::{is_score, score};

const IDS: [&str; 8] = [
    "id",
    "trace_id",
    "traceId",
    "request_id",
    "requestId",
    "response_id",
    "message_id",
    "litellm_call_id",
];

pub(super) enum Piece {
    Transcript {
        event: Value,
        /// The hashes of its ids.
        aliases: Vec<u64>,
        has_own_id: bool,
        /// Whether its last question came in a field of its own, and so is what the record is about.
        names_question: bool,
    },
    Call(Box<Node>, Body),
    /// Any other part of a trace, with its result if it is a tool's.
    Span(Box<Node>, Option<Value>),
    Score(Score),
    Unusable(String),
}

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Transcript,
    Pair,
    LiteLlm,
    Span,
    Observation,
    Trace,
    Score,
}

impl Format {
    fn of(record: &Value, mapping: &Mapping) -> Self {
        type Test = fn(&Value) -> bool;
        let tests: [(Test, Self); 6] = [
            (spans::is_span, Self::Span),
            (langfuse::is_observation, Self::Observation),
            (langfuse::is_score, Self::Score),
            (langfuse::is_trace, Self::Trace),
            (pair::is_litellm, Self::LiteLlm),
            (pair::is_pair, Self::Pair),
        ];
        let is_mapped = ["messages", "question", "answer"].map(|field| mapping.maps(field));
        let found = tests.iter().find(|(test, _)| test(record));
        match found.map(|&(_, format)| format) {
            Some(Self::Score) => Self::Score,
            Some(format) if !is_mapped.contains(&true) => format,
            _ => Self::Transcript,
        }
    }

    fn name(self, is_row: bool) -> &'static str {
        match self {
            Self::Transcript if is_row => "CSV",
            Self::Transcript => "chat",
            Self::Pair => "request and response",
            Self::LiteLlm => "LiteLLM",
            Self::Span => "OpenTelemetry",
            Self::Observation | Self::Trace | Self::Score => "Langfuse",
        }
    }
}

/// The record's piece, after those of any scores inside it.
pub(super) fn read(
    Record {
        place,
        mut value,
        is_row,
    }: Record,
    mapping: &mut Mapping,
    ledger: &mut Ledger,
) -> Result<Vec<(Place, Piece)>, ImportError> {
    let format = Format::of(&value, mapping);
    let mut is_event = !is_row && value["messages"].is_array() && !mapping.maps("messages");
    let usual = match format {
        Format::Transcript if is_event => Usual::Event,
        Format::Transcript => Usual::All,
        Format::Pair => Usual::Envelope,
        _ => Usual::None,
    };
    match format {
        Format::Span => spans::flatten_attributes(&mut value),
        Format::Trace if value["trace"].is_object() => value = value["trace"].take(),
        _ => {}
    }
    let mut found = mapping.find(&value, usual);
    if is_event && format == Format::Transcript && transcript::adds_question(&found) {
        (is_event, found) = (false, mapping.find(&value, Usual::All));
    }
    if format == Format::Transcript && !transcript::has_text(&found) {
        let reason = format!(
            "no messages, or question and answer, were found among {}; say where they are with --map",
            names(&value)
        );
        return Ok(vec![(place, Piece::Unusable(reason))]);
    }
    ledger.count_format(format.name(is_row));
    // An event's own time is kept as it was written.
    let time = (is_event && !mapping.maps("time") && value["time"].is_string())
        .then(|| found.remove("time").and_then(|_| text(&value, &["time"])));
    let mut facts = match mapping.facts(&found, place, ledger)? {
        Ok(facts) => facts,
        Err(reason) => return Ok(vec![(place, Piece::Unusable(reason))]),
    };
    facts.time = time.unwrap_or(facts.time);
    let mut aliases = ids(&value);
    let mut scores = match format {
        Format::Trace => items(&decoded(&value["scores"]))
            .iter()
            .filter_map(score)
            .collect(),
        Format::Span => spans::scores(&value),
        _ => Vec::new(),
    };
    let is_settled = facts.corrected.is_some() || mapping.maps("corrected");
    if matches!(format, Format::Transcript | Format::Pair) && !is_settled {
        let subject = hash(&format!("\0{}", place.number));
        scores.extend(Score::within(&value, subject));
        aliases.push(subject);
    }
    let piece = match format {
        Format::Transcript => transcript::read(value, is_event, &found, &facts, aliases),
        Format::Score => score(&value).map_or_else(
            || Piece::Unusable("the score names no trace or observation".into()),
            Piece::Score,
        ),
        Format::Pair => pair::read(&value).finish(facts, aliases, &found),
        Format::LiteLlm => pair::read_litellm(&value).finish(facts, aliases, &found),
        Format::Span => spans::read(&value).finish(facts, Vec::new(), &found),
        Format::Observation => langfuse::observation(&value).finish(facts, Vec::new(), &found),
        Format::Trace => langfuse::trace(&value).finish(facts, Vec::new(), &found),
    };
    ledger.report.records.scores += u64::from(matches!(piece, Piece::Score(_)));
    let pieces = scores.into_iter().map(Piece::Score).chain([piece]);
    Ok(pieces.map(|piece| (place, piece)).collect())
}

fn ids(record: &Value) -> Vec<u64> {
    let ids = IDS.iter().filter_map(|key| text(record, &[key]));
    ids.map(|id| hash(&id)).collect()
}

/// A call or a span as its format has it, before `--map` has had its say.
struct Logged {
    node: Node,
    exchange: Option<Exchange>,
    result: Option<Value>,
}

struct Exchange {
    prompt: Result<Prompt, String>,
    output: Result<Output, String>,
    /// What the record says beside the bodies, and is believed over them.
    requested: Option<String>,
    tokens: (Option<u64>, Option<u64>),
}

impl Logged {
    fn of(node: Node) -> Self {
        Self {
            node,
            exchange: None,
            result: None,
        }
    }

    fn finish(self, mut facts: Facts, mut aliases: Vec<u64>, found: &Found) -> Piece {
        let mut node = Box::new(self.node);
        facts.fill(&node.facts);
        // A trace's id belongs to its main turn, and not to each of its calls.
        if let Some(trace) = &node.trace {
            facts.id.take_if(|id| id == trace);
            aliases.retain(|&alias| alias != hash(trace));
        }
        (node.facts, node.aliases) = (facts, aliases);
        let Some(mut exchange) = self.exchange else {
            return Piece::Span(node, self.result);
        };
        if let Ok(prompt) = &mut exchange.prompt {
            transcript::supplement(prompt, found);
        }
        node.start = (node.start).or_else(|| exchange.output.as_ref().ok()?.created);
        let (mut call, body) = Call::new(exchange.prompt, exchange.output);
        call.requested = exchange.requested.or(call.requested);
        // No prompt has zero tokens: a logger that says so did not count.
        if exchange.tokens.0.is_some_and(|input| input > 0) {
            call.tokens = exchange.tokens;
        }
        node.call = Some(call);
        Piece::Call(node, body)
    }
}

/// The hashes of the last texts in a trace's output or input, among which may be its answer or
/// its question.
fn said(output: &Value) -> Vec<u64> {
    const MOST: usize = 32;
    let mut hashes = vec![hash(as_text(output).trim())];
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
