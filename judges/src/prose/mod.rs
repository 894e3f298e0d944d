//! A text as sentences, clauses and words, which is what grading and comparing answers work on.
//!
//! `vocabulary` says which words carry meaning, `conflict` finds negated statements and exchanged
//! values, `conclusion` finds what an answer commits to, and `refusal` tells whether it declines.

pub(crate) mod conclusion;
pub(crate) mod conflict;
pub(crate) mod refusal;
mod vocabulary;

use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use foldhash::quality::FixedState;

use crate::hashing::HashSet;
use crate::read::index::Index;
use crate::read::matching::{Side, ValueIndex};
use crate::read::scan::Scan;
use crate::read::sections::{LONGEST_WHOLE, Section, boundary};
use crate::read::token::{Gap, Kind, Tokens, join_keys, keys_of};
use crate::read::value::{Mention, Value};
use crate::read::words::words;
use crate::{Fact, Reader, Reading, fact};

pub(crate) use vocabulary::WordKind;

/// A full stop after one of these, or after an initial, does not end a sentence.
const ABBREVIATIONS: [&str; 12] = [
    "mr", "mrs", "ms", "dr", "prof", "st", "jr", "sr", "inc", "vs", "no", "mt",
];
const QUESTION_MARKS: [char; 2] = ['?', '？'];
const CLAUSE_WORDS: [u64; 7] = keys_of([
    "and", "but", "or", "while", "whereas", "although", "because",
]);

/// A text that has been read once, to be graded or compared with others. Clones share all the work.
#[derive(Clone, Debug)]
pub struct Prose<'t> {
    reader: Reader,
    text: &'t str,
    pub(crate) scan: Arc<Scan<'t>>,
    /// A value of several tokens is one word.
    pub(crate) words: Arc<[Word]>,
    pub(crate) values: Arc<ValueIndex>,
    /// For a question, the whole message that holds it.
    pub(crate) message: &'t str,
    derived: Arc<Derived>,
}

/// What is worked out from a text only when it is first needed.
#[derive(Debug, Default)]
struct Derived {
    stems: OnceLock<HashSet<u64>>,
    index: OnceLock<Index>,
    facts: OnceLock<Vec<Fact>>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Word {
    /// The same for every case, accent and English ending of the word.
    pub stem: u64,
    pub kind: WordKind,
    pub tokens: Range<usize>,
    /// For a value, its places among the scan's mentions. A range has two.
    pub mentions: Range<usize>,
    pub sentence: usize,
    pub clause: usize,
}

impl Word {
    /// Whether it is a value, or a word that carries meaning.
    pub fn has_meaning(&self) -> bool {
        matches!(self.kind, WordKind::Content | WordKind::Value)
    }
}

impl Reader {
    /// Reads a text as sentences and words. Of a very long one, only the start is read.
    pub fn prose<'t>(&self, text: &'t str) -> Prose<'t> {
        let scan = self.scan(&text[..boundary(text, LONGEST_WHOLE)]);
        let values = scan.mentions.iter().map(|own| own.value);
        Prose {
            reader: *self,
            values: Arc::new(ValueIndex::new(Side::Text, values)),
            words: split(&scan).into(),
            scan: Arc::new(scan),
            derived: Arc::default(),
            message: text,
            text,
        }
    }

    /// Reads the sentence of a user's message that asks the question. The rest may be retrieved
    /// text, and an answer that uses it is not repeating the question.
    pub fn question<'t>(&self, message: &'t str) -> Prose<'t> {
        let lines = || message.lines().filter(|line| !line.trim().is_empty());
        let ends = || lines().next_back().into_iter().chain(lines().next());
        let asking = (ends().chain(lines().rev())).find(|line| line.contains(QUESTION_MARKS));
        let line = asking.or_else(|| ends().min_by_key(|line| line.len()));
        let line = line.unwrap_or_default();
        let before = &line[..line.find(QUESTION_MARKS).unwrap_or(0)];
        let start = (before.rmatch_indices(['.', '!', '。']))
            .map(|(at, mark)| at + mark.len())
            .find(|&at| {
                let last_word = || before[..at].rsplit(' ').next().unwrap_or_default();
                before[..at].ends_with('。')
                    || before[at..].starts_with(' ') && !is_abbreviated(last_word())
            });
        // If the sentence is very long, read the part that includes its question mark.
        let earliest = boundary(line, before.len().saturating_sub(LONGEST_WHOLE / 2));
        Prose {
            message,
            ..self.prose(&line[start.unwrap_or(0).max(earliest)..])
        }
    }
}

impl<'t> Prose<'t> {
    /// Whether `facts` is under a sixth of the number of meaningful words.
    pub fn is_mostly_words(&self, facts: usize) -> bool {
        6 * facts < self.words.iter().filter(|word| word.has_meaning()).count()
    }

    pub fn text(&self) -> &'t str {
        self.text
    }

    /// The same text for looking up facts, without reading it again.
    pub fn reading(&self) -> Reading<'_> {
        self.reader.read(self.text).with_prose(self)
    }

    pub(crate) fn stems(&self) -> &HashSet<u64> {
        self.derived.stems.get_or_init(|| stems(&*self.words))
    }

    pub(crate) fn index(&self) -> &Index {
        self.derived.index.get_or_init(|| Index::new(&self.scan))
    }

    /// The facts that the built-in rules pick, repeats included.
    pub(crate) fn facts(&self) -> &[Fact] {
        let pick = || fact::by_rules(&Section::whole(self.text), &self.scan);
        self.derived.facts.get_or_init(pick)
    }

    /// Whether all of it was read.
    pub(crate) fn is_whole(&self) -> bool {
        self.scan.tokens.text.len() == self.text.len()
    }

    /// The text from the first of these words to the last.
    pub(crate) fn text_of(&self, words: &[Word]) -> &'t str {
        (words.first().zip(words.last())).map_or("", |(first, last)| {
            self.scan.text(first.tokens.start..last.tokens.end)
        })
    }

    pub(crate) fn sentences(&self) -> impl DoubleEndedIterator<Item = &[Word]> {
        self.words.chunk_by(|a, b| a.sentence == b.sentence)
    }

    pub(crate) fn clauses(&self) -> impl DoubleEndedIterator<Item = &[Word]> {
        self.words.chunk_by(|a, b| a.clause == b.clause)
    }

    /// The sentences that say something, as opposed to greetings and offers of help.
    pub(crate) fn claims(&self) -> impl DoubleEndedIterator<Item = &[Word]> {
        self.sentences().filter(|sentence| {
            let has = |kind| sentence.iter().any(|word| word.kind == kind);
            has(WordKind::Value)
                || !has(WordKind::Courtesy)
                || self.names(sentence).next().is_some()
        })
    }

    pub(crate) fn mentions(&self, word: &Word) -> &[Mention] {
        &self.scan.mentions[word.mentions.clone()]
    }

    /// Whether this text has `word`, a word or value of `other`, in any spelling.
    pub(crate) fn has(&self, other: &Prose, word: &Word) -> bool {
        let mut values = other.mentions(word).iter().map(|own| own.value);
        self.stems().contains(&word.stem)
            || word.kind == WordKind::Value && values.all(|value| self.values.matches(value, 0.0))
    }

    pub(crate) fn is_capitalised(&self, word: &Word) -> bool {
        self.scan.tokens.at(word.tokens.start).capital
    }

    pub(crate) fn is_ideograph(&self, word: &Word) -> bool {
        self.scan.tokens.at(word.tokens.start).kind == Kind::Ideograph
    }

    /// The capitalised words of a sentence, other than its first.
    pub(crate) fn names<'w>(&self, sentence: &'w [Word]) -> impl Iterator<Item = &'w Word> {
        let later = sentence.iter().skip(1);
        later.filter(|word| word.kind == WordKind::Content && self.is_capitalised(word))
    }

    /// Whether a word is one of these lower-case words.
    pub(crate) fn is_any(&self, word: &Word, any: &[&str]) -> bool {
        self.scan.tokens.at(word.tokens.start).reads_any(any)
    }
}

pub(crate) fn stems<'w>(words: impl IntoIterator<Item = &'w Word>) -> HashSet<u64> {
    words.into_iter().map(|word| word.stem).collect()
}

/// Whether a word with its full stop may be an abbreviation, such as "U.S." or "Mr.".
fn is_abbreviated(word: &str) -> bool {
    let letters = word
        .trim_end_matches('.')
        .rsplit('.')
        .next()
        .unwrap_or_default();
    letters.len() == 1 && !letters.starts_with(|letter: char| letter.is_ascii_digit())
        || ABBREVIATIONS
            .iter()
            .any(|known| known.eq_ignore_ascii_case(letters))
}

fn split(scan: &Scan) -> Vec<Word> {
    let (tokens, mentions) = (&scan.tokens, &scan.mentions);
    let (mut all, mut next_mention) = (Vec::<Word>::with_capacity(tokens.all.len()), 0);
    let (mut sentence, mut clause) = (0, 0);
    for (_, mut run) in words(tokens, 0..tokens.all.len()) {
        let previous_end = all.last().map_or(0, |word| word.tokens.end);
        if run.start < previous_end {
            continue;
        }
        let first = next_mention;
        while let Some(mention) = mentions
            .get(next_mention)
            .filter(|mention| mention.run.start < run.end)
        {
            run = run.start.min(mention.run.start).max(previous_end)..run.end.max(mention.run.end);
            next_mention += 1;
        }
        let mut between = previous_end..run.start;
        if (previous_end..=run.start).any(|at| starts_sentence(tokens, at)) {
            (sentence, clause) = (sentence + 1, clause + 1);
        } else if between.any(|at| {
            tokens
                .at(at)
                .is_any(&[',', ';', '(', ')', '，', '；', '、'])
        }) || tokens.at(run.start).is_among(&CLAUSE_WORDS)
        {
            clause += 1;
        }
        let own = &mentions[first..next_mention];
        let (stem, kind) = match own.iter().all(|mention| mention.incidental) {
            _ if own.is_empty() => vocabulary::read(tokens, run.clone()),
            true => (value_key(own), WordKind::Filler),
            false => (value_key(own), WordKind::Value),
        };
        all.push(Word {
            stem,
            kind,
            tokens: run,
            mentions: first..next_mention,
            sentence,
            clause,
        });
    }
    all
}

fn starts_sentence(tokens: &Tokens, at: usize) -> bool {
    let (token, mark, word) = (tokens.at(at), tokens.before(at, 1), tokens.before(at, 2));
    let is_abbreviation = || {
        word.kind == Kind::Word
            && (word.len() == 1 || word.reads_any(&ABBREVIATIONS))
            && (!word.reads("no") || token.kind == Kind::Digits)
    };
    token.gap == Gap::Line
        || mark.is_any(&['!', '?', '。', '！', '？'])
        || mark.is('.') && (!token.touches() || token.is('"')) && !is_abbreviation()
}

/// A figure is keyed by its amount alone, so that "four" and "4th" are the same word.
fn value_key(mentions: &[Mention]) -> u64 {
    join_keys(mentions.iter().map(|mention| match mention.value {
        Value::Figure(figure) => figure.amount.to_bits(),
        Value::Identifier(key) => key,
        Value::Moment(moment) => FixedState::default().hash_one(moment),
    }))
}
