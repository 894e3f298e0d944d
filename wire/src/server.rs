//! The server's side of a call.

use std::sync::Arc;

use serde_json::Value;

use crate::log::{read_content, read_with_reasoning};
use crate::params::{Choice, Format, Setting, is_envelope};
use crate::shape::{Shaped, boolean, field, optional, string};
use crate::{
    Api, Hints, Message, OutputSchema, Params, PromptCache, Reply, Request, Role, ShapeError,
    Structured, anthropic, chat, json, read_tools, responses,
};

/// Reads the body of a request.
///
/// A JSON schema for the reply becomes [`Request::output`], and a `tool_choice` of none becomes
/// [`Request::forbid_tool_calls`]. Other settings keep their spelling; transport keys are left out.
/// Output that was asked for through a tool reads as that tool, as it does to any server.
pub fn read_request(api: Api, body: &[u8]) -> Result<(Request, Hints), ShapeError> {
    let body = parse(body)?;
    let mut request = as_sent(api, &body)?;
    request.output = take_output(&mut request.params);
    request.forbid_tool_calls = take_ban(&mut request.params);
    let hints = Hints {
        stream: optional(&body, "stream", boolean)?.unwrap_or(false),
        prompt_cache: match api {
            Api::Anthropic => anthropic::read_prompt_cache(&body),
            Api::OpenAiChat | Api::OpenAiResponses => PromptCache::Off,
        },
        cap: None,
    };
    Ok((request, hints))
}

/// Reads the body of a request for a log: every setting stays in [`Request::params`], as spelt.
pub fn read_request_as_sent(api: Api, body: &[u8]) -> Result<Request, ShapeError> {
    as_sent(api, &parse(body)?)
}

fn parse(body: &[u8]) -> Shaped<Value> {
    serde_json::from_slice(body)
        .map_err(|error| ShapeError::new(format!("the request {}", json::fault(&error))))
}

fn as_sent(api: Api, body: &Value) -> Shaped<Request> {
    let Value::Object(fields) = body else {
        return Err(ShapeError::expected("a JSON object", body));
    };
    let params = fields
        .iter()
        .filter(|(key, value)| !value.is_null() && !is_envelope(key))
        .filter(|(key, _)| Some(key.as_str()) != system_key(api))
        .map(|(key, value)| (key.clone(), value.clone()))
        .collect();
    Ok(Request {
        model: field(body, "model", string)?.into(),
        messages: read_conversation(api, body)?,
        tools: read_tools(body.get("tools").unwrap_or(&body["functions"]))?,
        params,
        ..Request::default()
    })
}

fn system_key(api: Api) -> Option<&'static str> {
    match api {
        Api::Anthropic => Some("system"),
        Api::OpenAiChat => None,
        Api::OpenAiResponses => Some("instructions"),
    }
}

fn read_conversation(api: Api, body: &Value) -> Shaped<Vec<Message>> {
    let mut messages = match api {
        Api::Anthropic | Api::OpenAiChat => field(body, "messages", read_with_reasoning)?,
        Api::OpenAiResponses => field(body, "input", responses::read_input)?,
    };
    if let Some(key) = system_key(api)
        && let Some(content) = optional(body, key, read_content)?
    {
        let role = Role::System;
        messages.insert(0, Message { role, content });
    }
    Ok(messages)
}

fn take_output(params: &mut Params) -> Option<OutputSchema> {
    let Format::Schema { name, schema, .. } = Format::read(Setting::Format.find(params)?.1)? else {
        return None;
    };
    let output = OutputSchema {
        name: name.into(),
        schema: Arc::new(schema.clone()),
        via: Structured::Native,
    };
    Setting::Format.remove(params);
    Some(output)
}

fn take_ban(params: &mut Params) -> bool {
    let choice = Setting::Choice.find(params);
    let banned = choice.and_then(|(_, value)| Choice::read(value)) == Some(Choice::None);
    if banned {
        Setting::Choice.remove(params);
    }
    banned
}

/// Writes the body of an unstreamed reply.
pub fn write_reply(api: Api, reply: &Reply) -> Vec<u8> {
    match api {
        Api::Anthropic => anthropic::write_reply(reply),
        Api::OpenAiChat => chat::write_reply(reply),
        Api::OpenAiResponses => responses::write_reply(reply),
    }
}

/// Writes all the server-sent events of a streamed reply.
pub fn write_stream(api: Api, reply: &Reply) -> Vec<u8> {
    match api {
        Api::Anthropic => anthropic::write_stream(reply),
        Api::OpenAiChat => chat::write_stream(reply),
        Api::OpenAiResponses => responses::write_stream(reply),
    }
}
