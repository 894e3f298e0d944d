//! Changes the system prompt of a call as a replay would. Every other value keeps its bytes.

use std::borrow::Cow;
use std::collections::BTreeMap;

use reenact_variants::SystemChange;
use reenact_wire::Api;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::apis;

/// `body` with the change, or `None` if it is unreadable or lacks the text to replace.
pub fn with_system(body: &[u8], api: Api, change: &SystemChange) -> Option<Vec<u8>> {
    let mut fields: BTreeMap<String, &RawValue> = serde_json::from_slice(body).ok()?;
    let (system_key, messages_key) = (apis::system_key(api), apis::messages_key(api));
    let apart = system_key.and_then(|key| fields.remove(key));
    // Responses also takes one string as its input, which has no system message and stays as it is.
    let listed: Option<Vec<&RawValue>> =
        (fields.get(messages_key)).and_then(|raw| serde_json::from_str(raw.get()).ok());
    let items = listed.iter().flatten().map(|raw| Item::read(raw));
    let mut prompt = Prompt {
        apart: serde_json::from_str(apart.map_or("null", RawValue::get)).ok()?,
        items: items.collect::<Option<_>>()?,
        can_be_apart: system_key.is_some(),
    };
    match change {
        SystemChange::Text(text) => prompt.set(text),
        SystemChange::Append(text) => prompt.append(text),
        SystemChange::Replace { from, to } => prompt.replace(from, to)?,
        SystemChange::ReplaceAndAppend { from, to, more } => {
            prompt.replace(from, to)?;
            prompt.append(more);
        }
    }

    let mut fields = Vec::from_iter(fields);
    // Each value is a slice of `body`, so this is the caller's order.
    fields.sort_by_key(|(_, raw)| raw.get().as_ptr());
    let field = |key: &str, value: &str| format!("{}:{value}", Value::from(key));
    let items: Vec<_> = prompt.items.iter().map(Item::json).collect();
    let others = fields.iter().map(|(key, raw)| match listed {
        Some(_) if key == messages_key => field(key, &format!("[{}]", items.join(","))),
        _ => field(key, raw.get()),
    });
    let system_key = system_key.filter(|_| !prompt.apart.is_null());
    let apart = system_key.map(|key| field(key, &prompt.apart.to_string()));
    let all: Vec<_> = others.chain(apart).collect();
    Some(format!("{{{}}}", all.join(",")).into_bytes())
}

enum Item<'a> {
    /// A system or developer message.
    System(Value),
    Other(&'a RawValue),
}

impl<'a> Item<'a> {
    fn read(raw: &'a RawValue) -> Option<Self> {
        #[derive(Deserialize)]
        struct Authored {
            role: String,
        }
        let role = serde_json::from_str(raw.get()).map(|Authored { role }| role);
        match role.as_deref() {
            Ok("system" | "developer") => serde_json::from_str(raw.get()).ok().map(Self::System),
            _ => Some(Self::Other(raw)),
        }
    }

    fn content(&mut self) -> Option<&mut Value> {
        match self {
            Self::System(message) => message.get_mut("content"),
            Self::Other(_) => None,
        }
    }

    fn json(&self) -> Cow<'a, str> {
        match self {
            Self::System(message) => message.to_string().into(),
            Self::Other(raw) => raw.get().into(),
        }
    }
}

struct Prompt<'a> {
    /// The system prompt that lies apart from the messages, or null.
    apart: Value,
    can_be_apart: bool,
    items: Vec<Item<'a>>,
}

impl Prompt<'_> {
    /// How many system messages open the conversation.
    fn opening(&self) -> usize {
        let is_system = |item: &&Item| matches!(item, Item::System(_));
        self.items.iter().take_while(is_system).count()
    }

    fn set(&mut self, text: &str) {
        let opening = self.opening();
        let first = self.items.drain(..opening).next();
        if text.trim().is_empty() {
            self.apart = Value::Null;
        } else if self.can_be_apart {
            self.apart = in_place_of(&self.apart, text);
        } else {
            let old = match first {
                Some(Item::System(message)) => message,
                _ => json!({"role": "system"}),
            };
            let new = json!({"role": old["role"], "content": in_place_of(&old["content"], text)});
            self.items.insert(0, Item::System(new));
        }
    }

    fn append(&mut self, more: &str) {
        let opening = self.opening();
        let contents = self.items[..opening].iter_mut().filter_map(Item::content);
        let all = [&mut self.apart]
            .into_iter()
            .chain(contents)
            .flat_map(texts);
        match all.filter(|text| !text.is_empty()).last() {
            Some(text) => text.extend(["\n\n", more]),
            None => self.set(more),
        }
    }

    fn replace(&mut self, from: &str, to: &str) -> Option<()> {
        let contents = self.items.iter_mut().filter_map(Item::content);
        let all = [&mut self.apart]
            .into_iter()
            .chain(contents)
            .flat_map(texts);
        let mut found = None;
        for text in all.filter(|text| text.contains(from)) {
            (*text, found) = (text.replace(from, to), Some(()));
        }
        found
    }
}

/// The texts of a content, which is a string or a list of parts.
fn texts(content: &mut Value) -> Vec<&mut String> {
    match content {
        Value::String(text) => vec![text],
        Value::Array(parts) => (parts.iter_mut().filter_map(|part| part.get_mut("text")))
            .flat_map(texts)
            .collect(),
        _ => Vec::new(),
    }
}

/// Keeps the old content's mark for the prompt cache, without which the candidate would cost more.
fn in_place_of(content: &Value, text: &str) -> Value {
    let mut parts = content.as_array().into_iter().flatten();
    match parts.find_map(|part| part.get("cache_control")) {
        Some(mark) => json!([{"type": "text", "text": text, "cache_control": mark}]),
        None => text.into(),
    }
}
