//! The facts of a reference. Facts that it does not state, that the question gives, or that repeat
//! are dropped.

use std::ops::Range;

use crate::fact::{self, Meaning};
use crate::hashing::{HashMap, HashSet};
use crate::read::index::Index;
use crate::read::matching::{Side, ValueIndex};
use crate::read::scan::Scan;
use crate::read::token::Kind;
use crate::read::value::{Figure, Form, Mention, Unit, Value};
use crate::read::words::words;
use crate::{Fact, FactType, Reader, Reading, Span};

/// Only this many distinct facts of a text count, to bound memory and time.
const MOST_FACTS: usize = 50_000;

/// The facts that a replay should repeat.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct FactSet {
    facts: Vec<Fact>,
    /// How many spans were dropped because the reference does not hold them.
    pub invented: u32,
    /// How many distinct facts were dropped because the question already gives them.
    pub echoes: u32,
}

impl FactSet {
    /// The facts in spans that were picked from `reference`.
    pub fn new(reader: &Reader, spans: &[Span], reference: &str, question: &str) -> Self {
        let mut found = vec![Vec::new(); spans.len()];
        for (_, scan) in reader.read(reference).sections() {
            let reference = Reference::new(scan);
            let each = spans.iter().zip(&mut found);
            for (span, found) in each.filter(|(_, found)| found.is_empty()) {
                let confirmed = |reader: &Reader| -> Vec<Fact> {
                    read_span(reader, span)
                        .into_iter()
                        .filter_map(|fact| reference.confirm(fact))
                        .collect()
                };
                *found = confirmed(reader);
                // A span may quote a JSON number, which no locale applies to.
                if found.is_empty() && *reader != Reader::default() {
                    *found = confirmed(&Reader::default());
                }
            }
        }
        let invented = found.iter().filter(|facts| facts.is_empty()).count();
        Self {
            invented: u32::try_from(invented).unwrap_or(u32::MAX),
            ..Self::without_echoes(found.into_iter().flatten(), &reader.read(question))
        }
    }

    /// The facts that the built-in rules find in `reference`.
    pub fn by_rules(reader: &Reader, reference: &str, question: &str) -> Self {
        let reference = reader.read(reference);
        let facts =
            (reference.sections()).flat_map(|(section, scan)| fact::by_rules(&section, &scan));
        Self::without_echoes(facts, &reader.read(question))
    }

    /// Like [`Self::by_rules`], but keeps the readings' indexes for later look-ups.
    pub fn of_reading(reference: &Reading, question: &Reading) -> Self {
        if let Some(prose) = reference.prose {
            return Self::without_echoes(prose.facts().iter().cloned(), question);
        }
        let facts = reference.sections().flat_map(|(section, scan)| {
            reference.keep_index(&scan);
            fact::by_rules(&section, &scan)
        });
        Self::without_echoes(facts, question)
    }

    fn without_echoes(facts: impl Iterator<Item = Fact>, question: &Reading) -> Self {
        let mut seen = HashSet::default();
        seen.reserve(facts.size_hint().0.min(MOST_FACTS));
        let distinct = facts.filter(|fact| seen.insert(fact.identity()));
        let mut facts: Vec<Fact> = distinct.take(MOST_FACTS).collect();
        facts.retain(|fact| !question.states(fact));
        let echoes = u32::try_from(seen.len() - facts.len()).unwrap_or(u32::MAX);
        Self {
            facts,
            invented: 0,
            echoes,
        }
    }

    /// The facts, in the order they were picked.
    pub fn facts(&self) -> &[Fact] {
        &self.facts
    }

    /// The share of the facts that a text states, if there are any.
    pub fn share_stated_in(&self, text: &Reading) -> Option<f64> {
        let stated = self.facts.iter().filter(|fact| text.states(fact)).count();
        (!self.is_empty()).then(|| stated as f64 / self.facts.len() as f64)
    }

    /// Keeps only these facts.
    pub fn retain(&mut self, keep: impl FnMut(&Fact) -> bool) {
        self.facts.retain(keep);
    }

    pub fn is_empty(&self) -> bool {
        self.facts.is_empty()
    }

    /// The spans of the facts that were kept.
    pub fn spans(&self) -> Vec<Span> {
        fact::spans(&self.facts)
    }
}

/// The facts in a span. The span's type is only a hint, and words around the value are dropped.
fn read_span(reader: &Reader, span: &Span) -> Vec<Fact> {
    let scan = reader.scan(&span.text);
    if scan.mentions.is_empty() || span.kind == FactType::Entity && is_name_with_number(&scan) {
        return name_run(&scan)
            .map(|run| Fact::phrase(&scan, run))
            .into_iter()
            .collect();
    }
    let read = |mention: &Mention| {
        let digits = scan
            .text(mention.run.clone())
            .bytes()
            .all(|byte| byte.is_ascii_digit());
        let value = match mention.value {
            Value::Figure(figure)
                if span.kind == FactType::Entity && digits && figure.form != Form::Year =>
            {
                Value::Figure(Figure {
                    form: Form::Code,
                    ..figure
                })
            }
            value => value,
        };
        Fact::value(&scan, mention.run.clone(), value)
    };
    // "4/22" is a date only if the span's type is date.
    let meant = |mention: &&Mention| {
        span.kind == FactType::Date
            || !(mention.incidental && matches!(mention.value, Value::Moment(_)))
    };
    let mut facts: Vec<Fact> = scan.mentions.iter().filter(meant).map(read).collect();
    if facts.iter().any(|fact| fact.kind() == span.kind) {
        facts.retain(|fact| fact.kind() == span.kind);
    }
    facts
}

/// "Boeing 737" and "Capital One" are names, where "Order 4821" and "Part AB-40" are identifiers.
fn is_name_with_number(scan: &Scan) -> bool {
    let plain = |mention: &Mention| matches!(mention.value, Value::Figure(figure) if figure.unit == Unit::None && figure.form != Form::Code);
    let in_values: usize = scan.mentions.iter().map(|mention| mention.run.len()).sum();
    scan.mentions.iter().all(plain)
        && in_values < scan.tokens.all.len()
        && scan.tokens.all.iter().any(|token| token.capital)
}

/// The tokens of a name, without a leading article or surrounding lower-case words.
fn name_run(scan: &Scan) -> Option<Range<usize>> {
    let tokens = &scan.tokens;
    let mut all: Vec<_> = words(tokens, 0..tokens.all.len())
        .map(|(_, run)| run)
        .collect();
    if all.len() > 1 && all[0].len() == 1 && tokens.at(all[0].start).reads("the") {
        all.remove(0);
    }
    let has_capital = |run: &Range<usize>| {
        tokens.at(run.start).capital || scan.text(run.clone()).contains(char::is_uppercase)
    };
    if all.iter().any(has_capital) {
        all.retain(|run| has_capital(run) || tokens.at(run.start).kind != Kind::Word);
    }
    Some(all.first()?.start..all.last()?.end)
}

/// The text that spans were picked from.
struct Reference<'t> {
    scan: Scan<'t>,
    index: Index,
    /// The first mention of each unit and form, by the digits that are written.
    by_digits: HashMap<u64, Vec<(Figure, Range<usize>)>>,
}

impl<'t> Reference<'t> {
    fn new(scan: Scan<'t>) -> Self {
        let mut by_digits: HashMap<u64, Vec<(Figure, Range<usize>)>> = HashMap::default();
        let (incidental, others): (Vec<_>, Vec<_>) =
            scan.mentions.iter().partition(|mention| mention.incidental);
        for mention in others.into_iter().chain(incidental) {
            if let Value::Figure(figure) = mention.value {
                let known = by_digits.entry(figure.written.abs().to_bits()).or_default();
                if known.iter().all(|(other, _)| *other != figure) {
                    known.push((figure, mention.run.clone()));
                }
            }
        }
        Self {
            index: Index::new(&scan),
            scan,
            by_digits,
        }
    }

    /// The fact as the reference states it, if it does. A span is a quotation, so it must match
    /// exactly.
    fn confirm(&self, fact: Fact) -> Option<Fact> {
        let held = match &fact.meaning {
            Meaning::Phrase(keys) => self.index.words.contains(keys),
            Meaning::Value(value) => {
                if let Value::Figure(figure) = value
                    && let Some(whole) = self.complete(figure)
                {
                    return Some(whole);
                }
                self.index.values.matches(*value, 0.0)
            }
        };
        held.then_some(fact)
    }

    /// Completes a figure that a span quotes in part, such as "1.2" for "$1.2M".
    fn complete(&self, part: &Figure) -> Option<Fact> {
        let known = self.by_digits.get(&part.written.abs().to_bits())?;
        let quoted = ValueIndex::new(Side::Fact, [Value::Figure(*part)]);
        let is_whole = |figure: &Figure| figure.unit == part.unit && figure.amount == part.amount;
        if known.iter().any(|(figure, _)| is_whole(figure)) && part.form == Form::Code {
            return None;
        }
        let extends = |figure: &Figure| {
            let scale_left_out = part.form != Form::Scaled
                && part.unit.agrees_with(figure.unit)
                && part.written == figure.written;
            scale_left_out || quoted.matches(Value::Figure(*figure), 0.0)
        };
        let find = |test: &dyn Fn(&Figure) -> bool| known.iter().find(|(figure, _)| test(figure));
        let (figure, run) = find(&|figure| figure == part)
            .or_else(|| find(&is_whole))
            .or_else(|| find(&extends))?;
        Some(Fact::value(&self.scan, run.clone(), Value::Figure(*figure)))
    }
}
