//! Writes a variant as TOML to paste.

use serde_json::Value;

use crate::subject::Table;

/// A variant's table with one setting on each line, so that it can be pasted anywhere among the tables.
pub fn toml_of(table: &Table) -> String {
    let lines = table
        .iter()
        .map(|(key, value)| format!("{key} = {}\n", inline(value)));
    format!("[[variants]]\n{}", String::from_iter(lines))
}

/// A TOML value on one line. Whatever a terminal would obey or hide is escaped.
fn inline(value: &Value) -> String {
    match value {
        Value::String(_) => {
            String::from_iter(value.to_string().chars().map(
                |letter| match letter.is_ascii_graphic() || letter.escape_debug().len() == 1 {
                    true => letter.to_string(),
                    false => format!("\\U{:08X}", u32::from(letter)),
                },
            ))
        }
        Value::Array(items) => format!("[{}]", Vec::from_iter(items.iter().map(inline)).join(", ")),
        Value::Object(table) => {
            let pairs = table.iter().map(|(key, value)| {
                let is_bare = !key.is_empty()
                    && key
                        .chars()
                        .all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
                let key = if is_bare {
                    key.clone()
                } else {
                    inline(&key.as_str().into())
                };
                format!("{key} = {}", inline(value))
            });
            format!("{{ {} }}", Vec::from_iter(pairs).join(", "))
        }
        other => other.to_string(),
    }
}
