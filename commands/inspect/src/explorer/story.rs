//! An event's text, as the page's script reads it. `script/types.js` mirrors these types.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use reenact_analysis::broken_by;
use reenact_events::Event;
use reenact_judges::Grade;
use reenact_records::{FactCounts, Outcome, Score, Study, TrialRow};
use reenact_runfolder::Shown;
use serde::Serialize;

use crate::explain::{BeforeAfter, Cause};

/// The most characters of a question, an answer or an explanation that a page holds.
const MAX_TEXT_CHARS: usize = 20_000;
/// The most characters of a tool call's arguments, and of its result.
const MAX_TOOL_CHARS: usize = 2_000;
/// The most retrieved chunks that a page lists for a trial, and the most missing relevant ones.
const MAX_CHUNKS: usize = 20;

/// The start of a text, with the places in it that state facts.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Excerpt {
    pub text: String,
    /// How many characters were cut.
    #[serde(skip_serializing_if = "Option::is_none")]
    more: Option<usize>,
    /// The start, end and fact of each mark. Offsets are in UTF-16 units, as JavaScript counts.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    marks: Vec<[usize; 3]>,
}

impl Excerpt {
    /// An excerpt with no marks.
    pub fn of(text: &str) -> Self {
        Self::cut(text, MAX_TEXT_CHARS)
    }

    /// An excerpt of a tool call's arguments or result.
    pub fn of_tool(text: &str) -> Self {
        Self::cut(text, MAX_TOOL_CHARS)
    }

    /// `places` has, for each fact, the bytes of `text` that state it.
    pub fn marked(text: &str, places: &[Vec<Range<usize>>]) -> Self {
        let mut excerpt = Self::of(text);
        let kept = excerpt.text.len();
        let mut units = Vec::with_capacity(kept + 1);
        let mut count = 0;
        for character in excerpt.text.chars() {
            units.extend(std::iter::repeat_n(count, character.len_utf8()));
            count += character.len_utf16();
        }
        units.push(count);
        for (fact, places) in places.iter().enumerate() {
            let shown = places.iter().filter(|bytes| bytes.start < kept);
            let marks = shown.map(|bytes| [units[bytes.start], units[bytes.end.min(kept)], fact]);
            excerpt.marks.extend(marks);
        }
        excerpt.marks.sort_unstable();
        excerpt
    }

    pub fn cut(text: &str, limit: usize) -> Self {
        let end = text.char_indices().nth(limit).map(|(at, _)| at);
        Self {
            text: text[..end.unwrap_or(text.len())].to_owned(),
            more: end.map(|end| text[end..].chars().count()),
            marks: Vec::new(),
        }
    }
}

/// All that is shown of an event once it is opened.
#[derive(Clone, Debug, Serialize)]
pub struct Story {
    /// The question, without any evidence that its message holds.
    pub question: Excerpt,
    /// How many turns the user had before the question.
    pub earlier: usize,
    /// The right answer, where it is known.
    pub expected: Option<Excerpt>,
    /// The logged answer, unless it is the first arm's own.
    pub logged: Option<Excerpt>,
    /// The tool calls that led to the logged answer.
    pub logged_calls: Vec<Call>,
    /// The facts that marks refer to, or `None` if marks would not agree with the stored scores.
    pub facts: Option<Vec<Fact>>,
    pub results: Vec<Excerpt>,
    pub trials: Vec<Trial>,
}

/// Something that an answer should state.
#[derive(Clone, Debug, Serialize)]
pub struct Fact {
    #[serde(rename = "type")]
    pub kind: &'static str,
    pub text: String,
}

#[derive(Clone, Debug, Serialize)]
pub struct Call {
    pub name: String,
    pub arguments: Excerpt,
    /// An index into [`Story::results`].
    pub result: Option<usize>,
    /// Whether the result is an error.
    pub failed: bool,
}

/// The top of what a pipeline retrieved.
#[derive(Clone, Debug, Serialize)]
pub struct Ranking {
    top: Vec<Chunk>,
    total: usize,
    /// The first of the relevant ids that are nowhere in the ranking.
    lacking: Vec<String>,
    total_lacking: usize,
}

#[derive(Clone, Debug, Serialize)]
struct Chunk {
    id: String,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    labels: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    relevant: bool,
}

impl Ranking {
    /// What `own` retrieved. Relevance comes from `first`, the first arm's event, or else from
    /// `own`.
    pub fn of(own: &Event, first: &Event) -> Option<Self> {
        let retrieved = own.retrieved.as_ref()?;
        let grades = first.relevant.as_ref().or(own.relevant.as_ref());
        let grades = grades.into_iter().flatten().filter(|grade| *grade.1 > 0.0);
        let mut relevant: BTreeSet<&String> = grades.map(|(id, _)| id).collect();
        let top = retrieved.iter().take(MAX_CHUNKS).map(|chunk| Chunk {
            id: chunk.id.clone(),
            labels: chunk.labels.clone(),
            relevant: relevant.contains(&chunk.id),
        });
        let top = top.collect();
        for chunk in retrieved {
            relevant.remove(&chunk.id);
        }
        Some(Self {
            top,
            total: retrieved.len(),
            total_lacking: relevant.len(),
            lacking: relevant.into_iter().take(MAX_CHUNKS).cloned().collect(),
        })
    }
}

/// What a judge said in one call.
#[derive(Clone, Debug, Serialize)]
pub struct Verdict {
    pub judge: String,
    /// Where the judge was shown the trial's answer.
    pub shown: Shown,
    pub score: Score,
    pub explanation: Option<Excerpt>,
    /// A support judge's claims, each with whether the evidence supports it.
    pub claims: Vec<(Excerpt, bool)>,
}

/// Why one answer lost.
#[derive(Clone, Debug, Serialize)]
pub struct Diagnosis {
    pub grades: Option<BeforeAfter<Grade>>,
    pub causes: Vec<QuotedCause>,
    pub reason: Option<Reason>,
}

#[derive(Clone, Debug, Serialize)]
pub struct QuotedCause {
    #[serde(flatten)]
    pub cause: Cause,
    /// For a vanished line, the lines as they were logged.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub lines: Vec<Excerpt>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Reason {
    pub judge: String,
    pub shown: Shown,
    pub text: Excerpt,
}

/// A trial's row, and the text behind it.
#[derive(Clone, Debug, Serialize)]
pub struct Trial {
    pub arm: String,
    pub repeat: u32,
    pub model: String,
    mishap: Option<String>,
    stages: Vec<String>,
    scores: BTreeMap<String, Score>,
    /// It is `None` if a call failed.
    pub answer: Option<Excerpt>,
    /// The indexes in [`Story::facts`] of the facts that the answer lacks.
    pub missed: Vec<usize>,
    pub calls: Vec<Call>,
    /// What its pipeline retrieved, where that is logged.
    pub retrieved: Option<Ranking>,
    /// What each judge said of it.
    pub verdicts: Vec<Verdict>,
    pub breaches: Vec<String>,
    /// Why it lost, if it is its event's worst repeat.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diagnosis: Option<Diagnosis>,
}

impl Trial {
    /// What the row itself says, with no text yet.
    pub fn of(study: &Study, row: &TrialRow) -> Self {
        Self {
            arm: row.arm.clone(),
            repeat: row.repeat,
            model: row.served_model.as_ref().unwrap_or(&row.model).clone(),
            mishap: mishap(&row.outcome),
            stages: stages(&row.facts),
            scores: row.scores.clone(),
            answer: None,
            missed: Vec::new(),
            calls: Vec::new(),
            retrieved: None,
            verdicts: Vec::new(),
            breaches: broken_by(study, row),
            diagnosis: None,
        }
    }
}

fn mishap(outcome: &Outcome) -> Option<String> {
    match outcome {
        Outcome::Answered | Outcome::Called => None,
        Outcome::Refused => Some("The model refused.".to_owned()),
        Outcome::CutOff => Some("Cut off at a token limit.".to_owned()),
        Outcome::ToolLoop => Some("Still calling tools at the limit of steps.".to_owned()),
        Outcome::Failed(reason) => Some(format!("No answer, so unscored: {reason}.")),
    }
}

fn stages(facts: &FactCounts) -> Vec<String> {
    let stages = [
        (facts.unavailable, "unavailable"),
        (facts.not_fetched, "not fetched"),
        (facts.not_used, "shown but not used"),
    ];
    let lost = stages.into_iter().filter(|(count, _)| *count > 0);
    lost.map(|(count, stage)| format!("{count} {stage}"))
        .collect()
}

#[cfg(test)]
mod tests {

    use super::*;

    #[test]
    fn marks_count_as_a_script_does_and_end_at_the_cut() {
        let text = format!("é😀 $5 {} $7 $9", "x".repeat(MAX_TEXT_CHARS - 8));
        let place = |words: &str| text.find(words).map(|at| at..at + 2).into_iter().collect();
        let excerpt = Excerpt::marked(&text, &[place("$7"), place("$5"), place("$9")]);
        let straddling = [MAX_TEXT_CHARS, MAX_TEXT_CHARS + 1, 0];
        assert_eq!(excerpt.marks, [[4, 6, 1], straddling]);
        assert_eq!(excerpt.more, Some(4));
    }
}
