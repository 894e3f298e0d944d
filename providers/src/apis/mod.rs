//! All that this crate knows of particular APIs: their batch services, and the models they serve.

mod anthropic;
mod openai;

use reenact_wire::Api;

use crate::batch::service::BatchService;
use crate::known_model;

/// Gives `None` for an API that takes no batches.
pub(crate) fn batch_service(api: Api) -> Option<&'static BatchService> {
    match api {
        Api::Anthropic => Some(&anthropic::BATCHES),
        Api::OpenAiChat | Api::OpenAiResponses => Some(&openai::BATCHES),
        Api::Gemini | Api::Bedrock | Api::VertexGemini | Api::VertexAnthropic => None,
    }
}

/// Whether calls to this API can be sent in batches.
pub fn takes_batches(api: Api) -> bool {
    batch_service(api).is_some()
}

/// The API on which a model's maker serves it with tools, if its name tells.
pub fn default_api(id: &str) -> Option<Api> {
    if id.starts_with("claude-") {
        return Some(Api::Anthropic);
    }
    if id.starts_with("gemini-") {
        return Some(Api::Gemini);
    }
    if id
        .strip_prefix('o')
        .is_some_and(|rest| rest.starts_with(['1', '3', '4']))
        && known_model(id).is_some()
    {
        return Some(Api::OpenAiChat);
    }
    let version = id
        .strip_prefix("gpt-")?
        .split(|c: char| !c.is_ascii_digit() && c != '.')
        .next()?;
    let (major, minor) = version.split_once('.').unwrap_or((version, "0"));
    let version: (u32, u32) = (major.parse().ok()?, minor.parse().ok()?);
    // Azure spells 3.5 as 35.
    let current = version >= (5, 4) && version != (35, 0);
    Some(if current {
        Api::OpenAiResponses
    } else {
        Api::OpenAiChat
    })
}
