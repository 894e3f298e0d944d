//! A guess at which of a record's paths hold its question and its answer.

use serde_json::Value;

use super::paths::{Holds, paths};

/// The words that name each side of a turn, best first.
#[rustfmt::skip]
const QUESTIONS: &[&str] = &["question", "query", "ask", "prompt", "input", "request", "req", "user", "q"];
#[rustfmt::skip]
const ANSWERS: &[&str] = &[
    "answer", "reply", "completion", "output", "response", "resp", "res", "assistant", "result", "a",
];
const TEXTS: &[&str] = &["text", "content", "message", "body", "value"];
/// A key that ends in one of these words describes the call.
#[rustfmt::skip]
const DETAILS: &[&str] = &[
    "agent", "at", "code", "cost", "count", "created", "date", "email", "format", "hash", "id", "ids",
    "key", "lang", "language", "latency", "length", "level", "model", "ms", "name", "reason", "role",
    "score", "status", "time", "timestamp", "tokens", "ts", "type", "url", "uuid", "version",
];
/// A path with one of these words holds something other than the question or the answer.
#[rustfmt::skip]
const OTHER_TEXTS: &[&str] = &[
    "context", "correct", "documents", "error", "expected", "gold", "headers", "history", "instructions",
    "preamble", "reference", "sources", "sys", "system", "template", "tools", "usage",
];

/// The paths for `--map` to start from. A path is unknown unless one alone fits best.
#[derive(Default)]
pub(super) struct Suggestion {
    question: Option<(String, Holds)>,
    answer: Option<String>,
}

impl Suggestion {
    pub fn of(record: &Value) -> Self {
        let all: Vec<Candidate> = paths(record)
            .into_iter()
            .filter_map(Candidate::new)
            .collect();
        let mut question = best(&all, |path| match path.holds {
            Holds::Messages if !path.has_any(ANSWERS) => Some(0),
            Holds::Number => None,
            _ => path.rank(QUESTIONS, ANSWERS),
        });
        let mut answer =
            best(&all, |path| path.rank(ANSWERS, QUESTIONS)).filter(|&at| Some(at) != question);
        // Of just two texts, one names the other.
        if all.len() == 2
            && all
                .iter()
                .all(|path| matches!(path.holds, Holds::Sentence | Holds::Word))
        {
            (question, answer) = (
                question.or(answer.map(|at| 1 - at)),
                answer.or(question.map(|at| 1 - at)),
            );
        }
        Self {
            question: question.map(|at| (all[at].path.clone(), all[at].holds)),
            answer: answer.map(|at| all[at].path.clone()),
        }
    }

    /// How many of the two paths it needs no placeholder for.
    pub fn known(&self) -> usize {
        match (&self.question, &self.answer) {
            (Some((_, Holds::Messages)), _) => 2,
            (question, answer) => usize::from(question.is_some()) + usize::from(answer.is_some()),
        }
    }

    pub fn rules(&self) -> Vec<String> {
        let question = match (&self.question, &self.answer) {
            (Some((path, Holds::Messages)), None) => return vec![format!("messages={path}")],
            (Some((path, _)), _) => path,
            (None, _) => "<PATH-OF-THE-QUESTION>",
        };
        let answer = self.answer.as_deref().unwrap_or("<PATH-OF-THE-ANSWER>");
        vec![format!("question={question}"), format!("answer={answer}")]
    }
}

/// The index of the only candidate with the lowest rank.
fn best(all: &[Candidate], rank: impl Fn(&Candidate) -> Option<usize>) -> Option<usize> {
    let lowest = all.iter().filter_map(&rank).min()?;
    let mut best = (0..all.len()).filter(|&at| rank(&all[at]) == Some(lowest));
    best.next().filter(|_| best.next().is_none())
}

struct Candidate {
    path: String,
    holds: Holds,
    words: Vec<String>,
}

impl Candidate {
    fn new((path, holds): (String, Holds)) -> Option<Self> {
        let words = words(&path);
        let is_detail = DETAILS.contains(&&**words.last()?);
        let candidate = Self { path, holds, words };
        (holds != Holds::Other && !is_detail && !candidate.has_any(OTHER_TEXTS))
            .then_some(candidate)
    }

    fn has_any(&self, names: &[&str]) -> bool {
        self.words.iter().any(|word| names.contains(&&**word))
    }

    /// A path that ends in one of a side's names is best, then a text under such a name.
    fn rank(&self, side: &[&str], other: &[&str]) -> Option<usize> {
        let last = self.words.last()?;
        let is_within = self.has_any(side) && !self.has_any(other);
        match side.iter().position(|name| name == last) {
            // One word under `user` is a user's name.
            Some(_) if last == "user" && self.holds != Holds::Sentence => None,
            Some(at) if is_within => Some(1 + at),
            Some(at) => Some(1 + side.len() + at),
            None if !is_within || self.holds == Holds::Number => None,
            None if TEXTS.contains(&&**last) => Some(1 + side.len()),
            None => (self.holds != Holds::Word).then_some(1 + 2 * side.len()),
        }
    }
}

/// The words of a path whose keys are in snake or camel case.
fn words(path: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut is_after_lower = false;
    for letter in path.chars() {
        if letter.is_uppercase() && is_after_lower {
            spaced.push(' ');
        }
        is_after_lower = letter.is_lowercase();
        spaced.push(if letter.is_alphanumeric() {
            letter
        } else {
            ' '
        });
    }
    spaced.split_whitespace().map(str::to_lowercase).collect()
}
