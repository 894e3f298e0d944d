//! Finds an answer's conclusion, as opposed to what its reasoning mentions.

use std::sync::LazyLock;

use regex::Regex;

use super::conflict::is_negative;
use super::{Prose, Word, stems};
use crate::hashing::HashMap;

type Pattern = LazyLock<Option<Regex>>;

static MARKED: Pattern = LazyLock::new(|| {
    let pattern = r"(?xm)
          boxed \s* \{ ( (?: [^{}] | \{ [^{}]* \} )+ ) \}
        | <answer> \s* ([^<]+) </answer>
        | ^ \#\#\#\# [\ ]* (-? [$]? [0-9][0-9,.]*) [\ ]* $
        | (?-u:\b) (?i-u: answer ) [*\x22]* (?: [\ ]+ (?: is | would\ be ) (?-u:\b) :? | [\ ]* : ) [*\s]* ([^\n]+)
        | (?: 答案[是为]? | 答えは ) [:：\ ]* ([^\n]+)";
    Regex::new(pattern).ok()
});

static BRACKETED: Pattern = LazyLock::new(|| Regex::new(r"(?i-u)\[(yes|no|true|false)\]").ok());

const YES: [&str; 14] = [
    "yes", "true", "yeah", "yep", "correct", "indeed", "ja", "oui", "sí", "sim", "是", "是的",
    "对", "はい",
];
const NO: [&str; 13] = [
    "no",
    "false",
    "nope",
    "incorrect",
    "nein",
    "nee",
    "non",
    "não",
    "否",
    "不",
    "不是",
    "不对",
    "いいえ",
];
const CONCLUDING: [&str; 7] = [
    "therefore",
    "thus",
    "hence",
    "so",
    "conclusion",
    "summary",
    "overall",
];

impl<'t> Prose<'t> {
    /// The text that the answer last marks as its result, as with "The answer is" or `\boxed{}`.
    pub(crate) fn marked(&self) -> Option<&'t str> {
        let found = MARKED.as_ref()?.captures_iter(self.text()).last()?;
        let marked = found.iter().skip(1).flatten().next()?.as_str();
        let first_sentence = marked.split_once(". ").map_or(marked, |(first, _)| first);
        Some(first_sentence)
    }

    /// The last sentence that opens with a word such as "therefore", if it is one of the last two
    /// and is not the first.
    pub(crate) fn concluding(&self) -> Option<&[Word]> {
        let mut last = self.claims().rev().take(2);
        last.find(|sentence| {
            let mut opening = sentence.iter().take(2);
            sentence[0].sentence > self.words[0].sentence
                && opening.any(|word| self.is_any(word, &CONCLUDING))
        })
    }

    /// The first sentence, if it is one word that the question lacks, as in "Sydney. It is large."
    pub(crate) fn bare_opening(&self, question: &Prose) -> Option<&[Word]> {
        self.sentences().next().filter(|sentence| {
            matches!(sentence, [word] if word.has_meaning()
                && !question.has(self, word)
                && self.scan.tokens.at(word.tokens.end).is('.')
                && word.mentions.is_empty())
        })
    }

    /// The yes or no that the answer states explicitly.
    pub(crate) fn stated_yes_no(&self) -> Option<bool> {
        let bracketed = BRACKETED.as_ref()?.captures_iter(self.text()).last();
        let marked = bracketed.and_then(|found| Some(found.get(1)?.as_str()));
        let clauses = || self.clauses().map(|clause| self.text_of(clause));
        let last = self.sentences().next_back().map(|last| self.text_of(last));
        let concluding = self.concluding().map(|sentence| self.text_of(sentence));
        let places = [marked, self.marked()].into_iter().flatten();
        // It may be in the second clause, as in "Sure! Yes, it is."
        (places.chain(clauses().take(2)).chain(last))
            .chain(concluding.into_iter().flat_map(|text| text.split(", ")))
            .find_map(yes_no)
    }

    /// The yes or no that the answer gives by repeating the question as a statement.
    pub(crate) fn implied_yes_no(&self, question: &Prose) -> Option<bool> {
        let ends_in_question_mark = |sentence: &&[Word]| {
            let end = sentence.last().map_or(0, |word| word.tokens.end);
            question.scan.tokens.at(end).is_any(&['?', '？'])
        };
        let asking = question.sentences().rfind(ends_in_question_mark);
        let asking = asking.or_else(|| question.sentences().next())?;
        let asked: Vec<&Word> = asking.iter().filter(|word| word.has_meaning()).collect();
        // The question's last word is usually the property in doubt, such as "prime" or
        // "refundable".
        let last = asked.last()?;
        let mut times = HashMap::<u64, usize>::default();
        (asked.iter()).for_each(|word| *times.entry(word.stem).or_default() += 1);
        let repeats = |clause: &&[Word]| {
            let own = stems(*clause);
            let repeated: usize = own.iter().filter_map(|stem| times.get(stem)).sum();
            let is_open = |word| self.is_any(word, &["if", "whether"]);
            own.contains(&last.stem)
                && (2 * repeated >= asked.len() || self.words.len() < 8)
                && !clause.iter().any(is_open)
        };
        let ends = [self.claims().next_back(), self.claims().next()];
        let clause = ends.into_iter().flatten().find_map(|sentence| {
            sentence
                .chunk_by(|a, b| a.clause == b.clause)
                .rfind(repeats)
        })?;
        Some(is_negative(self, clause) == is_negative(question, asking))
    }
}

/// The yes or no with which a text opens, if punctuation sets it apart: "No, it is not", and not
/// "No one knows".
pub(crate) fn yes_no(text: &str) -> Option<bool> {
    let text = text.trim_start_matches(|letter: char| !letter.is_alphanumeric());
    let mut parts = text.split(|letter: char| !letter.is_alphanumeric() && letter != ' ');
    let opening = parts.next()?.trim().to_lowercase();
    let word = match opening.split_once(' ') {
        Some((word, "it" | "it is" | "it does" | "it is not")) | Some((word @ "yes", _)) => word,
        _ => &opening,
    };
    let is_compound = text.get(word.len()..).is_some_and(|rest| {
        let mut letters = rest.chars();
        letters.next() == Some('-') && letters.next().is_some_and(char::is_alphabetic)
    });
    let is_yes = YES.contains(&word);
    ((is_yes || NO.contains(&word)) && !is_compound).then_some(is_yes)
}
