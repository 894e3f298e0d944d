//! Recognises each record's format, and reads it.

pub(super) mod batch;
mod bedrock;
mod braintrust;
mod datasets;
mod langfuse;
pub(super) mod langsmith;
mod mlflow;
mod pair;
pub(super) mod parsed;
mod spans;
mod transcript;
mod unread;

use serde_json::Value;

use super::error::ImportError;
use super::mapping::{Mapping, UsualNames};
use super::node::{Call, Metadata};
use super::paths::names;
use super::report::Reporter;
use super::score::Score;
use super::shapes::model_name;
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
    Batch,
    Bedrock,
    LiteLlm,
    Span,
    Observation,
    Trace,
    Score,
    Braintrust,
    LangSmith,
    MlflowTrace,
}

impl Format {
    fn of(record: &Value, mapping: &Mapping) -> Self {
        type Test = fn(&Value) -> bool;
        let tests: [(Test, Self); 11] = [
            (spans::is_span, Self::Span),
            (braintrust::is_span, Self::Braintrust),
            (langsmith::is_run, Self::LangSmith),
            (mlflow::is_trace, Self::MlflowTrace),
            (langfuse::is_observation, Self::Observation),
            (langfuse::is_score, Self::Score),
            (langfuse::is_trace, Self::Trace),
            (bedrock::is_invocation, Self::Bedrock),
            (batch::is_joined, Self::Batch),
            (pair::is_litellm, Self::LiteLlm),
            (pair::is_pair, Self::Pair),
        ];
        let found = tests.iter().find(|(test, _)| test(record));
        match found.map(|&(_, format)| format) {
            Some(Self::Score) => Self::Score,
            Some(format) if !mapping.maps_text() => format,
            _ => Self::Transcript,
        }
    }

    fn name(self, record: &Value, origin: Origin) -> &'static str {
        match (self, origin) {
            (_, Origin::Evaluation(tool)) => tool,
            (Self::Transcript, Origin::Csv) => "CSV",
            (Self::Transcript, _) => "chat",
            (Self::Pair, _) => "request and response",
            (Self::Batch, _) => "batch",
            (Self::Bedrock, _) => "Bedrock",
            (Self::LiteLlm, _) => "LiteLLM",
            (Self::Span, _) if !spans::is_mlflow(record) => "OpenTelemetry",
            (Self::Span | Self::MlflowTrace, _) => "MLflow",
            (Self::Observation | Self::Trace | Self::Score, _) => "Langfuse",
            (Self::Braintrust, _) => "Braintrust",
            (Self::LangSmith, _) => "LangSmith",
        }
    }

    fn scores(self, record: &Value) -> Vec<Score> {
        match self {
            Self::Trace => items(&decoded(&record["scores"]))
                .iter()
                .filter_map(score)
                .collect(),
            Self::Span => spans::scores(record),
            Self::Braintrust => braintrust::scores(record),
            Self::LangSmith => langsmith::scores(record),
            Self::MlflowTrace => mlflow::scores(record),
            _ => Vec::new(),
        }
    }
}

/// The records that a record holds, itself included. Each is in the form that `--map` paths have.
pub(super) fn unpack(mut record: Value, mapping: &Mapping) -> Vec<Value> {
    if mapping.maps_text() {
        return vec![record];
    }
    let mut records = mlflow::unpack(&record).unwrap_or_else(|| {
        let children = langsmith::take_children(&mut record);
        let record = bedrock::from_cloudwatch(&record).unwrap_or(record);
        [record].into_iter().chain(children).collect()
    });
    for record in &mut records {
        match Format::of(record, mapping) {
            Format::Span => spans::normalise(record),
            Format::Batch => batch::rewrite(record),
            Format::Trace if record["trace"].is_object() => *record = record["trace"].take(),
            _ => {}
        }
    }
    records
}

/// Parses a record, of which `--map` found the `mapped` fields. Any scores inside it come first in
/// the result.
pub(super) fn read(
    Record {
        place,
        value,
        origin,
    }: Record,
    mapped: Found,
    mapping: &mut Mapping,
    reporter: &mut Reporter,
) -> Result<Vec<Parsed>, ImportError> {
    let format = Format::of(&value, mapping);
    let mut is_event =
        origin != Origin::Csv && value["messages"].is_array() && !mapping.maps("messages");
    let usual = match format {
        Format::Transcript if is_event => UsualNames::Event,
        Format::Transcript => UsualNames::All,
        Format::Pair | Format::Batch | Format::Bedrock => UsualNames::Envelope,
        _ => UsualNames::None,
    };
    let mut found = mapping.find(&value, usual, mapped.clone());
    if is_event && format == Format::Transcript && transcript::adds_question(&found) {
        (is_event, found) = (false, mapping.find(&value, UsualNames::All, mapped));
    }
    reporter.suggest_rules(&value);
    if format == Format::Transcript {
        let used = match is_event {
            true => Vec::new(),
            false => datasets::add_fields(&value, mapping, &mut found),
        };
        if !transcript::has_text(&found) {
            let reason = format!(
                "no messages, or question and answer, were found among {}; say where they are with --map",
                names(&value)
            );
            return Ok(vec![Parsed::Unusable(reason)]);
        }
        if !matches!(origin, Origin::Evaluation(_)) {
            for path in unread::paths(&value, &found, &used, mapping, is_event) {
                reporter.count_unread(&path);
            }
        }
    } else if format == Format::MlflowTrace {
        mlflow::unread(&value).for_each(|name| reporter.count_unread(name));
    }
    reporter.count_format(format.name(&value, origin));
    // An event's own time is kept as it was written.
    let time = (is_event && !mapping.maps("time") && value["time"].is_string())
        .then(|| found.remove("time").and_then(|_| text(&value, &["time"])));
    let mut metadata = match mapping.metadata(&found, place, reporter)? {
        Ok(metadata) => metadata,
        Err(reason) => return Ok(vec![Parsed::Unusable(reason)]),
    };
    metadata.time = time.unwrap_or(metadata.time);
    let mut aliases = ids(&value);
    let mut scores = format.scores(&value);
    let is_settled = metadata.corrected.is_some() || mapping.maps("corrected");
    if matches!(format, Format::Transcript | Format::Pair) && !is_settled {
        let subject = hash(&format!("\0{}", place.number));
        scores.extend(Score::within(&value, subject));
        aliases.push(subject);
    }
    let has_start = text(&value, &["start_time", "startTime"]).is_some();
    let parsed = match format {
        Format::Transcript => transcript::read(value, is_event, &found, mapping, metadata, aliases),
        Format::Score => score(&value).map_or_else(
            || Parsed::Unusable("the score names no trace or observation".into()),
            Parsed::Score,
        ),
        Format::Pair | Format::Batch => pair::read(&value).finish(metadata, aliases, &found),
        Format::Bedrock => bedrock::read(&value).finish(metadata, aliases, &found),
        Format::LiteLlm => pair::read_litellm(&value).finish(metadata, aliases, &found),
        Format::Span => spans::read(&value).finish(metadata, Vec::new(), &found),
        Format::Observation => langfuse::observation(&value).finish(metadata, Vec::new(), &found),
        Format::Trace => langfuse::trace(&value).finish(metadata, Vec::new(), &found),
        Format::Braintrust => braintrust::read(&value).finish(metadata, aliases, &found),
        Format::LangSmith => langsmith::read(&value).finish(metadata, Vec::new(), &found),
        Format::MlflowTrace => mlflow::read(&value).finish(metadata, Vec::new(), &found),
    };
    if has_start && matches!(&parsed, Parsed::Call(node, _) if node.start.is_none()) {
        reporter.repair(
            place,
            "the call's time cannot be read, so its turn has no latency; export it as ISO 8601",
        );
    }
    reporter.report.records.scores += u64::from(matches!(parsed, Parsed::Score(_)));
    Ok(scores
        .into_iter()
        .map(Parsed::Score)
        .chain([parsed])
        .collect())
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
            if let Some(response) = exchange
                .output
                .as_ref()
                .ok()
                .and_then(|output| output.repeated.as_ref())
            {
                prompt.add_repeated(response);
            }
        }
        let latency = exchange
            .output
            .as_ref()
            .ok()
            .and_then(|output| output.latency_ms);
        node.metadata.latency_ms = node.metadata.latency_ms.or(latency);
        node.start = (node.start).or_else(|| exchange.output.as_ref().ok()?.created);
        let (mut call, body) = Call::new(exchange.prompt, exchange.output);
        call.requested = exchange.requested.or(call.requested);
        for name in [&mut call.requested, &mut call.served]
            .into_iter()
            .flatten()
        {
            *name = model_name(name).into();
        }
        // A prompt cannot have zero tokens, so zero means that the logger did not count.
        if exchange.tokens.0.is_some_and(|input| input > 0) {
            call.tokens = exchange.tokens;
        }
        node.call = Some(call);
        Parsed::Call(node, body)
    }
}
