//! The server's side of a call. For an API that has none, reading fails and writing gives no bytes.

use std::sync::Arc;

use serde_json::Value;

use crate::log::read_content;
use crate::params::{Choice, Format, Setting, is_envelope};
use crate::shape::{ShapeResult, boolean, field, optional, string};
use crate::spec::ServerSide;
use crate::{
    Api, ApiError, Hints, Message, OutputSchema, Params, Reply, Request, Role, ShapeError,
    Structured, json, read_tools,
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
    request.forbid_tool_calls = take_no_calls(&mut request.params);
    let hints = Hints {
        stream: optional(&body, "stream", boolean)?.unwrap_or(false),
        prompt_cache: (server_side(api)?.read_prompt_cache)(&body),
        cap: None,
    };
    Ok((request, hints))
}

/// Reads the body of a request for a log: every setting stays in [`Request::params`], as spelt.
pub fn read_request_as_sent(api: Api, body: &[u8]) -> Result<Request, ShapeError> {
    as_sent(api, &parse(body)?)
}

fn parse(body: &[u8]) -> ShapeResult<Value> {
    serde_json::from_slice(body)
        .map_err(|error| ShapeError::new(format!("the request {}", json::fault(&error))))
}

fn as_sent(api: Api, body: &Value) -> ShapeResult<Request> {
    let server = server_side(api)?;
    let flattened = server.flatten.map(|flatten| flatten(body));
    let flat = flattened.as_ref().unwrap_or(body);
    let (Value::Object(_), Value::Object(fields)) = (body, flat) else {
        return Err(ShapeError::expected("a JSON object", body));
    };
    let params = fields
        .iter()
        .filter(|(key, value)| !value.is_null() && !is_envelope(key))
        .filter(|(key, _)| Some(key.as_str()) != server.system_key)
        .map(|(key, value)| (key.clone(), value.clone()))
        .collect();
    Ok(Request {
        model: field(body, "model", string)?.into(),
        messages: read_conversation(server, body)?,
        tools: read_tools(flat.get("tools").unwrap_or(&flat["functions"]))?,
        params,
        ..Request::default()
    })
}

fn server_side(api: Api) -> ShapeResult<&'static ServerSide> {
    let unread = || ShapeError::new(format!("requests to {api} cannot be read"));
    api.spec().server.as_ref().ok_or_else(unread)
}

fn read_conversation(server: &ServerSide, body: &Value) -> ShapeResult<Vec<Message>> {
    let mut messages = (server.read_messages)(body)?;
    if let Some(key) = server.system_key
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

fn take_no_calls(params: &mut Params) -> bool {
    let choice = Setting::Choice.find(params);
    let is_forbidden = choice.and_then(|(_, value)| Choice::read(value)) == Some(Choice::None);
    if is_forbidden {
        Setting::Choice.remove(params);
    }
    is_forbidden
}

/// Writes the body of an unstreamed reply.
pub fn write_reply(api: Api, reply: &Reply) -> Vec<u8> {
    server_side(api).map_or(Vec::new(), |server| (server.write_reply)(reply))
}

/// Writes all the server-sent events of a streamed reply.
pub fn write_stream(api: Api, reply: &Reply) -> Vec<u8> {
    server_side(api).map_or(Vec::new(), |server| (server.write_stream)(reply))
}

/// Writes the body of an error.
pub fn write_error(api: Api, error: &ApiError) -> Vec<u8> {
    server_side(api).map_or(Vec::new(), |server| {
        json::to_bytes(&(server.write_error)(error), 0)
    })
}
