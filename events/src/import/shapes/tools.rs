//! Tool definitions and JSON schemas.

use serde_json::{Map, Value, json};

use crate::import::value::{decoded, field, items};

const SCHEMA: &[&str] = &["parameters", "input_schema", "parameters_json_schema"];

/// Reads a list of tools, or an object of them by name.
pub(super) fn read(logged: &Value) -> Vec<Value> {
    let logged = decoded(logged);
    match &*logged {
        Value::Array(all) => all
            .iter()
            .flat_map(|entry| entries(&decoded(entry)))
            .collect(),
        one if field(one, &["function_declarations"]).is_array() => entries(one),
        Value::Object(by_name) => (by_name.iter())
            .filter_map(|(name, definition)| {
                let mut definition = decoded(definition).as_object()?.clone();
                definition.insert("name".into(), name.as_str().into());
                Some(tool(&definition.into()))
            })
            .collect(),
        _ => Vec::new(),
    }
}

fn entries(entry: &Value) -> Vec<Value> {
    let declared = field(entry, &["function_declarations"]);
    let spec = field(entry, &["tool_spec"]);
    if declared.is_array() {
        items(declared).iter().map(tool).collect()
    } else if spec.is_object() {
        vec![tool(spec)]
    } else if field(entry, &["cache_point"]).is_object() {
        Vec::new()
    } else if entry.is_object() && field(entry, &["name", "type", "function"]).is_null() {
        // Gemini and Converse name a tool that they run by its key.
        vec![json!({"type": "built_in"})]
    } else {
        vec![tool(entry)]
    }
}

fn tool(logged: &Value) -> Value {
    let given = decoded(field(logged, SCHEMA));
    let mut tool = logged.clone();
    if let Some(fields) = tool.as_object_mut().filter(|_| given.is_object()) {
        let wrapped = decoded(field(&given, &["json", "json_schema"]));
        let given = if wrapped.is_object() {
            &*wrapped
        } else {
            &*given
        };
        fields.retain(|key, _| key != "inputSchema");
        let key = if fields.contains_key("input_schema") {
            "input_schema"
        } else {
            "parameters"
        };
        fields.insert(key.into(), schema(given));
    }
    tool
}

/// A schema as JSON Schema. Gemini's own form has upper-case types.
pub(super) fn schema(logged: &Value) -> Value {
    let kind = field(logged, &["type"]).as_str().unwrap_or_default();
    match kind.starts_with(|letter: char| letter.is_ascii_uppercase()) {
        true => from_gemini(logged),
        false => logged.clone(),
    }
}

fn from_gemini(logged: &Value) -> Value {
    let Some(fields) = logged.as_object() else {
        return logged.clone();
    };
    let mut schema = Map::new();
    for (key, value) in fields.iter().filter(|(_, value)| !value.is_null()) {
        let key = camel_case(key);
        let value = match (&*key, value) {
            ("nullable" | "propertyOrdering", _) => continue,
            ("type", Value::String(kind)) if logged["nullable"] == true => {
                json!([kind.to_lowercase(), "null"])
            }
            ("type", Value::String(kind)) => kind.to_lowercase().into(),
            ("items", _) => from_gemini(value),
            ("anyOf", Value::Array(all)) => all.iter().map(from_gemini).collect(),
            ("properties", Value::Object(all)) => (all.iter())
                .map(|(name, inner)| (name.clone(), from_gemini(inner)))
                .collect(),
            // Protocol buffers write whole numbers as text.
            (_, Value::String(digits)) if key.starts_with("min") || key.starts_with("max") => {
                digits
                    .parse::<u64>()
                    .map_or_else(|_| value.clone(), Value::from)
            }
            _ => value.clone(),
        };
        schema.insert(key, value);
    }
    schema.into()
}

fn camel_case(key: &str) -> String {
    let mut words = key.split('_');
    let mut name = words.next().unwrap_or_default().to_owned();
    for word in words {
        let mut letters = word.chars();
        name.extend(
            letters
                .next()
                .map(|first| first.to_ascii_uppercase())
                .into_iter()
                .chain(letters),
        );
    }
    name
}
