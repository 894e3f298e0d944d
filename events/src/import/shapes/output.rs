//! What a model sent back.

use reenact_wire::{Api, read_reply, write_messages};
use serde_json::{Value, json};

use super::cut::{is_broken_json, whole, whole_or_own};
use super::message::{fields, is_item, is_message, message_of, read_list};
use super::part::is_part;
use super::prompt::Prompt;
use super::streams::{self, FAILED, reply_problem};
use super::usage::tokens;
use crate::canonical_json;
use crate::import::paths::names;
use crate::import::value::{
    as_text, count, decoded, field, instant, is_given, items, only_field, text, unquoted,
};

/// Keys that APIs and frameworks put around a message, and that a model's own JSON does not have.
#[rustfmt::skip]
const ENVELOPE: &[&str] = &[
    "finish_reason", "stop_reason", "done_reason", "usage_metadata", "response_metadata", "llm_output",
    "generation_info", "additional_kwargs", "prompt_feedback", "eval_count", "input_text_token_count",
    "system_fingerprint", "lc", "event.name",
];
/// Where an envelope keeps its message, or the envelope that does.
const INNER: &[&str] = &[
    "choices",
    "candidates",
    "generations",
    "message",
    "output",
    "content",
    "messages",
    "outputs",
    "results",
    "replies",
    "response",
];
/// Where an envelope keeps a reply that is only text.
const TEXT: &[&str] = &[
    "text",
    "content",
    "output_text",
    "completion",
    "generation",
    "response",
    "output",
    "message",
    "answer",
    "result",
    "reply",
];
/// How Python prints the SDKs' objects.
const PRINTED: &[&str] = &[
    "AIMessage(",
    "ChatCompletion(",
    "ChatCompletionMessage(",
    "GenerateContentResponse(",
    "Message(id=",
    "ModelResponse(",
    "Response(id=",
];

#[derive(Default)]
pub(in crate::import) struct Output {
    pub messages: Vec<Value>,
    pub id: Option<String>,
    pub model: Option<String>,
    pub created: Option<i64>,
    pub tokens: (Option<u64>, Option<u64>),
    pub latency_ms: Option<f64>,
    /// What a reply of the Responses API repeats of its request.
    pub repeated: Option<Value>,
    /// What an answer is, if it was taken for the model's own JSON but may not be.
    pub doubtful: Option<String>,
}

/// Whether a value is an API's whole response, or its stream.
pub(in crate::import) fn is_response(logged: &Value) -> bool {
    let response = decoded(logged);
    logged.as_str().is_some_and(streams::is_text)
        || response_api(&response).is_some()
        || field(&response["candidates"][0]["content"], &["parts"]).is_array()
        || is_message(&response["output"]["message"])
}

impl Output {
    /// Reads a whole response, a stream, messages, or an answer alone.
    pub fn read(logged: &Value) -> Result<Self, String> {
        Self::read_within(logged, false)
    }

    /// Reads what can only be an API's response, so that JSON of an unknown shape is no answer.
    pub fn of_body(logged: &Value) -> Result<Self, String> {
        Self::read_within(logged, true)
    }

    /// Reads a call's output as a tracer logs it, which may be as a JSON string inside a string.
    pub fn traced(logged: &Value) -> Result<Self, String> {
        Self::read(&unquoted(whole(logged)?))
    }

    /// Reads an answer in a team's own layout. A model writes text, so an object with an answer
    /// inside it is the team's wrapper.
    pub fn of_own_layout(logged: &Value) -> Result<Self, String> {
        let output = Self::read(logged)?;
        let may_wrap = |value: &Value| !field(value, TEXT).is_null();
        match output.doubtful.is_some() && (may_wrap(logged) || may_wrap(&logged[0])) {
            true => Err(no_message(logged)),
            false => Ok(output),
        }
    }

    fn read_within(logged: &Value, is_body: bool) -> Result<Self, String> {
        if let Some(text) = logged.as_str() {
            if streams::is_text(text) {
                return Self::of_body(&streams::from_text(text)?);
            }
            let is_printed = text.starts_with("content=") && text.contains(" additional_kwargs=");
            if is_printed || PRINTED.iter().any(|start| text.starts_with(start)) {
                return Err(
                    "the output is a Python object, printed as text; log its JSON or its content"
                        .into(),
                );
            }
        }
        let output = decoded(whole_or_own(logged)?);
        if let Some(whole) = streams::from_events(items(&output)) {
            return Self::of_body(&whole?);
        }
        if is_given(&output["error"])
            && output.get("role").is_none()
            && response_api(&output).is_none()
        {
            return Err(FAILED.into());
        }
        if let Some(found) = Self::find(&output, is_body) {
            return found;
        }
        if is_body || is_envelope(&output) || is_envelope(&output[0]) {
            return Err(no_message(&output));
        }
        let inner = match items(logged) {
            // This is a list of completions.
            [only] => Some(only),
            _ => only_field(logged, &["text", "content", "completion", "output"]),
        };
        let inner = inner.filter(|inner| inner.is_string());
        let doubtful = match &*output {
            _ if inner.is_some() => None,
            Value::Array(all) if !all.first().is_some_and(Value::is_object) => {
                Some("a JSON list".into())
            }
            Value::Array(_) | Value::Object(_) => Some(format!("JSON with {}", names(&output))),
            _ => is_broken_json(logged).then(|| "broken JSON".into()),
        };
        let answer = as_text(inner.unwrap_or(logged));
        Ok(Self {
            messages: Vec::from_iter((!output.is_null()).then(|| message_of("assistant", answer))),
            doubtful,
            ..Self::default()
        })
    }

    /// Looks for the reply inside a value. Bare text counts only inside an envelope.
    fn find(value: &Value, is_enclosed: bool) -> Option<Result<Self, String>> {
        if let Some(api) = response_api(value) {
            return Some(Self::from_response(api, value));
        }
        let is_tuple = |item: &Value| matches!(items(item), [role, _] if role == "assistant");
        let is_listed = |item: &Value| is_message(item) || is_item(item) || is_tuple(item);
        let is_text = |part: &Value| is_enclosed && only_field(part, &["text"]).is_some();
        match value {
            Value::Array(all) if all.is_empty() => None,
            Value::Array(all) if all.iter().all(|item| is_part(item) || is_text(item)) => {
                Some(Self::from_messages(&[message_of("assistant", all.clone())]))
            }
            Value::Array(all) if all.iter().all(is_listed) => Some(Self::from_messages(all)),
            Value::Array(_) if is_tuple(value) => {
                Some(Self::from_messages(std::slice::from_ref(value)))
            }
            // These are choices, and users see the first.
            Value::Array(all) => Self::find(&all[0], is_enclosed),
            Value::Object(_) => Self::find_in_object(value, is_enclosed || is_envelope(value)),
            _ => None,
        }
    }

    fn find_in_object(value: &Value, is_envelope: bool) -> Option<Result<Self, String>> {
        let has_calls =
            field(value, &["tool_calls"]).is_array() && is_given(field(value, &["tool_calls"]));
        let has_parts = is_envelope && value["parts"].is_array();
        let inner = || {
            INNER
                .iter()
                .find_map(|&name| Self::find(field(value, &[name]), is_envelope))
        };
        let words = || {
            TEXT.iter()
                .map(|&name| field(value, &[name]))
                .chain([&value["replies"][0]])
                .find(|words| words.is_string())
        };
        let found = if is_message(value) || (is_item(value) && !is_part(value)) || has_parts {
            Self::from_messages(std::slice::from_ref(value))
        } else if is_part(value) && (is_envelope || value["type"] != "text") {
            Self::from_messages(&[message_of("assistant", json!([value]))])
        } else if let Some(steps) = Self::from_steps(&value["steps"]) {
            steps
        } else if let Some(inner) = inner() {
            inner
        } else if has_calls || (is_envelope && words().is_some()) {
            let calls = field(value, &["tool_calls"]);
            Self::from_messages(&[
                json!({"role": "assistant", "content": words(), "tool_calls": calls}),
            ])
        } else if is_envelope && value["object"].is_object() {
            Self::from_messages(&[message_of("assistant", as_text(&value["object"]))])
        } else {
            return None;
        };
        Some(found.and_then(|output| output.described_by(fields(value)).after_own_calls(value)))
    }

    /// Gemini's SDK runs tools itself, and keeps those steps beside its last reply.
    fn after_own_calls(mut self, response: &Value) -> Result<Self, String> {
        let history = items(field(response, &["automatic_function_calling_history"]));
        let mut steps = Self::from_messages(history)?.messages;
        // The history may end in the reply itself.
        while steps.pop_if(|last| last["role"] == "assistant").is_some() {}
        if !steps.is_empty() {
            self.messages.splice(..0, steps);
            // The counts are those of the last call alone.
            self.tokens = (None, None);
        }
        Ok(self)
    }

    /// The AI SDK logs a whole tool loop as its steps.
    fn from_steps(steps: &Value) -> Option<Result<Self, String>> {
        let has_parts = |step: &Value| is_envelope(step) && step["content"].is_array();
        let steps = steps
            .as_array()
            .filter(|all| !all.is_empty() && all.iter().all(has_parts))?;
        let messages: Vec<Value> = steps
            .iter()
            .map(|step| message_of("assistant", step["content"].clone()))
            .collect();
        Some(Self::from_messages(&messages))
    }

    /// A graph's output repeats the conversation, so only what follows the question is taken.
    fn from_messages(list: &[Value]) -> Result<Self, String> {
        let mut messages = read_list(list, "assistant", &mut Vec::new())?;
        let is_question = |message: &Value| {
            message["role"] == "user" && message["content"][0]["type"] != "tool_result"
        };
        messages.drain(
            ..messages
                .iter()
                .rposition(is_question)
                .map_or(0, |at| at + 1),
        );
        Ok(Self {
            messages,
            ..Self::default()
        })
    }

    /// Fills in what an envelope says about the call.
    fn described_by(mut self, envelope: &Value) -> Self {
        let holders = [
            envelope,
            &envelope["response_metadata"],
            field(envelope, &["llm_output"]),
            &envelope["response"],
        ];
        for holder in holders.into_iter().filter(|holder| holder.is_object()) {
            let name = |names: &[&str]| field(holder, names).as_str().map(String::from);
            self.model = self
                .model
                .or_else(|| name(&["model", "model_version", "model_name", "model_id"]));
            self.id = self.id.or_else(|| name(&["response_id"]));
            if self.tokens.0.is_none() {
                let usage = field(holder, &["usage_metadata", "usage", "token_usage"]);
                self.tokens = tokens(if usage.is_object() { usage } else { holder });
            }
        }
        self.created = self
            .created
            .or_else(|| instant(envelope, &["created_at", "createTime", "create_time"]));
        self.latency_ms = self
            .latency_ms
            .or(count(&envelope["metrics"], &["latencyMs"]).map(|count| count as f64));
        self
    }

    fn from_response(api: Api, response: &Value) -> Result<Self, String> {
        let read = |body: String| read_reply(api, body.as_bytes());
        // Data frames write whole numbers with a point.
        let reply = (read(response.to_string()))
            .or_else(|error| canonical_json(response).map_or(Err(error), read))
            .or_else(|error| read(without_usage(response)).map_err(|_| error))
            .map_err(reply_problem)?;
        let output = Self {
            messages: items(&write_messages(&[reply.message])).to_vec(),
            id: text(response, &["id"]),
            model: reply.model,
            created: instant(response, &["created", "created_at"]),
            tokens: (reply.usage.map(|usage| (usage.total_input(), usage.output))).unzip(),
            repeated: (api == Api::OpenAiResponses).then(|| response.clone()),
            ..Self::default()
        };
        Ok(output.described_by(response))
    }

    /// The note for an answer that could be a wrapper, unless the request asked for JSON.
    pub fn doubt(&self, prompt: &Prompt) -> Option<String> {
        let shape = self.doubtful.as_ref().filter(|_| !prompt.asks_for_json())?;
        Some(format!(
            "the answer is {shape}, and was taken as the model's own text; if it is a wrapper, give --map answer=PATH"
        ))
    }
}

/// Counts that an export wrote as text are read apart from the reply.
fn without_usage(response: &Value) -> String {
    let fields = response.as_object().into_iter().flatten();
    let rest: Value = (fields.filter(|(key, _)| *key != "usage"))
        .map(|(key, value)| (key.clone(), value.clone()))
        .collect();
    rest.to_string()
}

fn no_message(output: &Value) -> String {
    format!(
        "the output is not a reply of a known shape, but has {}; say where the answer is with --map",
        names(output)
    )
}

fn is_envelope(value: &Value) -> bool {
    let first = |name| &value[name][0];
    !field(value, ENVELOPE).is_null()
        || tokens(&value["usage"]) != (None, None)
        || first("generations").is_array()
        || (value["replies"].is_array()
            && (value["meta"].is_array()
                || only_field(value, &["replies"]).is_some_and(|all| items(all).len() == 1)))
        || !field(first("choices"), &["message", "delta", "finish_reason"]).is_null()
        || !field(first("candidates"), &["finish_reason", "safety_ratings"]).is_null()
        || first("candidates")["content"]["parts"].is_array()
}

fn response_api(response: &Value) -> Option<Api> {
    let message = &response["choices"][0]["message"];
    if message.is_object() && message.get("toolCalls").is_none() {
        Some(Api::OpenAiChat)
    } else if response["object"] == "response" {
        Some(Api::OpenAiResponses)
    } else {
        (response["type"] == "message" && response.get("stop_reason").is_some())
            .then_some(Api::Anthropic)
    }
}
