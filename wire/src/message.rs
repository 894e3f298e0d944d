//! A conversation, in a form that belongs to no one API.

use std::sync::Arc;

use serde_json::Value;

use crate::Api;

/// Text that is cheap to clone: every arm and tool-loop step shares an event's long strings.
pub type Text = Arc<str>;

/// Who a message is from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The application's instructions.
    System,
    /// OpenAI's newer name for the same; kept apart so that a replay sends what was logged.
    Developer,
    User,
    Assistant,
    /// A tool. Such a message holds only [`Block::ToolResult`]s, whatever role its API gives them.
    Tool,
}

/// One message of a conversation.
#[derive(Clone, Debug, PartialEq)]
pub struct Message {
    pub role: Role,
    pub content: Vec<Block>,
}

/// One part of a message.
#[derive(Clone, Debug, PartialEq)]
pub enum Block {
    Text(Text),
    /// An image or a file.
    Media(Media),
    /// The model asks for a tool.
    ToolCall(ToolCall),
    /// A tool's answer.
    ToolResult(ToolResult),
    /// The model's thinking. It is never part of an answer.
    Reasoning(Reasoning),
}

/// An image or a file, by address or as a `data:` URL.
#[derive(Clone, Debug, PartialEq)]
pub struct Media {
    pub kind: MediaKind,
    /// An `http(s):` address or a base64 `data:` URL.
    pub url: Text,
    /// A file's name, where the log has one.
    pub name: Option<String>,
    /// OpenAI's image resolution setting.
    pub detail: Option<String>,
}

/// The kinds of [`Media`] that every API can take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MediaKind {
    Image,
    /// A document, such as a PDF.
    File,
}

/// A model's request for a tool.
#[derive(Clone, Debug, PartialEq)]
pub struct ToolCall {
    /// Joins the call to its result. Logs reuse ids and leave them empty.
    pub id: String,
    pub name: String,
    /// JSON text as the model wrote it, which may be invalid.
    pub arguments: Text,
    /// What a server wants echoed with the call, such as Gemini's thought signature.
    pub extra: Option<Value>,
}

/// What a tool answered.
#[derive(Clone, Debug, PartialEq)]
pub struct ToolResult {
    /// The id of the call it answers.
    pub call_id: String,
    /// The result, which may be empty.
    pub text: Text,
    /// Images and files that came with it.
    pub media: Vec<Media>,
    /// Whether the tool reported a failure.
    pub is_error: bool,
}

/// Thinking, kept exactly as received so that its signature still holds when it is passed back.
#[derive(Clone, Debug, PartialEq)]
pub struct Reasoning {
    /// The API that produced it; no other can read it.
    pub api: Api,
    /// The block or item as that API wrote it.
    pub raw: Value,
}

/// A tool that a model may call.
#[derive(Clone, Debug, PartialEq)]
pub struct Tool {
    pub name: String,
    /// What the model is told about it.
    pub description: Option<Text>,
    /// The JSON Schema of its arguments, with keys in their logged order.
    pub parameters: Option<Arc<Value>>,
    /// Whether the API must enforce that schema.
    pub strict: Option<bool>,
}

impl Role {
    /// Its name in Chat's form.
    pub fn name(self) -> &'static str {
        match self {
            Self::System => "system",
            Self::Developer => "developer",
            Self::User => "user",
            Self::Assistant => "assistant",
            Self::Tool => "tool",
        }
    }
}

impl Media {
    /// The media type and base64 data of a `data:` URL.
    pub(crate) fn inline(&self) -> Option<(&str, &str)> {
        let (header, data) = self.url.strip_prefix("data:")?.split_once(',')?;
        let media_type = header.strip_suffix(";base64")?.split(';').next()?;
        Some((media_type, data))
    }

    /// OpenAI refuses an inline file that has no name.
    pub(crate) fn file_name(&self) -> &str {
        self.name.as_deref().unwrap_or("document.pdf")
    }
}

impl Message {
    /// A message of one text block.
    pub fn new(role: Role, text: impl Into<Text>) -> Self {
        Self {
            role,
            content: vec![Block::Text(text.into())],
        }
    }

    pub fn texts(&self) -> impl Iterator<Item = &Text> {
        self.content.iter().filter_map(|block| match block {
            Block::Text(text) => Some(text),
            _ => None,
        })
    }

    /// Its text blocks as one text, a line apart.
    pub fn text(&self) -> Text {
        match self.texts().collect::<Vec<_>>()[..] {
            [only] => only.clone(),
            ref several => several
                .iter()
                .map(|text| &***text)
                .collect::<Vec<_>>()
                .join("\n")
                .into(),
        }
    }

    pub fn tool_calls(&self) -> impl Iterator<Item = &ToolCall> {
        self.content.iter().filter_map(|block| match block {
            Block::ToolCall(call) => Some(call),
            _ => None,
        })
    }

    pub fn tool_results(&self) -> impl Iterator<Item = &ToolResult> {
        self.content.iter().filter_map(|block| match block {
            Block::ToolResult(result) => Some(result),
            _ => None,
        })
    }
}
