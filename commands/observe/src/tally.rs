//! Counts one group's records, and keeps the values that its quantiles need.

use std::collections::BTreeMap;
use std::iter::repeat_n;

use jiff::civil::Date;
use jiff::tz::Offset;
use jiff::{Span, Timestamp};
use reenact_events::telemetry::Record;
use reenact_stats::{Rate, mean, quantile};
use reenact_topics::Conversation;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::questions::{FirstQuestion, Questions};
use crate::result::{BlankFlags, Group, Measure, Slice, Variable};

/// A label with more values than this is an identifier, a measure or free text.
pub const MOST_VALUES: usize = 50;
/// The most tools, and the most labels, that are counted for one group.
pub const MOST_NAMES: usize = 500;

#[derive(Clone, Copy, Debug, Default)]
pub struct Flags {
    pub yes: u64,
    pub no: u64,
    pub blank: u64,
}

impl Flags {
    fn add(&mut self, flag: Option<bool>) {
        match flag {
            Some(true) => self.yes += 1,
            Some(false) => self.no += 1,
            None => self.blank += 1,
        }
    }

    pub fn absorb(&mut self, other: Self) {
        self.yes += other.yes;
        self.no += other.no;
        self.blank += other.blank;
    }

    pub fn without(self, part: Self) -> Self {
        Self {
            yes: self.yes - part.yes,
            no: self.no - part.no,
            blank: self.blank - part.blank,
        }
    }

    pub fn events(self) -> u64 {
        self.yes + self.no + self.blank
    }

    pub fn rate(self, blanks: BlankFlags) -> Rate {
        let total = match blanks {
            BlankFlags::No => self.events(),
            BlankFlags::Unknown => self.yes + self.no,
        };
        Rate {
            hits: self.yes,
            total,
        }
    }

    fn slice(self, name: &impl ToString, blanks: BlankFlags) -> Slice {
        let rate = self.rate(blanks);
        let (low, high) = rate.wilson().unzip();
        Slice {
            name: name.to_string(),
            events: self.events(),
            rated: rate.total,
            corrected: rate.hits,
            rate: rate.share(),
            low,
            high,
        }
    }
}

#[derive(Debug, Default)]
pub struct GroupTally {
    pub name: String,
    /// The names of the groups that it has absorbed.
    pub aliases: Vec<String>,
    pub flags: Flags,
    /// Its first and last times.
    pub span: Option<(Timestamp, Timestamp)>,
    /// The values of each variable, in the order of [`Variable::ALL`].
    pub values: [Vec<f64>; 6],
    /// The flags by label and value. A label stops gaining values once it has too many.
    pub labels: BTreeMap<String, BTreeMap<String, Flags>>,
    /// Events that are a further turn of a conversation already seen.
    pub later_turns: u64,
    pub has_too_many_names: bool,
    conversations: BTreeMap<u64, Flags>,
    questions: Questions,
    weeks: BTreeMap<Date, Flags>,
    tools: BTreeMap<String, Flags>,
}

impl GroupTally {
    pub fn named(name: String) -> Self {
        Self {
            name,
            ..Self::default()
        }
    }

    pub fn add(&mut self, mut record: Record) {
        let flag = record.corrected;
        self.flags.add(flag);
        for (values, variable) in self.values.iter_mut().zip(Variable::ALL) {
            values.extend(value(&record, variable));
        }
        if let Some(time) = record.time {
            let (first, last) = self.span.unwrap_or((time, time));
            self.span = Some((first.min(time), last.max(time)));
            self.weeks.entry(monday(time)).or_default().add(flag);
        }
        let conversation = record.conversation.map(|name| xxh3_64(name.as_bytes()));
        if let Some(text) = record.question {
            let own_key = || xxh3_64_with_seed(self.name.as_bytes(), self.flags.events());
            let (key, time) = (conversation.unwrap_or_else(own_key), record.time);
            self.questions.add(key, FirstQuestion { text, time, flag });
        }
        if let Some(key) = conversation {
            let flags = self.conversations.entry(key).or_default();
            self.later_turns += u64::from(flags.events() > 0);
            flags.add(flag);
        }
        record.tools_called.sort_unstable();
        record.tools_called.dedup();
        for tool in record.tools_called {
            match entry(&mut self.tools, tool, MOST_NAMES) {
                Some(flags) => flags.add(flag),
                None => self.has_too_many_names = true,
            }
        }
        for (label, value) in record.labels {
            let Some(values) = entry(&mut self.labels, label, MOST_NAMES) else {
                self.has_too_many_names = true;
                continue;
            };
            if let Some(flags) = entry(values, value, MOST_VALUES + 1) {
                flags.add(flag);
            }
        }
    }

    /// Adds the events of a group that is the same model under another name.
    pub fn absorb(&mut self, other: Self) {
        self.aliases.push(other.name);
        self.aliases.extend(other.aliases);
        self.flags.absorb(other.flags);
        let both = self.span.zip(other.span);
        self.span = (both.map(|(a, b)| (a.0.min(b.0), a.1.max(b.1)))).or(self.span.or(other.span));
        for (values, more) in self.values.iter_mut().zip(other.values) {
            values.extend(more);
        }
        for (label, values) in other.labels {
            absorb_all(self.labels.entry(label).or_default(), values);
        }
        let apart = self.conversations.len() + other.conversations.len();
        absorb_all(&mut self.conversations, other.conversations);
        self.later_turns += other.later_turns + (apart - self.conversations.len()) as u64;
        self.has_too_many_names |= other.has_too_many_names;
        for (key, question) in other.questions.0 {
            self.questions.add(key, question);
        }
        absorb_all(&mut self.weeks, other.weeks);
        absorb_all(&mut self.tools, other.tools);
    }

    /// The rate in each conversation that has one. An event that names none is its own.
    pub fn conversation_rates(&self, blanks: BlankFlags) -> Vec<Rate> {
        let named = self.conversations.values();
        let alone = (named
            .clone()
            .fold(self.flags, |rest, &flags| rest.without(flags)))
        .rate(blanks);
        let singles = |hits, count: u64| repeat_n(Rate { hits, total: 1 }, count as usize);
        (named.map(|flags| flags.rate(blanks)))
            .filter(|rate| rate.total > 0)
            .chain(singles(1, alone.hits))
            .chain(singles(0, alone.total - alone.hits))
            .collect()
    }

    /// The sampled conversations, in an order that does not depend on the file's.
    pub fn asked(&self, blanks: BlankFlags) -> Vec<Conversation<'_>> {
        let mut asked = Vec::from_iter(self.questions.0.iter().map(|(key, first)| {
            let mut alone = Flags::default();
            alone.add(first.flag);
            Conversation {
                question: &first.text,
                flags: self.conversations.get(key).unwrap_or(&alone).rate(blanks),
            }
        }));
        asked.sort_by_key(|asked| (asked.question, asked.flags.hits, asked.flags.total));
        asked
    }

    /// Sorts the values, which the quantiles and the rank test need.
    pub fn sort(&mut self) {
        for values in &mut self.values {
            values.sort_unstable_by(f64::total_cmp);
        }
    }

    pub fn group(&self, blanks: BlankFlags) -> Group {
        let measure = |(values, name): (&Vec<f64>, Variable)| {
            Some(Measure {
                name,
                n: values.len() as u64,
                mean: mean(values.iter().copied())?,
                median: quantile(values, 0.5)?,
                p95: quantile(values, 0.95)?,
            })
        };
        Group {
            flags: self.flags.slice(&self.name, blanks),
            aliases: self.aliases.clone(),
            measures: self
                .values
                .iter()
                .zip(Variable::ALL)
                .filter_map(measure)
                .collect(),
            weeks: (self.weeks.iter())
                .map(|(week, flags)| flags.slice(week, blanks))
                .collect(),
            tools: (self.tools.iter())
                .map(|(tool, flags)| flags.slice(tool, blanks))
                .collect(),
        }
    }
}

fn absorb_all<K: Ord>(into: &mut BTreeMap<K, Flags>, from: BTreeMap<K, Flags>) {
    for (key, flags) in from {
        into.entry(key).or_default().absorb(flags);
    }
}

fn entry<T: Default>(map: &mut BTreeMap<String, T>, key: String, most: usize) -> Option<&mut T> {
    if map.len() < most {
        Some(map.entry(key).or_default())
    } else {
        map.get_mut(&key)
    }
}

fn value(record: &Record, variable: Variable) -> Option<f64> {
    match variable {
        Variable::InputTokens => record.input_tokens,
        Variable::OutputTokens => record.output_tokens,
        Variable::ToolCalls => record.tool_calls,
        Variable::ToolsOffered => record.tools_offered,
        Variable::LatencyMs => record.latency_ms,
        Variable::QuestionChars => record.question_chars,
    }
}

fn monday(time: Timestamp) -> Date {
    let date = Offset::UTC.to_datetime(time).date();
    date.saturating_sub(Span::new().days(date.weekday().to_monday_zero_offset()))
}
