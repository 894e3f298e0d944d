//! Measures how alike two answers are, without saying which is right.

use crate::hashing::{HashMap, HashSet};
use crate::prose::conflict::{has_exchanged_values, is_negated, is_negative};
use crate::prose::{Prose, Word, WordKind, stems};

/// Whether two answers differ in a fact or in substance, and not only in wording. When in doubt
/// it says that they differ, and their order does not matter.
pub fn differ_in_substance(question: &Prose, one: &Prose, other: &Prose) -> bool {
    if one.text().trim() == other.text().trim() {
        return false;
    }
    if !(one.is_whole() && other.is_whole()) {
        return true;
    }
    let (ours, theirs) = (unshared(one, other), unshared(other, one));
    // Words from the question are ignored, unless each answer has some that the other lacks: they
    // may then have chosen different options from it.
    let adds = |text, words: &[&Word]| words.iter().any(|word| !question.has(text, word));
    let yes_nos = one.stated_yes_no().zip(other.stated_yes_no());
    let denies = |text: &Prose| text.claims().any(|claim| is_negative(text, claim));
    adds(one, &ours)
        || adds(other, &theirs)
        || !ours.is_empty() && !theirs.is_empty()
        || yes_nos.is_some_and(|(ours, theirs)| ours != theirs)
        || denies(one) != denies(other)
        || one.words.is_empty() != other.words.is_empty()
        || is_negated(one, other)
        || has_exchanged_values(one, other)
        || has_exchanged_values(other, one)
        || is_reordered(one, other)
}

/// The words of `text` that carry meaning and that `other` lacks.
fn unshared<'a>(text: &'a Prose, other: &Prose) -> Vec<&'a Word> {
    let lacking = meaningful(text).into_iter();
    lacking.filter(|word| !other.has(text, word)).collect()
}

/// The words that carry meaning. In an answer with none, such as "A" or "Yes", all do.
fn meaningful<'a>(text: &'a Prose) -> Vec<&'a Word> {
    let words: Vec<&Word> = text
        .claims()
        .flatten()
        .filter(|word| word.has_meaning())
        .collect();
    match words.is_empty() {
        true => text.words.iter().collect(),
        false => words,
    }
}

/// Whether a clause has just the same words in another order, as "Ann beat Bo" and "Bo beat Ann".
fn is_reordered(one: &Prose, other: &Prose) -> bool {
    let orders = |text: &Prose| -> HashMap<Vec<u64>, HashSet<Vec<u64>>> {
        let mut orders: HashMap<_, HashSet<_>> = HashMap::default();
        for clause in text.clauses() {
            let order: Vec<u64> = clause.iter().map(|word| word.stem).collect();
            let mut sorted = order.clone();
            sorted.sort_unstable();
            orders.entry(sorted).or_default().insert(order);
        }
        orders
    };
    let (ours, theirs) = (orders(one), orders(other));
    (ours.iter()).any(|(words, own)| {
        theirs
            .get(words)
            .is_some_and(|other| own.is_disjoint(other))
    })
}

/// The F1 of two answers' meaningful words. Words of the question count only if an answer has no
/// others, as when it picks a label from the question.
pub fn word_overlap(question: &Prose, one: &Prose, other: &Prose) -> f64 {
    let stems_of = |text: &Prose, with_question: bool| {
        let mut words = meaningful(text);
        words.retain(|word| with_question || !question.has(text, word));
        stems(words)
    };
    let (mut ours, mut theirs) = (stems_of(one, false), stems_of(other, false));
    if ours.is_empty() || theirs.is_empty() {
        (ours, theirs) = (stems_of(one, true), stems_of(other, true));
    }
    match ours.len() + theirs.len() {
        0 => 1.0,
        all => 2.0 * ours.intersection(&theirs).count() as f64 / all as f64,
    }
}

/// How many of an answer's sentences state a value, or mostly words, that none of the `known` texts
/// and none of the `evidence` has.
pub fn unsupported_claims(answer: &Prose, known: &[&Prose], evidence: &[&crate::Reading]) -> usize {
    let evidence = crate::Evidence::new(evidence.iter().copied());
    let is_supported = |word: &Word| {
        let fact = match answer.mentions(word).first() {
            Some(mention) => crate::Fact::value(&answer.scan, mention.run.clone(), mention.value),
            None => crate::Fact::phrase(&answer.scan, word.tokens.clone()),
        };
        known.iter().any(|text| text.has(answer, word)) || evidence.states(&fact)
    };
    let is_unsupported = |claim: &&[Word]| {
        let meaningful = || claim.iter().filter(|word| word.has_meaning());
        let lacking: Vec<&Word> = meaningful().filter(|word| !is_supported(word)).collect();
        lacking.iter().any(|word| word.kind == WordKind::Value)
            || lacking.len() >= 2 && 2 * lacking.len() > meaningful().count()
    };
    answer.claims().filter(is_unsupported).count()
}
