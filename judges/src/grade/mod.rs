//! Grades an answer by rules, against the answers that its event accepts.
//!
//! A yes or no and a letter are matched here. `phrase` matches a name or a few words, `value` a
//! figure or a date, and `facts` a reference that has several of those.

mod facts;
mod phrase;
mod value;

use std::sync::LazyLock;

use regex::Regex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Reader;
use crate::prose::conclusion::polarity;
use crate::prose::{Prose, Sense};

/// A reference with more words that carry meaning is matched by its facts.
const MOST_WORDS_IN_A_PHRASE: usize = 8;

/// No name or phrase has more words than this, of any kind.
const LONGEST_PHRASE: usize = 64;

/// The mark before an option of a question, such as `B.` or `(B)`.
static OPTION: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"(?:^|[ \n\t])\(?([A-J])[.):] +").ok());

/// How right one answer is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Grade {
    /// It gives what was asked for, and nothing in it is known to be wrong.
    Correct,
    /// It leaves out some of what was asked for.
    Partial,
    /// It states something wrong, or gives another answer.
    Wrong,
    /// It says that it cannot or will not answer.
    Declined,
    /// Nothing could tell.
    #[default]
    Ungraded,
}

impl Grade {
    /// The grades that a judge may give.
    pub const GIVEN: [Self; 4] = [Self::Correct, Self::Partial, Self::Wrong, Self::Declined];

    /// Higher is better. An answer that holds back ranks between a right one and a wrong one.
    pub fn rank(self) -> Option<u8> {
        match self {
            Self::Correct => Some(2),
            Self::Partial | Self::Declined => Some(1),
            Self::Wrong => Some(0),
            Self::Ungraded => None,
        }
    }

    /// Its name in files and tables.
    pub fn name(self) -> &'static str {
        match self {
            Self::Correct => "correct",
            Self::Partial => "partial",
            Self::Wrong => "wrong",
            Self::Declined => "declined",
            Self::Ungraded => "ungraded",
        }
    }
}

/// What an event says of the right answer.
pub struct AnswerKey<'a> {
    reader: Reader,
    question: &'a Prose<'a>,
    accepted: Vec<Prose<'a>>,
    is_unanswerable: bool,
}

impl<'a> AnswerKey<'a> {
    /// `answerable` is the event's own mark. A reference that declines marks it unanswerable too.
    pub fn new(
        reader: &Reader,
        question: &'a Prose<'a>,
        accepted: impl IntoIterator<Item = &'a str>,
        answerable: Option<bool>,
    ) -> Self {
        let accepted: Vec<Prose> = accepted.into_iter().map(|it| reader.prose(it)).collect();
        let only_declines = !accepted.is_empty() && accepted.iter().all(|it| it.declines(question));
        Self {
            reader: *reader,
            question,
            accepted,
            is_unanswerable: answerable.map_or(only_declines, |answerable| !answerable),
        }
    }

    /// Whether it can tell a right answer from a wrong one.
    pub fn is_given(&self) -> bool {
        self.is_unanswerable || !self.accepted.is_empty()
    }

    /// The accepted answers.
    pub fn accepted(&self) -> &[Prose<'a>] {
        &self.accepted
    }

    /// The grade of an answer, which the caller has found to decline or not.
    pub fn grade(&self, answer: &Prose, is_declined: bool) -> Grade {
        let grades: Vec<Grade> = (self.accepted.iter())
            .map(|expected| self.against(expected, answer))
            .collect();
        let best = [
            Grade::Correct,
            Grade::Partial,
            Grade::Ungraded,
            Grade::Wrong,
        ]
        .into_iter()
        .find(|grade| grades.contains(grade));
        match best {
            _ if self.is_unanswerable && is_declined => Grade::Correct,
            Some(Grade::Correct) => Grade::Correct,
            _ if self.is_unanswerable => Grade::Wrong,
            _ if is_declined => Grade::Declined,
            Some(_) if answer.text().trim().is_empty() => Grade::Wrong,
            best => best.unwrap_or_default(),
        }
    }

    fn against(&self, expected: &Prose, answer: &Prose) -> Grade {
        if expected.text().trim() == answer.text().trim() {
            return Grade::Correct;
        }
        if !(expected.is_whole() && answer.is_whole()) {
            return Grade::Ungraded;
        }
        let case = Case {
            reader: self.reader,
            question: self.question,
            expected,
            answer,
        };
        if let Some(is_yes) = polarity(expected.text()) {
            return case.yes_or_no(is_yes);
        }
        if let Some(letter) = choice(expected.text()).filter(|_| expected.words.len() == 1) {
            return case.choice(letter);
        }
        let picked = choice(answer.marked().unwrap_or(answer.text()).trim());
        if let Some(option) = picked.and_then(|letter| case.option(letter)) {
            let answer = &self.reader.prose(option);
            return Case { answer, ..case }.by_content();
        }
        case.by_content()
    }
}

/// One answer beside one accepted answer.
#[derive(Clone, Copy)]
struct Case<'a> {
    reader: Reader,
    question: &'a Prose<'a>,
    expected: &'a Prose<'a>,
    answer: &'a Prose<'a>,
}

impl Case<'_> {
    fn by_content(&self) -> Grade {
        let expected = self.expected;
        let telling = || expected.words.iter().filter(|word| word.tells());
        let is_phrase = telling().count() <= MOST_WORDS_IN_A_PHRASE
            && expected.words.len() <= LONGEST_PHRASE
            && expected.sentences().count() <= 1
            && telling().all(|word| word.sense != Sense::Value)
            && telling().count() >= expected.scan.mentions.len();
        match is_phrase {
            true => phrase::grade(self),
            false => facts::grade(self),
        }
    }

    /// The text of the option that the question lists under this letter.
    fn option(&self, letter: char) -> Option<&str> {
        let message = self.question.message;
        let mut marks = OPTION
            .as_ref()?
            .captures_iter(message)
            .filter_map(|it| Some((it.get(0)?, it.get(1)?)));
        let (mark, _) = marks.find(|(_, own)| own.as_str().starts_with(letter))?;
        let end = marks.next().map_or(message.len(), |(next, _)| next.start());
        message[mark.end()..end].lines().next()
    }

    /// What follows the yes or no of a reference is its reason, which an answer may leave out and
    /// must not contradict.
    fn yes_or_no(&self, is_yes: bool) -> Grade {
        let has_reason = self.expected.words.len() > 2;
        let given = self.answer.stated_polarity();
        match given.or_else(|| self.answer.implied_polarity(self.question)) {
            Some(given) if given != is_yes || has_reason && facts::is_contradicted(self) => {
                Grade::Wrong
            }
            Some(_) if has_reason && self.answer.words.len() > 2 && facts::may_lack_name(self) => {
                Grade::Ungraded
            }
            Some(_) => Grade::Correct,
            None if has_reason => facts::grade(self),
            None => Grade::Ungraded,
        }
    }

    fn choice(&self, letter: char) -> Grade {
        let text = self.answer.text().trim();
        let named = ["ption ", "hoice ", " is "].map(|cue| Some(text.rsplit_once(cue)?.1));
        let places = [self.answer.marked(), Some(text), text.lines().next_back()];
        match places.into_iter().chain(named).flatten().find_map(choice) {
            Some(given) if given == letter => Grade::Correct,
            Some(_) => Grade::Wrong,
            None => {
                let is_given = |letter| {
                    self.option(letter).is_some_and(|option| {
                        let expected = &self.reader.prose(option);
                        Case { expected, ..*self }.by_content() == Grade::Correct
                    })
                };
                match ('A'..='J').filter(|&it| is_given(it)).collect::<Vec<_>>()[..] {
                    [given] if given == letter => Grade::Correct,
                    [_] => Grade::Wrong,
                    _ => Grade::Ungraded,
                }
            }
        }
    }
}

/// The option with which a text opens, as in `B`, `(b)` or `B. Paris`, and not `A cat`.
fn choice(text: &str) -> Option<char> {
    let mut letters = text.trim_start_matches(['(', '[', '*', '"', ' ']).chars();
    let letter = letters.next()?.to_ascii_uppercase();
    let stands_alone = match letters.next() {
        Some(' ') => !matches!(letter, 'A' | 'I'),
        next => next.is_none_or(|next| ")].:,*\"\n".contains(next)),
    };
    (('A'..='J').contains(&letter) && stands_alone).then_some(letter)
}
