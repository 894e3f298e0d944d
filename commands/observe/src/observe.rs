//! What a log says before anything is replayed: did flags rise, and what else moved?
//!
//! An [`Observer`] takes records and gives an [`Observation`], which [`document`] lays out.
//! `gather` counts, `compare` tests, and `words` writes the headline and the notes. `dated` joins
//! the names of one model, and `split` keeps a canary's comparison apart from its other events.

use std::collections::{BTreeSet, HashMap};

use reenact_document::{counted, list, out_of};
use reenact_events::table::key;
use reenact_events::telemetry::Record;

use crate::gather::{Gathered, MOST_NAMES};
use crate::result::{BlankFlags, Group, Observation};
use crate::{compare, split, words};

const FORMAT: u32 = 1;
const MOST_GROUPS: usize = 1000;
/// What events are grouped by, unless the user names a label.
pub const MODEL: &str = "model";

/// What the user wants to know.
#[derive(Clone, Debug, Default)]
pub struct Question {
    /// The label to group by, in place of the model.
    pub by: Option<String>,
    /// The group before the change.
    pub baseline: Option<String>,
    /// The group after it.
    pub candidate: Option<String>,
    /// How to count an event with no flag, in place of what the file suggests.
    pub blank_flags: Option<BlankFlags>,
}

/// Why the records cannot answer the question.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum ObserveError {
    /// No records at all.
    #[error("there is a header and no rows; export the table again with its data")]
    Empty,
    /// No record has the field to group by. It holds that, and the fields that there are.
    #[error("no event has a `{0}`; name what to group by with `--by` (the file has {1})")]
    NoField(String, String),
    /// The field to group by is an identifier or a measure.
    #[error("`{0}` has over {MOST_GROUPS} values; give `--by` a label with fewer")]
    TooManyGroups(String),
    /// A name that no group has, and those that they have.
    #[error("there is no group `{0}`; the groups are {1}")]
    NoGroup(String, String),
    /// One side is named, and the other is not plain.
    #[error("give `--baseline` and `--candidate` two different groups; the groups are {0}")]
    NoPair(String),
    /// Most flags are blank, and the answer turns on what that means. It holds the counts of blanks and of noes.
    #[error(
        "the flag is blank in {0} events and says no in {1}, and the answer depends on what a blank means; \
         give `--blank-flags no` if only bad answers are marked, or `--blank-flags unknown` if a blank was never rated"
    )]
    UnclearBlanks(String, u64),
}

/// Takes records one at a time.
#[derive(Debug, Default)]
pub struct Observer {
    pub question: Question,
    /// The label to group by, as it is matched.
    pub label: Option<String>,
    pub groups: Vec<Gathered>,
    places: HashMap<String, usize>,
    ungrouped: u64,
    /// Of the records with no group, for the message if all are so.
    other_labels: BTreeSet<String>,
    has_too_many_groups: bool,
    /// Has the records of a canary's split, and no others.
    pub split: Option<Box<Self>>,
    pub flags_advice: Option<String>,
}

impl Observer {
    /// One that has seen nothing yet.
    pub fn new(mut question: Question) -> Self {
        question.by = question.by.filter(|by| key(by) != MODEL);
        let label =
            (question.by.as_deref()).map(|by| key(by.strip_prefix("labels.").unwrap_or(by)));
        Self {
            question,
            label,
            ..Self::default()
        }
    }

    /// What to tell the user if no record has a flag, where it is known that they are elsewhere.
    pub fn advise_on_flags(&mut self, advice: String) {
        self.flags_advice = Some(advice);
    }

    /// Counts a record.
    pub fn add(&mut self, record: Record) {
        if self.label.is_none()
            && let Some(drawn) = split::drawn(&record)
        {
            let fresh = || Box::new(Self::new(self.question.clone()));
            self.split.get_or_insert_with(fresh).count(drawn);
        }
        self.count(record);
    }

    fn count(&mut self, mut record: Record) {
        let Some(name) = self.take_group_name(&mut record) else {
            self.ungrouped += 1;
            if self.other_labels.len() < MOST_NAMES {
                self.other_labels.extend(record.labels.into_keys());
            }
            return;
        };
        if let Some(&place) = self.places.get(&name) {
            self.groups[place].add(record);
        } else if self.groups.len() < MOST_GROUPS {
            self.places.insert(name.clone(), self.groups.len());
            let mut group = Gathered::named(name);
            group.add(record);
            self.groups.push(group);
        } else {
            self.has_too_many_groups = true;
        }
    }

    fn take_group_name(&self, record: &mut Record) -> Option<String> {
        let Some(wanted) = &self.label else {
            return record.model.take();
        };
        (record.labels).extend(record.model.take().map(|model| (MODEL.to_owned(), model)));
        let label = record
            .labels
            .keys()
            .find(|label| key(label) == *wanted)?
            .clone();
        record.labels.remove(&label)
    }

    /// The answer. `notes` are what the reader of the file assumed.
    pub fn finish(mut self, mut notes: Vec<String>) -> Result<Observation, ObserveError> {
        let by = self.question.by.clone().unwrap_or_else(|| MODEL.into());
        if self.has_too_many_groups {
            return Err(ObserveError::TooManyGroups(by));
        }
        match (self.groups.len(), self.ungrouped) {
            (0, 0) => return Err(ObserveError::Empty),
            (0, _) => return Err(ObserveError::NoField(by, names(self.other_labels.iter()))),
            (_, 0) => {}
            (_, count) => notes.push(format!(
                "Left out: {} with no {by}.",
                counted(count, "event")
            )),
        }
        match self.take_split(&mut notes) {
            Some(split) => self = split,
            None => self.join_dated(false),
        }
        let order = self.order_groups();
        let order = self.order_by_arm().unwrap_or(order);
        let blanks = self.question.blank_flags.unwrap_or_else(|| self.blanks());
        let pair = self.pair()?;
        if self.question.blank_flags.is_none() && blanks == BlankFlags::Unknown {
            self.check_blanks(pair)?;
        }
        let conversation_p = pair.and_then(|(old, new)| compare::conversation_p(old, new, blanks));
        let comparison = pair.map(|(old, new)| compare::compare(old, new, blanks));
        let groups: Vec<Group> = self
            .groups
            .iter()
            .map(|group| group.group(blanks))
            .collect();
        let mut headline = words::headline(&by, &groups, comparison.as_ref(), conversation_p);
        notes.extend(words::counting_notes(
            &self.groups,
            blanks,
            self.flags_advice.as_deref(),
        ));
        if let Some((old, new)) = pair {
            if self.question.baseline.is_none() && self.question.candidate.is_none() {
                let note = format!(
                    "{} is taken as the baseline because it {order}; `--baseline` and `--candidate` choose otherwise.",
                    old.name
                );
                notes.insert(0, note);
            }
            headline.extend(words::uneven_blanks(old, new, blanks));
            notes.extend(words::comparison_notes(old, new));
        }
        Ok(Observation {
            format: FORMAT,
            headline,
            by,
            blank_flags: blanks,
            groups,
            comparison,
            conversation_p,
            notes,
        })
    }

    /// Puts the earliest group first, and says how that was told.
    fn order_groups(&mut self) -> &'static str {
        self.groups.iter_mut().for_each(Gathered::sort);
        if self.groups.iter().all(|group| group.span.is_some()) {
            self.groups.sort_by_key(|group| group.span);
            if matches!(&self.groups[..], [first, second, ..] if first.span != second.span) {
                return "is the earlier by time";
            }
        }
        "comes first in the file, and no times tell which is earlier"
    }

    /// A file that only ever says yes leaves its noes blank. One that says no means something else by a blank.
    fn blanks(&self) -> BlankFlags {
        let flags = || self.groups.iter().map(|group| group.flags);
        if flags().all(|flags| flags.no == 0) && flags().any(|flags| flags.yes > 0) {
            BlankFlags::No
        } else {
            BlankFlags::Unknown
        }
    }

    /// A stray no must not decide what a file of blanks says.
    fn check_blanks(&self, pair: Option<(&Gathered, &Gathered)>) -> Result<(), ObserveError> {
        let flags: Vec<_> = match pair {
            Some((old, new)) => vec![old.flags, new.flags],
            None => self.groups.iter().map(|group| group.flags).collect(),
        };
        if flags.iter().all(|flags| flags.blank * 2 <= flags.events()) {
            return Ok(());
        }
        let (yes, no, blank) = flags.iter().fold((0, 0, 0), |sum, flags| {
            (sum.0 + flags.yes, sum.1 + flags.no, sum.2 + flags.blank)
        });
        let majority_turns = yes > no && yes <= no + blank;
        let verdict_turns = pair.is_some_and(|(old, new)| {
            let direction = |blanks| compare::direction(old, new, blanks);
            direction(BlankFlags::Unknown).is_some_and(|way| Some(way) != direction(BlankFlags::No))
        });
        if majority_turns || verdict_turns {
            return Err(ObserveError::UnclearBlanks(
                out_of(blank, yes + no + blank),
                no,
            ));
        }
        Ok(())
    }

    fn pair(&self) -> Result<Option<(&Gathered, &Gathered)>, ObserveError> {
        let all = || names(self.groups.iter().map(|group| &group.name));
        let find = |name: &Option<String>| {
            let place = |name: &String| {
                self.place(name)
                    .ok_or_else(|| ObserveError::NoGroup(name.clone(), all()))
            };
            name.as_ref().map(place).transpose()
        };
        let (old, new) = match (
            find(&self.question.baseline)?,
            find(&self.question.candidate)?,
            self.groups.len(),
        ) {
            (Some(old), Some(new), _) if old != new => (old, new),
            (Some(old), None, 2) => (old, 1 - old),
            (None, Some(new), 2) => (1 - new, new),
            (None, None, 2) => (0, 1),
            (None, None, _) => return Ok(None),
            _ => return Err(ObserveError::NoPair(all())),
        };
        Ok(Some((&self.groups[old], &self.groups[new])))
    }
}

pub(crate) fn names(names: impl ExactSizeIterator<Item = impl AsRef<str>>) -> String {
    const SHOWN: usize = 20;
    let more = names.len().saturating_sub(SHOWN);
    let mut shown: Vec<String> = names
        .take(SHOWN)
        .map(|name| format!("`{}`", name.as_ref()))
        .collect();
    shown.extend((more > 0).then(|| format!("{more} more")));
    if shown.is_empty() {
        "no labels".into()
    } else {
        list(&shown)
    }
}
