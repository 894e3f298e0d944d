//! The most that a call can cost.

use reenact_plan::{Model, is_linked, media_in};
use reenact_runfolder::Money;
use reenact_wire::{MediaKind, Request, Surcharges, output_cap, thinking_budget};

/// What providers add to a prompt, such as their instructions for using tools.
const HIDDEN_INPUT_TOKENS: u64 = 600;
/// Providers scale an image down, and none bills more than this for one.
const IMAGE_TOKENS: u64 = 50_000;
/// For a file inside the request, to a model whose context window is unknown.
const FILE_TOKENS: u64 = 200_000;

/// The most that a body of `bytes` can cost, with `cap` sent if its settings have none. No
/// tokenizer makes more than one token per byte. Planning refuses a budget with an unknown price.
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
    let thinking = thinking_budget(&request.params, &model.dialect);
    let output = output.unwrap_or_default();
    let most = output.max(model.output_limit().unwrap_or(u64::MAX));
    let output = output.saturating_add(thinking).min(most);
    let surcharges = Surcharges {
        // The provider's project may use priority pricing by default, which a request cannot show.
        priority: true,
        ..Surcharges::asked_in(&request.params)
    };
    Money::from_usd(price.worst_case(input, output) * price.factor(surcharges))
}
