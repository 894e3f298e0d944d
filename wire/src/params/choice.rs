//! `tool_choice`, in each API's spelling.

use serde_json::{Value, json};

use crate::Api;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Choice<'a> {
    Auto,
    None,
    Any,
    Named(&'a str),
}

impl<'a> Choice<'a> {
    pub(crate) fn read(value: &'a Value) -> Option<Self> {
        let name = value["function"]["name"]
            .as_str()
            .or(value["name"].as_str());
        match value.as_str().or(value["type"].as_str()) {
            Some("auto") => Some(Self::Auto),
            Some("none") => Some(Self::None),
            Some("any" | "required") => Some(Self::Any),
            Some("function" | "tool") | None => name.map(Self::Named),
            Some(_) => None,
        }
    }

    pub(super) fn forces(self) -> bool {
        matches!(self, Self::Any | Self::Named(_))
    }

    pub(super) fn write(self, api: Api) -> Value {
        match (api, self) {
            (Api::Anthropic, Self::Auto) => json!({"type": "auto"}),
            (Api::Anthropic, Self::None) => json!({"type": "none"}),
            (Api::Anthropic, Self::Any) => json!({"type": "any"}),
            (Api::Anthropic, Self::Named(name)) => json!({"type": "tool", "name": name}),
            (_, Self::Auto) => json!("auto"),
            (_, Self::None) => json!("none"),
            (_, Self::Any) => json!("required"),
            (Api::OpenAiChat, Self::Named(name)) => {
                json!({"type": "function", "function": {"name": name}})
            }
            (Api::OpenAiResponses, Self::Named(name)) => json!({"type": "function", "name": name}),
        }
    }
}
