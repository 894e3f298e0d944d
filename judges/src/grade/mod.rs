//! Grades an answer by rules, against the answers that its event accepts.
//!
//! Yes/no and multiple-choice answers are graded here. `phrase` matches a name or a few words,
//! `value` a figure or a date, and `facts` a reference that has several of those.

mod case;
mod facts;
mod phrase;
mod value;

use std::sync::LazyLock;

use regex::Regex;

use crate::Reader;
use crate::prose::conclusion::yes_no;
use crate::prose::{Prose, WordKind};
use crate::verdict::Grade;
use case::{Case, LONGEST_PHRASE};

/// A reference with more words that carry meaning is matched by its facts.
const MOST_WORDS_IN_A_PHRASE: usize = 8;

/// The mark before an option of a question, such as `B.` or `(B)`.
static OPTION: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"(?:^|[ \n\t])\(?([A-J])[.):] +").ok());

/// The answers that an event accepts, ready to grade others against.
pub struct AnswerKey<'a> {
    reader: Reader,
    question: &'a Prose<'a>,
    accepted: Vec<Prose<'a>>,
    is_unanswerable: bool,
}

impl<'a> AnswerKey<'a> {
    /// `answerable` comes from the event. If it is `None`, the question is unanswerable when every
    /// accepted answer declines.
    pub fn new(
        reader: &Reader,
        question: &'a Prose<'a>,
        accepted: impl IntoIterator<Item = &'a str>,
        answerable: Option<bool>,
    ) -> Self {
        let accepted: Vec<Prose> = accepted
            .into_iter()
            .map(|text| reader.prose(text))
            .collect();
        let only_declines =
            !accepted.is_empty() && accepted.iter().all(|answer| answer.declines(question));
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

    pub fn accepted(&self) -> &[Prose<'a>] {
        &self.accepted
    }

    /// Grades an answer. The caller decides whether it declines.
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
        if let Some(is_yes) = yes_no(expected.text()) {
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

impl Case<'_> {
    fn by_content(&self) -> Grade {
        let expected = self.expected;
        let meaningful = || expected.words.iter().filter(|word| word.has_meaning());
        let is_phrase = meaningful().count() <= MOST_WORDS_IN_A_PHRASE
            && expected.words.len() <= LONGEST_PHRASE
            && expected.sentences().count() <= 1
            && meaningful().all(|word| word.kind != WordKind::Value)
            && meaningful().count() >= expected.scan.mentions.len();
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
            .filter_map(|found| Some((found.get(0)?, found.get(1)?)));
        let (mark, _) = marks.find(|(_, own)| own.as_str().starts_with(letter))?;
        let end = marks.next().map_or(message.len(), |(next, _)| next.start());
        message[mark.end()..end].lines().next()
    }

    /// Grades against a yes or a no. The reference may go on to give a reason, which an answer may
    /// omit but must not contradict.
    fn yes_or_no(&self, is_yes: bool) -> Grade {
        let has_reason = self.expected.words.len() > 2;
        let given = self.answer.stated_yes_no();
        match given.or_else(|| self.answer.implied_yes_no(self.question)) {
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
        let named = ["ption ", "hoice ", " is "].map(|lead| Some(text.rsplit_once(lead)?.1));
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
                match ('A'..='J')
                    .filter(|&option| is_given(option))
                    .collect::<Vec<_>>()[..]
                {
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
