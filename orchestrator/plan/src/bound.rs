//! Whether the cost of a call has a bound.

use reenact_wire::{Block, Media, Message, Params};

use crate::resolve::model::Model;

/// The images and files in these messages and in their tool results.
pub fn media_in(messages: &[Message]) -> impl Iterator<Item = &Media> {
    let blocks = messages.iter().flat_map(|message| &message.content);
    blocks.flat_map(|block| match block {
        Block::Media(media) => std::slice::from_ref(media),
        Block::ToolResult(result) => &result.media,
        _ => &[],
    })
}

pub fn is_linked(media: &Media) -> bool {
    !media.url.starts_with("data:")
}

/// Explains why a call with these messages could cost any amount, and how to fix that.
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
        && messages
            .iter()
            .flat_map(|list| media_in(list))
            .any(is_linked)
    {
        Some(format!(
            "a linked image or file can fill the context window of `{name}`, and a budget needs to \
             know its size; add `context_tokens` under [models.{name:?}]"
        ))
    } else {
        None
    }
}
