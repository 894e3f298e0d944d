//! What a request's settings ask of the form of its answer.

use serde_json::Value;

use super::{Choice, Format, Setting};
use crate::{Params, Tool};

/// Whether the settings ask for JSON, with a schema or without.
pub fn asks_for_json(params: &Params) -> bool {
    match format(params) {
        Some(Format::AnyJson) => true,
        Some(Format::Schema { schema, .. }) => schema["type"] != "string",
        _ => false,
    }
}

/// The schema that the settings give for the reply.
pub fn reply_schema(params: &Params) -> Option<&Value> {
    match format(params)? {
        Format::Schema { schema, .. } => Some(schema),
        _ => None,
    }
}

/// The name of the tool that the model must call, if the settings leave it no other.
pub fn forced_tool<'a>(params: &'a Params, tools: &'a [Tool]) -> Option<&'a str> {
    match (Choice::read(Setting::Choice.find(params)?.1)?, tools) {
        (Choice::Named(name), _) => Some(name),
        (Choice::Any, [only]) => Some(&only.name),
        _ => None,
    }
}

fn format(params: &Params) -> Option<Format<'_>> {
    Format::read(Setting::Format.find(params)?.1)
}
