//! Two events with one id, read side by side. Nothing here depends on which is the baseline's.

use std::collections::HashSet;

use reenact_events::{Event, INPUT_HASH, seeded};
use reenact_variants::{Origin, Passage, logged_evidence, question};
use reenact_wire::Text;
use regex::Regex;

use crate::resolve::judge::expected_text;

/// A shorter line of a chunk could appear in a prompt by chance.
const SHORTEST_DISTINCT_LINE: usize = 10;

/// How well the two events' user messages match.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum QuestionMatch {
    Same,
    /// The same question, with different text around it.
    Reworded,
    OtherQuestion,
}

/// The question that two matching events were asked.
pub struct PairQuestion {
    pub likeness: QuestionMatch,
    /// What their user messages share.
    pub question: Text,
    /// Both user messages, if they may hold retrieved text that no pattern marks.
    pub unmarked: Option<[Text; 2]>,
}

impl PairQuestion {
    pub fn of(events: [&Event; 2], pattern: Option<&Regex>) -> Self {
        let mut texts = events.map(|event| question(event, pattern));
        // A search may be logged with no messages.
        if let Some(blank) = texts.iter().position(|text| text.is_empty()) {
            texts[blank] = texts[1 - blank].clone();
        }
        let [one, other] = [&*texts[0], &*texts[1]];
        let may_hold_evidence =
            pattern.is_none() && texts.iter().any(|text| text.trim().contains('\n'));
        let likeness = if words(one).eq(words(other)) {
            QuestionMatch::Same
        } else if has_same_input(events)
            || extends(one, other)
            || (may_hold_evidence && may_ask_the_same(one, other))
        {
            QuestionMatch::Reworded
        } else {
            QuestionMatch::OtherQuestion
        };
        Self {
            likeness,
            question: shared(one, other),
            unmarked: (may_hold_evidence || likeness == QuestionMatch::Reworded).then_some(texts),
        }
    }

    /// The text whose facts an answer gets no credit for repeating.
    pub fn given(&self) -> &str {
        match self.unmarked {
            Some(_) => "",
            None => &self.question,
        }
    }

    /// The texts in one side's `retrieved`, if none of them is in its messages. Otherwise the
    /// messages are the better record of what the model saw.
    pub fn unsent_chunks(&self, event: &Event, side: usize, pattern: Option<&Regex>) -> Vec<Text> {
        let chunks = event.retrieved.iter().flatten();
        let texts: Vec<&str> = chunks.filter_map(|chunk| chunk.text.as_deref()).collect();
        if texts.is_empty() {
            return Vec::new();
        }
        let passages = logged_evidence(event, pattern).into_iter();
        let unmarked = self.unmarked.as_ref().map(|texts| texts[side].clone());
        let sent: Vec<Text> = passages
            .map(|passage| passage.text)
            .chain(unmarked)
            .collect();
        let lines = texts.iter().flat_map(|text| text.lines()).map(str::trim);
        let mut lines = lines.filter(|line| line.len() >= SHORTEST_DISTINCT_LINE);
        match lines.any(|line| sent.iter().any(|text| text.contains(line))) {
            true => Vec::new(),
            false => texts.into_iter().map(Text::from).collect(),
        }
    }

    /// The evidence of both pipelines as a judge reads it, with each passage once.
    pub fn evidence_for_judges(&self, events: [&Event; 2], pattern: Option<&Regex>) -> String {
        let mut sides = events.map(|event| logged_evidence(event, pattern));
        for (passages, text) in sides.iter_mut().zip(self.unmarked.iter().flatten()) {
            passages.extend((self.likeness == QuestionMatch::Reworded).then(|| Passage {
                source: Origin::Retrieved,
                text: text.clone(),
            }));
        }
        for (side, passages) in sides.iter_mut().enumerate() {
            let chunks = self.unsent_chunks(events[side], side, pattern);
            passages.extend(chunks.into_iter().map(|text| Passage {
                source: Origin::Retrieved,
                text,
            }));
        }
        // Which side's evidence comes first is random for each event.
        sides.sort_by_cached_key(|passages| {
            let texts = passages.iter().map(|passage| &*passage.text);
            seeded(0, &texts.chain([&*events[0].id]).collect::<Vec<_>>())
        });
        let mut seen = HashSet::new();
        let passages = sides
            .iter()
            .flatten()
            .filter(|passage| seen.insert(&*passage.text));
        write_passages(passages)
    }
}

/// Gives each event the labels, conversation and `expected` text that only the other has.
pub fn share_fields(baseline: &mut Event, candidate: &mut Event) {
    for (key, value) in &candidate.labels {
        (baseline.labels.entry(key.clone())).or_insert_with(|| value.clone());
    }
    for (key, value) in &baseline.labels {
        (candidate.labels.entry(key.clone())).or_insert_with(|| value.clone());
    }
    baseline.answerable = baseline.answerable.or(candidate.answerable);
    if baseline.conversation.is_none() {
        baseline.conversation.clone_from(&candidate.conversation);
    }
    if baseline.expected.is_none() {
        baseline.expected.clone_from(&candidate.expected);
    }
}

/// The two events' `expected` texts, if they differ.
pub fn other_expected(events: [&Event; 2]) -> Option<[String; 2]> {
    let [one, other] = events.map(expected_text);
    let (one, other) = one.zip(other)?;
    (one.split_whitespace().ne(other.split_whitespace())).then_some([one, other])
}

/// An evaluation tool knows a sample's input apart from the prompt that it was put in.
fn has_same_input(events: [&Event; 2]) -> bool {
    let [one, other] = events.map(|event| event.labels.get(INPUT_HASH));
    one.is_some() && one == other
}

fn words(text: &str) -> impl Iterator<Item = String> {
    let words = text.split(|c: char| !c.is_alphanumeric());
    words.filter(|word| !word.is_empty()).map(str::to_lowercase)
}

/// Whether one text is the other with words added.
fn extends(one: &str, other: &str) -> bool {
    let is_within = |shorter, longer| {
        let mut longer = words(longer);
        words(shorter).all(|word| longer.any(|other| other == word))
    };
    is_within(one, other) || is_within(other, one)
}

/// Whether two messages of several lines may ask the same thing: they share their first or last
/// line with a question mark, or one of them has no such line.
fn may_ask_the_same(one: &str, other: &str) -> bool {
    fn asking(text: &str) -> Option<[&str; 2]> {
        let mut lines = text.lines().filter(|line| line.contains(['?', '？', '؟']));
        let first = lines.next()?;
        Some([first, lines.next_back().unwrap_or(first)])
    }
    asking(one).zip(asking(other)).is_none_or(|(ours, theirs)| {
        (ours.iter()).any(|line| theirs.iter().any(|other| extends(line, other)))
    })
}

/// The lines that both texts have, or the shorter text if there is none.
fn shared(one: &str, other: &str) -> Text {
    let mut both = [one, other];
    both.sort_by_key(|text| (text.len(), *text));
    let in_longer: HashSet<&str> = both[1].lines().map(str::trim).collect();
    let lines = both[0]
        .lines()
        .filter(|line| in_longer.contains(line.trim()));
    let common = lines.collect::<Vec<_>>().join("\n");
    match common.trim().is_empty() || words(one).eq(words(other)) {
        true => both[0].into(),
        false => common.into(),
    }
}

/// Writes each passage under the name of its source.
pub fn write_passages<'a>(passages: impl Iterator<Item = &'a Passage>) -> String {
    passages
        .map(|passage| format!("[{}]\n{}", passage.source, passage.text))
        .collect::<Vec<_>>()
        .join("\n\n")
}

#[cfg(test)]
mod tests {

    use serde_json::json;

    use super::*;

    fn event(system: &str, user: &str) -> Event {
        let line = json!({"id": "e", "messages": [
            {"role": "system", "content": system},
            {"role": "user", "content": user},
            {"role": "assistant", "content": "Yes."},
        ]});
        Event::parse(line.to_string().as_bytes()).unwrap()
    }

    #[test]
    fn other_context_is_not_another_question() {
        use QuestionMatch::*;
        for (one, other, likeness) in [
            ("What does B-7 cost?", "what does  B-7 cost ?", Same),
            ("What does B-7 cost?", "What does B-8 cost?", OtherQuestion),
            ("SKU: B-7. Is it in?", "Is it in?", Reworded),
            (
                "Stock: 4\nIs B-7 in?",
                "Depot: Leeds\nQ: Is B-7 in?",
                Reworded,
            ),
            (
                "Stock: 4\nIs B-7 in?",
                "Stock: 4\nIs B-8 in?",
                OtherQuestion,
            ),
        ] {
            let (one, other) = (event("s", one), event("s", other));
            assert_eq!(PairQuestion::of([&one, &other], None).likeness, likeness);
            assert_eq!(PairQuestion::of([&other, &one], None).likeness, likeness);
        }
    }

    #[test]
    fn a_judge_reads_the_same_whichever_is_the_baseline() {
        let one = event("Old rules", "Stock: 4\nIs B-7 in?");
        let other = event("New rules", "Depot: Leeds\nIs B-7 in?");
        let read = |events| {
            let asked = PairQuestion::of(events, None);
            (asked.evidence_for_judges(events, None), asked.question)
        };
        let (evidence, question) = read([&one, &other]);
        assert_eq!(&*question, "Is B-7 in?");
        for part in ["Old rules", "New rules", "Stock: 4", "Depot: Leeds"] {
            assert!(evidence.contains(part), "{evidence}");
        }
        assert_eq!(read([&other, &one]), (evidence, question));
    }
}
