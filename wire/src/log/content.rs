//! Reads the parts of a message, in any API's spelling.

use serde_json::Value;

use crate::apis::anthropic::blocks::reasoning;
use crate::json::as_text;
use crate::shape::{ShapeResult, boolean, each, field, object, optional, string};
use crate::{Block, Media, MediaKind, ShapeError, Text, ToolCall, ToolResult};

const TEXTS: &[&str] = &["text", "input_text", "output_text"];
const IMAGES: &[&str] = &["image", "image_url", "input_image"];
const FILES: &[&str] = &["document", "file", "input_file"];
const AUDIO: &[&str] = &["audio", "input_audio", "output_audio"];

pub(crate) fn read_content(content: &Value) -> ShapeResult<Vec<Block>> {
    match content {
        Value::Null => Ok(Vec::new()),
        Value::Array(_) => each(content, read_part),
        Value::String(_) => Ok(vec![read_part(content)?]),
        _ => Err(ShapeError::expected(
            "a string or an array of parts",
            content,
        )),
    }
}

fn read_part(part: &Value) -> ShapeResult<Block> {
    if let Value::String(text) = part {
        return Ok(Block::Text(text.as_str().into()));
    }
    let text = |key| field(part, key, string).map(|text| Block::Text(text.into()));
    match field(object(part)?, "type", string)? {
        kind if TEXTS.contains(&kind) => text("text"),
        "refusal" => text("refusal"),
        "document" if part["source"]["type"] == "text" => text_document(part),
        kind if IMAGES.contains(&kind) => read_media(part, MediaKind::Image).map(Block::Media),
        kind if FILES.contains(&kind) => read_media(part, MediaKind::File).map(Block::Media),
        "tool_use" | "server_tool_use" | "mcp_tool_use" => read_call(part).map(Block::ToolCall),
        kind if kind.ends_with("_tool_result") => {
            let part = without_encrypted(part);
            read_result(&part, "tool_use_id", "content").map(Block::ToolResult)
        }
        "tool_result" => read_result(part, "tool_use_id", "content").map(Block::ToolResult),
        "thinking" | "redacted_thinking" => Ok(reasoning(part.clone())),
        kind if AUDIO.contains(&kind) => Err(ShapeError::new(
            "audio cannot be replayed; give its transcript as a text part",
        )),
        _ => Err(ShapeError::new(
            "this type of part cannot be replayed; give it as text, an image, a file, or a tool call and its result",
        )),
    }
}

/// Only the provider can read what it encrypted.
fn without_encrypted(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(without_encrypted).collect(),
        Value::Object(fields) => (fields.iter())
            .filter(|(key, _)| !key.starts_with("encrypted_"))
            .map(|(key, value)| (key.clone(), without_encrypted(value)))
            .collect(),
        other => other.clone(),
    }
}

/// A plain-text document becomes text, which every API takes and which counts as evidence.
fn text_document(part: &Value) -> ShapeResult<Block> {
    let data = field(part, "source", |source| field(source, "data", string))?;
    let lines = [part["title"].as_str(), part["context"].as_str(), Some(data)];
    let lines: Vec<_> = lines.into_iter().flatten().collect();
    Ok(Block::Text(lines.join("\n").into()))
}

fn read_media(part: &Value, kind: MediaKind) -> ShapeResult<Media> {
    let inner = ["source", "image_url", "file"]
        .iter()
        .find_map(|key| part.get(key).filter(|inner| inner.is_object()))
        .unwrap_or(part);
    let url: Option<Text> = match (inner["media_type"].as_str(), inner["data"].as_str()) {
        (Some(media_type), Some(data)) => Some(format!("data:{media_type};base64,{data}").into()),
        _ => ["url", "image_url", "file_data", "file_url"]
            .iter()
            .find_map(|key| inner[key].as_str())
            .map(Text::from),
    };
    let name = inner["filename"].as_str().or(part["title"].as_str());
    match url {
        Some(url) if is_address(&url) => Ok(Media {
            kind,
            url,
            name: name.map(String::from),
            detail: inner["detail"].as_str().map(String::from),
        }),
        _ if !inner["file_id"].is_null() => Err(ShapeError::new(
            "a provider's file id cannot be replayed; give the file as a base64 data: URL",
        )),
        _ => Err(ShapeError::new(
            "this image or file has no content; give an http(s) address or a base64 data: URL",
        )),
    }
}

fn is_address(url: &str) -> bool {
    url.split_once(':').is_some_and(|(scheme, _)| {
        ["http", "https", "data"]
            .iter()
            .any(|known| scheme.eq_ignore_ascii_case(known))
    })
}

/// Reads a call that is nested under `function`, or flat.
pub(crate) fn read_call(call: &Value) -> ShapeResult<ToolCall> {
    let read = |function: &Value| {
        let arguments = ["arguments", "input", "args"]
            .iter()
            .find_map(|key| function.get(key).filter(|value| !value.is_null()));
        Ok(ToolCall {
            id: as_text(call.get("call_id").unwrap_or(&call["id"])).into(),
            name: field(object(function)?, "name", string)?.into(),
            arguments: arguments.map_or("{}".into(), |value| as_text(value).into()),
            extra: call
                .get("extra_content")
                .filter(|extra| !extra.is_null())
                .cloned(),
        })
    };
    optional(call, "function", read)?.map_or_else(|| read(call), Ok)
}

pub(crate) fn read_result(
    result: &Value,
    id_key: &str,
    content_key: &str,
) -> ShapeResult<ToolResult> {
    let (text, media) = field(result, content_key, result_content)?;
    Ok(ToolResult {
        call_id: as_text(&result[id_key]).into(),
        text,
        media,
        is_error: optional(result, "is_error", boolean)?.unwrap_or(false),
    })
}

/// A result is text, parts, or the tool's own JSON.
fn result_content(content: &Value) -> ShapeResult<(Text, Vec<Media>)> {
    if !content
        .as_array()
        .is_some_and(|all| all.iter().any(is_part))
    {
        return Ok((as_text(content).into(), Vec::new()));
    }
    let (mut texts, mut media) = (Vec::new(), Vec::new());
    each(content, |part| {
        match read_part(part)? {
            Block::Text(text) => texts.push(text),
            Block::Media(item) => media.push(item),
            _ => {
                return Err(ShapeError::new(
                    "a tool result holds only text, images and files; move this part out of it",
                ));
            }
        }
        Ok(())
    })?;
    Ok((texts.join("\n").into(), media))
}

/// Tells a content part from a tool's own record that happens to have a `type`.
fn is_part(item: &Value) -> bool {
    let kind = item["type"].as_str().unwrap_or_default();
    let has = |key: &&str| item.get(key).is_some();
    if TEXTS.contains(&kind) {
        return has(&"text");
    }
    let payloads = [
        "source",
        "data",
        "image_url",
        "file",
        "file_data",
        "file_url",
        "file_id",
        "input_audio",
        "audio_url",
    ];
    let is_media = [IMAGES, FILES, AUDIO]
        .iter()
        .any(|kinds| kinds.contains(&kind));
    is_media && payloads.iter().any(has)
}
