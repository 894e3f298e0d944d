//! The most that a call can cost.

use reenact_wire::{Block, Media, MediaKind, Message, Params, Request, Surcharges, output_cap};

use super::Money;
use crate::plan::Model;

/// What providers add to a prompt, such as their instructions for using tools.
const HIDDEN_INPUT_TOKENS: u64 = 600;
/// Providers scale an image down, and none bills more than this for one.
const IMAGE_TOKENS: u64 = 50_000;
/// For a file inside the request, to a model whose context window is unknown.
const FILE_TOKENS: u64 = 200_000;

/// The images and files in these messages and in their tool results.
pub fn media_in(messages: &[Message]) -> impl Iterator<Item = &Media> {
    let blocks = messages.iter().flat_map(|message| &message.content);
    blocks.flat_map(|block| match block {
        Block::Media(media) => std::slice::from_ref(media),
        Block::ToolResult(result) => &result.media,
        _ => &[],
    })
}

fn is_linked(media: &Media) -> bool {
    !media.url.starts_with("data:")
}

/// Why no budget can hold a call with these messages, and the fix.
pub fn why_unbounded(model: &Model, params: &Params, messages: &[&[Message]]) -> Option<String> {
    let name = &model.name;
    if !model.is_paid() {
        None
    } else if model.most_output(params).is_none() && model.budget_cap().is_none() {
        Some(format!(
            "a budget needs a cap on the replies of `{name}`, and its `drop_params` removes that; \
             take the cap out of the list, or name a known `base_model`"
        ))
    } else if model.context_tokens.is_none()
        && messages.iter().flat_map(|it| media_in(it)).any(is_linked)
    {
        Some(format!(
            "a linked image or file can fill the context window of `{name}`, and a budget needs to \
             know its size; add `context_tokens` under [models.{name:?}]"
        ))
    } else {
        None
    }
}

/// For a body of so many bytes, sent with this `cap` if its settings have none. No tokenizer makes
/// more than one token of a byte. The plan refuses a budget with an unknown price.
pub fn worst_case(model: &Model, request: &Request, bytes: usize, cap: Option<u64>) -> Money {
    let Some(price) = &model.price else {
        return Money::default();
    };
    let is_plain = request.tools.is_empty() && request.output.is_none();
    let text = bytes as u64 + if is_plain { 0 } else { HIDDEN_INPUT_TOKENS };
    let media = media_in(&request.messages).map(|media| match media.kind {
        MediaKind::Image if !is_linked(media) => IMAGE_TOKENS,
        _ => model.context_tokens.unwrap_or(FILE_TOKENS),
    });
    let input = match media.fold(0, u64::saturating_add) {
        0 => text,
        media => (text.saturating_add(media)).min(model.context_tokens.unwrap_or(u64::MAX)),
    };
    let sent_cap = cap.or(output_cap(&request.params, &model.dialect));
    let output = sent_cap.or(model.output_limit()).or(model.budget_cap());
    let surcharges = Surcharges {
        // The request cannot show whether the project has it by default.
        priority: true,
        ..Surcharges::asked_in(&request.params)
    };
    Money::from_usd(price.worst_case(input, output.unwrap_or_default()) * price.factor(surcharges))
}
