//! A trial's calls as a person reads them: what each one added, and what came back.

use std::collections::{BTreeMap, HashMap};

use reenact_events::Event;
use reenact_runfolder::Step;
use reenact_wire::{Api, Block, Message, Request, Role, Stop};
use serde::Serialize;
use serde_json::Value;

/// A stretch of logged or generated text.
#[derive(Clone, Debug, Serialize)]
pub struct Part {
    /// A caption for the text, which holds no logged text itself.
    pub place: String,
    pub text: String,
}

/// One call of a replay, or a comparison's whole logged turn.
#[derive(Debug, Default, Serialize)]
pub struct ShownStep {
    /// Its key in the journal.
    pub key: Option<String>,
    pub api: Option<Api>,
    pub settings: BTreeMap<String, Value>,
    pub tools: Vec<String>,
    /// What the request holds beyond the one before it and that one's reply.
    pub sent: Vec<Part>,
    pub reply: Vec<Part>,
    pub stop: Option<&'static str>,
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    /// Why it failed, in the server's words.
    pub error: Option<String>,
    /// The request's bytes.
    pub body: Option<String>,
}

/// The messages before the turn's own tool calls, which a frozen replay supplies.
pub fn prompt(request: &Request) -> &[Message] {
    let is_prompt = |message: &Message| !matches!(message.role, Role::Assistant | Role::Tool);
    let last = request.messages.iter().rposition(is_prompt);
    &request.messages[..last.map_or(0, |at| at + 1)]
}

/// All of a request but its messages and tools.
pub fn settings(request: &Request) -> BTreeMap<String, Value> {
    let mut settings: BTreeMap<_, _> = request.params.clone().into_iter().collect();
    if !request.model.is_empty() {
        settings.insert("model".into(), request.model.clone().into());
    }
    if request.forbid_tool_calls {
        settings.insert("tool_choice".into(), "none".into());
    }
    if let Some(output) = &request.output {
        settings.insert("output schema".into(), Value::clone(&output.schema));
    }
    settings
}

pub fn replayed(steps: &[Step]) -> Vec<ShownStep> {
    let (mut earlier, mut names): (&[Message], _) = (&[], Names::new());
    let shown = steps.iter().map(|step| {
        let messages = step
            .request
            .as_ref()
            .map_or(&[][..], |request| &request.messages);
        let kept = earlier.iter().zip(messages).take_while(|(a, b)| a == b);
        let new = &messages[kept.count()..];
        let is_echo = |message: &&Message| !earlier.is_empty() && message.role == Role::Assistant;
        let sent = parts_with(new.iter().skip_while(is_echo), &mut names);
        earlier = messages;
        let (reply, usage) = (
            step.reply.as_ref(),
            step.reply.as_ref().and_then(|reply| reply.usage),
        );
        ShownStep {
            key: Some(step.key.clone()),
            api: Some(step.api),
            sent,
            reply: parts_with(reply.map(|reply| &reply.message), &mut names),
            stop: reply.and_then(|reply| early_stop(reply.stop)),
            input_tokens: usage.map(|usage| usage.total_input()),
            output_tokens: usage.map(|usage| usage.output),
            error: step.error.clone(),
            body: step.body.clone(),
            ..step
                .request
                .as_ref()
                .map(settings_and_tools)
                .unwrap_or_default()
        }
    });
    shown.collect()
}

pub fn logged(event: &Event, request: &Request) -> ShownStep {
    let mut reply = parts(event.steps().iter().chain(event.ending()));
    reply.extend(
        (event.has_answer() && !event.ends_in_call()).then(|| part("assistant", &*event.answer())),
    );
    ShownStep {
        sent: (retrieved(event).into_iter().chain(parts(event.prompt()))).collect(),
        reply,
        input_tokens: event.usage.and_then(|usage| usage.input_tokens),
        output_tokens: event.usage.and_then(|usage| usage.output_tokens),
        ..settings_and_tools(request)
    }
}

/// What an event's search gave, a result to a line.
pub fn retrieved(event: &Event) -> Option<Part> {
    let lines = event.retrieved.as_ref()?.iter().map(|result| {
        let labels = result
            .labels
            .iter()
            .map(|(key, value)| format!(" {key}={value}"));
        format!("{}{}", result.id, labels.collect::<String>())
    });
    let place = if lines.len() == 0 {
        "retrieved nothing"
    } else {
        "retrieved"
    };
    Some(part(place, lines.collect::<Vec<_>>().join("\n")))
}

fn settings_and_tools(request: &Request) -> ShownStep {
    ShownStep {
        settings: settings(request),
        tools: request.tools.iter().map(|tool| tool.name.clone()).collect(),
        ..ShownStep::default()
    }
}

fn early_stop(stop: Stop) -> Option<&'static str> {
    match stop {
        Stop::End | Stop::ToolCalls => None,
        Stop::CutOff => Some("cut off at a token limit"),
        Stop::Refusal => Some("a refusal"),
        Stop::Paused => Some("paused by the server"),
    }
}

/// Tools' names, by the ids of their calls.
type Names = HashMap<String, String>;

pub fn parts<'a>(messages: impl IntoIterator<Item = &'a Message>) -> Vec<Part> {
    parts_with(messages, &mut Names::new())
}

fn parts_with<'a>(messages: impl IntoIterator<Item = &'a Message>, names: &mut Names) -> Vec<Part> {
    let mut parts = Vec::new();
    for message in messages {
        let role = message.role.name();
        for block in &message.content {
            match block {
                Block::Text(text) => parts.push(part(role, &**text)),
                Block::Media(media) => parts.push(part(format!("{role}, a file"), &*media.url)),
                Block::Reasoning(thought) => parts.push(part("reasoning", thought.raw.to_string())),
                Block::ToolCall(call) => {
                    names.insert(call.id.clone(), call.name.clone());
                    parts.push(tool_call(&call.name, &call.arguments));
                }
                Block::ToolResult(result) => {
                    let name = names.get(&result.call_id).map_or("", String::as_str);
                    parts.push(tool_result(name, &result.text, result.is_error));
                    let files = result.media.iter();
                    parts.extend(files.map(|media| part("result, a file", &*media.url)));
                }
            }
        }
    }
    parts
}

pub fn tool_call(name: &str, arguments: &str) -> Part {
    part("tool call", format!("{name} {arguments}"))
}

/// A tool's name is put in the caption only if it is plain, so that it cannot pass for Reenact's
/// own words.
pub fn tool_result(name: &str, text: &str, is_error: bool) -> Part {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-.".contains(c);
    let is_name = (1..=64).contains(&name.len()) && name.chars().all(is_plain);
    let kind = if is_error { "error" } else { "result" };
    part(
        format!("{kind} of {}", if is_name { name } else { "a tool" }),
        text,
    )
}

pub fn part(place: impl Into<String>, text: impl Into<String>) -> Part {
    Part {
        place: place.into(),
        text: text.into(),
    }
}
