//! `tool_choice`, in each API's spelling.

use serde_json::Value;

use super::keys::ONE_CALL;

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
}

/// Whether a setting asks for one call at a time.
pub(crate) fn asks_for_one_call(key: &str, value: &Value) -> bool {
    key == "parallel_tool_calls" && *value == false || key == ONE_CALL && *value == true
}
