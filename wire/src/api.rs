//! The names of the APIs.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A wire format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub enum Api {
    /// Anthropic Messages.
    #[serde(rename = "anthropic")]
    Anthropic,
    /// OpenAI Chat Completions, and the servers that copy it.
    #[serde(rename = "openai-chat")]
    OpenAiChat,
    /// OpenAI Responses.
    #[serde(rename = "openai-responses")]
    OpenAiResponses,
    /// Gemini's `generateContent`.
    #[serde(rename = "gemini")]
    Gemini,
    /// Amazon Bedrock's Converse.
    #[serde(rename = "bedrock")]
    Bedrock,
    /// Gemini on Vertex AI.
    #[serde(rename = "vertex-gemini")]
    VertexGemini,
    /// Anthropic Messages on Vertex AI.
    #[serde(rename = "vertex-anthropic")]
    VertexAnthropic,
}
