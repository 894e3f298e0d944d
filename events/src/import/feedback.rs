//! Reads users' feedback from a file, or from the scores in a log if their meaning is clear.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::error::ImportError;
use super::fields::is_name_of;
use super::mapping::{Mapping, UsualNames};
use super::paths::names;
use super::place::Place;
use super::report::{FlagFile, Reporter, ScoreUse};
use super::score::{Score, bare, yes_is_complaint};
use super::value::{Found, as_text, hash, text};
use super::{formats, source};
use crate::table::key;
use crate::{Event, cell};

/// Score names for which a 1 may be the lowest of five and not a yes.
const GRADES: &[&str] = &["feedback", "helpful", "rating"];
const UP: &[&str] = &["up", "thumbsup", "positive", "good", "like", "helpful"];
const DOWN: &[&str] = &[
    "down",
    "thumbsdown",
    "negative",
    "bad",
    "dislike",
    "unhelpful",
];
/// The most score names that are counted separately.
const MOST_NAMES: usize = 50;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Vote {
    Yes,
    No,
    /// A 1, 0 or -1, which is a yes or a no only if the scale has two points.
    Point(i8),
    Other,
}

impl Vote {
    fn of(score: &Score) -> Self {
        let word = key(&score.value);
        match (score.value.parse::<f64>(), cell::flag(&score.value)) {
            (Ok(number), _) if !score.is_boolean && [-1.0, 0.0, 1.0].contains(&number) => {
                Self::Point(number as i8)
            }
            (_, Ok(Some(true))) => Self::Yes,
            (_, Ok(Some(false))) => Self::No,
            _ if yes_is_complaint(&score.name) != Some(false) => Self::Other,
            _ if UP.contains(&&*word) || score.value == "👍" => Self::Yes,
            _ if DOWN.contains(&&*word) || score.value == "👎" => Self::No,
            _ => Self::Other,
        }
    }
}

/// The scores of one name.
#[derive(Default)]
struct Series {
    count: u64,
    seen: BTreeSet<Vote>,
    /// Each vote's subject, its value, and whether it comes from a feedback file.
    votes: Vec<(u64, Vote, bool)>,
}

impl Series {
    fn is_two_way(&self, name: &str) -> bool {
        let has = |vote| self.seen.contains(&vote);
        let may_be_lowest =
            self.seen.len() == 1 && has(Vote::Point(1)) && GRADES.contains(&&*bare(name));
        !(may_be_lowest || has(Vote::Other) || has(Vote::Point(0)) && has(Vote::Point(-1)))
    }
}

#[derive(Default)]
struct UserFeedback {
    corrected: Option<bool>,
    expected: Option<Box<str>>,
    /// Its row, if it is from a feedback file.
    row: Option<Box<Place>>,
    is_used: bool,
}

#[derive(Default)]
pub(super) struct Feedback {
    /// By name, and whether they are automatic.
    series: BTreeMap<(String, bool), Series>,
    by_id: BTreeMap<u64, UserFeedback>,
    uses: Vec<ScoreUse>,
    has_file: bool,
}

impl Feedback {
    pub fn add_score(&mut self, score: Score) {
        self.add(score, false);
    }

    fn add(&mut self, score: Score, is_column: bool) {
        let is_readable = !score.is_automatic && yes_is_complaint(&score.name).is_some();
        let vote = Vote::of(&score);
        let mut name = (score.name.chars().take(40).collect(), score.is_automatic);
        if !is_readable && self.series.len() >= MOST_NAMES && !self.series.contains_key(&name) {
            name.0 = "others".into();
        }
        let series = self.series.entry(name).or_default();
        series.count += 1;
        if is_readable {
            series.seen.insert(vote);
            series.votes.push((score.subject, vote, is_column));
        }
    }

    /// Reads rows that have an id and a flag, a right answer or both. A row with only an id is a
    /// flag.
    pub fn read_file(&mut self, path: &Path, reporter: &mut Reporter) -> Result<(), ImportError> {
        self.has_file = true;
        let mut mapping = Mapping::new(&[], None, None);
        let counted = reporter.report.records.skipped;
        source::read(path, &mut mapping, reporter, |record, mapping, reporter| {
            let (row, place) = (&record.value, record.place);
            if let Some(score) = formats::score(row).filter(|_| formats::is_score(row)) {
                self.add_score(score);
                return Ok(());
            }
            let found = mapping.find(row, UsualNames::Envelope, Found::new());
            let field = |name: &str| {
                found
                    .get(name)
                    .map(|value| as_text(value).trim().to_owned())
            };
            let columns: Vec<String> = (row.as_object().into_iter().flatten())
                .map(|(name, _)| key(name))
                .collect();
            let id = field("id").or_else(|| text(row, &["span_id", "observation_id"]));
            let is_known = |name: &String| {
                yes_is_complaint(name).is_some()
                    || is_name_of("corrected", name)
                    || is_name_of("expected", name)
            };
            let Some(id) = id.filter(|_| columns.len() == 1 || columns.iter().any(is_known)) else {
                let problem = format!(
                    "feedback needs an `id` and `corrected`, and this has {}",
                    names(row)
                );
                return Err(reporter.stop(place, problem));
            };
            let flag = cell::flag(&field("corrected").unwrap_or_default()).map_err(|_| {
                reporter.stop(place, "`corrected` is not a flag; write true or false")
            })?;
            let entry = self.by_id.entry(hash(&id)).or_default();
            entry.corrected =
                entry.corrected.max(flag.or(
                    (record.origin == source::Origin::Csv && columns.len() == 1).then_some(true),
                ));
            entry.expected = field("expected").map(Box::from).or(entry.expected.take());
            entry.row = Some(Box::new(place));
            if flag.is_none() {
                (Score::within(row, hash(&id)).into_iter()).for_each(|score| self.add(score, true));
            }
            Ok(())
        })?;
        if reporter.report.records.skipped > counted {
            return Err(reporter.first_skip());
        }
        Ok(())
    }

    /// Decides what each name's scores mean, now that all of their values are known.
    pub fn interpret_scores(&mut self) {
        let mut flags = BTreeMap::<u64, (bool, bool)>::new();
        for ((name, is_automatic), series) in std::mem::take(&mut self.series) {
            let meaning =
                yes_is_complaint(&name).filter(|_| !is_automatic && series.is_two_way(&name));
            let outcome = match meaning {
                Some(true) => "a yes became `corrected`",
                Some(false) => "a thumb down, a no or a 0 became `corrected`",
                None if is_automatic => "not used: an evaluator's verdict is not a user's",
                None => {
                    "not used: it is not clear which values are complaints; give those with --feedback, as `id` and `corrected`"
                }
            };
            self.uses.push(ScoreUse {
                name,
                count: series.count,
                used: meaning.is_some(),
                outcome,
            });
            let Some(yes_is_complaint) = meaning else {
                continue;
            };
            for (subject, vote, is_column) in series.votes {
                let is_yes = matches!(vote, Vote::Yes | Vote::Point(1));
                let flag = flags.entry(subject).or_default();
                *flag = (*flag).max((is_column, is_yes == yes_is_complaint));
            }
        }
        for (subject, (_, flag)) in flags {
            let entry = self.by_id.entry(subject).or_default();
            entry.corrected.get_or_insert(flag);
        }
    }

    /// Adds feedback to an event. A feedback file overrides the log, and within either a complaint
    /// wins.
    pub fn apply(&mut self, event: &mut Event, aliases: &[u64]) {
        let mut from_file = None;
        for alias in aliases.iter().chain([&hash(&event.id)]) {
            let Some(entry) = self.by_id.get_mut(alias) else {
                continue;
            };
            entry.is_used = true;
            match entry.row {
                Some(_) => from_file = from_file.max(entry.corrected),
                None => event.corrected = event.corrected.max(entry.corrected),
            }
            if let Some(expected) = &entry.expected {
                event.expected = crate::Expected::new([expected.to_string()]);
            }
        }
        event.corrected = from_file.or(event.corrected);
    }

    pub fn add_to_report(self, reporter: &mut Reporter) {
        let mut file = FlagFile::default();
        for entry in self.by_id.into_values() {
            match (entry.row, entry.is_used) {
                (Some(_), true) => file.matched += 1,
                (Some(place), false) => {
                    file.unmatched += 1;
                    reporter.unmatched.push(*place);
                }
                (None, is_used) => reporter.report.unmatched_scores += u64::from(!is_used),
            }
        }
        reporter.report.feedback = self.has_file.then_some(file);
        reporter.report.scores = self.uses;
    }
}
