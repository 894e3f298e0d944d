//! Reads numbers that are spelt out in languages other than English, with `text2num`.

use std::sync::OnceLock;

use text2num::LangInterpreter;
use text2num::digit_string::DigitString;
use text2num::error::Error;

use super::language::{Language, Vocabulary};
use super::lexicon::{Keyword, Link};
use super::token::{Kind, Tokens};

struct Parser {
    grammar: text2num::Language,
    /// The stems of the vocabulary, by their first letter's low five bits.
    stems: [Vec<&'static [u8]>; 32],
}

impl Parser {
    fn of(language: Language) -> Option<&'static Self> {
        const CODES: [&str; Language::ALL.len()] = ["en", "de", "fr", "es", "it", "pt", "nl"];
        static ALL: [OnceLock<Option<Parser>>; CODES.len()] =
            [const { OnceLock::new() }; CODES.len()];
        let (words, index) = (language.vocabulary()?, language as usize);
        ALL[index]
            .get_or_init(|| Self::new(CODES[index], words))
            .as_ref()
    }

    fn new(code: &str, words: &Vocabulary) -> Option<Self> {
        let mut stems: [Vec<_>; 32] = Default::default();
        for stem in words.stems.split(' ').map(str::as_bytes) {
            stems[usize::from(stem.first()? % 32)].push(stem);
        }
        Some(Self {
            grammar: text2num::get_interpreter_for(code)?,
            stems,
        })
    }

    fn may_read(&self, word: &str) -> bool {
        let opens = |stem: &&[u8]| {
            word.as_bytes()
                .get(..stem.len())
                .is_some_and(|head| head.eq_ignore_ascii_case(stem))
        };
        word.bytes()
            .next()
            .is_some_and(|first| self.stems[usize::from(first % 32)].iter().any(opens))
    }
}

/// Whether the word at `at` may open a number in a language other than English.
#[inline]
pub(super) fn may_be_number(tokens: &Tokens, at: usize) -> bool {
    let language = tokens.at(at).language();
    language != Language::English
        && Parser::of(language).is_some_and(|parser| parser.may_read(tokens.str(at)))
}

/// A number under a million, in words.
pub(super) struct Spelt {
    pub value: u64,
    pub ordinal: bool,
    /// As in "zweieinhalb".
    pub and_a_half: bool,
    pub end: usize,
}

pub(super) fn spelt_number(tokens: &Tokens, at: usize) -> Option<Spelt> {
    const MAX_WORDS: usize = 14;
    const MAX_LETTERS: usize = 100;
    let language = tokens.at(at).language();
    let parser = Parser::of(language).filter(|parser| parser.may_read(tokens.str(at)))?;
    let (mut digits, mut next, mut longest) = (DigitString::new(), at, None);
    for _ in 0..MAX_WORDS {
        let token = tokens.at(next);
        let apart = next > at && !token.near();
        let scale = matches!(token.keyword(), Some(Keyword::Scale(_)));
        // "Zwischen hundert und zwei" is two numbers, because German and Dutch write a number as
        // one word.
        let sum = matches!(language, Language::German | Language::Dutch) && token.links(Link::And);
        if token.kind != Kind::Word || token.len() > MAX_LETTERS || apart || scale || sum {
            break;
        }
        let word = plain_spelling(tokens.str(next), language);
        let whole = word
            .strip_suffix("einhalb")
            .or(word.strip_suffix("undhalb"));
        next += 1;
        match parser.grammar.apply(whole.unwrap_or(&word), &mut digits) {
            Ok(()) => {
                let value = parser.grammar.format_and_value(&digits).1;
                longest = (value < 1e6 && !digits.marker.is_fraction())
                    .then_some(Spelt {
                        value: value as u64,
                        ordinal: digits.marker.is_ordinal(),
                        and_a_half: whole.is_some(),
                        end: next,
                    })
                    .or(longest);
            }
            Err(Error::Incomplete) => {}
            Err(_) => break,
        }
        next += usize::from(tokens.at(next).is('-') && tokens.at(next).touches());
    }
    longest
}

/// German may be typed without its umlauts.
fn plain_spelling(word: &str, language: Language) -> String {
    let word = word.to_lowercase();
    match language {
        Language::German => word
            .replace("fuenf", "fünf")
            .replace("zwoelf", "zwölf")
            .replace("dreiss", "dreiß"),
        _ => word,
    }
}
