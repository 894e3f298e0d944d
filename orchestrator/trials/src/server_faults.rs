//! Detects replies that a server's fault or an unchosen limit has spoilt. Their trials go unscored.

use reenact_plan::Model;
use reenact_wire::{
    Block, Params, Reply, Request, Stop, message_chars, output_cap, stated_cap, tool_chars,
};

pub const CALL_AS_TEXT: &str =
    "the server did not parse a tool call; start it with the model's tool parser";
pub const UNCHOSEN_CAP: &str = "cut off at a limit that neither the log nor the experiment sets; set the model's `max_tokens`, or raise its server's limit";
pub const NOTHING_WRITTEN: &str = "the server ended the reply before the model wrote a token";

/// No server's context is smaller, so a lower count has another cause, such as its prompt cache.
const SMALLEST_CONTEXT: u64 = 500;

/// Whether the server seems to have truncated the prompt. It either counted far fewer tokens than
/// any tokenizer would, or counted fewer than usual and just enough to fill a context window.
pub fn is_prompt_cut(request: &Request, reply: &Reply) -> bool {
    let Some(counted) = reply.usage.map(|usage| usage.total_input()) else {
        return false;
    };
    let chars = message_chars(&request.messages) + tool_chars(&request.tools);
    let room = counted
        .checked_next_power_of_two()
        .map(|size| size - counted);
    let is_full = counted > 2000 && room.is_some_and(|room| room <= 8) && counted < chars * 10 / 44;
    is_full || (SMALLEST_CONTEXT..chars / 8).contains(&counted) && counted < words(request) * 4 / 5
}

/// A lower bound on the tokens, since each word takes at least one. Two ideographs count as a word.
fn words(request: &Request) -> u64 {
    let blocks = request.messages.iter().flat_map(|message| &message.content);
    let texts = blocks.filter_map(|block| match block {
        Block::Text(text) => Some(text),
        Block::ToolResult(result) => Some(&result.text),
        _ => None,
    });
    let runs = texts.flat_map(|text| text.split(|letter: char| !letter.is_alphanumeric()));
    let count = |run: &str| {
        (run.chars().filter(|&letter| letter > '\u{2e7f}').count() / 2)
            .max(usize::from(!run.is_empty()))
    };
    runs.map(count).sum::<usize>() as u64
}

/// Whether a text is a call to one of the request's tools, in a form that chat templates use.
pub fn is_call_as_text(request: &Request, text: &str) -> bool {
    const MARKS: [&str; 9] = [
        "<tool_call>",
        "[TOOL_CALLS]",
        "<|python_tag|>",
        "<function=",
        "<invoke name=",
        "<｜tool▁call",
        "<|tool_call",
        "to=functions.",
        "```tool_code",
    ];
    if request.tools.is_empty() {
        return false;
    }
    let has_any = |words: &[&str]| words.iter().any(|word| text.contains(word));
    let is_json = has_any(&["\"name\""]) && has_any(&["\"arguments\"", "\"parameters\""]);
    let start = text.trim_start().trim_start_matches('[');
    request.tools.iter().any(|tool| {
        let is_python = start
            .strip_prefix(&tool.name)
            .is_some_and(|rest| rest.starts_with('('));
        is_python
            || is_json && text.contains(&format!("\"{}\"", tool.name))
            || has_any(&MARKS) && text.contains(&tool.name)
    })
}

/// What ended a reply before the model had finished.
#[derive(PartialEq, Eq)]
pub enum Cut {
    /// A cap from the log or the experiment, or the model's own limit. That is the model's result.
    Chosen,
    /// Reenact's or the server's cap, which is below this limit of the model's.
    Under(u64),
    /// Reenact's or the server's cap, where no higher limit is known.
    Unchosen,
}

/// Some gateways report a plain end for a reply that reached its cap.
pub fn cut(model: &Model, params: &Params, reply: &Reply) -> Option<Cut> {
    let (written, limit) = (reply.usage.map(|usage| usage.output), model.output_limit());
    let is_stated = stated_cap(params).is_some();
    let own_caps = [limit, model.budget_cap()]
        .into_iter()
        .filter(|_| !is_stated);
    let mut caps = own_caps.chain([output_cap(params, &model.dialect)]);
    let is_at_cap = reply.stop == Stop::End && written.is_some() && caps.any(|cap| cap == written);
    // A server may have a lower cap of its own, which is a round number.
    let is_servers = (written.zip(stated_cap(params))).is_some_and(|(written, cap)| {
        written >= 128 && written.is_power_of_two() && written <= cap / 2 && Some(written) != limit
    });
    (reply.stop == Stop::CutOff || is_at_cap).then_some(match limit {
        _ if is_servers => Cut::Unchosen,
        _ if is_stated || model.budget_cap().is_none() => Cut::Chosen,
        Some(limit) if written >= Some(limit) => Cut::Chosen,
        Some(limit) => Cut::Under(limit),
        None => Cut::Unchosen,
    })
}
