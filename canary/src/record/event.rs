//! Makes an event's conversation, tools and settings from a turn's calls.

use reenact_events::Event;
use reenact_wire::{
    Api, Block, Message, Request, Role, read_request_as_sent, write_messages, write_tools,
};
use serde_json::Map;

use super::text::{Exchange, RequestBody, Transcript};
use crate::apis;
use crate::shadow::candidate_event::NO_ANSWER;

pub struct BuiltEvent {
    pub event: Event,
    /// Whether the model wrote nothing, so that the event's answer only says so.
    pub is_empty: bool,
}

/// `None` if the turn holds what no replay can send.
pub fn build(api: Api, transcript: &Transcript) -> Option<BuiltEvent> {
    let read = |sent: &RequestBody| {
        let read = read_request_as_sent(api, &sent.body);
        (read.or_else(|_| {
            read_request_as_sent(api, &with_any_model(without_lone_surrogates(&sent.body)))
        }))
        .ok()
    };
    let Request {
        mut messages,
        mut tools,
        mut params,
        ..
    } = read(&transcript.last.sent)?;
    if !transcript.is_one_call() {
        let mut first = read(&transcript.first)?;
        tools.retain(|tool| first.tools.iter().all(|known| known.name != tool.name));
        first.tools.append(&mut tools);
        (tools, params) = (first.tools, first.params);
    }
    let mut history = Vec::new();
    for exchange in transcript
        .history
        .iter()
        .flat_map(|chain| chain.exchanges())
    {
        let earlier = read(&exchange.sent)?.messages.into_iter();
        history.extend(earlier.skip(exchange.sent.has_instructions.into()));
        history.push(reply_of(exchange)?);
    }
    let start = usize::from(transcript.last.sent.has_instructions).min(messages.len());
    messages.splice(start..start, history);

    let mut reply = reply_of(&transcript.last)?;
    if apis::continues_prefill(api) {
        reply = continued(
            messages.pop_if(|message| message.role == Role::Assistant),
            reply,
        );
    }
    // An event that ends in an empty answer would be read as the turn before it.
    let is_empty = reply.tool_calls().next().is_none() && reply.text().trim().is_empty();
    messages.push(match is_empty {
        true => Message::new(Role::Assistant, NO_ANSWER),
        false => reply,
    });
    let line = Map::from_iter([
        // The writer sets the real id. Without this one, an id would be made by hashing all the
        // text.
        ("id".into(), "unnamed".into()),
        ("params".into(), params.into()),
        ("tools".into(), write_tools(&tools)),
        ("messages".into(), write_messages(&messages)),
    ]);
    let event = Event::from_object(line).ok()?;
    Some(BuiltEvent { event, is_empty })
}

/// Adds an empty `model`, which a call to an Azure deployment may lack. A real one comes later in
/// the JSON, and so wins.
fn with_any_model(mut json: Vec<u8>) -> Vec<u8> {
    if let Some(at) = memchr::memchr(b'{', &json) {
        json.splice(at..=at, *br#"{"model":"","#);
    }
    json
}

/// Replaces each lone surrogate with U+FFFD. JavaScript leaves them when it cuts a string inside an
/// emoji.
fn without_lone_surrogates(json: &[u8]) -> Vec<u8> {
    let unit = |at: usize| {
        let digits = json.get(at..at + 6)?.strip_prefix(br"\u")?;
        u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
    };
    let (mut mended, mut next) = (json.to_vec(), 0);
    for at in memchr::memchr_iter(b'\\', json) {
        if at < next {
            continue;
        }
        next = at + 2;
        match (unit(at), unit(at + 6)) {
            (Some(0xd800..=0xdbff), Some(0xdc00..=0xdfff)) => next = at + 12,
            (Some(0xd800..=0xdfff), _) => mended[at..at + 6].copy_from_slice(br"\ufffd"),
            _ => {}
        }
    }
    mended
}

/// The model's message, unless it has blocks from the provider's own tools, which an event cannot
/// hold.
fn reply_of(exchange: &Exchange) -> Option<Message> {
    let is_plain = |block: &Block| match block {
        Block::Reasoning(other) => matches!(
            other.raw["type"].as_str(),
            None | Some("thinking" | "redacted_thinking" | "reasoning" | "message")
        ),
        _ => true,
    };
    (exchange.reply.content.iter().all(is_plain)).then(|| exchange.reply.clone())
}

/// Joins a prefilled assistant message and the reply that continues it.
fn continued(start: Option<Message>, reply: Message) -> Message {
    let Some(mut message) = start else {
        return reply;
    };
    let mut rest = reply.content.into_iter().peekable();
    if let (Some(Block::Text(begun)), Some(Block::Text(more))) =
        (message.content.last_mut(), rest.peek())
    {
        *begun = format!("{begun}{more}").into();
        rest.next();
    }
    message.content.extend(rest);
    message
}
