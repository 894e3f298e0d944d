//! Gemini, Bedrock and Vertex. Every key here is made up, and every address is the mock's.

mod failures;
#[cfg(unix)]
mod keys;
mod python_peers;
mod settings;
mod swaps;

use reenact_wire::{Api, Block, Reasoning};
use serde_json::{Value, json};

use crate::harness::{Call, Response, faithful};

const CLOUDS: [Api; 4] = [
    Api::Gemini,
    Api::Bedrock,
    Api::VertexGemini,
    Api::VertexAnthropic,
];
const SIGNATURE: &str = "c2lnbmVk";

/// The provider `cloud`, and these models on it.
fn on_cloud(api: Api, models: &[&str]) -> String {
    let place = match api {
        Api::Gemini => "",
        Api::Bedrock => "region = 'us-east-1'",
        _ => "project = 'shop'\nregion = 'us-east5'",
    };
    let models = models
        .iter()
        .map(|name| format!("models.{name}.provider = 'cloud'\n"));
    format!(
        "{}[providers.cloud]\napi = '{api}'\n{place}\n",
        models.collect::<String>()
    )
}

/// Signed thinking, as this API writes it.
fn thinking(api: Api) -> Value {
    match api.format() {
        Api::Gemini => json!({"text": "Hmm.", "thought": true}),
        Api::Bedrock => {
            json!({"reasoningContent": {"reasoningText": {"text": "Hmm.", "signature": SIGNATURE}}})
        }
        _ => json!({"type": "thinking", "thinking": "Hmm.", "signature": SIGNATURE}),
    }
}

/// Like `faithful`, but on a cloud it thinks first, and signs.
fn thoughtful(call: &Call) -> Response {
    faithful(call).with(|reply| {
        let (api, content) = (call.api.format(), &mut reply.message.content);
        if let (Api::Gemini, Some(Block::ToolCall(own))) = (api, content.first_mut()) {
            own.extra = Some(json!({"google": {"thought_signature": SIGNATURE}}));
        }
        if CLOUDS.contains(&call.api) {
            content.insert(
                0,
                Block::Reasoning(Reasoning {
                    api,
                    raw: thinking(api),
                }),
            );
        }
    })
}
