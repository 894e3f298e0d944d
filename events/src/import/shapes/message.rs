//! A list of messages.

use std::borrow::Cow;
use std::collections::HashSet;

use reenact_wire::{Api, read_request, write_messages};
use serde_json::{Value, json};

use super::part::{self, Part, is_part, is_result};
use super::results::{call_name, calls};
use super::templates::{tagged_calls, tagged_results};
use crate::import::value::{as_text, decoded, field, is_given, items};

const CONTENT: &[&str] = &["content", "parts", "value", "blocks", "text", "_content"];
const ROLE: &[&str] = &["role", "from", "_role"];

pub(in crate::import) fn message_of(role: &str, content: impl Into<Value>) -> Value {
    json!({"role": role, "content": content.into()})
}

pub(in crate::import) fn is_message(value: &Value) -> bool {
    let fields = fields(value);
    let has = |key: &&str| fields.get(key).is_some();
    role(value).is_some()
        && CONTENT
            .iter()
            .chain(&["tool_calls", "function_call"])
            .any(has)
}

/// One of the Responses API's items that is not a message.
pub(super) fn is_item(value: &Value) -> bool {
    let kind = value["type"].as_str().unwrap_or_default();
    let is_step = kind == "reasoning" || kind.ends_with("_call") || kind.ends_with("_call_output");
    is_step
        && ["id", "call_id", "summary", "arguments"]
            .iter()
            .any(|key| value.get(key).is_some())
}

/// LangChain writes a message's fields under `kwargs` or `data`.
pub(super) fn fields(message: &Value) -> &Value {
    let nested = ["kwargs", "data"].into_iter().map(|key| &message[key]);
    let mut nested = nested.filter(|_| message.get("content").is_none());
    nested
        .find(|inner| inner.get("content").is_some() || inner.get("tool_calls").is_some())
        .unwrap_or(message)
}

fn role(message: &Value) -> Option<&'static str> {
    let class = items(&message["id"]).last().unwrap_or(&Value::Null);
    let names = [field(fields(message), ROLE), class, &message["type"]];
    role_named(names.into_iter().find_map(Value::as_str)?)
}

fn role_named(name: &str) -> Option<&'static str> {
    let name = name.trim().to_ascii_lowercase();
    let name = name
        .trim_start_matches("messagerole.")
        .trim_end_matches("chunk");
    match name.trim_end_matches("message") {
        "system" => Some("system"),
        "developer" => Some("developer"),
        "user" | "human" => Some("user"),
        "assistant" | "ai" | "gpt" | "model" | "bot" | "chatbot" => Some("assistant"),
        "tool" | "function" | "observation" | "function_response" => Some("tool"),
        _ => None,
    }
}

/// Reads a list. A message with no role is the `speaker`'s. Tool definitions that were logged as
/// messages are added to `tools`.
pub(super) fn read_list(
    list: &[Value],
    speaker: &'static str,
    tools: &mut Vec<Value>,
) -> Result<Vec<Value>, String> {
    let list = match list {
        [Value::Array(only)] if !only.iter().all(Value::is_string) => only,
        _ => list,
    };
    if list.iter().any(is_item) {
        let body = json!({"model": "any", "input": list}).to_string();
        let (request, _) = read_request(Api::OpenAiResponses, body.as_bytes())
            .map_err(|error| error.to_string())?;
        return Ok(items(&write_messages(&request.messages)).to_vec());
    }
    let mut reader = Reader {
        speaker,
        messages: Vec::with_capacity(list.len()),
        called: HashSet::new(),
    };
    for logged in untagged(list).iter().map(|message| &**message) {
        let content = &logged["content"];
        let is_schema = content["function"].is_object() || content["input_schema"].is_object();
        if logged["role"] == "tool" && is_schema && logged["tool_call_id"].is_null() {
            tools.push(content.clone());
        } else if !is_users_own_tool(logged) {
            reader.add(logged);
        }
    }
    Ok(reader.messages)
}

/// Rewrites the calls and results that a list has as tags. Outside a data set, a tag that nothing
/// answers is the model's own text.
fn untagged(list: &[Value]) -> Vec<Cow<'_, Value>> {
    fn words(message: &Value) -> &str {
        field(message, CONTENT).as_str().unwrap_or_default()
    }
    let mut messages = Vec::with_capacity(list.len());
    let mut rest = list.iter().peekable();
    while let Some(message) = rest.next() {
        let is_answered = rest.peek().is_some_and(|next| {
            role(next) == Some("tool") || words(next).starts_with("<tool_response>")
        });
        let may_call = (is_answered || message["from"].is_string())
            && role(message) == Some("assistant")
            && !is_given(&message["tool_calls"]);
        let Some(asking) = may_call.then(|| tagged_calls(words(message))).flatten() else {
            messages.push(Cow::Borrowed(message));
            continue;
        };
        let mut results = Vec::new();
        while let Some(more) = rest
            .peek()
            .and_then(|next| tagged_results(words(next), &asking, results.len()))
        {
            results.extend(more);
            rest.next();
        }
        messages.extend([asking].into_iter().chain(results).map(Cow::Owned));
    }
    messages
}

/// A simulated user may have tools, whose calls and results the assistant never sees.
fn is_users_own_tool(message: &Value) -> bool {
    message["requestor"] == "user"
        || (message["tool_calls"][0]["requestor"] == "user" && !is_given(&message["content"]))
}

/// Gemini's `contents` may hold bare parts, and its SDKs make a message of each run of them.
pub(super) fn group_parts(contents: &[Value]) -> Vec<Value> {
    let mut messages = Vec::new();
    let role = |part: &Value| match field(part, &["function_call"]) {
        _ if !field(part, &["role", "parts"]).is_null() => None,
        Value::Null => Some("user"),
        _ => Some("model"),
    };
    for run in contents.chunk_by(|one, next| role(one) == role(next)) {
        match role(&run[0]) {
            Some(role) => messages.push(json!({"role": role, "parts": run})),
            None => messages.extend_from_slice(run),
        }
    }
    messages
}

/// Splits a text in which a tracer wrote each message as `role: content`.
pub(super) fn split_roles(text: &str) -> Option<Vec<Value>> {
    let mut messages: Vec<(&str, String)> = Vec::new();
    for line in text.split('\n') {
        let opening = line.split_once(": ");
        match opening
            .filter(|(role, _)| ["system", "developer", "user", "assistant", "tool"].contains(role))
        {
            Some((role, words)) => messages.push((role, words.into())),
            None => messages.last_mut()?.1.extend(["\n", line]),
        }
    }
    let has_question = messages.iter().any(|(role, _)| *role == "user");
    has_question.then(|| {
        (messages.into_iter())
            .map(|(role, words)| message_of(role, words))
            .collect()
    })
}

struct Reader {
    speaker: &'static str,
    messages: Vec<Value>,
    /// The names of the tools that have been called.
    called: HashSet<String>,
}

impl Reader {
    fn add(&mut self, logged: &Value) {
        match items(logged) {
            [Value::String(first), second] => match role_named(first) {
                Some(role) => self.add(&message_of(role, second.clone())),
                // Alpaca's history is pairs of a question and its answer.
                None => self.messages.extend([
                    message_of("user", &**first),
                    message_of("assistant", second.clone()),
                ]),
            },
            _ if logged.is_object() => self.add_object(logged),
            _ => self.messages.push(logged.clone()),
        }
    }

    fn add_object(&mut self, logged: &Value) {
        let mut message = fields(logged).clone();
        let named = field(&message, ROLE).as_str().map(String::from);
        let content = field(&message, CONTENT).clone();
        if let Some(calls) = calls_in_text(&message, named.as_deref(), &content) {
            return self.push(message_of("assistant", calls));
        }
        let role = match (role(logged), named) {
            (Some(_), Some(name)) if name == "observation" && self.add_results(&content) => return,
            (Some(role), _) => role,
            // LangChain's tracers give a result its tool's name as its role.
            (None, Some(name)) if self.called.contains(&name) => {
                message["name"] = name.into();
                "tool"
            }
            (None, None) if message.get("parts").is_some() => self.speaker,
            (None, _) if self.speaker == "assistant" => self.speaker,
            (None, _) => return self.messages.push(message),
        };
        message["role"] = role.into();
        if let Some(fields) = message.as_object_mut() {
            fields.retain(|key, _| !CONTENT.contains(&&**key));
        }
        match role {
            "assistant" => move_calls(&mut message),
            "tool" => name_result(&mut message),
            _ => {}
        }
        let holds_parts = role != "tool" || field(fields(logged), &["parts"]).is_array();
        message["content"] = match content {
            Value::Array(parts)
                if holds_parts
                    || parts.iter().any(is_result)
                    || (!parts.is_empty() && parts.iter().all(is_part)) =>
            {
                return self.push_parts(message, &parts);
            }
            Value::Object(_) if is_part(&content) || logged.get("parts").is_some() => {
                return self.push_parts(message, &[content]);
            }
            Value::Object(_) if role == "assistant" => as_text(&content).into(),
            _ if role == "tool"
                && !is_given(&content)
                && message["error"]["message"].is_string() =>
            {
                message["is_error"] = true.into();
                message["error"]["message"].clone()
            }
            _ => content,
        };
        self.push(message);
    }

    /// ShareGPT answers several calls with one list of their results.
    fn add_results(&mut self, content: &Value) -> bool {
        let names: Vec<Value> = (self.messages.last().into_iter().flat_map(calls))
            .map(|call| call_name(call).clone())
            .collect();
        let results = decoded(content);
        let is_list = names.len() > 1 && names.len() == items(&results).len();
        for (name, result) in names.iter().zip(items(&results)).filter(|_| is_list) {
            self.messages
                .push(json!({"role": "tool", "name": name, "content": as_text(result)}));
        }
        is_list
    }

    /// Adds a message, with each result among its parts as a message of its own.
    fn push_parts(&mut self, mut message: Value, parts: &[Value]) {
        let (mut blocks, mut has_results) = (Vec::new(), false);
        for part in parts {
            match part::read(part) {
                Part::Block(block) => blocks.push(block),
                Part::Result(result) => {
                    if message["role"] == "assistant" && !blocks.is_empty() {
                        self.push(message_of("assistant", std::mem::take(&mut blocks)));
                    }
                    self.messages.push(result);
                    has_results = true;
                }
                Part::Omitted => {}
            }
        }
        // Converse splits a sentence where a citation starts or ends.
        if parts.iter().any(part::is_cited) {
            blocks = part::join_texts(blocks);
        }
        if !has_results || !blocks.is_empty() {
            message["content"] = blocks.into();
            self.push(message);
        }
    }

    fn push(&mut self, message: Value) {
        self.called
            .extend(calls(&message).filter_map(|call| call_name(call).as_str().map(String::from)));
        self.messages.push(message);
    }
}

/// Calls that were logged as JSON text. A model's own text that only looks like a call stays text.
fn calls_in_text(message: &Value, role: Option<&str>, content: &Value) -> Option<Vec<Value>> {
    let is_sharegpt = matches!(role, Some("function_call" | "tool_call"));
    let may_be_calls = match role {
        Some("tool") => message["tool_call_id"].is_null(),
        _ => {
            is_sharegpt
                || (message["finish_reason"] == "tool_calls" && !is_given(&message["tool_calls"]))
        }
    };
    let logged = may_be_calls.then(|| decoded(content))?;
    let calls = logged
        .as_array()
        .map_or(std::slice::from_ref(&*logged), Vec::as_slice);
    let is_call = |call: &Value| match is_sharegpt {
        true => call_name(call).is_string(),
        false => call["id"].is_string() && call["function"].get("arguments").is_some(),
    };
    (!calls.is_empty() && calls.iter().all(is_call)).then(|| calls.iter().map(part::call).collect())
}

/// Puts an assistant's calls under `tool_calls`, in a spelling that events have.
fn move_calls(message: &mut Value) {
    let extra = &message["additional_kwargs"];
    let lists = [field(message, &["tool_calls"]), &extra["tool_calls"]];
    let list = decoded(
        lists
            .into_iter()
            .find(|list| is_given(list))
            .unwrap_or(&Value::Null),
    );
    let respell = |call: &Value| match call["function"].is_object() || call["name"].is_string() {
        true => call.clone(),
        false => part::call(call),
    };
    let calls: Value = match &*list {
        Value::Array(all) => all.iter().map(respell).collect(),
        Value::Null if extra["function_call"].is_object() => json!([extra["function_call"]]),
        _ => return,
    };
    message["tool_calls"] = calls;
}

/// Puts a result's id and its tool's name under their usual keys.
fn name_result(message: &mut Value) {
    let id = [
        field(message, &["tool_call_id", "tool_use_id", "call_id"]),
        &message["additional_kwargs"]["tool_call_id"],
    ];
    let id = id.into_iter().find(|id| !id.is_null()).cloned();
    message["tool_call_id"] = id.unwrap_or_default();
    message["name"] = field(message, &["name", "tool_name", "function"]).clone();
}
