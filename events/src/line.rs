//! An event as a line of JSON, read and written.

use reenact_wire::{
    Message, Role, Tool, read_event_messages, read_messages, read_tools, write_messages,
    write_tools,
};
use serde_json::{Map, Value, json};
use xxhash_rust::xxh3::xxh3_64;

use crate::retrieval::{read_relevant, read_retrieved, write_retrieved};
use crate::{Event, EventError, fields::Fields, json::normalise, turn::Turn};

const FORMAT: u64 = 1;
/// Common alternative names are accepted. Ignoring them would count related turns as independent,
/// or use a flagged answer as a reference.
const CONVERSATION: [&str; 4] = ["conversation", "conversation_id", "thread_id", "session_id"];
const CORRECTED: [&str; 2] = ["corrected", "flagged"];
const ANSWER: [&str; 4] = ["answer", "response", "completion", "output"];

impl Event {
    /// Reads one line of an events file.
    pub fn parse(line: &[u8]) -> Result<Self, EventError> {
        Self::from_object(read_object(line)?)
    }

    /// Reads a line whose JSON is already parsed.
    pub fn from_object(object: Map<String, Value>) -> Result<Self, EventError> {
        let fields = Fields(&object);
        if let Some(format) = fields
            .count("format")
            .ok()
            .flatten()
            .filter(|&n| n > FORMAT)
        {
            return Err(EventError::NewerFormat(format));
        }
        Ok(Self {
            turn: turn(fields)?,
            retrieved: fields.get("retrieved").map(read_retrieved).transpose()?,
            relevant: fields.get("relevant").map(read_relevant).transpose()?,
            answerable: fields.flag("answerable")?,
            tools: tools(fields)?,
            model: fields.text("model")?,
            conversation: first(CONVERSATION.map(|key| fields.text(key)))?,
            time: fields.text("time")?,
            corrected: first(CORRECTED.map(|key| fields.flag(key)))?,
            labels: fields.labels()?,
            expected: fields.expected(),
            scores: fields.scores(),
            params: fields.params()?,
            usage: fields.usage()?,
            latency_ms: fields.amount("latency_ms")?,
            id: fields.text("id")?.unwrap_or_else(|| content_id(object)),
        })
    }

    /// Writes the event as one line, with no line end, that [`Event::parse`] reads back.
    pub fn to_line(&self) -> String {
        let mut messages = self.turn.messages.clone();
        match self.ending() {
            [] if self.turn == Turn::unlogged() => messages.clear(),
            [] if !self.has_answer() && self.retrieved.is_some() => {}
            [] => messages.push(Message::new(Role::Assistant, self.answer())),
            ending => messages.extend_from_slice(ending),
        }
        let usage = self.usage.map(
        |usage| json!({"input_tokens": usage.input_tokens, "output_tokens": usage.output_tokens}),
    );
        let fields = [
            ("format", json!(FORMAT)),
            ("id", json!(self.id)),
            ("model", json!(self.model)),
            ("conversation", json!(self.conversation)),
            ("time", json!(self.time)),
            ("corrected", json!(self.corrected)),
            ("labels", json!(self.labels)),
            ("expected", json!(self.expected)),
            ("scores", json!(self.scores)),
            ("answerable", json!(self.answerable)),
            ("params", json!(self.params)),
            ("usage", json!(usage)),
            ("latency_ms", json!(self.latency_ms)),
            ("tools", write_tools(&self.tools)),
            ("messages", write_messages(&messages)),
        ];
        let empty = [Value::Null, json!({}), json!([])];
        let given = fields.into_iter().filter(|(_, v)| !empty.contains(v));
        // These two are written even when empty, which means that nothing was found or is relevant.
        let retrieved = self.retrieved.as_deref().map(write_retrieved);
        let given = given
            .chain(retrieved.map(|results| ("retrieved", results)))
            .chain((self.relevant.as_ref()).map(|grades| ("relevant", json!(grades))));
        given.collect::<Value>().to_string()
    }
}

fn turn(fields: Fields) -> Result<Turn, EventError> {
    let has = |key| fields.get(key).is_some();
    // If the answer is outside `messages`, the event must not be mistaken for a search with no
    // answer.
    if ANSWER.into_iter().any(has) {
        Turn::find(messages(fields)?)
    } else if !has("retrieved") {
        let last = fields
            .get("messages")
            .and_then(|list| list.as_array()?.last());
        match Turn::find(messages(fields)?) {
            // An empty answer is a result, which a comparison scores.
            Err(EventError::NoAnswer)
                if last.is_some_and(|message| message["role"] == "assistant") =>
            {
                let turn = Turn::of_search(messages(fields)?)?;
                (turn != Turn::unlogged())
                    .then_some(turn)
                    .ok_or(EventError::NoAnswer)
            }
            found => found,
        }
    } else if has("messages") {
        Turn::of_search(messages(fields)?)
    } else {
        Ok(Turn::unlogged())
    }
}

fn first<T>(
    values: impl IntoIterator<Item = Result<Option<T>, EventError>>,
) -> Result<Option<T>, EventError> {
    values.into_iter().find_map(Result::transpose).transpose()
}

fn read_object(line: &[u8]) -> Result<Map<String, Value>, EventError> {
    let text = str::from_utf8(line).map_err(|e| EventError::NotUtf8(e.valid_up_to() + 1))?;
    match text.trim_start().bytes().next() {
        Some(b'{') => serde_json::from_str(text).map_err(|error| explain(&error, text)),
        Some(b'[') => Err(EventError::Array),
        _ => Err(EventError::NotAnObject),
    }
}

/// Names the likely cause of a syntax error. The parser's own words hold none of the input.
fn explain(error: &serde_json::Error, text: &str) -> EventError {
    if error.is_eof() && text.trim_end().ends_with(['{', '[', ',']) {
        return EventError::SeveralLines;
    }
    let message = error.to_string();
    let cause = message.split(" at line ").next().unwrap_or_default();
    let rest = text.get(error.column().saturating_sub(1)..).unwrap_or("");
    let fix = if error.is_eof() {
        "the line is cut short, so restore its end or remove it"
    } else if cause.starts_with("recursion limit") {
        "nest objects and lists under 128 deep"
    } else if cause.starts_with("trailing characters") {
        "write one event a line, with nothing after it"
    } else if rest.starts_with("NaN") || rest.starts_with("Infinity") {
        "JSON has no NaN or Infinity, so write null"
    } else {
        "write the line with a JSON library, or remove it"
    };
    EventError::Json {
        byte: error.column(),
        cause: cause.to_owned(),
        fix,
    }
}

/// The conversation, led by the system prompt that an Anthropic request keeps beside it.
fn messages(fields: Fields) -> Result<Vec<Message>, EventError> {
    let messages = read_event_messages(fields.get("messages").ok_or(EventError::NoMessages)?)?;
    let Some(system) = fields.get("system") else {
        return Ok(messages);
    };
    let mut all = read_messages(&json!([{"role": "system", "content": system}])).map_err(|_| {
        EventError::Field {
            field: "system",
            wanted: "text, or a list of text blocks",
        }
    })?;
    if messages.starts_with(&all) {
        return Ok(messages);
    }
    all.extend(messages);
    Ok(all)
}

fn tools(fields: Fields) -> Result<Vec<Tool>, EventError> {
    for list in ["tools", "functions"].map(|key| fields.get(key)) {
        let tools = list.map(read_tools).transpose()?.unwrap_or_default();
        if !tools.is_empty() {
            return Ok(tools);
        }
    }
    Ok(Vec::new())
}

/// Every field counts, known or not, so that lines which differ at all are different events.
pub(crate) fn content_id(mut object: Map<String, Value>) -> String {
    object.retain(|_, value| !value.is_null());
    let mut content = Value::Object(object);
    normalise(&mut content);
    format!("{:016x}", xxh3_64(content.to_string().as_bytes()))
}
