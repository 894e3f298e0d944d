//! Rewrites the prompts and replies that frameworks log as the messages of an event.

use reenact_wire::{
    Api, Params, ReplyError, StreamReader, read_reply, read_request, write_messages,
};
use serde_json::{Value, json};

use super::value::{as_text, decoded, first, instant, is_given, items, text};
use crate::{canonical_json, fields::Fields, settings};

pub(super) const FAILED: &str = "the call failed, so there is no answer";

/// What a model was sent.
#[derive(Default)]
pub(super) struct Prompt {
    pub messages: Vec<Value>,
    pub tools: Vec<Value>,
    pub params: Params,
    pub model: Option<String>,
    /// The id of the response whose history the provider put first.
    pub previous: Option<String>,
    /// A note for the report about settings that were corrected.
    pub repair: Option<String>,
}

/// What a model sent back.
#[derive(Default)]
pub(super) struct Output {
    pub messages: Vec<Value>,
    pub id: Option<String>,
    pub model: Option<String>,
    pub created: Option<i64>,
    pub tokens: (Option<u64>, Option<u64>),
}

pub(super) fn message_of(role: &str, content: impl Into<Value>) -> Value {
    json!({"role": role, "content": content.into()})
}

impl Prompt {
    /// Reads a request, a list of messages, one message, or a question alone.
    pub fn read(logged: &Value) -> Result<Self, String> {
        let input = decoded(logged);
        let mut prompt = Self::default();
        let list = decoded(first(&input, &["messages", "input"]));
        if list.is_null() {
            prompt.messages = messages(&input, "user", &mut prompt.tools)?;
            return Ok(prompt);
        }
        prompt.messages = messages(&list, "user", &mut prompt.tools)?;
        prompt.prepend_system(first(&input, &["system", "instructions"]));
        prompt.add_settings(&input);
        prompt.model = text(&input, &["model"]);
        prompt.previous = text(&input, &["previous_response_id"]);
        Ok(prompt)
    }

    /// Puts a system prompt first, unless it is there.
    pub fn prepend_system(&mut self, system: &Value) {
        let mut message = message_of("system", system.clone());
        if items(system)
            .iter()
            .any(|block| block.get("content").is_some())
        {
            message["content"] = items(system).iter().filter_map(part).collect();
        }
        if is_given(system) && self.messages.first() != Some(&message) {
            self.messages.insert(0, message);
        }
    }

    /// Takes the generation settings and the tools, and nothing else, from a request's fields.
    pub fn add_settings(&mut self, request: &Value) {
        self.add_tools(first(request, &["tools", "functions"]));
        let Some(fields) = request.as_object() else {
            return;
        };
        let mut settings = Fields(fields).params().unwrap_or_default();
        if request["text"].is_object() {
            settings.insert("text".into(), request["text"].clone());
        }
        for (name, value) in settings {
            // Some exports write every setting as text, and Python's infinity for no limit.
            let is_text = ["stop", "guided_grammar", "guided_regex"].contains(&&*name);
            let typed = (value.as_str().filter(|_| !is_text))
                .and_then(|text| serde_json::from_str(text).ok());
            let value = typed.unwrap_or(value);
            if is_given(&value) && value != "inf" && value != "Infinity" {
                self.params.entry(name).or_insert(value);
            }
        }
    }

    /// Takes the settings that have no known name too, from a request as a provider was sent it.
    pub fn add_unknown_settings(&mut self, request: &Value) {
        let Some(body) = request.as_object().filter(|_| self.model.is_some()) else {
            return;
        };
        let known = settings::among_columns(body);
        let unknown = settings::of_request(body).into_iter();
        (self.params)
            .extend(unknown.filter(|(name, value)| !known.contains_key(name) && is_given(value)));
    }

    pub fn add_tools(&mut self, tools: &Value) {
        if self.tools.is_empty() {
            self.tools = items(&decoded(tools)).iter().map(tool).collect();
        }
    }
}

fn tool(logged: &Value) -> Value {
    let mut tool = decoded(logged).into_owned();
    for key in ["parameters", "input_schema"] {
        if let Some(schema) = tool.get_mut(key) {
            *schema = decoded(schema).into_owned();
        }
    }
    tool
}

impl Output {
    /// Reads a whole response, a stream, messages, or an answer alone.
    pub fn read(logged: &Value) -> Result<Self, String> {
        if let Some(stream) = logged.as_str().filter(|text| is_stream(text)) {
            let mut reader = StreamReader::new(stream_api(stream));
            reader.feed(stream.as_bytes());
            let body = reader.finish().map_err(reply_problem)?;
            return Self::read(&serde_json::from_slice(&body).map_err(|_| FAILED)?);
        }
        let output = decoded(logged);
        if let Some(api) = response_api(&output) {
            return Self::from_response(api, &output);
        }
        if is_given(&output["error"]) && output.get("role").is_none() {
            return Err(FAILED.into());
        }
        let is_list = |all: &[Value]| all.iter().all(|item| is_message(item) || is_item(item));
        let messages = match &*output {
            Value::Null => Vec::new(),
            Value::Array(all) if all.iter().all(is_block) => {
                vec![message_of("assistant", all.clone())]
            }
            Value::Array(all) if is_list(all) => messages(&output, "assistant", &mut Vec::new())?,
            one if is_message(one) || is_item(one) || one["tool_calls"].is_array() => {
                messages(&json!([one]), "assistant", &mut Vec::new())?
            }
            // A structured answer is its text.
            _ => vec![message_of("assistant", as_text(logged))],
        };
        Ok(Self {
            messages,
            ..Self::default()
        })
    }

    fn from_response(api: Api, response: &Value) -> Result<Self, String> {
        let read = |body: String| read_reply(api, body.as_bytes());
        // Data frames write whole numbers with a point.
        let reply = (read(response.to_string()))
            .or_else(|error| canonical_json(response).map_or(Err(error), read))
            .map_err(reply_problem)?;
        Ok(Self {
            messages: items(&write_messages(&[reply.message])).to_vec(),
            id: text(response, &["id"]),
            model: reply.model,
            created: instant(response, &["created", "created_at"]),
            tokens: (reply.usage.map(|usage| (usage.total_input(), usage.output))).unzip(),
        })
    }
}

/// A server's error can quote the request, so its text is left out.
fn reply_problem(error: ReplyError) -> String {
    match error {
        ReplyError::Api(_) => FAILED.into(),
        ReplyError::Malformed(problem) => format!("the response cannot be read: {problem}"),
    }
}

pub(super) fn is_response(logged: &Value) -> bool {
    logged.as_str().is_some_and(is_stream) || response_api(&decoded(logged)).is_some()
}

fn response_api(response: &Value) -> Option<Api> {
    if response["choices"][0]["message"].is_object() {
        Some(Api::OpenAiChat)
    } else if response["object"] == "response" {
        Some(Api::OpenAiResponses)
    } else {
        (response["type"] == "message" && response.get("stop_reason").is_some())
            .then_some(Api::Anthropic)
    }
}

fn is_stream(text: &str) -> bool {
    let is_data = |line: &str| line.starts_with("data:") && line[5..].trim().starts_with('{');
    let start = text.trim_start();
    ["data:", "event:", ":"]
        .iter()
        .any(|prefix| start.starts_with(prefix))
        && start.lines().any(is_data)
}

fn stream_api(stream: &str) -> Api {
    let mut data = stream.lines().filter_map(|line| line.strip_prefix("data:"));
    let opening: Option<Value> = data.find_map(|data| serde_json::from_str(data).ok());
    match opening.as_ref().and_then(|event| event["type"].as_str()) {
        Some(kind) if kind.starts_with("response.") => Api::OpenAiResponses,
        Some(_) => Api::Anthropic,
        None => Api::OpenAiChat,
    }
}

pub(super) fn is_message(value: &Value) -> bool {
    role(value).is_some()
        && ["content", "parts", "value", "tool_calls", "function_call"]
            .iter()
            .any(|key| value.get(key).is_some())
}

/// One of the Responses API's items that is not a message.
fn is_item(value: &Value) -> bool {
    let kind = value["type"].as_str().unwrap_or_default();
    kind == "reasoning" || kind.ends_with("_call") || kind.ends_with("_call_output")
}

fn is_block(value: &Value) -> bool {
    let kind = value["type"].as_str().unwrap_or_default();
    matches!(kind, "text" | "tool_use" | "thinking" | "redacted_thinking")
}

fn role(message: &Value) -> Option<&'static str> {
    let name = first(message, &["role", "from", "type"]).as_str()?;
    match &*name.trim().to_ascii_lowercase() {
        "system" => Some("system"),
        "developer" => Some("developer"),
        "user" | "human" => Some("user"),
        "assistant" | "ai" | "gpt" | "model" => Some("assistant"),
        "tool" | "function" => Some("tool"),
        _ => None,
    }
}

/// The messages in a value. Tool definitions that were logged as messages are added to `tools`.
fn messages(logged: &Value, speaker: &str, tools: &mut Vec<Value>) -> Result<Vec<Value>, String> {
    let list = match logged {
        Value::Null => return Ok(Vec::new()),
        Value::String(text) => return Ok(vec![message_of(speaker, text.as_str())]),
        Value::Array(list) => match &list[..] {
            [Value::Array(only)] => only,
            _ => &list[..],
        },
        one if is_message(one) => std::slice::from_ref(one),
        _ => {
            return Err(
                "the input is not a list of messages; say where they are with --map".into(),
            );
        }
    };
    if list.iter().any(is_item) {
        let body = json!({"model": "any", "input": list}).to_string();
        let (request, _) = read_request(Api::OpenAiResponses, body.as_bytes())
            .map_err(|error| error.to_string())?;
        return Ok(items(&write_messages(&request.messages)).to_vec());
    }
    let mut read = Vec::with_capacity(list.len());
    for logged in list {
        let content = &logged["content"];
        let is_schema = content["function"].is_object() || content["input_schema"].is_object();
        if logged["role"] == "tool" && is_schema && logged["tool_call_id"].is_null() {
            tools.push(content.clone());
        } else {
            read.push(message(logged, speaker));
        }
    }
    Ok(read)
}

/// Normalises a message. Anything unknown is kept, so that the event reader can report it.
fn message(logged: &Value, speaker: &str) -> Value {
    let mut message = logged.clone();
    if !message.is_object() {
        return message;
    }
    match role(logged) {
        Some(role) => message["role"] = role.into(),
        None if speaker == "assistant" => message["role"] = speaker.into(),
        None => {}
    }
    if let (None, Some(parts)) = (logged.get("content"), logged["parts"].as_array()) {
        message["content"] = parts.iter().filter_map(part).collect();
    } else if let (Some(_), Some(value)) = (logged.get("from"), logged.get("value")) {
        message["content"] = value.clone();
    }
    if let Some(parts) = message["content"].as_array_mut() {
        parts.retain(|part| part["type"] != "reasoning");
    }
    for call in message
        .get_mut("tool_calls")
        .and_then(Value::as_array_mut)
        .into_iter()
        .flatten()
    {
        if call["function"].is_string() {
            *call =
                json!({"id": call["id"], "name": call["function"], "arguments": call["arguments"]});
        }
    }
    let calls = &logged["additional_kwargs"]["tool_calls"];
    if is_given(calls) && !is_given(&logged["tool_calls"]) {
        message["tool_calls"] = calls.clone();
    }
    message
}

/// One of OpenTelemetry's parts as a content block. Reasoning is left out.
fn part(part: &Value) -> Option<Value> {
    let media = |url: String| match part["modality"].as_str() {
        Some("image") => json!({"type": "image_url", "image_url": {"url": url}}),
        Some("audio" | "video") => json!({"type": "audio"}),
        _ => json!({"type": "file", "file": {"file_data": url}}),
    };
    let field = |key| text(part, &[key]).unwrap_or_default();
    Some(match part["type"].as_str().unwrap_or("text") {
        "reasoning" => return None,
        "text" => json!({"type": "text", "text": part.get("content").or(part.get("text"))}),
        "tool_call" => {
            json!({"type": "tool_use", "id": part["id"], "name": part["name"], "input": part["arguments"]})
        }
        "tool_call_response" => {
            let result = first(part, &["response", "result"]);
            json!({"type": "tool_result", "tool_use_id": part["id"], "content": result})
        }
        "blob" if is_given(&part["content"]) => media(format!(
            "data:{};base64,{}",
            field("mime_type"),
            field("content")
        )),
        "uri" | "blob" => media(field("uri")),
        _ => part.clone(),
    })
}
