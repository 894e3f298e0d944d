//! Recognises each record's format, and reads it.

mod langfuse;
mod pair;
pub(super) mod parsed;
mod spans;
mod transcript;

use serde_json::Value;

use super::error::ImportError;
use super::mapping::{Mapping, UsualNames, names};
use super::node::{Call, Metadata};
use super::place::Place;
use super::report::Reporter;
use super::score::Score;
use super::source::{Origin, Record};
use super::value::{Found, decoded, hash, items, text};
use parsed::{Logged, Parsed};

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

    fn name(self, origin: Origin) -> &'static str {
        if let Origin::Evaluation(tool) = origin {
            return tool;
        }
        match self {
            Self::Transcript if origin == Origin::Csv => "CSV",
            Self::Transcript => "chat",
            Self::Pair => "request and response",
            Self::LiteLlm => "LiteLLM",
            Self::Span => "OpenTelemetry",
            Self::Observation | Self::Trace | Self::Score => "Langfuse",
        }
    }
}

/// Parses a record. Any scores inside it come first in the result.
pub(super) fn read(
    Record {
        place,
        mut value,
        origin,
    }: Record,
    mapping: &mut Mapping,
    reporter: &mut Reporter,
) -> Result<Vec<(Place, Parsed)>, ImportError> {
    let format = Format::of(&value, mapping);
    let mut is_event =
        origin != Origin::Csv && value["messages"].is_array() && !mapping.maps("messages");
    let usual = match format {
        Format::Transcript if is_event => UsualNames::Event,
        Format::Transcript => UsualNames::All,
        Format::Pair => UsualNames::Envelope,
        _ => UsualNames::None,
    };
    match format {
        Format::Span => spans::flatten_attributes(&mut value),
        Format::Trace if value["trace"].is_object() => value = value["trace"].take(),
        _ => {}
    }
    let mut found = mapping.find(&value, usual);
    if is_event && format == Format::Transcript && transcript::adds_question(&found) {
        (is_event, found) = (false, mapping.find(&value, UsualNames::All));
    }
    if format == Format::Transcript && !transcript::has_text(&found) {
        let reason = format!(
            "no messages, or question and answer, were found among {}; say where they are with --map",
            names(&value)
        );
        return Ok(vec![(place, Parsed::Unusable(reason))]);
    }
    reporter.count_format(format.name(origin));
    // An event's own time is kept as it was written.
    let time = (is_event && !mapping.maps("time") && value["time"].is_string())
        .then(|| found.remove("time").and_then(|_| text(&value, &["time"])));
    let mut metadata = match mapping.metadata(&found, place, reporter)? {
        Ok(metadata) => metadata,
        Err(reason) => return Ok(vec![(place, Parsed::Unusable(reason))]),
    };
    metadata.time = time.unwrap_or(metadata.time);
    let mut aliases = ids(&value);
    let mut scores = match format {
        Format::Trace => items(&decoded(&value["scores"]))
            .iter()
            .filter_map(score)
            .collect(),
        Format::Span => spans::scores(&value),
        _ => Vec::new(),
    };
    let is_settled = metadata.corrected.is_some() || mapping.maps("corrected");
    if matches!(format, Format::Transcript | Format::Pair) && !is_settled {
        let subject = hash(&format!("\0{}", place.number));
        scores.extend(Score::within(&value, subject));
        aliases.push(subject);
    }
    let parsed = match format {
        Format::Transcript => transcript::read(value, is_event, &found, &metadata, aliases),
        Format::Score => score(&value).map_or_else(
            || Parsed::Unusable("the score names no trace or observation".into()),
            Parsed::Score,
        ),
        Format::Pair => pair::read(&value).finish(metadata, aliases, &found),
        Format::LiteLlm => pair::read_litellm(&value).finish(metadata, aliases, &found),
        Format::Span => spans::read(&value).finish(metadata, Vec::new(), &found),
        Format::Observation => langfuse::observation(&value).finish(metadata, Vec::new(), &found),
        Format::Trace => langfuse::trace(&value).finish(metadata, Vec::new(), &found),
    };
    reporter.report.records.scores += u64::from(matches!(parsed, Parsed::Score(_)));
    let records = scores.into_iter().map(Parsed::Score).chain([parsed]);
    Ok(records.map(|parsed| (place, parsed)).collect())
}

fn ids(record: &Value) -> Vec<u64> {
    let ids = IDS.iter().filter_map(|key| text(record, &[key]));
    ids.map(|id| hash(&id)).collect()
}

impl Logged {
    fn finish(self, mut metadata: Metadata, mut aliases: Vec<u64>, found: &Found) -> Parsed {
        let mut node = Box::new(self.node);
        metadata.fill(&node.metadata);
        // A trace's id belongs to its main turn, and not to each of its calls.
        if let Some(trace) = &node.trace {
            metadata.id.take_if(|id| id == trace);
            aliases.retain(|&alias| alias != hash(trace));
        }
        (node.metadata, node.aliases) = (metadata, aliases);
        let Some(mut exchange) = self.exchange else {
            return Parsed::Span(node, self.result);
        };
        if let Ok(prompt) = &mut exchange.prompt {
            transcript::add_side_fields(prompt, found);
        }
        node.start = (node.start).or_else(|| exchange.output.as_ref().ok()?.created);
        let (mut call, body) = Call::new(exchange.prompt, exchange.output);
        call.requested = exchange.requested.or(call.requested);
        // A prompt cannot have zero tokens, so zero means that the logger did not count.
        if exchange.tokens.0.is_some_and(|input| input > 0) {
            call.tokens = exchange.tokens;
        }
        node.call = Some(call);
        Parsed::Call(node, body)
    }
}
