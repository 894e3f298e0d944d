//! Groups a log's records, chooses the two groups to compare, and puts the observation together.

use std::collections::{BTreeSet, HashMap};

use reenact_document::{counted, out_of};
use reenact_events::table::key;
use reenact_events::telemetry::Record;

use crate::result::{BlankFlags, Observation};
use crate::sentences::{self, names};
use crate::tally::{Flags, GroupTally, MOST_NAMES};
use crate::{compare, dated, drift, split};

const FORMAT: u32 = 1;
const MOST_GROUPS: usize = 1000;
/// What events are grouped by, unless the user names a label.
pub const MODEL: &str = "model";

/// How the user wants the records grouped and compared.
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
    #[error("there is a header and no rows; export the table again with its data")]
    Empty,
    /// No record has the field to group by. This holds its name, and the fields that there are.
    #[error("no event has a `{0}`; name what to group by with `--by` (the file has {1})")]
    NoField(String, String),
    #[error("no event names its model; import the log again with `--model NAME`")]
    NoModel,
    /// The field to group by is an identifier or a measure.
    #[error("`{0}` has over {MOST_GROUPS} values; give `--by` a label with fewer")]
    TooManyGroups(String),
    /// No group has this name. The second field lists the groups.
    #[error("there is no group `{0}`; the groups are {1}")]
    NoGroup(String, String),
    /// A candidate was named, and the log has no second model.
    #[error(
        "the log has one model, so there is nothing to compare; add `--propose FILE` to write an experiment that tries `{0}`"
    )]
    OneModel(String),
    /// The names given do not pick out two different groups.
    #[error("give `--baseline` and `--candidate` two different groups; the groups are {0}")]
    NoPair(String),
    /// Most flags are blank, and the answer depends on what a blank means. This holds the counts of
    /// blanks and of noes.
    #[error(
        "the flag is blank in {0} events and says no in {1}, and the answer depends on what a blank means; \
         give `--blank-flags no` if only bad answers are marked, or `--blank-flags unknown` if a blank was never rated"
    )]
    UnclearBlanks(String, u64),
}

/// Counts records one at a time, and then gives an [`Observation`].
#[derive(Debug, Default)]
pub struct Observer {
    question: Question,
    /// The label to group by, normalised for matching.
    label: Option<String>,
    groups: Vec<GroupTally>,
    places: HashMap<String, usize>,
    ungrouped: u64,
    /// The labels of the records with no group, for the error if no record has one.
    other_labels: BTreeSet<String>,
    has_too_many_groups: bool,
    /// A second observer, which gets only the records of a canary's split.
    split: Option<Box<Self>>,
    flags_advice: Option<String>,
    is_migrating: bool,
}

impl Observer {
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

    /// Sets the advice to give if no record has a flag, for when the flags are known to be
    /// elsewhere.
    pub fn advise_on_flags(&mut self, advice: String) {
        self.flags_advice = Some(advice);
    }

    /// Whether the records so far have a group of this name, and another to compare it with.
    pub fn can_compare(&self, name: &str) -> bool {
        self.groups.len() > 1 && self.place(name).is_some()
    }

    /// Drops the names of the groups to compare, for when the candidates are not in the log. A
    /// proposal for them does not rest on flags, so unclear blanks are taken as unknown.
    pub fn compare_none(&mut self) {
        (self.question.baseline, self.question.candidate) = (None, None);
        self.question.blank_flags = self.question.blank_flags.or(Some(self.blanks()));
        (self.split, self.is_migrating) = (None, true);
    }

    pub fn add(&mut self, record: Record) {
        if self.label.is_none()
            && let Some(drawn) = split::randomised(&record)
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
        // A table has its questions in a column, which is read like any other label.
        record.question = record.question.or_else(|| record.labels.remove("question"));
        if let Some(&place) = self.places.get(&name) {
            self.groups[place].add(record);
        } else if self.groups.len() < MOST_GROUPS {
            self.places.insert(name.clone(), self.groups.len());
            let mut group = GroupTally::named(name);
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

    /// Compares the groups. `notes` say what the reader of the file assumed.
    pub fn finish(mut self, mut notes: Vec<String>) -> Result<Observation, ObserveError> {
        let by = self.question.by.clone().unwrap_or_else(|| MODEL.into());
        if self.has_too_many_groups {
            return Err(ObserveError::TooManyGroups(by));
        }
        match (self.groups.len(), self.ungrouped) {
            (0, 0) => return Err(ObserveError::Empty),
            (0, _) if self.label.is_none() && self.other_labels.is_empty() => {
                return Err(ObserveError::NoModel);
            }
            (0, _) => return Err(ObserveError::NoField(by, names(self.other_labels.iter()))),
            (_, 0) => {}
            (_, count) => notes.push(format!(
                "Left out: {} with no {by}.",
                counted(count, "event")
            )),
        }
        match self.take_split(&mut notes) {
            Some(split) => self = split,
            None if self.label.is_none() => {
                let named = self.named();
                dated::merge(&mut self.groups, &named, false);
            }
            None => {}
        }
        let mut order = self.order_groups();
        if self.label.is_none() {
            order = split::order_by_arm(&mut self.groups).unwrap_or(order);
        }
        let blanks = self.question.blank_flags.unwrap_or_else(|| self.blanks());
        if let (None, [_], Some(name)) = (&self.label, &self.groups[..], &self.question.candidate) {
            return Err(ObserveError::OneModel(name.clone()));
        }
        let pair = self.pair()?;
        if self.question.blank_flags.is_none() && blanks == BlankFlags::Unknown {
            self.check_blanks(pair)?;
        }
        let conversation_p = pair.and_then(|(old, new)| compare::conversation_p(old, new, blanks));
        let comparison = pair.map(|(old, new)| compare::compare(old, new, blanks));
        let drift = pair.and_then(|(old, new)| drift::measure(old, new, blanks));
        let groups = Vec::from_iter(self.groups.iter().map(|group| group.group(blanks)));
        let mut headline = sentences::headline(&by, &groups, comparison.as_ref(), conversation_p);
        notes.extend(sentences::counting_notes(
            &self.groups,
            blanks,
            self.flags_advice.as_deref(),
        ));
        if self.label.is_none() && self.groups.len() == 1 && !self.is_migrating {
            notes.push(
                "To try another model on these events, add `--candidate MODEL --propose experiment.toml`."
                    .to_owned(),
            );
        }
        if let Some((old, new)) = pair {
            if self.question.baseline.is_none() && self.question.candidate.is_none() {
                let note = format!(
                    "{} is taken as the baseline because it {order}; `--baseline` and `--candidate` choose otherwise.",
                    old.name
                );
                notes.insert(0, note);
            }
            let flags_p = conversation_p.or_else(|| comparison.as_ref()?.p);
            headline.extend(
                drift
                    .as_ref()
                    .map(|drift| drift::headline(drift, &old.name, flags_p)),
            );
            headline.extend(sentences::uneven_blanks(old, new, blanks));
            notes.extend(sentences::comparison_notes(old, new));
        }
        Ok(Observation {
            format: FORMAT,
            headline,
            by,
            blank_flags: blanks,
            groups,
            comparison,
            conversation_p,
            drift,
            notes,
        })
    }

    /// The observer of the split's events alone, if they hold both arms and any group that was named.
    fn take_split(&mut self, notes: &mut Vec<String>) -> Option<Self> {
        let mut split = *self.split.take()?;
        let named = self.named();
        dated::merge(&mut split.groups, &named, true);
        let has_arm = |arm| {
            split
                .groups
                .iter()
                .any(|group| split::is_candidate(group) == arm)
        };

        if !(has_arm(true)
            && has_arm(false)
            && named.iter().all(|name| split.place(name).is_some()))
        {
            return None;
        }
        let events = |own: &Self| {
            own.groups
                .iter()
                .map(|group| group.flags.events())
                .sum::<u64>()
        };
        let others = events(self).saturating_sub(events(&split));
        if others > 0 {
            notes.push(format!(
                "Only the canary's split is compared, so that like is set against like. Left out: {} from \
                 outside it, or that the arm's own model did not answer.",
                counted(others, "event")
            ));
        }
        split.flags_advice = self.flags_advice.take();
        Some(split)
    }

    /// The groups that the user named.
    fn named(&self) -> Vec<String> {
        let Question {
            baseline,
            candidate,
            ..
        } = &self.question;
        baseline.iter().chain(candidate).cloned().collect()
    }

    /// The index of the group with this name, or else of the only model with a dated form of it.
    fn place(&self, name: &str) -> Option<usize> {
        let has_name = |group: &GroupTally| {
            group.name == name || group.aliases.iter().any(|alias| alias == name)
        };
        let dated = || dated::find(&self.groups, name).filter(|_| self.label.is_none());
        self.groups.iter().position(has_name).or_else(dated)
    }

    /// Puts the earliest group first, and gives the reason for the order.
    fn order_groups(&mut self) -> &'static str {
        self.groups.iter_mut().for_each(GroupTally::sort);
        if self.groups.iter().all(|group| group.span.is_some()) {
            self.groups.sort_by_key(|group| group.span);
            if matches!(&self.groups[..], [first, second, ..] if first.span != second.span) {
                return "is the earlier by time";
            }
        }
        "comes first in the file, and no times tell which is earlier"
    }

    /// Guesses what a blank flag means. It is a no if the file only ever says yes, and unknown if
    /// the file also says no.
    fn blanks(&self) -> BlankFlags {
        let flags = || self.groups.iter().map(|group| group.flags);
        if flags().all(|flags| flags.no == 0) && flags().any(|flags| flags.yes > 0) {
            BlankFlags::No
        } else {
            BlankFlags::Unknown
        }
    }

    /// Fails if most flags are blank and the answer depends on what that means, since one stray no
    /// would then decide it.
    fn check_blanks(&self, pair: Option<(&GroupTally, &GroupTally)>) -> Result<(), ObserveError> {
        let flags: Vec<_> = match pair {
            Some((old, new)) => vec![old.flags, new.flags],
            None => self.groups.iter().map(|group| group.flags).collect(),
        };
        if flags.iter().all(|flags| flags.blank * 2 <= flags.events()) {
            return Ok(());
        }
        let mut all = Flags::default();
        flags.into_iter().for_each(|flags| all.absorb(flags));
        let Flags { yes, no, blank } = all;
        let majority_changes = yes > no && yes <= no + blank;
        let verdict_changes = pair.is_some_and(|(old, new)| {
            let direction = |blanks| compare::direction(old, new, blanks);
            direction(BlankFlags::Unknown).is_some_and(|way| Some(way) != direction(BlankFlags::No))
        });
        if majority_changes || verdict_changes {
            return Err(ObserveError::UnclearBlanks(out_of(blank, all.events()), no));
        }
        Ok(())
    }

    fn pair(&self) -> Result<Option<(&GroupTally, &GroupTally)>, ObserveError> {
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
