//! Decides whether one query rewords another, or asks about something else.
//!
//! No rule can tell a synonym from another product's name, so a doubtful call is a miss. A miss is
//! counted and reported, whereas serving the wrong record would go unnoticed.

use std::collections::BTreeSet;

use super::words::{Kind, kind, stem};

/// A text with one of these may be an expression or SQL, where any change matters.
const OPERATORS: &[char] = &['=', '<', '>', '*', '+', '{', '|'];
const PUNCTUATION: &str = ".,;:!?#\"'`()[]“”‘’«»¿¡";

type Words = BTreeSet<String>;

/// A query's words in lower case, grouped by kind.
#[derive(Default)]
struct Query {
    /// Codes such as `B-7`, addresses and numbers.
    identifiers: Words,
    /// The plain numbers among them, whose order matters.
    numbers: Vec<String>,
    /// Words that pick out one thing: names, and words such as `march`, `mini` and `not`.
    names: Words,
    /// Every word as it is spelt.
    spellings: Words,
    /// The stems of names, and of any other word that may say what the query is about.
    subjects: Words,
    /// Subjects, and the common words for what is wanted of them, such as `price`.
    words: Words,
    /// What follows `to`.
    targets: Words,
}

/// How close `asked` is, from 0 to 1, to the `logged` query that found `result`. Returns `None` if
/// it may be about something else.
pub(super) fn closeness(asked: &str, logged: &str, result: &str) -> Option<f64> {
    if asked.contains(OPERATORS) || logged.contains(OPERATORS) {
        return None;
    }
    let (asked, logged) = (Query::new(asked)?, Query::new(logged)?);
    let is_rewording = asked.names_the_same(&logged)
        && asked.shares_a_subject(&logged)
        && !asked.reverses(&logged)
        && !asked.exchanges_a_subject(&logged, result);
    let shared = asked.words.intersection(&logged.words).count() + asked.identifiers.len();
    let all = asked.words.union(&logged.words).count() + asked.identifiers.len();
    is_rewording.then(|| shared as f64 / all as f64)
}

impl Query {
    /// `None` for a text with no letters, such as a sum.
    fn new(text: &str) -> Option<Self> {
        let mut query = Self::default();
        let (mut opens_sentence, mut follows_to) = (true, false);
        for token in text.split_whitespace() {
            let bare = token.trim_matches(|c| PUNCTUATION.contains(c));
            let bare = (bare.strip_suffix("'s").or(bare.strip_suffix("’s"))).unwrap_or(bare);
            if is_identifier(bare) {
                query.add_identifier(token, bare, follows_to);
            } else {
                for word in words_of(bare) {
                    query.add_word(word, opens_sentence, follows_to);
                }
            }
            opens_sentence = token.ends_with(['.', '?', '!']);
            follows_to = bare.eq_ignore_ascii_case("to");
        }
        text.contains(char::is_alphabetic).then_some(query)
    }

    fn add_identifier(&mut self, token: &str, bare: &str, follows_to: bool) {
        // Keep the decimal point of ".5", which was trimmed as punctuation.
        let point = if token.starts_with('.') { "0." } else { "" };
        let identifier = format!("{point}{}", bare.to_lowercase());
        if !bare.contains(char::is_alphabetic) {
            self.numbers.push(identifier.clone());
        }
        self.targets.extend(follows_to.then(|| identifier.clone()));
        self.identifiers.insert(identifier);
    }

    fn add_word(&mut self, word: &str, opens_sentence: bool, follows_to: bool) {
        let lower = word.to_lowercase();
        let has_capital = word != lower && word != "I";
        let kind = match kind(&lower) {
            kind @ (Kind::Filler | Kind::Aspect) if opens_sentence => kind,
            _ if has_capital => Kind::Name,
            kind => kind,
        };
        // Names keep their endings: Roberts is not Robert.
        if kind == Kind::Name {
            self.names.insert(lower.clone());
        }
        self.spellings.insert(lower.clone());
        let stem = stem(&lower);
        if kind >= Kind::Subject {
            self.subjects.insert(stem.clone());
            self.targets.extend(follows_to.then(|| stem.clone()));
        }
        if kind >= Kind::Aspect {
            self.words.insert(stem);
        }
    }

    fn names_the_same(&self, other: &Self) -> bool {
        self.identifiers == other.identifiers
            && self.numbers == other.numbers
            && self.names.is_subset(&other.spellings)
            && other.names.is_subset(&self.spellings)
    }

    fn shares_a_subject(&self, logged: &Self) -> bool {
        let topic = match logged.subjects.is_empty() {
            true => &logged.words,
            false => &logged.subjects,
        };
        !self.identifiers.is_empty() || !topic.is_disjoint(&self.words)
    }

    /// Whether the direction is reversed, as in `Oslo to Rome` and `Rome to Oslo`.
    fn reverses(&self, other: &Self) -> bool {
        let moves_a_target = |from: &Self, to: &Self| {
            (from.targets.difference(&to.targets))
                .any(|word| to.subjects.contains(word) || to.identifiers.contains(word))
        };
        moves_a_target(self, other) && moves_a_target(other, self)
    }

    /// Whether a subject was replaced by another. Adding or dropping subjects is allowed. So is a
    /// loose paraphrase whose new words all occur in lower case in the result.
    fn exchanges_a_subject(&self, logged: &Self, result: &str) -> bool {
        let added: Vec<&String> = self.subjects.difference(&logged.words).collect();
        match (added.len(), logged.subjects.difference(&self.words).count()) {
            (0, _) | (_, 0) => false,
            (1, 1) => true,
            _ => {
                let ordinary = words_of(result).filter(|word| !word.contains(char::is_uppercase));
                let covered: Words = ordinary.map(stem).collect();
                !added.iter().all(|word| covered.contains(*word))
            }
        }
    }
}

fn is_identifier(token: &str) -> bool {
    token.contains(|c: char| c.is_numeric() || "@_./\\".contains(c))
}

/// An apostrophe stays inside its word, so that `don't` is one.
fn words_of(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '\'')
        .filter(|word| !word.is_empty())
}
