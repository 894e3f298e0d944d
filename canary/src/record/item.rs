//! One message or item of a request, read no further than joining calls needs.

use serde::Deserialize;
use serde_json::value::RawValue;

use super::digest::{Digest, Digester};

type Raw<'a> = Option<&'a RawValue>;

/// A message, an item of Responses, a part of either, or a tool call. They share their keys.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Fields<'a> {
    role: Option<String>,
    #[serde(rename = "type")]
    kind: Option<String>,
    content: Raw<'a>,
    text: Raw<'a>,
    #[serde(alias = "image_url", alias = "file", alias = "input_audio")]
    source: Raw<'a>,
    #[serde(alias = "file_url")]
    file_data: Raw<'a>,
    file_id: Raw<'a>,
    tool_call_id: Raw<'a>,
    tool_use_id: Raw<'a>,
    call_id: Raw<'a>,
    tool_calls: Option<Vec<Fields<'a>>>,
    function: Option<Box<Fields<'a>>>,
    function_call: Option<Box<Fields<'a>>>,
    name: Raw<'a>,
    arguments: Raw<'a>,
    input: Raw<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Author {
    Application,
    User,
    Model,
    Tool,
}

pub struct Item<'a> {
    fields: Fields<'a>,
    parts: Vec<Fields<'a>>,
}

impl<'a> Item<'a> {
    /// An item that cannot be read counts as the application's, and so is ignored.
    pub fn read(raw: &'a RawValue) -> Self {
        let mut fields = Fields::default();
        // Responses takes a bare string as the user's message.
        if raw.get().starts_with('"') {
            (fields.role, fields.content) = (Some("user".into()), Some(raw));
        } else if let Ok(read) = serde_json::from_str(raw.get()) {
            fields = read;
        }
        Self::with_parts(fields)
    }

    /// A top-level prompt, which is a string or a list of parts.
    pub fn of_content(raw: &'a RawValue) -> Self {
        Self::with_parts(Fields {
            content: Some(raw),
            ..Fields::default()
        })
    }

    fn with_parts(fields: Fields<'a>) -> Self {
        let parts = fields
            .content
            .filter(|content| content.get().starts_with('['));
        let parts = parts.and_then(|content| serde_json::from_str(content.get()).ok());
        Self {
            fields,
            parts: parts.unwrap_or_default(),
        }
    }

    /// The JSON of each of its texts, without their cache marks.
    pub fn texts(&self) -> Vec<&'a str> {
        let whole = self.fields.content.filter(|_| self.parts.is_empty());
        let parts = self.parts.iter().filter_map(|part| part.text);
        parts.chain(whole).map(RawValue::get).collect()
    }

    /// The JSON of the name, if this is a tool's schema.
    pub fn tool_name(&self) -> &'a str {
        let nested = self
            .fields
            .function
            .as_ref()
            .and_then(|function| function.name);
        nested.or(self.fields.name).map_or("", RawValue::get)
    }

    pub fn author(&self) -> Author {
        match (self.fields.role.as_deref(), self.fields.kind.as_deref()) {
            (Some("user"), _) if self.parts.iter().any(Fields::is_result) => Author::Tool,
            (Some("user"), _) => Author::User,
            (Some("tool" | "function"), _) => Author::Tool,
            (None, Some(kind)) if kind.ends_with("_output") => Author::Tool,
            (Some("assistant"), _) | (None, Some(_)) => Author::Model,
            _ => Author::Application,
        }
    }

    /// The ids of the calls that a tool's item answers.
    pub fn answered_ids(&self) -> Vec<String> {
        let results = self.parts.iter().filter(|part| part.is_result());
        let mut ids: Vec<_> = results.map(|part| part.tool_use_id).collect();
        if ids.is_empty() {
            ids.push(self.fields.tool_call_id.or(self.fields.call_id));
        }
        ids.into_iter().map(text_or_json).collect()
    }

    /// Whether it is a message of Anthropic's that holds something beside its results.
    pub fn has_more_than_results(&self) -> bool {
        self.fields.role.as_deref() == Some("user") && !self.parts.iter().all(Fields::is_result)
    }

    pub fn calls(&self, digester: &Digester) -> Vec<Digest> {
        let fields = &self.fields;
        let nested = (fields.tool_calls.iter().flatten()).map(|call| &call.function);
        let nested = nested.chain([&fields.function_call]).flatten();
        let flat = (self.parts.iter().chain([fields]))
            .filter(|part| matches!(part.kind.as_deref(), Some("tool_use" | "function_call")));
        let digest = |call: &Fields| {
            let arguments = text_or_json(call.arguments.or(call.input));
            digester.call(&text_or_json(call.name), &arguments)
        };
        nested.map(Box::as_ref).chain(flat).map(digest).collect()
    }

    /// What a user said. It is the same for a string and a text block, and with any cache marks.
    pub fn digest(&self, digester: &Digester) -> Digest {
        if self.parts.is_empty() {
            return digester.of([text_or_json(self.fields.content)]);
        }
        let said = |part: &Fields<'a>| {
            part.text
                .or(part.source)
                .or(part.file_data)
                .or(part.file_id)
        };
        digester.of(self.parts.iter().map(said).map(text_or_json))
    }
}

impl Fields<'_> {
    fn is_result(&self) -> bool {
        self.kind.as_deref() == Some("tool_result")
    }
}

/// A string's text, any other value's JSON, and nothing for none.
pub fn text_or_json(raw: Raw) -> String {
    let json = raw.map_or("", RawValue::get);
    serde_json::from_str(json).unwrap_or_else(|_| json.into())
}
