//! A run, reduced to the numbers and hashes that a diff needs.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::rc::Rc;

use reenact_analysis::Summary;
use reenact_records::{CORRECT, Outcome, Source, TrialRow, WRONG};

use crate::reading::{Reading, reading};

/// Hashes of what an event's answers were scored against.
#[derive(Clone, Copy, Debug, Default)]
pub struct EventHashes {
    /// Its question and its right answer. Events that differ here are different events.
    pub content: u64,
    pub facts: u64,
    /// Its logged answer and tool calls.
    pub log: u64,
}

/// A request's tools or its settings, by name.
pub type HashesByName = BTreeMap<String, HashedValue>;

/// A tool or a setting.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct HashedValue {
    /// Of its definition or its value.
    pub hash: u64,
    /// The value, if it holds no logged text.
    pub shown: Option<String>,
}

/// The parts of a request that are compared by one hash each.
pub const TEXTS: [&str; 3] = ["system prompt", "messages", "logged evidence"];
/// The parts that are compared item by item.
pub const LISTS: [&str; 2] = ["tools", "settings"];

/// What an arm's model was given for one event, as hashes.
#[derive(Debug)]
pub struct RequestHashes {
    pub texts: [u64; TEXTS.len()],
    pub lists: [Rc<HashesByName>; LISTS.len()],
}

/// One run's scores, by event and arm.
#[derive(Debug)]
pub struct RunScores {
    pub folder: String,
    pub summary: Summary,
    pub events: Vec<EventScores>,
    pub instruments: Vec<String>,
    /// One entry for each arm, in the summary's order.
    pub served: Vec<BTreeSet<String>>,
    /// Most events have the same tools and settings, which are kept once.
    lists: HashSet<Rc<HashesByName>>,
}

#[derive(Debug)]
pub struct EventScores {
    pub id: String,
    pub conversation: Option<String>,
    pub hashes: EventHashes,
    /// One entry for each arm, in the summary's order.
    pub arms: Vec<ArmScores>,
}

#[derive(Debug, Default)]
pub struct ArmScores {
    pub sent: Option<RequestHashes>,
    pub trials: Vec<Trial>,
}

#[derive(Debug)]
pub struct Trial {
    /// A hash that is equal in two runs if both hold the very same answer. A failed trial has none.
    pub draw: Option<u64>,
    /// One entry for each of the run's instruments, in order.
    pub readings: Vec<Reading>,
}

impl RunScores {
    /// Starts the scores of the run in `folder`, with no events yet.
    pub fn new(folder: String, summary: Summary) -> Self {
        let names = summary.arms.iter().flat_map(|arm| arm.metrics.keys());
        // The other instruments only have meaning within one run, against its own control.
        let is_comparable = |name: &&String| {
            let source = summary.instrument(name).source;
            [CORRECT, WRONG].contains(&name.as_str())
                || !matches!(
                    source,
                    Source::Fidelity | Source::Substance | Source::Grades
                )
        };
        let names: BTreeSet<_> = names.filter(is_comparable).collect();
        Self {
            folder,
            instruments: names.into_iter().cloned().collect(),
            served: vec![BTreeSet::new(); summary.arms.len()],
            events: Vec::new(),
            lists: HashSet::new(),
            summary,
        }
    }

    /// Adds all of one event's rows, with what each arm was `sent`. `draw` gives a hash that tells
    /// separately generated answers apart.
    pub fn add_event(
        &mut self,
        rows: &[TrialRow],
        hashes: EventHashes,
        mut sent: BTreeMap<String, RequestHashes>,
        draw: impl Fn(&TrialRow) -> u64,
    ) {
        let Some(any) = rows.first() else { return };
        for list in sent.values_mut().flat_map(|own| &mut own.lists) {
            self.lists.insert(Rc::clone(list));
            *list = Rc::clone(self.lists.get(&*list).unwrap_or(&*list));
        }
        let mut arms = Vec::with_capacity(self.served.len());
        for (arm, served) in self.summary.arms.iter().zip(&mut self.served) {
            let own = || rows.iter().filter(|row| row.arm == arm.name);
            served.extend(own().filter_map(|row| row.served_model.clone()));
            let trials = own().map(|row| Trial {
                draw: (!matches!(row.outcome, Outcome::Failed(_))).then(|| draw(row)),
                readings: (self.instruments.iter())
                    .map(|name| reading(row, name, &self.summary))
                    .collect(),
            });
            arms.push(ArmScores {
                sent: sent.remove(&arm.name),
                trials: trials.collect(),
            });
        }
        self.events.push(EventScores {
            id: any.event.clone(),
            conversation: any.conversation.clone(),
            hashes,
            arms,
        });
    }
}

/// The arms that both runs have, each with its index in the two runs.
pub fn shared_arms(runs: [&RunScores; 2]) -> Vec<(&str, [usize; 2])> {
    let later = runs[1].summary.arms.iter().enumerate();
    let shared = later.filter_map(|(at, arm)| {
        let mut earlier = runs[0].summary.arms.iter();
        let place = earlier.position(|other| other.name == arm.name)?;
        Some((arm.name.as_str(), [place, at]))
    });
    shared.collect()
}

/// One event in both runs.
pub type SharedEvent<'a> = [&'a EventScores; 2];
