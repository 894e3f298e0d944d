//! Reads questions as the words and word pairs that they share.

use std::collections::HashMap;

use rust_stemmers::{Algorithm, Stemmer};
use unicode_segmentation::UnicodeSegmentation;

use crate::clusters::{Vector, normalized};
use crate::shuffles::FEWEST_CONVERSATIONS;

/// Of a long message, this many words are read at each end, which is where its question is.
const WORDS_AT_EACH_END: usize = 150;
/// A longer word is an identifier or encoded data.
const LONGEST_WORD_BYTES: usize = 60;
/// A question's vector keeps this many of its rarest words, which bounds the time to cluster.
const MOST_WORDS_IN_A_VECTOR: usize = 40;
/// English words that say nothing of a topic. In other languages their frequency discounts them.
const FUNCTION_WORDS: &str = "a about am an and any are as at be been being but by can could did do does for from get got had has have \
    he her here his how i i'd i'll i'm i've if in into is it it's its just me my of on or our please she should so some than that the their \
    them then there these they this those to us was we were what what's when where which who why will with would you your";

/// A word in any of its forms, or two words in a row.
pub struct Term {
    /// The spelling that the most questions use.
    pub text: String,
    /// The questions that hold it, in ascending order.
    pub questions: Vec<usize>,
    /// Whether it is a single word that can name a topic.
    pub is_topic_word: bool,
}

/// The terms that several questions share. Single words that can name a topic come first.
pub struct Terms {
    pub terms: Vec<Term>,
    /// Each question's topic words as places in `terms`, weighted by their rarity (TF-IDF).
    pub vectors: Vec<Vector>,
}

/// A term's stems. The second is absent for a single word.
type Key = (u32, Option<u32>);

/// Numbers each spelling and its stem, so that a spelling is stemmed once.
#[derive(Default)]
struct Vocabulary {
    spellings: Vec<String>,
    stem_of: Vec<u32>,
    spelling_numbers: HashMap<String, u32>,
    stem_numbers: HashMap<String, u32>,
}

impl Vocabulary {
    fn number(&mut self, word: &str, stemmer: &Stemmer) -> u32 {
        if let Some(&number) = self.spelling_numbers.get(word) {
            return number;
        }
        let (number, next_stem) = (self.spellings.len() as u32, self.stem_numbers.len() as u32);
        let stem = stemmer.stem(word).into_owned();
        (self.stem_of).push(*self.stem_numbers.entry(stem).or_insert(next_stem));
        self.spellings.push(word.to_owned());
        self.spelling_numbers.insert(word.to_owned(), number);
        number
    }

    fn stems(&self, (first, second): Key) -> Key {
        let stem = |spelling: u32| self.stem_of[spelling as usize];
        (stem(first), second.map(stem))
    }

    fn text(&self, (first, second): Key) -> String {
        let first = &self.spellings[first as usize];
        match second.map(|second| &self.spellings[second as usize]) {
            // Scripts without spaces are read a character at a time, and no space is put back.
            Some(second) if format!("{first}{second}").unicode_words().count() > 1 => {
                format!("{first}{second}")
            }
            Some(second) => format!("{first} {second}"),
            None => first.clone(),
        }
    }
}

impl Terms {
    pub fn of(questions: &[&str]) -> Self {
        let stemmer = Stemmer::create(Algorithm::English);
        let mut vocabulary = Vocabulary::default();
        // Each use is a term's stems, the question, and the spelling there.
        let mut uses: Vec<(Key, u32, Key)> = Vec::new();
        for (place, question) in questions.iter().enumerate() {
            let text = question.to_lowercase().replace('’', "'");
            for words in ends(&text) {
                let mut previous = None;
                for word in words {
                    let word = vocabulary.number(word, &stemmer);
                    let pair = previous.replace(word).map(|first| (first, Some(word)));
                    let spellings = [(word, None)].into_iter().chain(pair);
                    uses.extend(spellings.map(|key| (vocabulary.stems(key), place as u32, key)));
                }
            }
        }
        uses.sort_unstable();
        uses.dedup_by_key(|&mut (stems, question, _)| (stems, question));
        let shared = (uses.chunk_by(|a, b| a.0 == b.0))
            .filter(|uses| uses.len() >= FEWEST_CONVERSATIONS && uses.len() < questions.len());
        let mut terms = Vec::from_iter(shared.map(|uses| term(uses, &vocabulary)));
        // Where two terms pick the same questions, the first describes them.
        terms.sort_by_key(|term| !term.is_topic_word);
        let vectors = vectors(&terms, questions.len());
        Self { terms, vectors }
    }
}

/// The words at the start of a text, and those at its end if it is long.
fn ends(text: &str) -> [Vec<&str>; 2] {
    let mut words = (text.unicode_words()).filter(|word| word.len() <= LONGEST_WORD_BYTES);
    let mut start = Vec::from_iter(words.by_ref().take(WORDS_AT_EACH_END));
    let mut end = Vec::from_iter(words.by_ref().rev().take(WORDS_AT_EACH_END));
    end.reverse();
    if words.next().is_none() {
        start.append(&mut end);
    }
    [start, end]
}

fn term(uses: &[(Key, u32, Key)], vocabulary: &Vocabulary) -> Term {
    let mut spellings = Vec::from_iter(uses.iter().map(|&(_, _, spelling)| spelling));
    spellings.sort_unstable();
    let commonest = spellings
        .chunk_by(|a, b| a == b)
        .max_by_key(|same| same.len());
    let spelling = commonest.map_or(uses[0].2, |same| same[0]);
    let text = vocabulary.text(spelling);
    Term {
        is_topic_word: spelling.1.is_none()
            && !FUNCTION_WORDS.split_whitespace().any(|word| word == text),
        questions: (uses.iter().map(|&(_, question, _)| question as usize)).collect(),
        text,
    }
}

fn vectors(terms: &[Term], questions: usize) -> Vec<Vector> {
    let mut vectors = vec![Vector::new(); questions];
    for (place, term) in terms.iter().enumerate() {
        if term.is_topic_word {
            let rarity = (questions as f32 / term.questions.len() as f32).ln();
            for &question in &term.questions {
                vectors[question].push((place, rarity));
            }
        }
    }
    let rarest = |mut vector: Vector| {
        vector.sort_by(|a, b| b.1.total_cmp(&a.1));
        vector.truncate(MOST_WORDS_IN_A_VECTOR);
        normalized(vector)
    };
    vectors.into_iter().map(rarest).collect()
}
