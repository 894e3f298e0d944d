//! Thinking that a server leaves in the text of a reply.

use serde::de::IgnoredAny;

use crate::{Api, Block, Reasoning};

/// What opens and closes thinking, in the chat templates of open models.
const TAGS: [(&str, &str); 5] = [
    ("<think>", "</think>"),
    ("<seed:think>", "</seed:think>"),
    ("[THINK]", "[/THINK]"),
    ("◁think▷", "◁/think▷"),
    ("<|channel|>analysis", "<|channel|>final<|message|>"),
];

/// Turns such text into reasoning, kept as a string.
pub(crate) fn split_thinking(content: &mut Vec<Block>, api: Api) {
    let blocks = std::mem::take(content).into_iter();
    for block in blocks {
        let Block::Text(text) = &block else {
            content.push(block);
            continue;
        };
        let Some((before, answer, after)) = split(text) else {
            content.push(block);
            continue;
        };
        let thinking = |raw: &str| {
            let raw = (!raw.is_empty()).then(|| raw.into())?;
            Some(Block::Reasoning(Reasoning { api, raw }))
        };
        let answer = (!answer.is_empty()).then(|| Block::Text(answer.into()));
        content.extend(
            [thinking(before), answer, thinking(after)]
                .into_iter()
                .flatten(),
        );
    }
}

/// The thinking before the answer, the answer, and thinking that was never closed. A template may
/// put the opening tag in the prompt, so a closing tag needs none.
fn split(text: &str) -> Option<(&str, &str, &str)> {
    let (open, close) = (TAGS.into_iter())
        .find(|(open, close)| tags(text, open).chain(tags(text, close)).next().is_some())?;
    // A judge may quote a tag inside its JSON.
    if serde_json::from_str::<IgnoredAny>(text).is_ok() {
        return None;
    }
    let rest = tags(text, close)
        .last()
        .map_or(text, |at| text[at + close.len()..].trim_start());
    let end = tags(rest, open).next().unwrap_or(rest.len());
    Some((
        &text[..text.len() - rest.len()],
        rest[..end].trim_end(),
        &rest[end..],
    ))
}

/// Where the text has this tag. One in backticks is being talked about.
fn tags<'a>(text: &'a str, tag: &'a str) -> impl Iterator<Item = usize> {
    let places = text.match_indices(tag).map(|(at, _)| at);
    places.filter(|&at| !(text[..at].ends_with('`') && text[at + tag.len()..].starts_with('`')))
}

#[cfg(test)]
mod tests {
    use super::split;

    #[test]
    fn only_what_is_outside_the_thinking_is_the_answer() {
        for (text, answer) in [
            ("<think>$40</think>\nNo idea.", "No idea."),
            ("$40</think>No idea.", "No idea."),
            ("Okay.\n<think>$40", "Okay."),
            ("<think>$40", ""),
            (
                "<think>$40</think>Hm.<think>$41</think> No idea.",
                "No idea.",
            ),
            ("[THINK]$40[/THINK]No idea.", "No idea."),
            (
                "<|channel|>analysis<|message|>$40<|end|><|channel|>final<|message|>No.",
                "No.",
            ),
            (
                r#"{"verdict":"tie"}</think>{"verdict":"A"}"#,
                r#"{"verdict":"A"}"#,
            ),
        ] {
            assert_eq!(split(text).map(|parts| parts.1), Some(answer), "{text}");
        }
        for text in [
            "It is $40.",
            "Close it with `</think>`.",
            r#"{"why":"B has </think>"}"#,
        ] {
            assert_eq!(split(text), None, "{text}");
        }
    }
}
