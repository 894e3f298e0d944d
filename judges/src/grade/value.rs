//! Whether an answer gives an expected figure, date or identifier.

use super::case::Case;
use crate::prose::conflict::{FALLS, are_of_one_kind, is_date};
use crate::prose::{Prose, Word, WordKind};
use crate::read::matching::{Side, ValueIndex};
use crate::read::value::{Figure, Form, Role, Unit, Value};

/// Rounding may move a figure by no more than this share of it.
const MOST_ROUNDING: f64 = 0.05;
/// Two results of one calculation may differ by this share, if both have decimals.
const MOST_DRIFT: f64 = 0.005;
/// An answer with more values than this is taken to show its calculation.
const MOST_VALUES_WITHOUT_WORKING: usize = 8;

const SCALES: [(&str, f64); 3] = [("thousand", 1e3), ("million", 1e6), ("billion", 1e9)];

/// Units that convert, each with its size in the first of its group.
const CONVERSIONS: [&[(&str, f64)]; 5] = [
    &[
        ("g", 1.0),
        ("mg", 1e-3),
        ("kg", 1e3),
        ("lb", 453.592_37),
        ("oz", 28.349_523),
    ],
    &[
        ("meter", 1.0),
        ("mm", 1e-3),
        ("cm", 1e-2),
        ("km", 1e3),
        ("mi", 1_609.344),
        ("ft", 0.3048),
        ("inch", 0.0254),
    ],
    &[("l", 1.0), ("ml", 1e-3)],
    &[
        ("sec", 1.0),
        ("ms", 1e-3),
        ("min", 60.0),
        ("h", 3600.0),
        ("day", 86_400.0),
        ("wk", 604_800.0),
    ],
    &[("month", 1.0), ("yr", 12.0)],
];

/// The values of some words of an answer.
pub(super) struct Values {
    index: ValueIndex,
    figures: Vec<Figure>,
}

impl Values {
    pub(super) fn of(text: &Prose, words: &[Word]) -> Self {
        let values = || {
            words
                .iter()
                .flat_map(|own| text.mentions(own))
                .map(|mention| mention.value)
        };
        let figures = values().filter_map(|value| match value {
            Value::Figure(figure) => Some(figure),
            _ => None,
        });
        Self {
            index: ValueIndex::new(Side::Text, values()),
            figures: figures.collect(),
        }
    }

    /// Whether they give the value of the reference's `word`.
    pub(super) fn have(&self, case: &Case, word: &Word, tolerance: &Tolerance) -> bool {
        case.expected.mentions(word).iter().all(|wanted| {
            self.index.matches(wanted.value, 0.0)
                || matches!(wanted.value, Value::Figure(wanted)
                    if self.figures.iter().any(|&given| tolerance.admits(wanted, given)))
        })
    }
}

/// Whether the answer's result is the reference's only value. A calculation mentions many values,
/// so a marked result or a conclusion decides if there is one.
pub(super) fn is_the_result(case: &Case, word: &Word, tolerance: &Tolerance) -> bool {
    let answer = case.answer;
    if let Some(marked) = answer.marked().map(|text| case.reader.prose(text))
        && !marked.scan.mentions.is_empty()
    {
        return Values::of(&marked, &marked.words).have(case, word, tolerance);
    }
    let has = |words: &[Word]| Values::of(answer, words).have(case, word, tolerance);
    let is_new = |own: &Word| own.kind == WordKind::Value && !case.question.has(answer, own);
    let mut with_values = answer
        .sentences()
        .filter(|sentence| sentence.iter().any(is_new));
    let (first, last) = (with_values.next(), with_values.next_back());
    let is_other_value =
        |own: &Word| is_new(own) && are_of_one_kind(case.expected, word, answer, own);
    if let Some(concluding) = answer
        .concluding()
        .filter(|sentence| sentence.iter().any(is_other_value))
    {
        let opens_with_it = first.is_some_and(|first| {
            first[0].sentence == answer.words[0].sentence && has(first) && {
                first.iter().filter(|own| is_other_value(own)).count() == 1 && !is_small(case, word)
            }
        });
        return has(concluding) || opens_with_it;
    }
    let with_it = || answer.clauses().filter(|clause| has(clause));
    let has_other_value = answer
        .clauses()
        .any(|clause| !has(clause) && clause.iter().any(is_other_value));
    let has_date = |text: &Prose| text.words.iter().any(|word| is_date(text, word));
    let is_dated = has_date(case.question) && !has_date(case.expected);
    if has_other_value && with_it().all(|clause| is_of_another_time(case, clause, is_dated)) {
        return false;
    }
    let shows_working = answer.scan.mentions.len() > MOST_VALUES_WITHOUT_WORKING;
    match shows_working && is_small(case, word) {
        true => first
            .into_iter()
            .chain(last)
            .chain(answer.concluding())
            .any(has),
        false => has(&answer.words),
    }
}

/// Whether a clause of the answer gives an earlier value, or that of another date than was asked for.
/// `is_dated` says that the question names a date, and the reference does not.
fn is_of_another_time(case: &Case, clause: &[Word], is_dated: bool) -> bool {
    let (question, answer) = (case.question, case.answer);
    let mut dates = clause
        .iter()
        .filter(|word| is_date(answer, word))
        .peekable();
    let is_earlier = |pair: &[Word]| {
        answer.is_any(&pair[0], &["up", "down"]) && answer.is_any(&pair[1], &["from"])
    };
    match dates.peek().is_some() && is_dated {
        true => !dates.any(|date| question.has(answer, date)),
        false => clause.windows(2).next().is_some_and(is_earlier),
    }
}

/// Whether the value is a small whole number, which any calculation may contain by chance.
fn is_small(case: &Case, word: &Word) -> bool {
    matches!(case.expected.mentions(word)[0].value, Value::Figure(figure)
        if figure.unit == Unit::None && figure.amount.abs() < 100.0 && figure.amount.fract() == 0.0)
}

/// How far a figure may differ from the expected one, given the question and the wording.
pub(super) struct Tolerance {
    /// The scale that the question asks for, as in "in USD millions".
    scale: f64,
    /// Lets "fell by 5%" match −5%.
    ignores_sign: bool,
    /// The answer shows the values that its result comes from.
    is_calculated: bool,
}

impl Tolerance {
    pub(super) fn of(case: &Case) -> Self {
        let reads =
            |text: &Prose, any: &[&str]| text.words.iter().any(|word| text.is_any(word, any));
        // The scale may be given by a table in the question's message.
        let (asked, message) = (case.question.text().to_lowercase(), case.question.message);
        let scale = SCALES
            .iter()
            .find(|(name, _)| asked.contains(name))
            .or_else(|| {
                SCALES
                    .iter()
                    .find(|(name, _)| message.contains(&format!("in {name}s")))
            });
        Self {
            scale: scale.map_or(1.0, |scale| scale.1),
            ignores_sign: reads(case.answer, FALLS) || reads(case.expected, FALLS),
            is_calculated: case.answer.scan.mentions.len() > 2,
        }
    }

    fn admits(&self, wanted: Figure, given: Figure) -> bool {
        let is_exact = |figure: Figure| matches!(figure.form, Form::Year | Form::Code);
        if given.role == Role::Pointer || is_exact(wanted) || is_exact(given) {
            return wanted.amount == given.amount && wanted.unit.agrees_with(given.unit);
        }
        let Some(factor) = conversion(wanted.unit, given.unit) else {
            return false;
        };
        let ignores_sign = self.ignores_sign || wanted.either_sign || given.either_sign;
        let is_money = wanted.unit.is_money() || given.unit.is_money();
        self.amounts(wanted, given).any(|(ours, our_step)| {
            self.amounts(given, wanted).any(|(theirs, their_step)| {
                let (theirs, their_step) = (theirs * factor, their_step * factor);
                let gap = match ignores_sign {
                    true => (ours.abs() - theirs.abs()).abs(),
                    false => (ours - theirs).abs(),
                };
                let step = our_step.max(their_step);
                // Prices are not rounded to whole units: $40 does not match $40.25.
                let may_round = !(is_money && step == 1.0 && self.scale == 1.0);
                let has_decimals = ours.fract() != 0.0 && theirs.fract() != 0.0;
                gap <= ours.abs() * 1e-9
                    || may_round && gap <= step * 0.500_001 && gap <= ours.abs() * MOST_ROUNDING
                    || self.is_calculated
                        && !is_money
                        && has_decimals
                        && gap <= ours.abs() * MOST_DRIFT
            })
        })
    }

    /// The amounts that a figure may mean when compared with `other`, each with the size of its
    /// last digit.
    fn amounts(&self, figure: Figure, other: Figure) -> impl Iterator<Item = (f64, f64)> {
        let decimals = (0..6).find(|&places| {
            let shifted = figure.written * 10_f64.powi(places);
            (shifted - shifted.round()).abs() < 1e-6
        });
        let own_scale = match figure.form {
            Form::Scaled if figure.written != 0.0 => figure.amount / figure.written,
            _ => 1.0,
        };
        let step = own_scale * 10_f64.powi(-decimals.unwrap_or(6));
        let implied = match (figure.unit, other.unit) {
            (Unit::Percent, Unit::None) => 0.01,
            (Unit::Percent, _) => 1.0,
            _ if figure.form == Form::Scaled => 1.0,
            _ => self.scale,
        };
        [1.0, implied]
            .map(|by| (figure.amount * by, step * by))
            .into_iter()
    }
}

/// What an amount in the `given` unit is multiplied by to be in the `wanted` one.
fn conversion(wanted: Unit, given: Unit) -> Option<f64> {
    if wanted.agrees_with(given) {
        return Some(1.0);
    }
    CONVERSIONS.iter().find_map(|group| {
        let size = |unit| Some(group.iter().find(|entry| Unit::Measure(entry.0) == unit)?.1);
        Some(size(given)? / size(wanted)?)
    })
}
