//! Quotes the lines behind a vanished shape, such as `SKU: KX-3` for `SKU: …`.

use std::collections::HashSet;

use reenact_events::Event;
use reenact_wire::{Message, Role};

use super::story::Excerpt;

/// What stands for a value in a shape.
const MASK: char = '…';
const MOST_LINES: usize = 5;
const LINE_CHARS: usize = 300;

/// The baseline's first lines of this shape that the candidate lacks. Only the question's message
/// and this turn's tool results are quoted, since a page holds no system prompt or earlier turn.
pub fn vanished_lines(shape: &str, baseline: &Event, candidate: &Event) -> Vec<Excerpt> {
    let given = candidate.prompt().iter().chain(candidate.steps());
    let mut seen: HashSet<String> = given.flat_map(input_lines).collect();
    let question = (baseline.prompt().iter()).rfind(|message| message.role == Role::User);
    let lines = question
        .into_iter()
        .chain(baseline.steps())
        .flat_map(input_lines);
    let lost = lines.filter(|line| has_shape(line, shape) && seen.insert(line.clone()));
    lost.take(MOST_LINES)
        .map(|line| Excerpt::cut(&line, LINE_CHARS))
        .collect()
}

/// The lines that a message gives the model, without bullets and with single spaces.
fn input_lines(message: &Message) -> Vec<String> {
    let own = (message.role != Role::Assistant).then(|| message.text());
    let texts = own
        .iter()
        .chain(message.tool_results().map(|result| &result.text));
    let lines = texts.flat_map(|text| text.lines()).map(|line| {
        let words = line
            .trim()
            .trim_start_matches(['-', '*', '•'])
            .split_whitespace();
        Vec::from_iter(words).join(" ")
    });
    lines.collect()
}

fn has_shape(line: &str, shape: &str) -> bool {
    let mut pieces = shape.split(MASK).map(str::trim);
    let rest = line.strip_prefix(pieces.next().unwrap_or_default());
    let rest =
        rest.and_then(|rest| pieces.try_fold(rest, |rest, piece| Some(rest.split_once(piece)?.1)));
    rest.is_some_and(|rest| rest.is_empty() || shape.ends_with(MASK))
}
