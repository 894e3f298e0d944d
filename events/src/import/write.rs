//! Checks each draft, completes it, and writes its events.

use std::collections::BTreeMap;
use std::io::{self, BufRead, Read, Write};

use reenact_wire::{Message, Role, Text, Tool};
use serde_json::Value;

use super::conversations::turn_key;
use super::draft::{Draft, Drafts};
use super::feedback::Feedback;
use super::report::{Reporter, has_system};
use super::value::hash;
use crate::turn::Turn;
use crate::{Event, EventError, MAX_EVENT_BYTES};

const COPY: &str = "the record has no id and is the same as another, so both were kept, as one \
    conversation; if they are one record, give --map id=PATH or remove one";
const UNFINISHED: &str = "messages after the last answer were left out, and with them any flag, \
    right answer, tokens and latency, which describe the record's last turn";

/// Values that the user gave for events that lack them.
#[derive(Default)]
pub(super) struct Defaults {
    pub system: Option<Text>,
    pub tools: Vec<Tool>,
    pub model: Option<String>,
    pub each_turn: bool,
}

pub(super) fn events(
    mut drafts: Drafts,
    defaults: &Defaults,
    feedback: &mut Feedback,
    reporter: &mut Reporter,
    output: &mut impl Write,
) -> io::Result<()> {
    let mut ids = Ids::default();
    while let Some((draft, line)) = drafts.take()? {
        let mut event = match check(&line, &draft, &mut ids, reporter) {
            Ok(event) => event,
            Err(reason) => {
                let places = draft.joined.iter().chain([&draft.place]);
                places.for_each(|&place| reporter.skip(place, &reason));
                continue;
            }
        };
        reporter.report.records.imported += 1;
        reporter.report.records.joined += draft.joined.len() as u64;
        (draft.repairs.iter()).for_each(|repair| reporter.repair(draft.place, repair));
        let mut is_cut = draft.is_unfinished && event.has_answer() && !event.ends_in_call();
        if is_cut {
            let last = defaults.each_turn.then(|| last_tool_turn(&line)).flatten();
            match last.filter(|turn| turn.question > event.turn.question) {
                Some(turn) => {
                    // The answered turn is now an earlier turn, so it must be free to get its own
                    // event.
                    let history = &turn.messages[..turn.question];
                    let named = event.conversation.as_deref();
                    if let Some(key) = named.and_then(|name| turn_key(name, history)) {
                        drafts.turns.remove(&key);
                    }
                    (event.turn, is_cut) = (turn, false);
                }
                None => reporter.repair(draft.place, UNFINISHED),
            }
        }
        fill_defaults(&mut event, defaults);
        if event.conversation.is_none() {
            event.conversation = drafts.conversations.name(&draft.turns);
        }
        if !draft.has_own_id {
            if event.conversation.is_none() && drafts.has_copies(&event.id) {
                event.conversation = Some(event.id.clone());
            }
            if let Some(id) = ids.numbered_copy(&event.id) {
                event.id = id;
                reporter.repair(draft.place, COPY);
            }
        }
        let mut aliases = draft.aliases;
        aliases.push(hash(&event.id));
        let mut earlier = earlier_answers(&event);
        let turn_number = earlier.len() + 1;
        if is_cut {
            event = without_outcome(event);
            aliases.clear();
        }
        if !(defaults.each_turn && draft.is_transcript) {
            reporter.report.with_earlier_turns +=
                u64::from(draft.is_transcript && !earlier.is_empty());
            earlier.clear();
        }
        if let Some(conversation) = &event.conversation {
            let key = |end: usize| turn_key(conversation, &event.history()[..=end]);
            earlier.retain(|&end| key(end).is_none_or(|key| drafts.turns.insert(key)));
        }
        let mut emit = |mut event: Event, aliases: &[u64]| {
            feedback.apply(&mut event, aliases);
            let line = event.to_line();
            reporter.count_event(&event, line.len());
            writeln!(output, "{line}")
        };
        if !earlier.is_empty() {
            let id = event.id.clone();
            event.conversation.get_or_insert_with(|| id.clone());
            let mut numbered = (1..).map(|number| ids.claim_unused(format!("{id}#{number}")));
            for turn in earlier.iter().filter_map(|&end| earlier_turn(&event, end)) {
                let id = numbered.next().unwrap_or_default();
                emit(Event { id, ..turn }, &[])?;
            }
            event.id = numbered.next().unwrap_or_default();
        } else if is_cut && draft.has_own_id {
            // Feedback on the record's id is about the turn that has no answer.
            event.id = ids.claim_unused(format!("{}#{turn_number}", event.id));
        }
        emit(event, &aliases)?;
    }
    Ok(())
}

/// Whether every line of a file is an event, written just as `import` writes it. An application's
/// own log never is.
pub fn is_imported(file: &mut dyn BufRead) -> io::Result<bool> {
    let mut line = Vec::new();
    while file
        .take(MAX_EVENT_BYTES + 1)
        .read_until(b'\n', &mut line)?
        > 0
    {
        let written = line.trim_ascii_end();
        if !Event::parse(written).is_ok_and(|event| event.to_line().as_bytes() == written) {
            return Ok(false);
        }
        line.clear();
    }
    Ok(true)
}

/// The draft's event, with an id that no other has; or the reason to skip it.
fn check(
    line: &[u8],
    draft: &Draft,
    ids: &mut Ids,
    reporter: &mut Reporter,
) -> Result<Event, String> {
    if line.len() as u64 > MAX_EVENT_BYTES {
        return Err("the event is over the limit of 64 MiB".into());
    }
    let mut event = Event::parse(line)
        .and_then(|event| {
            // Leaving out an empty answer that was scored would flatter the model.
            let is_usable =
                event.has_answer() || event.retrieved.is_some() || !event.scores.is_empty();
            is_usable.then_some(event).ok_or(EventError::NoAnswer)
        })
        .map_err(|error| match error {
            EventError::NoAnswer => "no user message has an answer after it".into(),
            EventError::NoResult(_) => "a tool call has no result in the log".into(),
            other => other.to_string(),
        })?;
    let content = xxhash_rust::xxh3::xxh3_64(line);
    if draft.has_own_id && !ids.claim(&event.id, content)? {
        event.id = format!("{}~{content:016x}", event.id);
        ids.claim(&event.id, content)?;
        reporter.repair(
            draft.place,
            "another event has its id, so a suffix was added",
        );
    }
    Ok(event)
}

/// The last turn, if it ends in calls and their results. The results are dropped, because a line
/// with them would be read back as the previous answered turn.
fn last_tool_turn(line: &[u8]) -> Option<Turn> {
    let event: Value = serde_json::from_slice(line).ok()?;
    let mut messages = reenact_wire::read_messages(&event["messages"]).ok()?;
    while messages
        .pop_if(|message| message.role == Role::Tool)
        .is_some()
    {}
    Turn::find(messages).ok()
}

#[derive(Default)]
struct Ids {
    /// The hash of each id that is taken, and of its event.
    taken: BTreeMap<u64, u64>,
    /// How many copies have followed the first, by the hash of an id made from content.
    copies: BTreeMap<u64, u64>,
}

impl Ids {
    /// Takes an id, and returns whether it was free. Fails if the same event already has it.
    fn claim(&mut self, id: &str, content: u64) -> Result<bool, &'static str> {
        match self.taken.get(&hash(id)) {
            Some(&holder) if holder == content => Err("the record repeats another"),
            Some(_) => Ok(false),
            None => Ok(self.taken.insert(hash(id), content).is_none()),
        }
    }

    /// Takes an id that was made from content, or gives a numbered one if it is taken.
    fn numbered_copy(&mut self, id: &str) -> Option<String> {
        if self.claim(id, 0) == Ok(true) {
            return None;
        }
        let copies = self.copies.entry(hash(id)).or_default();
        *copies += 1;
        let numbered = format!("{id}~{}", *copies + 1);
        Some(self.claim_unused(numbered))
    }

    fn claim_unused(&mut self, mut id: String) -> String {
        while self.claim(&id, 0) != Ok(true) {
            id.push('~');
        }
        id
    }
}

fn fill_defaults(event: &mut Event, defaults: &Defaults) {
    event.model = event.model.take().or_else(|| defaults.model.clone());
    if let Some(system) = defaults.system.clone().filter(|_| !has_system(event)) {
        let turn = &mut event.turn;
        turn.messages.insert(0, Message::new(Role::System, system));
        (turn.question, turn.first_step) = (turn.question + 1, turn.first_step + 1);
    }
    // If the log has tool schemas, it says what was offered, so only missing schemas are added.
    let is_unlogged = event.tools.is_empty();
    let undeclared: Vec<String> =
        (event.undeclared_tools().into_iter().map(String::from)).collect();
    for tool in &defaults.tools {
        match event
            .tools
            .iter_mut()
            .find(|logged| logged.name == tool.name)
        {
            Some(logged) if logged.parameters.is_none() => logged.clone_from(tool),
            None if is_unlogged || undeclared.contains(&tool.name) => {
                event.tools.push(tool.clone())
            }
            _ => {}
        }
    }
}

/// The index of each answer in the history that ended a user's turn, or else of its last calls.
fn earlier_answers(event: &Event) -> Vec<usize> {
    let has_calls = |index: usize| event.history()[index].tool_calls().next().is_some();
    let (mut answers, mut answer, mut is_asked) = (Vec::new(), None, false);
    for (index, message) in event.history().iter().enumerate() {
        match message.role {
            Role::User => {
                answers.extend(answer.take());
                is_asked = true;
            }
            Role::Assistant if is_asked && message.tool_calls().next().is_none() => {
                answer = Some(index);
            }
            Role::Assistant if is_asked && answer.is_none_or(has_calls) => answer = Some(index),
            _ => {}
        }
    }
    answers.extend(answer);
    answers
}

fn earlier_turn(event: &Event, answer: usize) -> Option<Event> {
    Some(without_outcome(Event {
        turn: Turn::find(event.history()[..=answer].to_vec()).ok()?,
        ..event.clone()
    }))
}

/// Clears the fields that describe only a record's last turn.
fn without_outcome(event: Event) -> Event {
    Event {
        corrected: None,
        expected: None,
        scores: BTreeMap::new(),
        usage: None,
        latency_ms: None,
        retrieved: None,
        relevant: None,
        answerable: None,
        ..event
    }
}
