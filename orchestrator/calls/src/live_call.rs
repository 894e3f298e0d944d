//! One call to a live tool.

use std::sync::Arc;

use reenact_cache::{Draw, Entry, Key, KeyParts};
use reenact_plan::LiveService;
use reenact_providers::live::LiveResult;
use reenact_runfolder::Label;
use serde_json::{Map, Value, json};

use crate::call::CallError;

/// The name of the API in a live call's key.
pub const LIVE_API: &str = "live";

/// One tool call to make.
pub struct LiveCall<'a> {
    pub service: &'a Arc<LiveService>,
    pub tool: &'a str,
    /// These are canonical, so that the result cannot depend on which spelling was sent first.
    pub arguments: Map<String, Value>,
    pub label: Label<'a>,
}

/// A live call with its cache key, and the parts of that key.
pub struct Keyed<'a> {
    pub request: LiveCall<'a>,
    pub endpoint: String,
    pub draw: Draw,
    pub body: String,
    pub key: Key,
}

impl<'a> Keyed<'a> {
    pub fn new(request: LiveCall<'a>, fresh: Option<&str>) -> Self {
        let endpoint = request.service.identity();
        let version = request.service.settings.version.clone();
        let draw = Draw::Live { version };
        let body = json!({"tool": request.tool, "arguments": request.arguments}).to_string();
        let key = Key::new(KeyParts {
            api: LIVE_API,
            endpoint: &endpoint,
            body: body.as_bytes(),
            draw: &draw,
            fresh,
        });
        Self {
            request,
            endpoint,
            draw,
            body,
            key,
        }
    }
}

pub fn read_result(entry: &Entry) -> Result<LiveResult, CallError> {
    serde_json::from_str(&entry.body)
        .map_err(|_| CallError::Failed("the stored live result cannot be read".into()))
}
