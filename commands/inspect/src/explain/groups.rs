//! Proposes groups of events from what was logged, and measures those that did worse.
//!
//! No group is made from what one arm did. The events on which the control happened to call the
//! right tool, or to fetch more, would look worse in any second draw.

use std::collections::{BTreeMap, BTreeSet};

use reenact_analysis::{Unit, averages};
use reenact_document::grouped;
use reenact_events::Event;
use reenact_runfolder::StoredEvent;
use reenact_stats::{Sample, mean};
use reenact_topics::{Candidate, Score, worse_groups};
use reenact_variants::event_chars;
use reenact_wire::{Message, Role, Text};

use super::result::Group;
use super::scores::{Chosen, PairedScores};

/// Each of these turns begins a group of all the turns from there on.
const LATER_TURNS: [usize; 5] = [2, 3, 5, 9, 17];

/// What the search knows of a run's events, in the run's order.
#[derive(Default)]
pub struct Cases {
    pub ids: Vec<String>,
    pub questions: Vec<Text>,
    context_chars: Vec<usize>,
    /// The events that fit each description.
    described: BTreeMap<String, Vec<usize>>,
}

impl Cases {
    pub fn add(&mut self, stored: &StoredEvent, question: Text) {
        let event = &stored.event;
        // A comparison's two logs are its arms, so they count alike.
        let logs = Vec::from_iter([event].into_iter().chain(&stored.candidate));
        let labels = (stored.rows.iter().take(1)).flat_map(|row| &row.labels);
        let labels =
            labels.map(|(name, value)| format!("events whose label {name} is \"{value}\""));
        let tools = BTreeSet::from_iter(logs.iter().flat_map(|log| called_tools(log)));
        let tools = tools
            .iter()
            .map(|tool| format!("events whose log calls {tool}"));
        for description in labels.chain(tools).chain(turns(event)) {
            self.described
                .entry(description)
                .or_default()
                .push(self.ids.len());
        }
        let chars: usize = logs.iter().map(|log| event_chars(log) as usize).sum();
        self.context_chars.push(chars / logs.len());
        self.questions.push(question);
        self.ids.push(event.id.clone());
    }

    /// The groups that do not come from the questions' words.
    pub fn candidates(&self, by_text: Vec<Candidate>) -> Vec<Candidate> {
        let described = self
            .described
            .iter()
            .map(|(description, members)| Candidate {
                description: description.clone(),
                members: members.clone(),
            });
        let lengths = Vec::from_iter(self.questions.iter().map(|text| text.chars().count()));
        // Of two that hold the same events, the earlier names the group.
        described
            .chain(by_text)
            .chain(thirds("questions of", &lengths))
            .chain(thirds("events with a context of", &self.context_chars))
            .collect()
    }

    /// The candidates that did worse than the rest in one arm, each with its effect.
    pub fn worse(
        &self,
        candidates: &[Candidate],
        chosen: &Chosen,
        units: &[Unit],
        seed: u64,
    ) -> Vec<Group> {
        let PairedScores { events, range, .. } = &chosen.searched;
        let scored = Vec::from_iter(
            events
                .range(..self.ids.len())
                .map(|(&at, own)| (at, own.difference)),
        );
        let scores = Vec::from_iter(scored.iter().map(|&(at, difference)| Score {
            conversation: units[at].conversation as usize,
            difference,
        }));
        let mut places = vec![None; self.ids.len()];
        (scored.iter().enumerate()).for_each(|(place, &(at, _))| places[at] = Some(place));
        let candidates = Vec::from_iter(candidates.iter().map(|candidate| {
            Candidate {
                description: candidate.description.clone(),
                members: candidate
                    .members
                    .iter()
                    .filter_map(|&at| places[at])
                    .collect(),
            }
        }));
        let measured = |group: reenact_topics::Group| {
            let inside = || group.members.iter().map(|&place| scored[place]);
            let outside =
                (0..scored.len()).filter(|place| group.members.binary_search(place).is_err());
            let effect = Sample::of(&averages(units, inside()), *range)?.effect();
            let counted = inside().filter_map(|(at, _)| chosen.counted.events.get(&at));
            Some(Group {
                events: inside().map(|(at, _)| self.ids[at].clone()).collect(),
                broke: counted.filter(|event| event.broke > 0).count(),
                effect: effect.effect,
                low: effect.low,
                high: effect.high,
                rest: mean(averages(units, outside.map(|place| scored[place]))),
                p: group.p,
                description: group.description,
            })
        };
        let questions = Vec::from_iter(scored.iter().map(|&(at, _)| &*self.questions[at]));
        worse_groups(&questions, &scores, &candidates, seed)
            .into_iter()
            .filter_map(measured)
            .collect()
    }
}

fn called_tools(event: &Event) -> impl Iterator<Item = &str> {
    let calls = event.steps().iter().flat_map(Message::tool_calls);
    calls
        .chain(event.last_calls())
        .map(|call| call.name.as_str())
}

fn turns(event: &Event) -> Vec<String> {
    let is_question = |message: &&Message| message.role == Role::User && !message.text().is_empty();
    let turn = 1 + event.history().iter().filter(is_question).count();
    let reached = LATER_TURNS.iter().filter(|&&first| turn >= first);
    let later = reached.map(|first| format!("turn {first} or later of a conversation"));
    later
        .chain((turn == 1).then(|| "the first turn of a conversation".to_owned()))
        .collect()
}

/// The lowest, middle and highest third of these sizes. Equal sizes stay together.
fn thirds(subject: &str, sizes: &[usize]) -> Vec<Candidate> {
    let mut sorted = sizes.to_vec();
    sorted.sort_unstable();
    let cut = |third: usize| {
        sorted
            .get(sorted.len().saturating_sub(1) * third / 3)
            .copied()
    };
    let Some((low, high)) = cut(1).zip(cut(2)) else {
        return Vec::new();
    };
    let figure = |size: usize| grouped(size as u64);
    let parts = [
        (0..=low, format!("at most {}", figure(low))),
        (
            low + 1..=high,
            format!("{} to {}", figure(low + 1), figure(high)),
        ),
        (high + 1..=usize::MAX, format!("over {}", figure(high))),
    ];
    Vec::from(parts.map(|(range, words)| {
        Candidate {
            description: format!("{subject} {words} characters"),
            members: (0..sizes.len())
                .filter(|&at| range.contains(&sizes[at]))
                .collect(),
        }
    }))
}
