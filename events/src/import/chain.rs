//! The calls of one turn, and the event that they make.

use std::collections::HashSet;
use std::io;

use jiff::Timestamp;
use reenact_wire::{Message, read_messages};
use serde_json::{Value, json};

use super::draft::Draft;
use super::node::{Call, Metadata, Node, load_body};
use super::place::Place;
use super::shapes::pair_results;
use super::temp_file::TempFile;
use super::value::{hash, last_question};

pub(super) struct CallNode {
    pub node: Node,
    pub call: Call,
}

pub(super) struct Chain {
    earlier: Vec<CallNode>,
    last: CallNode,
}

impl Chain {
    pub fn new(last: CallNode) -> Self {
        let earlier = Vec::new();
        Self { earlier, last }
    }

    pub fn push(&mut self, step: CallNode) {
        self.earlier.push(std::mem::replace(&mut self.last, step));
    }

    pub fn len(&self) -> usize {
        self.earlier.len() + 1
    }

    pub fn last(&self) -> &CallNode {
        &self.last
    }

    pub fn first(&self) -> &CallNode {
        self.earlier.first().unwrap_or(&self.last)
    }

    fn calls(&self) -> impl DoubleEndedIterator<Item = &CallNode> {
        self.earlier.iter().chain([&self.last])
    }

    pub fn question(&self) -> Option<u64> {
        self.first().call.hashes.question
    }

    pub fn places(&self) -> impl Iterator<Item = Place> {
        self.calls().map(|step| step.node.place)
    }

    /// Why the calls cannot become an event.
    pub fn problem(&self) -> Option<&str> {
        let Call {
            problem, hashes, ..
        } = &self.last.call;
        problem
            .as_deref()
            .or(match (self.question(), hashes.answer) {
                (None, _) => Some("no user message was logged for the call"),
                (_, None) if hashes.after.count > hashes.before.count => None,
                (_, None) => Some("the model's reply has no text"),
                _ => None,
            })
    }

    /// Builds the turn's event. `others` are the trace's other spans, whose ids and flags belong to
    /// its main turn.
    pub fn draft(
        &self,
        shared: &Metadata,
        others: &[Node],
        is_main: bool,
        temp: &mut TempFile,
    ) -> io::Result<(Draft, Value)> {
        let about = if is_main { others } else { &[] };
        let mut draft = Draft {
            place: self.last.node.place,
            joined: self.earlier.iter().map(|step| step.node.place).collect(),
            aliases: self.aliases(about, is_main),
            turns: self.last.call.hashes.turns.clone(),
            ..Draft::default()
        };
        let mut event = self.conversation(others, about, temp, &mut draft.repairs)?;
        if self.first().call.hashes.before.count > 0 {
            let note = "the turn's first calls are not in the log, so its tokens are not known";
            draft.repairs.push(note.into());
        }
        self.metadata(shared, about, is_main).write(&mut event);
        draft.has_own_id = event["id"].is_string();
        Ok((draft, event))
    }

    fn aliases(&self, about: &[Node], is_main: bool) -> Vec<u64> {
        let nodes = || self.calls().map(|step| &step.node).chain(about);
        let ids = nodes().flat_map(|node| [&node.span, &node.metadata.id]);
        let responses = self.calls().map(|step| &step.call.response);
        let trace = is_main.then_some(&self.last.node.trace);
        (ids.chain(responses).chain(trace).flatten())
            .map(|id| hash(id))
            .chain(nodes().flat_map(|node| node.aliases.clone()))
            .collect()
    }

    fn metadata(&self, shared: &Metadata, about: &[Node], is_main: bool) -> Metadata {
        let (first, CallNode { node, call }) = (self.first(), &self.last);
        let mut metadata = Metadata::default();
        self.calls()
            .rev()
            .for_each(|step| metadata.fill(&step.node.metadata));
        about.iter().for_each(|span| metadata.fill(&span.metadata));
        metadata.fill_shared(shared);
        let trace = node.trace.as_ref().filter(|_| is_main);
        let id = trace.or(call.response.as_ref()).or(node.span.as_ref());
        let start = (first.node.start).and_then(|micros| Timestamp::from_microsecond(micros).ok());
        metadata.id = metadata.id.or(id.cloned());
        metadata.time = (first.node.metadata.time.clone().or(metadata.time))
            .or(start.map(|timestamp| timestamp.to_string()));
        metadata.model = metadata.model.or(call.model().cloned());
        if let Some(served) = call
            .served
            .as_ref()
            .filter(|&name| Some(name) != call.model())
        {
            metadata
                .labels
                .insert(crate::label::SERVED_MODEL.into(), served.clone());
        }
        // If the first calls are missing, a sum would understate the turn's tokens.
        if first.call.hashes.before.count == 0 {
            metadata.input_tokens =
                self.total(|step| step.node.metadata.input_tokens.or(step.call.tokens.0));
            metadata.output_tokens =
                self.total(|step| step.node.metadata.output_tokens.or(step.call.tokens.1));
            let logged: Option<f64> = self.calls().map(|step| step.node.metadata.latency_ms).sum();
            let elapsed =
                (node.end.zip(first.node.start)).and_then(|(end, start)| end.checked_sub(start));
            metadata.latency_ms =
                (logged.or(about.iter().find_map(|span| span.metadata.latency_ms))).or(elapsed
                    .filter(|&micros| micros >= 0)
                    .map(|micros| micros as f64 / 1e3));
        }
        metadata
    }

    fn total(&self, count: impl Fn(&CallNode) -> Option<u64>) -> Option<u64> {
        self.calls()
            .try_fold(0u64, |sum, step| sum.checked_add(count(step)?))
    }

    /// The last full history, what later calls added to it, and the first call's settings.
    fn conversation(
        &self,
        others: &[Node],
        about: &[Node],
        temp: &mut TempFile,
        repairs: &mut Vec<String>,
    ) -> io::Result<Value> {
        let (mut messages, mut tools, mut params) = (Vec::<Value>::new(), Vec::new(), None);
        let mut names = HashSet::new();
        let mut used = HashSet::new();
        let mut last_output = 0;
        for CallNode { node, call } in self.calls() {
            let mut body = load_body(temp, node)?;
            if call.hashes.question.is_some() {
                messages = body.input;
            } else {
                if call.hashes.before.count > 0 {
                    messages.truncate(messages.len() - last_output);
                }
                body.input.retain(|message| message["role"] != "system");
                extend(&mut messages, body.input);
                repairs.push("a call held only its new messages, and was given its history".into());
            }
            if let Some(results) = results_from_spans(&messages, others, &mut used, temp)? {
                messages.extend(results);
                repairs.push("tool results were taken from the tools' own spans".into());
            }
            last_output = body.output.len();
            messages.extend(body.output);
            let name = |tool: &Value| tool.get("function").unwrap_or(tool)["name"].to_string();
            tools.extend((body.tools.into_iter()).filter(|tool| names.insert(name(tool))));
            if params.is_none() {
                params = Some(body.params);
            }
            repairs.extend(body.repairs);
        }
        if let Some(system) = lacking_instructions(&messages, about) {
            messages.splice(..0, system.iter().cloned());
            repairs.push("the system prompt was taken from the trace's input".into());
        }
        pair_results(&mut messages);
        repairs.sort();
        repairs.dedup();
        Ok(json!({"messages": messages, "tools": tools, "params": params}))
    }
}

/// The trace's system prompt, if the messages have none and ask the trace's question.
fn lacking_instructions<'a>(messages: &[Value], spans: &'a [Node]) -> Option<&'a [Value]> {
    let instructions = spans.iter().find_map(|span| span.instructions.as_ref())?;
    let has_system = (messages.iter())
        .any(|message| message["role"] == "system" || message["role"] == "developer");
    (!has_system && hash(&last_question(messages)?) == instructions.question)
        .then_some(&instructions.messages)
}

/// Appends messages, skipping earlier steps of the turn that were sent again.
fn extend(messages: &mut Vec<Value>, new: Vec<Value>) {
    let overlap = (1..=new.len()).rfind(|&count| messages.ends_with(&new[..count]));
    messages.extend(new.into_iter().skip(overlap.unwrap_or(0)));
}

/// Results for a last message's tool calls, if the trace has one for each.
fn results_from_spans(
    messages: &[Value],
    spans: &[Node],
    used: &mut HashSet<usize>,
    temp: &mut TempFile,
) -> io::Result<Option<Vec<Value>>> {
    let last = messages
        .last()
        .filter(|message| message["role"] == "assistant");
    let asking =
        (last.and_then(|message| read_messages(&json!([message])).ok())).unwrap_or_default();
    let mut results = Vec::new();
    for call in asking.iter().flat_map(Message::tool_calls) {
        let answers = |index: &usize| {
            (spans[*index].tool.as_ref()).is_some_and(|run| match &run.call_id {
                Some(id) => *id == call.id,
                None => run.name == call.name,
            })
        };
        let found: Vec<usize> = (0..spans.len()).filter(answers).collect();
        let (&[index], true) = (&found[..], found.iter().all(|&index| used.insert(index))) else {
            return Ok(None);
        };
        let Some(address) = spans[index].body else {
            return Ok(None);
        };
        let content: Value = temp.get(address)?;
        results.push(json!({"role": "tool", "tool_call_id": call.id, "content": content}));
    }
    Ok((!results.is_empty()).then_some(results))
}
