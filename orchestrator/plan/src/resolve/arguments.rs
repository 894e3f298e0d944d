//! The names by which `[actions] ignore` can refer to an event's tool arguments.

use std::collections::BTreeSet;

use reenact_events::Event;
use reenact_wire::Message;
use serde_json::Value;

/// Adds every argument of a schema or a logged call, at any depth, alone and as `tool.argument`.
pub fn add_names(event: &Event, names: &mut BTreeSet<String>) {
    let mut add = |tool: &str, name: &str| {
        names.extend([name.to_owned(), format!("{tool}.{name}")]);
    };
    for tool in &event.tools {
        if let Some(schema) = &tool.parameters {
            each_field(schema, &mut |key, inner| {
                let properties = inner.as_object().filter(|_| key == "properties");
                (properties.into_iter().flatten()).for_each(|(name, _)| add(&tool.name, name));
            });
        }
    }
    let messages = event.prompt().iter().chain(event.steps());
    for call in messages.chain(event.ending()).flat_map(Message::tool_calls) {
        if let Ok(arguments) = serde_json::from_str(&call.arguments) {
            each_field(&arguments, &mut |name, _| add(&call.name, name));
        }
    }
}

fn each_field(value: &Value, visit: &mut impl FnMut(&str, &Value)) {
    match value {
        Value::Object(fields) => fields.iter().for_each(|(name, inner)| {
            visit(name, inner);
            each_field(inner, visit);
        }),
        Value::Array(items) => items.iter().for_each(|item| each_field(item, visit)),
        _ => {}
    }
}
