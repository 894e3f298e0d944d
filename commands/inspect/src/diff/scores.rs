//! A run, reduced to the numbers and hashes that another can be set against.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::rc::Rc;

use reenact_analysis::{Summary, decided_median};
use reenact_judges::Grade;
use reenact_records::{
    CORRECT, FACT_F1, Judged, Outcome, PANEL, RECALL, Reference, Score, Source, TrialRow, WRONG,
};

/// Hashes of what an event's answers were held to.
#[derive(Clone, Copy, Debug, Default)]
pub struct Marks {
    /// Its question and its right answer. Events that differ here are different events.
    pub content: u64,
    /// Its facts.
    pub facts: u64,
    /// Its logged answer and tool calls.
    pub log: u64,
}

/// A request's tools or its settings, by name.
pub type Named = BTreeMap<String, Item>;

/// A tool or a setting.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Item {
    /// Of its definition or its value.
    pub hash: u64,
    /// That value, if it holds no logged text.
    pub shown: Option<String>,
}

/// What an arm's model was given for one event, as hashes.
#[derive(Clone, Debug, Default)]
pub struct Sent {
    /// The system prompt.
    pub system: u64,
    /// The other messages of the prompt.
    pub messages: u64,
    /// The logged tool results and retrieved passages.
    pub evidence: u64,
    /// The tools on offer.
    pub tools: Rc<Named>,
    /// The model and the settings.
    pub settings: Rc<Named>,
}

/// One run's scores, by event and arm.
#[derive(Debug)]
pub struct RunScores {
    pub folder: String,
    pub summary: Summary,
    pub events: Vec<EventScores>,
    pub instruments: Vec<String>,
    /// In the order of the summary's arms.
    pub served: Vec<BTreeSet<String>>,
    /// Most events have the same tools and settings, which are kept once.
    lists: HashSet<Rc<Named>>,
}

#[derive(Debug)]
pub struct EventScores {
    pub id: String,
    pub conversation: Option<String>,
    pub marks: Marks,
    /// In the order of the summary's arms.
    pub arms: Vec<ArmScores>,
}

#[derive(Debug, Default)]
pub struct ArmScores {
    pub sent: Option<Sent>,
    /// One for each repeat.
    pub trials: Vec<Trial>,
}

#[derive(Debug)]
pub struct Trial {
    /// Equal in two runs if both hold this very answer. A failed trial has none.
    pub draw: Option<u64>,
    /// In the order of the run's instruments.
    pub readings: Vec<Reading>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reading {
    Value(f64),
    NotApplicable,
    Unscored,
}

impl RunScores {
    /// The scores, none yet, of the run in `folder`.
    pub fn new(folder: String, summary: Summary) -> Self {
        let names = summary.arms.iter().flat_map(|arm| arm.metrics.keys());
        // The others say something only within one run, beside its own control.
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

    /// Adds all of one event's rows, with what each arm was `sent`. `draw` tells a trial's answer
    /// from any that was drawn apart from it.
    pub fn add_event(
        &mut self,
        rows: &[TrialRow],
        marks: Marks,
        mut sent: BTreeMap<String, Sent>,
        draw: impl Fn(&TrialRow) -> u64,
    ) {
        let Some(any) = rows.first() else { return };
        for own in sent.values_mut() {
            for list in [&mut own.tools, &mut own.settings] {
                self.lists.insert(Rc::clone(list));
                *list = Rc::clone(self.lists.get(&*list).unwrap_or(&*list));
            }
        }
        let mut arms = Vec::with_capacity(self.served.len());
        for (arm, served) in self.summary.arms.iter().zip(&mut self.served) {
            let own = || rows.iter().filter(|row| row.arm == arm.name);
            served.extend(own().filter_map(|row| row.served_model.clone()));
            let trials = own().map(|row| Trial {
                draw: (!matches!(row.outcome, Outcome::Failed(_))).then(|| draw(row)),
                readings: (self.instruments.iter())
                    .map(|name| reading(row, name, &self.summary.panel))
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
            marks,
            arms,
        });
    }
}

/// The arms of both runs, each with its place in either.
pub fn shared_arms(runs: [&RunScores; 2]) -> Vec<(&str, [usize; 2])> {
    let later = runs[1].summary.arms.iter().enumerate();
    let shared = later.filter_map(|(at, arm)| {
        let mut earlier = runs[0].summary.arms.iter();
        let place = earlier.position(|other| other.name == arm.name)?;
        Some((arm.name.as_str(), [place, at]))
    });
    shared.collect()
}

impl Reading {
    fn of(score: &Score) -> Self {
        match score {
            Score::Value(value) if (0.0..=1.0).contains(value) => Self::Value(*value),
            Score::NotApplicable => Self::NotApplicable,
            _ => Self::Unscored,
        }
    }

    fn of_orders(judged: &Judged) -> Self {
        match [&judged.orders.first, &judged.orders.second].map(Self::of) {
            [Self::Value(first), Self::Value(second)] => Self::Value(first.midpoint(second)),
            [Self::NotApplicable, Self::NotApplicable] => Self::NotApplicable,
            _ => Self::Unscored,
        }
    }

    pub fn value(self) -> Option<f64> {
        match self {
            Self::Value(value) => Some(value),
            _ => None,
        }
    }
}

fn reading(row: &TrialRow, name: &str, panel: &[String]) -> Reading {
    let judged = |name: &str| (row.judges.get(name)).map(Reading::of_orders);
    match name {
        // Recalling a flagged answer repeats its mistake.
        RECALL | FACT_F1 if row.reference == Reference::Flagged => Reading::NotApplicable,
        CORRECT | WRONG => match (row.grade, &row.outcome) {
            (Grade::Ungraded, Outcome::Failed(_)) => Reading::Unscored,
            (Grade::Ungraded, _) => Reading::NotApplicable,
            (grade, _) if name == WRONG => Reading::Value(f64::from(grade == Grade::Wrong)),
            (grade, _) => Reading::Value(f64::from(grade == Grade::Correct)),
        },
        PANEL => {
            let votes = panel.iter().map(|member| judged(member));
            if votes.clone().all(|it| it == Some(Reading::NotApplicable)) {
                return Reading::NotApplicable;
            }
            decided_median(votes.map(|it| it?.value())).map_or(Reading::Unscored, Reading::Value)
        }
        _ => judged(name)
            .or_else(|| row.scores.get(name).map(Reading::of))
            .unwrap_or(Reading::NotApplicable),
    }
}
