//! The format of a reply, in each API's spelling.

use serde_json::{Value, json};

use crate::Api;
use crate::json::without_nulls;
use crate::schema::{can_enforce, for_anthropic};

pub(crate) enum Format<'a> {
    Text,
    AnyJson,
    Schema {
        name: &'a str,
        schema: &'a Value,
        description: Option<&'a str>,
        strict: Option<bool>,
    },
}

impl<'a> Format<'a> {
    pub(crate) fn read(value: &'a Value) -> Option<Self> {
        let inner = value.get("json_schema").unwrap_or(value);
        let name = inner["name"].as_str();
        match value["type"].as_str()? {
            "text" => Some(Self::Text),
            "json_object" => Some(Self::AnyJson),
            "json_schema" => Some(Self::Schema {
                name: name.unwrap_or("output"),
                schema: inner.get("schema")?,
                description: inner["description"].as_str(),
                // Only Anthropic's form has no name, and it is always enforced.
                strict: inner["strict"].as_bool().or(name.is_none().then_some(true)),
            }),
            _ => None,
        }
    }

    /// Whether `api` gets another schema than this one.
    pub(super) fn is_rewritten_for(&self, api: Api) -> bool {
        matches!(*self, Self::Schema { schema, .. } if api == Api::Anthropic && for_anthropic(schema) != *schema)
    }

    /// The key and value that ask `api` for it, if there are any.
    pub(super) fn write(&self, api: Api) -> Option<(&'static str, Value)> {
        let key = match api {
            Api::Anthropic => "output_config.format",
            Api::OpenAiChat => "response_format",
            Api::OpenAiResponses => "text.format",
        };
        let value = match *self {
            Self::Text | Self::AnyJson if api == Api::Anthropic => return None,
            Self::Text => json!({"type": "text"}),
            Self::AnyJson => json!({"type": "json_object"}),
            Self::Schema { schema, .. } if api == Api::Anthropic => {
                json!({"type": "json_schema", "schema": for_anthropic(schema)})
            }
            Self::Schema {
                name,
                schema,
                description,
                strict,
            } => {
                let flat = api == Api::OpenAiResponses;
                let named = without_nulls(json!({
                    "type": flat.then_some("json_schema"),
                    "name": name,
                    "description": description,
                    "schema": schema,
                    "strict": strict.map(|strict| strict && can_enforce(schema, api)),
                }));
                if flat {
                    named
                } else {
                    json!({"type": "json_schema", "json_schema": named})
                }
            }
        };
        Some((key, value))
    }
}
