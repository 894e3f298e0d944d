//! Whether an answer gives a name, a label or a few words.

use super::case::Case;
use crate::prose::conflict::{is_negated, is_negative};
use crate::prose::{Prose, Word, WordKind, stems};
use crate::verdict::Grade;

/// Words that share this many first letters, and differ only in a short ending, count as one word.
const SHARED_LETTERS: usize = 5;

/// The grade against a reference that is one phrase.
pub(super) fn grade(case: &Case) -> Grade {
    let (expected, answer) = (case.expected, case.answer);
    let marked = answer.marked().map(|text| case.reader.prose(text));
    let marked = marked.filter(|marked| marked.words.iter().any(Word::has_meaning));
    let case = &Case {
        answer: marked.as_ref().unwrap_or(answer),
        ..*case
    };
    // A final sign is all that distinguishes C++ from C#, or A+ from A-.
    let whole = expected.text().trim();
    if whole.ends_with(['+', '#', '-'])
        && !case
            .answer
            .text()
            .to_lowercase()
            .contains(&whole.to_lowercase())
    {
        return Grade::Wrong;
    }
    // A word in brackets is an aside or another name: "total cost (TC)".
    let is_outside = |word: &Word| !expected.scan.tokens.before(word.tokens.start, 1).is('(');
    let main = expected
        .words
        .iter()
        .take_while(|word| is_outside(word))
        .count();
    let (main, aside) = expected.words.split_at(main);
    let given = [main, aside].map(|words| coverage(case, words));
    if is_negated(expected, answer) || concludes_otherwise(case) {
        Grade::Wrong
    } else if given.contains(&Coverage::Whole) && may_mean_another(case) {
        Grade::Ungraded
    } else if given.contains(&Coverage::Whole) {
        Grade::Correct
    } else if given.contains(&Coverage::Part) {
        Grade::Partial
    } else {
        Grade::Wrong
    }
}

/// How much of a phrase an answer has.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Coverage {
    None,
    Part,
    Whole,
}

/// How much of these words of the reference the answer has.
pub(super) fn coverage(case: &Case, phrase: &[Word]) -> Coverage {
    let wanted = wanted(case, phrase);
    let sentences = case.answer.sentences().filter(|_| !wanted.is_empty());
    let given = sentences.map(|sentence| in_sentence(case, phrase, &wanted, sentence));
    given.max().unwrap_or(Coverage::None)
}

/// The words of the phrase that the answer must have: if possible, those that are not in the
/// question.
fn wanted<'w>(case: &Case, phrase: &'w [Word]) -> Vec<&'w Word> {
    // The last word of "Elizabeth I" or "vitamin A" is not a pronoun or an article.
    let is_last_letter = |word: &Word| {
        phrase.len() > 1 && phrase.last() == Some(word) && case.expected.is_capitalised(word)
    };
    let has_meaning =
        |word: &&Word| word.has_meaning() || !word.mentions.is_empty() || is_last_letter(word);
    let is_new = |word: &&Word| !case.question.has(case.expected, word);
    let choices: [Vec<&Word>; 3] = [
        phrase.iter().filter(has_meaning).filter(is_new).collect(),
        phrase.iter().filter(has_meaning).collect(),
        phrase.iter().collect(),
    ];
    let mut choices = choices.into_iter();
    choices.find(|words| !words.is_empty()).unwrap_or_default()
}

fn in_sentence(case: &Case, phrase: &[Word], wanted: &[&Word], sentence: &[Word]) -> Coverage {
    let (expected, answer) = (case.expected, case.answer);
    let may_be_denied = !is_negative(expected, phrase);
    let place = |word: &Word| {
        // If the last word other than filler was a negation, this is its clause.
        let mut denying = None;
        sentence.iter().position(|own| {
            let is_denied = may_be_denied && denying == Some(own.clause);
            if own.kind != WordKind::Filler {
                denying = (own.kind == WordKind::Negation).then_some(own.clause);
            }
            !is_denied && are_alike(expected, word, answer, own)
        })
    };
    let places: Vec<Option<usize>> = wanted.iter().map(|word| place(word)).collect();
    let found = places.iter().flatten().count();
    let is_exact = expected.text_of(phrase).contains('_') || expected.is_ideograph(wanted[0]);
    if is_exact {
        let is_phrase = |run: &[Word]| run.iter().zip(phrase).all(|(a, b)| a.stem == b.stem);
        let mut runs = sentence.windows(phrase.len());
        let joins = |at: usize| answer.scan.tokens.at(at).is('_');
        let is_whole = runs.any(|run| {
            let (first, last) = (&run[0].tokens, &run[run.len() - 1].tokens);
            is_phrase(run) && !joins(first.start.wrapping_sub(1)) && !joins(last.end)
        });
        return if is_whole {
            Coverage::Whole
        } else {
            Coverage::None
        };
    }
    if found == wanted.len() {
        return Coverage::Whole;
    }
    // "New Jersey" shares a word with "New York", but replaces the other, so it is another name.
    let is_name = wanted.iter().all(|word| expected.is_capitalised(word));
    let is_other = |word: &Word| {
        (word.has_meaning() || answer.is_any(word, &["i"]))
            && (!is_name || answer.is_capitalised(word))
            && !case.question.has(answer, word)
            && !(phrase.iter()).any(|own| opens_alike(expected, own, answer, word))
    };
    let is_replaced = (0..wanted.len()).any(|index| {
        let own = phrase.iter().position(|word| word == wanted[index]);
        // The word before it may be one that the question gives, as in "World War I".
        let before = own.and_then(|own| phrase.get(own.checked_sub(1)?));
        let before = before.filter(|word| word.has_meaning()).and_then(place);
        let found_at = |other: Option<usize>| places.get(other?).copied()?;
        let beside = |at: Option<usize>, step: isize| {
            let at = at?;
            let word = sentence.get(at.checked_add_signed(step)?)?;
            (word.clause == sentence[at].clause).then_some(word)
        };
        let neighbours = [
            beside(before.or(found_at(index.checked_sub(1))), 1),
            beside(found_at(Some(index + 1)), -1),
        ];
        places[index].is_none() && neighbours.into_iter().flatten().any(is_other)
    });
    match found {
        0 => Coverage::None,
        _ if is_replaced && (is_name || answer.words.len() <= 2 * phrase.len()) => Coverage::None,
        _ if 2 * found >= wanted.len() => Coverage::Whole,
        _ => Coverage::Part,
    }
}

/// Whether the answer mentions the reference but concludes with another name or label.
fn concludes_otherwise(case: &Case) -> bool {
    let (expected, answer) = (case.expected, case.answer);
    let wanted = wanted(case, &expected.words);
    let lacks = |sentence: &[Word]| {
        !wanted.is_empty()
            && in_sentence(case, &expected.words, &wanted, sentence) == Coverage::None
    };
    let is_offered = wanted.iter().all(|word| case.question.has(expected, word));
    answer.concluding().is_some_and(|last| {
        let names_another = answer
            .names(last)
            .any(|name| !case.question.has(answer, name));
        lacks(last) && (is_offered || names_another && answer.claims().next().is_some_and(lacks))
    })
}

/// Whether an answer that has the reference puts another answer before it, or offers several.
fn may_mean_another(case: &Case) -> bool {
    let (question, expected, answer) = (case.question, case.expected, case.answer);
    let wanted = wanted(case, &expected.words);
    let is_wanted = |word: &Word| {
        wanted
            .iter()
            .any(|own| are_alike(expected, own, answer, word))
    };
    let first = answer.words.iter().position(is_wanted).unwrap_or(0);
    let opens_otherwise =
        (answer.bare_opening(question)).is_some_and(|opening| opening.len() <= first);
    // "Mars or Venus?" is answered by the one that is named first.
    let options = question.words.split(|word| question.is_any(word, &["or"]));
    let options: Vec<&[Word]> = options.collect();
    let beside_or = options.windows(2).flat_map(|pair| {
        let before = pair[0].iter().rfind(|word| word.has_meaning());
        before
            .into_iter()
            .chain(pair[1].iter().find(|word| word.has_meaning()))
    });
    let mut others = beside_or.filter(|word| !expected.has(question, word));
    let is_offered = wanted.iter().all(|word| question.has(expected, word));
    let earlier = stems(&answer.words[..first]);
    let comes_first = |other: &Word| earlier.contains(&other.stem);
    let mentions = answer
        .words
        .iter()
        .filter(|word| word.stem == answer.words[first].stem);
    let is_hedged = |clause: &[Word]| answer.is_any(&clause[0], &["either"]);
    opens_otherwise
        || is_offered && mentions.count() == 1 && others.any(comes_first)
        || answer.clauses().next().is_some_and(is_hedged)
}

/// Whether two words are forms or near spellings of the same word.
fn are_alike(one: &Prose, ours: &Word, other: &Prose, theirs: &Word) -> bool {
    ours.stem == theirs.stem || {
        let (shared, shorter, longer) = shared_letters(one, ours, other, theirs);
        ours.kind == WordKind::Content
            && shared >= SHARED_LETTERS
            && shared + 2 >= shorter
            && shared + 3 >= longer
    }
}

/// Whether one word may be a short form of the other, as "Greg" and "G" are of "Gregory".
fn opens_alike(one: &Prose, ours: &Word, other: &Prose, theirs: &Word) -> bool {
    let (shared, shorter, _) = shared_letters(one, ours, other, theirs);
    // "VI" is not short for "VII".
    let is_numeral = |text: &Prose, word: &Word| {
        text.scan
            .text(word.tokens.clone())
            .chars()
            .all(|letter| "IVX".contains(letter))
    };
    ours.stem == theirs.stem
        || shared >= shorter.min(3) && !(is_numeral(one, ours) && is_numeral(other, theirs))
}

/// The length of two words' common prefix, then of the shorter word and of the longer.
fn shared_letters(one: &Prose, ours: &Word, other: &Prose, theirs: &Word) -> (usize, usize, usize) {
    let [ours, theirs] = [(one, ours), (other, theirs)]
        .map(|(text, word)| text.scan.text(word.tokens.clone()).as_bytes());
    let pairs = ours.iter().zip(theirs);
    let shared = pairs.take_while(|(a, b)| a.eq_ignore_ascii_case(b)).count();
    (
        shared,
        ours.len().min(theirs.len()),
        ours.len().max(theirs.len()),
    )
}
