//! Splits text into words, digit runs and marks, decoding escapes and ignoring Markdown emphasis.

use std::ops::Range;

use super::language::Language;
use super::locale::Locale;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Word,
    Digits,
    /// One character of a script that is written without spaces.
    Ideograph,
    /// Punctuation or a symbol. Its key is the character.
    Mark,
    /// Beyond either end of the text.
    Edge,
}

/// What separates a token from the one before, narrowest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Gap {
    None,
    /// A non-breaking or thin space, which may group digits.
    Thin,
    Space,
    Tab,
    Line,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Token {
    /// A hash of the text that ignores case.
    pub key: u64,
    pub start: usize,
    len: u32,
    pub kind: Kind,
    pub gap: Gap,
    pub capital: bool,
    pub locale: Locale,
}

const EDGE: Token = Token {
    key: 0,
    start: 0,
    len: 0,
    kind: Kind::Edge,
    gap: Gap::Line,
    capital: false,
    locale: Locale::DEFAULT,
};

impl Token {
    pub fn len(&self) -> usize {
        self.len as usize
    }

    pub fn range(&self) -> Range<usize> {
        self.start..self.start + self.len()
    }

    pub fn is(&self, mark: char) -> bool {
        self.kind == Kind::Mark && self.key == u64::from(mark)
    }

    pub fn is_any(&self, marks: &[char]) -> bool {
        marks.iter().any(|&mark| self.is(mark))
    }

    pub fn is_alphanumeric(&self) -> bool {
        matches!(self.kind, Kind::Word | Kind::Digits)
    }

    /// Whether this is the given lower-case word, in any case.
    #[inline(always)]
    pub fn reads(&self, word: &str) -> bool {
        self.kind == Kind::Word && self.key == key_of(word)
    }

    #[inline(always)]
    pub fn reads_any(&self, words: &[&str]) -> bool {
        self.kind == Kind::Word && words.iter().any(|word| self.key == key_of(word))
    }

    /// Like [`Self::reads_any`], for a list that is tried so often that its keys are a constant.
    #[inline]
    pub fn is_among(&self, keys: &[u64]) -> bool {
        self.kind == Kind::Word && keys.contains(&self.key)
    }

    /// Whether it touches the token before.
    pub fn touches(&self) -> bool {
        self.gap == Gap::None
    }

    /// Whether no line break or tab separates it from the token before.
    pub fn near(&self) -> bool {
        self.gap <= Gap::Space
    }

    #[inline]
    pub fn language(&self) -> Language {
        self.locale.language()
    }
}

#[cfg(test)]
thread_local! {
    /// Counts each look at a token or a character, for the test in `linear_time`.
    pub(super) static STEPS: std::cell::Cell<usize> = const { std::cell::Cell::new(0) };
}

const EMPTY_KEY: u64 = 0xcbf2_9ce4_8422_2325;

/// One step of FNV-1a, which can be fed a character at a time.
pub(crate) const fn mix(key: u64, part: u64) -> u64 {
    (key ^ part).wrapping_mul(0x0100_0000_01b3)
}

/// The key of a lower-case ASCII word. Inlined, it is a constant.
#[inline(always)]
pub(crate) const fn key_of(word: &str) -> u64 {
    let (mut key, mut rest) = (EMPTY_KEY, word.as_bytes());
    while let [letter, later @ ..] = rest {
        (key, rest) = (mix(key, *letter as u64), later);
    }
    key
}

/// The keys of a list of words, for [`Token::is_among`].
pub(crate) const fn keys_of<const N: usize>(words: [&str; N]) -> [u64; N] {
    let (mut keys, mut at) = ([0; N], 0);
    while at < N {
        keys[at] = key_of(words[at]);
        at += 1;
    }
    keys
}

/// One key for several, in their order.
pub(crate) fn join_keys(keys: impl IntoIterator<Item = u64>) -> u64 {
    let joined = keys
        .into_iter()
        .reduce(|all, key| mix(all.rotate_left(23), key));
    joined.unwrap_or(EMPTY_KEY)
}

/// A text with its tokens.
#[derive(Debug)]
pub(crate) struct Tokens<'t> {
    pub text: &'t str,
    pub all: Vec<Token>,
}

impl<'t> Tokens<'t> {
    pub fn new(text: &'t str, locale: Locale) -> Self {
        let mut all = Vec::with_capacity(text.len() / 4);
        let (mut start, mut gap) = (0, Gap::Line);
        while let Some(&byte) = text.as_bytes().get(start) {
            if byte == b' ' {
                (start, gap) = (start + 1, gap.max(Gap::Space));
                continue;
            }
            let (kind, (key, end), capital) = if byte.is_ascii_alphabetic() {
                (Kind::Word, word(text, start), byte.is_ascii_uppercase())
            } else if byte.is_ascii_digit() {
                (Kind::Digits, digits(text, start), false)
            } else {
                let (first, next) = decode(text, start);
                if let Some(blank) = gap_of(first) {
                    (start, gap) = (next, gap.max(blank));
                    continue;
                }
                let (kind, read) = other(text, start, first, next);
                (kind, read, first.is_uppercase())
            };
            let len = u32::try_from(end - start).unwrap_or(u32::MAX);
            all.push(Token {
                key,
                start,
                len,
                kind,
                gap,
                capital,
                locale,
            });
            (start, gap) = (end, Gap::None);
        }
        Self { text, all }
    }

    #[inline]
    pub fn at(&self, index: usize) -> &Token {
        #[cfg(test)]
        STEPS.set(STEPS.get() + 1);
        self.all.get(index).unwrap_or(&EDGE)
    }

    pub fn before(&self, index: usize, steps: usize) -> &Token {
        self.at(index.wrapping_sub(steps))
    }

    pub fn str(&self, index: usize) -> &'t str {
        self.text.get(self.at(index).range()).unwrap_or_default()
    }

    /// The bytes that a run of tokens covers.
    pub fn bytes(&self, run: Range<usize>) -> Range<usize> {
        self.at(run.start).start..self.before(run.end, 1).range().end
    }

    /// The value of a token of so many digits.
    pub fn integer(&self, index: usize, digits: std::ops::RangeInclusive<usize>) -> Option<u16> {
        let token = self.at(index);
        (token.kind == Kind::Digits && digits.contains(&token.len()))
            .then(|| self.str(index).parse().ok())?
    }

    /// Whether a clause ends at `index`.
    pub fn ends_clause(&self, index: usize) -> bool {
        let token = self.at(index);
        !token.near()
            || token.is_any(&['.', ',', ';', '!', '?', ')'])
                && self.at(index + 1).kind != Kind::Digits
    }

    /// Whether this mark stands at `index`, touching the token before it and digits after it.
    pub fn links_digits(&self, index: usize, mark: char) -> bool {
        let (link, next) = (self.at(index), self.at(index + 1));
        link.is(mark) && link.touches() && next.touches() && next.kind == Kind::Digits
    }
}

/// The kind, key and end of a token that begins with neither an ASCII letter nor a digit.
fn other(text: &str, start: usize, first: char, next: usize) -> (Kind, (u64, usize)) {
    if is_letter(first) {
        (Kind::Word, word(text, start))
    } else if is_braced_comma(text, start) {
        (Kind::Mark, (','.into(), start + "{,}".len()))
    } else if is_ideograph(first) {
        (Kind::Ideograph, (first.into(), next))
    } else {
        (Kind::Mark, (plain_mark(first).into(), next))
    }
}

/// LaTeX writes 1,250 as `1{,}250`.
fn is_braced_comma(text: &str, start: usize) -> bool {
    matches!(
        text.as_bytes()[start..],
        [b'{', b',', b'}', b'0'..=b'9', ..]
    )
}

fn digits(text: &str, start: usize) -> (u64, usize) {
    let run = text.as_bytes()[start..]
        .iter()
        .take_while(|byte| byte.is_ascii_digit());
    run.fold((EMPTY_KEY, start), |(key, end), &digit| {
        (mix(key, digit.into()), end + 1)
    })
}

#[inline(always)]
fn word(text: &str, start: usize) -> (u64, usize) {
    let (mut key, mut end) = (EMPTY_KEY, start);
    for &byte in &text.as_bytes()[start..] {
        if byte.is_ascii_alphabetic() {
            (key, end) = (mix(key, (byte | 0x20).into()), end + 1);
        } else if byte.is_ascii() && byte != b'\\' {
            break;
        } else {
            return rest_of_word(text, key, end);
        }
    }
    (key, end)
}

/// Goes on with a word from an escape or a character that is not ASCII.
fn rest_of_word(text: &str, mut key: u64, mut end: usize) -> (u64, usize) {
    while let Some(&byte) = text.as_bytes().get(end) {
        if byte.is_ascii_alphabetic() {
            (key, end) = (mix(key, (byte | 0x20).into()), end + 1);
            continue;
        }
        let (letter, next) = decode(text, end);
        if gap_of(letter) == Some(Gap::None) && is_letter(decode(text, next).0) {
            end = next;
            continue;
        }
        if !is_letter(letter) {
            break;
        }
        // Going through upper case makes ß equal SS, and the two sigmas equal.
        let folded = letter.to_uppercase().flat_map(char::to_lowercase);
        (key, end) = (
            folded.fold(key, |key, letter| mix(key, letter.into())),
            next,
        );
    }
    (key, end)
}

/// The character that stands for a backslash with no special escape after it.
const INVISIBLE: char = '\u{200b}';

/// The character at `start`, and where the next begins.
#[inline]
fn decode(text: &str, start: usize) -> (char, usize) {
    #[cfg(test)]
    STEPS.set(STEPS.get() + 1);
    match text.as_bytes().get(start) {
        Some(b'\\') => escape(text, start),
        Some(&byte) if byte.is_ascii() => (byte.into(), start + 1),
        _ => {
            let found = text.get(start..).and_then(|rest| rest.chars().next());
            found.map_or((INVISIBLE, start + 1), |found| {
                (found, start + found.len_utf8())
            })
        }
    }
}

/// JSON inside JSON doubles its backslashes, so a run of them counts as one.
fn escape(text: &str, start: usize) -> (char, usize) {
    let rest = text[start..].trim_start_matches('\\');
    let after = text.len() - rest.len();
    #[cfg(test)]
    STEPS.set(STEPS.get() + (after - start));
    match rest.as_bytes().first() {
        Some(b'n' | b'r') => ('\n', after + 1),
        Some(b't') => ('\t', after + 1),
        Some(b'u') => match rest
            .get(1..5)
            .and_then(|hex| u32::from_str_radix(hex, 16).ok())
        {
            Some(code) => (
                char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER),
                after + 5,
            ),
            None => (' ', after),
        },
        Some(byte) if byte.is_ascii_alphanumeric() => (' ', after),
        _ => (INVISIBLE, after),
    }
}

fn gap_of(character: char) -> Option<Gap> {
    match character {
        '\n' | '\r' | '\u{2028}' | '\u{2029}' => Some(Gap::Line),
        '\t' => Some(Gap::Tab),
        '*' | '`' | ' ' => Some(Gap::Space),
        '!'..='~' => None,
        '\u{a0}' | '\u{2007}' | '\u{2009}' | '\u{202f}' => Some(Gap::Thin),
        '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}' => Some(Gap::None),
        _ => character.is_whitespace().then_some(Gap::Space),
    }
}

fn is_letter(character: char) -> bool {
    character.is_ascii_alphabetic()
        || !character.is_ascii()
            && (character.is_alphabetic() && !is_ideograph(character)
                || matches!(character, '\u{300}'..='\u{36f}'))
}

fn is_ideograph(character: char) -> bool {
    matches!(character, '\u{e00}'..='\u{eff}' | '\u{3040}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}')
        && character != '฿'
}

fn plain_mark(mark: char) -> char {
    match mark {
        '\u{2010}'..='\u{2012}' | '−' => '-',
        '’' => '\'',
        '％' => '%',
        '￥' => '¥',
        _ => mark,
    }
}
