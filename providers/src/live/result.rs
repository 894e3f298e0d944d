//! What a live tool said, in the form in which it is stored.

use reenact_wire::{Media, MediaKind, ToolResult};
use serde::{Deserialize, Serialize};
use serde_json::Value;

const LEFT_OUT: &str = "[content that cannot be shown]";

/// A tool's answer, or its own report of an error.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct LiveResult {
    pub text: String,
    /// Its images, as `data:` URLs.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<String>,
    /// Whether the tool reported a failure.
    pub is_error: bool,
}

impl LiveResult {
    pub fn of_text(text: String, is_error: bool) -> Self {
        Self {
            text,
            images: Vec::new(),
            is_error,
        }
    }

    /// Converts it to the result of the tool call with this id.
    pub fn answering(self, call_id: &str) -> ToolResult {
        let image = |url: String| Media {
            kind: MediaKind::Image,
            url: url.into(),
            name: None,
            detail: None,
        };
        ToolResult {
            call_id: call_id.to_owned(),
            text: self.text.into(),
            media: self.images.into_iter().map(image).collect(),
            is_error: self.is_error,
        }
    }

    /// Reads an MCP tool result. Structured content repeats the text, so it is used only without
    /// text.
    pub(super) fn of_mcp(result: &Value) -> Self {
        let (mut texts, mut images) = (Vec::new(), Vec::new());
        for block in result["content"].as_array().into_iter().flatten() {
            let text = block["text"]
                .as_str()
                .or(block["resource"]["text"].as_str());
            let image = block["mimeType"].as_str().zip(block["data"].as_str());
            match (block["type"].as_str(), text, image) {
                (_, Some(text), _) => texts.push(text.to_owned()),
                (Some("image"), _, Some((kind, data))) => {
                    images.push(format!("data:{kind};base64,{data}"));
                }
                (Some("resource_link"), ..) => texts.push(block.to_string()),
                _ => texts.push(LEFT_OUT.to_owned()),
            }
        }
        if texts.is_empty() && !result["structuredContent"].is_null() {
            texts.push(result["structuredContent"].to_string());
        }
        Self {
            text: texts.join("\n"),
            images,
            is_error: result["isError"] == true,
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn reads_each_kind_of_mcp_content() {
        let result = LiveResult::of_mcp(&json!({
            "content": [
                {"type": "text", "text": "one"},
                {"type": "image", "mimeType": "image/png", "data": "AAAA"},
                {"type": "resource", "resource": {"uri": "doc:2", "text": "two"}},
                {"type": "resource_link", "uri": "doc:3"},
                {"type": "audio", "mimeType": "audio/wav", "data": "AAAA"},
            ],
            "structuredContent": {"result": "one"},
        }));
        let link = r#"{"type":"resource_link","uri":"doc:3"}"#;
        assert_eq!(result.text, format!("one\ntwo\n{link}\n{LEFT_OUT}"));
        assert_eq!(result.images, ["data:image/png;base64,AAAA"]);
        assert!(!result.is_error);
    }

    #[test]
    fn structured_content_stands_in_for_missing_text() {
        let result = json!({"content": [], "structuredContent": {"n": 4}, "isError": true});
        let expected = LiveResult::of_text(r#"{"n":4}"#.into(), true);
        assert_eq!(LiveResult::of_mcp(&result), expected);
    }
}
