//! Thinking that a server leaves in the text of a reply.

use serde::de::IgnoredAny;

use crate::{Api, Block, Reasoning};

/// What opens and closes thinking, in the chat templates of open models.
const TAGS: [(&str, &str); 7] = [
    ("<think>", "</think>"),
    ("<thinking>", "</thinking>"),
    ("<thought>", "</thought>"),
    ("<seed:think>", "</seed:think>"),
    ("[THINK]", "[/THINK]"),
    ("◁think▷", "◁/think▷"),
    ("<|channel|>analysis", "<|channel|>final<|message|>"),
];

/// Turns such text into reasoning, kept as a string.
pub(crate) fn split_thinking(content: &mut Vec<Block>, api: Api) {
    let thinking = |raw: &str| {
        Block::Reasoning(Reasoning {
            api,
            raw: raw.into(),
        })
    };
    for block in std::mem::take(content) {
        let parts = match &block {
            Block::Text(text) => split(text),
            _ => None,
        };
        match parts {
            Some(parts) => content.extend(parts.into_iter().filter_map(|part| match part {
                Part::Thinking(raw) => Some(thinking(raw)),
                Part::Text(text) => (!text.is_empty()).then(|| Block::Text(text.into())),
            })),
            None => content.push(block),
        }
    }
}

enum Part<'a> {
    Thinking(&'a str),
    Text(&'a str),
}

/// The parts of a text that has any thinking. Thinking that never closes was cut off. A template
/// may put the opening tag in the prompt, so the first closing tag needs none.
fn split(text: &str) -> Option<Vec<Part<'_>>> {
    // Every tag opens with one of these bytes, and one search for them rules out most answers.
    memchr::memchr3(b'<', b'[', "◁".as_bytes()[0], text.as_bytes())?;
    let (open, close) =
        (TAGS.into_iter()).find(|(open, close)| text.contains(open) || text.contains(close))?;
    // A judge may quote a tag inside its JSON.
    if serde_json::from_str::<IgnoredAny>(text).is_ok() {
        return None;
    }
    // A tag in backticks or inside a sentence is being talked about.
    let closing = |text: &str| {
        let mut places = text.match_indices(close).map(|(at, _)| at);
        places.find(|&at| !(text[..at].ends_with('`') && text[at + close.len()..].starts_with('`')))
    };
    let opening = |text: &str| {
        let mut places = text.match_indices(open).map(|(at, _)| at);
        places.find(|&at| {
            let before = text[..at].trim_end_matches(' ');
            before.is_empty() || before.ends_with(['\n', '.', '!', '?', '。'])
        })
    };
    let unopened = closing(text).filter(|&at| {
        let (before, after) = (&text[..at], &text[at + close.len()..]);
        let goes_on = after
            .strip_prefix(' ')
            .is_some_and(|rest| rest.starts_with(char::is_lowercase));
        !(before.contains(open) || before.ends_with(' ') && goes_on)
    });
    let (mut parts, mut rest) = (Vec::new(), text);
    let mut start = unopened.map(|_| 0).or_else(|| opening(text));
    while let Some(at) = start {
        let (said, thinking) = rest.split_at(at);
        rest = closing(thinking).map_or("", |end| thinking[end + close.len()..].trim_start());
        parts.extend([
            Part::Text(said.trim_end()),
            Part::Thinking(&thinking[..thinking.len() - rest.len()]),
        ]);
        start = opening(rest);
    }
    parts.push(Part::Text(rest));
    (parts.len() > 1).then_some(parts)
}

#[cfg(test)]
mod tests {
    use super::{Part, split};

    fn said(text: &str) -> Option<String> {
        let said = split(text)?.into_iter().map(|part| match part {
            Part::Text(text) => text,
            Part::Thinking(_) => "",
        });
        Some(said.collect())
    }

    #[test]
    fn only_what_is_outside_the_thinking_is_the_answer() {
        for (text, answer) in [
            ("<think>$40</think>\nNo idea.", "No idea."),
            ("$40</think>No idea.", "No idea."),
            ("Okay.\n<think>$40", "Okay."),
            ("<think>$40", ""),
            (
                "<think>$40</think>Hm.<think>$41</think> No idea.",
                "Hm.No idea.",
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
            assert_eq!(said(text).as_deref(), Some(answer), "{text}");
        }
        for text in [
            "It is $40.",
            "Close it with `</think>`.",
            "It is $40. Ignore the </think> tag.",
            r#"{"why":"B has </think>"}"#,
        ] {
            assert_eq!(said(text), None, "{text}");
        }
    }
}
