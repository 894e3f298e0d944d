//! The content blocks that requests and replies share.

use serde_json::{Value, json};

use crate::apis::alternating::{arguments_object, arguments_text};
use crate::json::{as_text, items};
use crate::{Api, Block, Media, MediaKind, Reasoning, ToolCall, ToolResult};

/// The API has no `tool_choice` of none, and refuses a history with calls unless it has tools. So
/// this ends the last message.
pub(super) const NO_CALLS: &str = "Answer now, without calling a tool.";

/// The tool that is offered if the history has calls and the request has no tools.
pub(super) const PLACEHOLDER_TOOL: &str = "no_tools_available";

/// Each format's name, and its media type.
const FORMATS: [(&str, &str); 13] = [
    ("png", "image/png"),
    ("jpeg", "image/jpeg"),
    ("gif", "image/gif"),
    ("webp", "image/webp"),
    ("pdf", "application/pdf"),
    ("csv", "text/csv"),
    ("html", "text/html"),
    ("txt", "text/plain"),
    ("md", "text/markdown"),
    ("doc", "application/msword"),
    (
        "docx",
        "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
    ),
    ("xls", "application/vnd.ms-excel"),
    (
        "xlsx",
        "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    ),
];

pub(super) fn format_of(kind: MediaKind, media_type: &str) -> Option<&'static str> {
    let (format, _) = FORMATS.iter().find(|(_, own)| *own == media_type)?;
    (media_type.starts_with("image/") == (kind == MediaKind::Image)).then_some(format)
}

pub(super) fn call_block(id: &str, name: &str, arguments: &str) -> Value {
    json!({"toolUse": {"toolUseId": id, "name": name, "input": arguments_object(arguments)}})
}

/// Gives `None` for a cache point.
pub(super) fn read_block(block: &Value) -> Option<Block> {
    let (kind, inner) = block
        .as_object()?
        .iter()
        .find(|(_, inner)| !inner.is_null())?;
    let own = || {
        Block::Reasoning(Reasoning {
            api: Api::Bedrock,
            raw: block.clone(),
        })
    };
    Some(match kind.as_str() {
        "cachePoint" => return None,
        "text" => Block::Text(as_text(inner).into()),
        "citationsContent" => {
            let texts = items(&inner["content"])
                .iter()
                .map(|part| as_text(&part["text"]));
            Block::Text(texts.collect::<String>().into())
        }
        "toolUse" if inner["type"] != "server_tool_use" => Block::ToolCall(ToolCall {
            id: as_text(&inner["toolUseId"]).into(),
            name: as_text(&inner["name"]).into(),
            arguments: arguments_text(&inner["input"]).into(),
            extra: None,
        }),
        // Thinking and unknown kinds of block are no answer, and are sent back unchanged.
        _ => own(),
    })
}

/// Reads a block of the user's, which may also be a result, an image or a file.
pub(super) fn read_prompt_block(block: &Value) -> Option<Block> {
    let Some(result) = block.get("toolResult") else {
        return read_media(block)
            .map(Block::Media)
            .or_else(|| read_block(block));
    };
    let content = items(&result["content"]);
    let texts = content
        .iter()
        .filter_map(|part| part.get("text").or(part.get("json")));
    Some(Block::ToolResult(ToolResult {
        call_id: as_text(&result["toolUseId"]).into(),
        text: texts.map(as_text).collect::<Vec<_>>().join("\n").into(),
        media: content.iter().filter_map(read_media).collect(),
        is_error: result["status"] == "error",
    }))
}

fn read_media(block: &Value) -> Option<Media> {
    let (kind, file) = (block.get("image").map(|image| (MediaKind::Image, image)))
        .or_else(|| Some((MediaKind::File, block.get("document")?)))?;
    let (_, media_type) = FORMATS
        .iter()
        .find(|(format, _)| file["format"] == *format)?;
    Some(Media {
        kind,
        url: format!(
            "data:{media_type};base64,{}",
            file["source"]["bytes"].as_str()?
        )
        .into(),
        name: file["name"].as_str().map(String::from),
        detail: None,
    })
}
