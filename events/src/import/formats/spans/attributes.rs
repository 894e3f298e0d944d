//! Rewrites the spans of each exporter in one form, whose attributes are a flat object.

use serde_json::{Map, Value, json};

use crate::import::value::{count, decoded, first, items, text};

/// Phoenix keeps these as lists, where OpenInference numbers their keys.
const NUMBERED: [&str; 3] = ["llm.input_messages", "llm.output_messages", "llm.tools"];
/// The endings of keys whose value is JSON of its own.
const WHOLE: [&str; 5] = [
    ".json_schema",
    ".invocation_parameters",
    ".value",
    ".arguments",
    ".content",
];

pub(super) fn normalise(span: &mut Value) {
    if span.get("spanID").is_some() {
        from_jaeger(span);
    }
    let mut all = read(&decoded(&span["attributes"]));
    // A data frame has a column for each attribute.
    for (column, value) in span.as_object().into_iter().flatten() {
        if let Some(name) = column.strip_prefix("attributes.") {
            let is_list = NUMBERED.contains(&name) || (!name.contains('.') && value.is_string());
            flatten(
                name.into(),
                &if is_list {
                    decoded(value).into_owned()
                } else {
                    value.clone()
                },
                &mut all,
            );
        }
    }
    for event in items(&span["events"]) {
        if event["name"] == "gen_ai.client.inference.operation.details" {
            all.extend(read(&event["attributes"]));
        }
    }
    if let Some(kind) = span["span_kind"].as_str() {
        all.entry("openinference.span.kind").or_insert(kind.into());
    }
    span["attributes"] = all.into();
}

fn from_jaeger(span: &mut Value) {
    let references = items(&span["references"]).iter();
    let parent = references.map(|reference| &reference["spanID"]).next();
    let start = count(span, &["startTime"]);
    let end = start
        .zip(count(span, &["duration"]))
        .and_then(|(start, length)| start.checked_add(length));
    let tags: Value = read(&span["tags"]).into();
    let event = |log: &Value| {
        let fields: Value = read(&log["fields"]).into();
        json!({"name": first(&fields, &["event", "event.name"]), "attributes": fields})
    };
    *span = json!({
        "trace_id": span["traceID"],
        "span_id": span["spanID"],
        "parent_id": parent.unwrap_or(&span["parentSpanID"]),
        "name": span["operationName"],
        "start_time": start,
        "end_time": end,
        "status_code": if text(&tags, &["error"]).is_some_and(|flag| flag == "true") { json!("ERROR") } else { tags["otel.status_code"].clone() },
        "events": items(&span["logs"]).iter().map(event).collect::<Value>(),
        "attributes": tags,
    });
}

/// Reads attributes that are an object, or a list of keys and values.
pub(super) fn read(logged: &Value) -> Map<String, Value> {
    let mut flat = Map::new();
    for (key, value) in logged.as_object().into_iter().flatten() {
        flatten(key.clone(), value, &mut flat);
    }
    let entry = |attribute: &Value| {
        Some((
            attribute["key"].as_str()?.into(),
            any_value(&attribute["value"]),
        ))
    };
    flat.extend(items(logged).iter().filter_map(entry));
    flat
}

fn flatten(path: String, value: &Value, flat: &mut Map<String, Value>) {
    match value {
        Value::Null => {}
        _ if WHOLE.iter().any(|ending| path.ends_with(ending)) => {
            drop(flat.insert(path, value.clone()))
        }
        Value::Object(fields) => {
            (fields.iter()).for_each(|(key, inner)| flatten(format!("{path}.{key}"), inner, flat))
        }
        Value::Array(all) if NUMBERED.iter().any(|start| path.starts_with(start)) => {
            (all.iter().enumerate())
                .for_each(|(index, item)| flatten(format!("{path}.{index}"), item, flat));
        }
        _ => drop(flat.insert(path, value.clone())),
    }
}

fn any_value(wrapped: &Value) -> Value {
    let Some((kind, value)) = wrapped.as_object().and_then(|object| object.iter().next()) else {
        return wrapped.clone();
    };
    match &**kind {
        "arrayValue" | "array_value" => items(&value["values"]).iter().map(any_value).collect(),
        "kvlistValue" | "kvlist_value" => read(&value["values"]).into(),
        "intValue" | "int_value" => (value.as_str().and_then(|digits| digits.parse::<i64>().ok()))
            .map_or_else(|| value.clone(), Value::from),
        _ => value.clone(),
    }
}
