//! Grades an answer by the facts of its reference: the values, and the names.

use std::cell::LazyCell;

use super::case::{Case, LONGEST_PHRASE};
use super::phrase::{self, Coverage};
use super::value::{self, Tolerance, Values};
use crate::hashing::HashSet;
use crate::prose::conflict::{are_of_one_kind, has_exchanged_values, is_negated};
use crate::prose::{Prose, Word, WordKind, stems};
use crate::read::matching::{Side, ValueIndex};
use crate::read::names::names;
use crate::verdict::Grade;

/// At most this many values, and this many names, of a reference are looked for.
const MOST_FACTS: usize = 200;

/// An answer is wrong if it gives another value or name for a fact, and partial if it omits one.
pub(super) fn grade(case: &Case) -> Grade {
    let (expected, answer) = (case.expected, case.answer);
    // An answer that marks its result may negate or reorder things in its reasoning.
    let conflicts = || is_negated(expected, answer) || has_exchanged_values(expected, answer);
    if (answer.marked().is_none() || !is_short(expected)) && conflicts() {
        return Grade::Wrong;
    }
    let (values, names) = (values(case), expected_names(case));
    if values.is_empty() && names.is_empty() {
        return by_words(case);
    }
    let is_alone = values.len() == 1 && names.is_empty();
    let tolerance = LazyCell::new(|| Tolerance::of(case));
    let given = LazyCell::new(|| Values::of(answer, &answer.words));
    let of_values = values.iter().map(|word| {
        let is_given = match is_alone {
            true => value::is_the_result(case, word, &tolerance),
            false => given.have(case, word, &tolerance),
        };
        match is_given {
            true => Grade::Correct,
            false => without_value(case, word, is_alone),
        }
    });
    let of_names = names.iter().map(|name| match phrase::coverage(case, name) {
        Coverage::Whole => Grade::Correct,
        Coverage::None if has_other_name(case, name) => Grade::Wrong,
        _ => Grade::Partial,
    });
    let grades: Vec<Grade> = of_values.chain(of_names).collect();
    let is_missed = is_short(expected) && !grades.contains(&Grade::Correct);
    match [Grade::Wrong, Grade::Partial].map(|grade| grades.contains(&grade)) {
        [true, _] => Grade::Wrong,
        [_, true] if is_missed && !is_alone => Grade::Wrong,
        [_, true] => Grade::Partial,
        _ if may_lack_name(case) || has_another_period(case) => Grade::Ungraded,
        _ => Grade::Correct,
    }
}

/// Whether the answer negates a statement of the reference, or repeats one with another value.
/// Figures about other things are ignored.
pub(super) fn is_contradicted(case: &Case) -> bool {
    let (expected, answer) = (case.expected, case.answer);
    let tolerance = LazyCell::new(|| Tolerance::of(case));
    let given = Values::of(answer, &answer.words);
    let clauses: Vec<_> = answer
        .clauses()
        .map(|clause| (clause, stems(clause)))
        .collect();
    let has_other_value = |word: &&Word| {
        let around = expected
            .words
            .iter()
            .filter(|own| own.clause == word.clause);
        let around: HashSet<u64> = around
            .filter(|own| own.kind == WordKind::Content)
            .map(|own| own.stem)
            .collect();
        !given.have(case, word, &tolerance)
            && clauses.iter().any(|(clause, stems)| {
                around.is_subset(stems)
                    && clause
                        .iter()
                        .any(|own| are_of_one_kind(expected, word, answer, own))
            })
    };
    is_negated(expected, answer)
        || has_exchanged_values(expected, answer)
        || values(case).iter().any(has_other_value)
}

/// Whether a reference is a result and little more, so that an answer without it is wrong.
fn is_short(expected: &Prose) -> bool {
    expected.words.len() <= 4
}

/// Names are not detected in Chinese or Japanese, so any ideograph that the answer lacks may be
/// one.
pub(super) fn may_lack_name(case: &Case) -> bool {
    let mut words = case.expected.words.iter();
    words.any(|word| {
        case.expected.is_ideograph(word) && word.has_meaning() && is_lacking(case, word)
    })
}

/// Whether the reference gives a rate, and the answer gives only rates of something else.
fn has_another_period(case: &Case) -> bool {
    let periods = |text: &Prose| -> HashSet<u64> {
        let pairs = text.words.windows(2);
        let rates = pairs.filter(|pair| text.is_any(&pair[0], &["per"]));
        rates.map(|pair| pair[1].stem).collect()
    };
    let (ours, theirs) = (periods(case.expected), periods(case.answer));
    !ours.is_empty() && !theirs.is_empty() && ours.is_disjoint(&theirs)
}

fn is_lacking(case: &Case, word: &Word) -> bool {
    !case.answer.has(case.expected, word) && !case.question.has(case.expected, word)
}

/// The reference's values. Those that the question gives are dropped, unless the reference adds
/// nothing else.
fn values<'a>(case: &Case<'a>) -> Vec<&'a Word> {
    let expected = case.expected;
    let is_new = |word: &&Word| !case.question.has(expected, word);
    let is_bare = expected.words.len() <= 2;
    let mut seen = HashSet::default();
    let all = expected.words.iter().filter(|word| {
        (word.kind == WordKind::Value || is_bare && !word.mentions.is_empty())
            && seen.insert(word.stem)
    });
    let says_more = expected.words.iter().filter(is_new).any(Word::has_meaning);
    let wanted = all.filter(|word| !says_more || is_new(word));
    wanted.take(MOST_FACTS).collect()
}

fn expected_names<'a>(case: &Case<'a>) -> Vec<&'a [Word]> {
    let (expected, words) = (case.expected, &*case.expected.words);
    let names = names(&expected.scan).into_iter().map(|run| {
        let place = |token| words.partition_point(|word| word.tokens.start < token);
        &words[place(run.start)..place(run.end)]
    });
    let is_new = |word: &Word| word.has_meaning() && !case.question.has(expected, word);
    let names = names.filter(|name| name.len() <= LONGEST_PHRASE && name.iter().any(is_new));
    names.take(MOST_FACTS).collect()
}

/// The grade of an answer that lacks one of the reference's values.
fn without_value(case: &Case, word: &Word, is_alone: bool) -> Grade {
    let (expected, answer) = (case.expected, case.answer);
    let wanted = ValueIndex::new(
        Side::Text,
        expected.mentions(word).iter().map(|mention| mention.value),
    );
    let alike = (answer.words.iter()).filter(|own| are_of_one_kind(expected, word, answer, own));
    let mut others = alike.filter(|own| own.has_meaning() && !case.question.has(answer, own));
    // The year of an expected date, or one end of a range, is a partial answer and not a wrong one.
    let is_part = |own: &Word| {
        answer
            .mentions(own)
            .iter()
            .all(|mention| wanted.matches(mention.value, 0.0))
    };
    let is_elsewhere = |own: &Word| !is_alone && expected.has(answer, own);
    let is_part_given = others
        .clone()
        .any(|own| is_part(own) && own.stem != word.stem);
    if is_alone && is_short(expected) {
        return if is_part_given {
            Grade::Partial
        } else {
            Grade::Wrong
        };
    }
    match others.any(|own| (is_alone || !is_part(own)) && !is_elsewhere(own)) {
        true if !is_part_given => Grade::Wrong,
        _ => Grade::Partial,
    }
}

/// Whether the answer has a different name in a clause that is otherwise like the one with `name`.
fn has_other_name(case: &Case, name: &[Word]) -> bool {
    let (expected, answer) = (case.expected, case.answer);
    let own = name[0].tokens.start..name[name.len() - 1].tokens.end;
    let around = expected.words.iter().filter(|word| {
        word.clause == name[0].clause && word.has_meaning() && !own.contains(&word.tokens.start)
    });
    let around: HashSet<u64> = around.map(|word| word.stem).collect();
    let is_own = |word: &Word| {
        word.kind == WordKind::Content
            && answer.is_capitalised(word)
            && !expected.has(answer, word)
            && !case.question.has(answer, word)
    };
    answer.clauses().any(|clause| {
        let shared = clause.iter().filter(|word| around.contains(&word.stem));
        let opens_with_name = clause.len() > 1 && is_own(&clause[0]) && is_own(&clause[1]);
        2 * shared.count() >= around.len().max(1)
            && (opens_with_name || clause[1..].iter().any(is_own))
    })
}

/// Rules cannot tell a paraphrase from a different answer, so prose is graded only if most of the
/// reference's words are there.
fn by_words(case: &Case) -> Grade {
    let meaningful = || {
        case.expected
            .claims()
            .flatten()
            .filter(|word| word.has_meaning())
    };
    let lacking = meaningful().filter(|word| is_lacking(case, word));
    match 4 * lacking.count() <= meaningful().count() && !may_lack_name(case) {
        true => Grade::Correct,
        false => Grade::Ungraded,
    }
}
