//! The calls of one turn, and the event that they make.

use std::collections::HashSet;
use std::io;

use jiff::Timestamp;
use reenact_wire::{Message, read_messages};
use serde_json::{Value, json};

use super::draft::Draft;
use super::hash;
use super::node::{Call, Facts, Node};
use super::report::Place;
use super::spool::Spool;
use super::store::load_body;

pub(super) struct Link {
    pub node: Node,
    pub call: Call,
}

pub(super) struct Chain {
    earlier: Vec<Link>,
    last: Link,
}

impl Chain {
    pub fn new(last: Link) -> Self {
        let earlier = Vec::new();
        Self { earlier, last }
    }

    pub fn push(&mut self, link: Link) {
        self.earlier.push(std::mem::replace(&mut self.last, link));
    }

    pub fn len(&self) -> usize {
        self.earlier.len() + 1
    }

    pub fn last(&self) -> &Link {
        &self.last
    }

    pub fn first(&self) -> &Link {
        self.earlier.first().unwrap_or(&self.last)
    }

    fn links(&self) -> impl DoubleEndedIterator<Item = &Link> {
        self.earlier.iter().chain([&self.last])
    }

    pub fn question(&self) -> Option<u64> {
        self.first().call.marks.question
    }

    pub fn places(&self) -> impl Iterator<Item = Place> {
        self.links().map(|link| link.node.place)
    }

    /// Why it makes no event.
    pub fn problem(&self) -> Option<&str> {
        let Call { problem, marks, .. } = &self.last.call;
        problem
            .as_deref()
            .or(match (self.question(), marks.answer) {
                (None, _) => Some("no user message was logged for the call"),
                (_, None) if marks.after.count > marks.before.count => None,
                (_, None) => Some("the model's reply has no text"),
                _ => None,
            })
    }

    /// `others` are the trace's other spans, whose ids and flags belong to its main turn.
    pub fn draft(
        &self,
        shared: &Facts,
        others: &[Node],
        is_main: bool,
        spool: &mut Spool,
    ) -> io::Result<(Draft, Value)> {
        let about = if is_main { others } else { &[] };
        let mut draft = Draft {
            place: self.last.node.place,
            joined: self.earlier.iter().map(|link| link.node.place).collect(),
            aliases: self.aliases(about, is_main),
            turns: self.last.call.marks.turns.clone(),
            ..Draft::default()
        };
        let mut event = self.conversation(others, spool, &mut draft.repairs)?;
        if self.first().call.marks.before.count > 0 {
            let note = "the turn's first calls are not in the log, so its tokens are not known";
            draft.repairs.push(note.into());
        }
        self.facts(shared, about, is_main).write(&mut event);
        draft.has_own_id = event["id"].is_string();
        Ok((draft, event))
    }

    fn aliases(&self, about: &[Node], is_main: bool) -> Vec<u64> {
        let nodes = || self.links().map(|link| &link.node).chain(about);
        let ids = nodes().flat_map(|node| [&node.span, &node.facts.id]);
        let responses = self.links().map(|link| &link.call.response);
        let trace = is_main.then_some(&self.last.node.trace);
        (ids.chain(responses).chain(trace).flatten())
            .map(|id| hash(id))
            .chain(nodes().flat_map(|node| node.aliases.clone()))
            .collect()
    }

    fn facts(&self, shared: &Facts, about: &[Node], is_main: bool) -> Facts {
        let (first, Link { node, call }) = (self.first(), &self.last);
        let mut facts = Facts::default();
        self.links().rev().for_each(|it| facts.fill(&it.node.facts));
        about.iter().for_each(|it| facts.fill(&it.facts));
        facts.fill_shared(shared);
        let trace = node.trace.as_ref().filter(|_| is_main);
        let id = trace.or(call.response.as_ref()).or(node.span.as_ref());
        let start = (first.node.start).and_then(|it| Timestamp::from_microsecond(it).ok());
        facts.id = facts.id.or(id.cloned());
        facts.time =
            (first.node.facts.time.clone().or(facts.time)).or(start.map(|it| it.to_string()));
        facts.model = facts.model.or(call.model().cloned());
        if let Some(served) = call.served.as_ref().filter(|&it| Some(it) != call.model()) {
            facts
                .labels
                .insert(crate::label::SERVED_MODEL.into(), served.clone());
        }
        // A part of a turn's tokens would pass for the whole.
        if first.call.marks.before.count == 0 {
            facts.input_tokens = self.total(|it| it.node.facts.input_tokens.or(it.call.tokens.0));
            facts.output_tokens = self.total(|it| it.node.facts.output_tokens.or(it.call.tokens.1));
            let logged: Option<f64> = self.links().map(|it| it.node.facts.latency_ms).sum();
            let elapsed =
                (node.end.zip(first.node.start)).and_then(|(end, start)| end.checked_sub(start));
            facts.latency_ms = (logged.or(about.iter().find_map(|it| it.facts.latency_ms)))
                .or(elapsed.filter(|&it| it >= 0).map(|it| it as f64 / 1e3));
        }
        facts
    }

    fn total(&self, count: impl Fn(&Link) -> Option<u64>) -> Option<u64> {
        self.links()
            .try_fold(0u64, |sum, link| sum.checked_add(count(link)?))
    }

    /// The last full history, what later calls added to it, and the first call's settings.
    fn conversation(
        &self,
        others: &[Node],
        spool: &mut Spool,
        repairs: &mut Vec<String>,
    ) -> io::Result<Value> {
        let (mut messages, mut tools, mut params) = (Vec::<Value>::new(), Vec::new(), None);
        let mut names = HashSet::new();
        let mut used = HashSet::new();
        let mut last_output = 0;
        for Link { node, call } in self.links() {
            let mut body = load_body(spool, node)?;
            if call.marks.question.is_some() {
                messages = body.input;
            } else {
                if call.marks.before.count > 0 {
                    messages.truncate(messages.len() - last_output);
                }
                body.input.retain(|message| message["role"] != "system");
                extend(&mut messages, body.input);
                repairs.push("a call held only its new messages, and was given its history".into());
            }
            if let Some(results) = results_from_spans(&messages, others, &mut used, spool)? {
                messages.extend(results);
                repairs.push("tool results were taken from the tools' own spans".into());
            }
            last_output = body.output.len();
            messages.extend(body.output);
            let name = |tool: &Value| tool.get("function").unwrap_or(tool)["name"].to_string();
            tools.extend((body.tools.into_iter()).filter(|tool| names.insert(name(tool))));
            if params.is_none() {
                params = Some(body.params);
                repairs.extend(body.repair);
            }
        }
        repairs.sort();
        repairs.dedup();
        Ok(json!({"messages": messages, "tools": tools, "params": params}))
    }
}

/// Adds messages, but for the earlier steps of the turn where they are sent again.
fn extend(messages: &mut Vec<Value>, new: Vec<Value>) {
    let overlap = (1..=new.len()).rfind(|&count| messages.ends_with(&new[..count]));
    messages.extend(new.into_iter().skip(overlap.unwrap_or(0)));
}

/// Results for a last message's tool calls, if the trace has one for each.
fn results_from_spans(
    messages: &[Value],
    spans: &[Node],
    used: &mut HashSet<usize>,
    spool: &mut Spool,
) -> io::Result<Option<Vec<Value>>> {
    let last = messages.last().filter(|it| it["role"] == "assistant");
    let asking = (last.and_then(|it| read_messages(&json!([it])).ok())).unwrap_or_default();
    let mut results = Vec::new();
    for call in asking.iter().flat_map(Message::tool_calls) {
        let answers = |index: &usize| {
            (spans[*index].tool.as_ref()).is_some_and(|run| match &run.call_id {
                Some(id) => *id == call.id,
                None => run.name == call.name,
            })
        };
        let found: Vec<usize> = (0..spans.len()).filter(answers).collect();
        let (&[index], true) = (&found[..], found.iter().all(|&it| used.insert(it))) else {
            return Ok(None);
        };
        let Some(address) = spans[index].body else {
            return Ok(None);
        };
        let content: Value = spool.get(address)?;
        results.push(json!({"role": "tool", "tool_call_id": call.id, "content": content}));
    }
    Ok((!results.is_empty()).then_some(results))
}
