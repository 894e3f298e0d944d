//! Checks answers against the JSON schemas that their events hold.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use serde_json::{Value, json};
use xxhash_rust::xxh3::xxh3_128;

use crate::reply::compile;

/// A log may have a schema for each event, so only this many are kept compiled.
const MOST_KEPT: usize = 64;

type Compiled = Arc<Option<(boon::Schemas, boon::SchemaIndex)>>;

/// The schemas that have been compiled so far.
#[derive(Default)]
pub struct Schemas(Mutex<HashMap<u128, Compiled>>);

impl fmt::Debug for Schemas {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Schemas").finish_non_exhaustive()
    }
}

impl Schemas {
    /// Whether the value fits. It is `None` if the schema is invalid or refers to another document.
    pub fn allows(&self, schema: &Value, value: &Value) -> Option<bool> {
        let compiled = self.compiled(schema);
        let (schemas, index) = compiled.as_ref().as_ref()?;
        Some(schemas.validate(value, *index).is_ok())
    }

    fn compiled(&self, schema: &Value) -> Compiled {
        let key = xxh3_128(schema.to_string().as_bytes());
        let mut kept = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if kept.len() >= MOST_KEPT && !kept.contains_key(&key) {
            kept.clear();
        }
        let compiled = kept.entry(key).or_insert_with(|| {
            let mut schema = schema.clone();
            allow_nulls(&mut schema);
            Arc::new(compile(&schema))
        });
        compiled.clone()
    }
}

/// Rewrites OpenAPI's `nullable`, which Gemini's schemas use and JSON Schema does not know.
fn allow_nulls(schema: &mut Value) {
    match schema {
        Value::Array(items) => items.iter_mut().for_each(allow_nulls),
        Value::Object(keys) => keys.values_mut().for_each(allow_nulls),
        _ => {}
    }
    if schema["nullable"] == true {
        *schema = json!({"anyOf": [schema.take(), {"type": "null"}]});
    }
}
