//! The format of a reply, in each API's spelling.

use serde_json::Value;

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
}
