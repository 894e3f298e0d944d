//! Stores records until every file has been read, because a trace's records may be in any of them.

use std::collections::{BTreeMap, HashSet};
use std::io;
use std::path::Path;

use reenact_wire::read_messages;
use serde_json::Value;

use super::conversations::turn_key;
use super::draft::{Draft, Drafts};
use super::error::ImportError;
use super::feedback::Feedback;
use super::formats::parsed::Parsed;
use super::join;
use super::node::{Body, Node, load_body};
use super::place::Place;
use super::report::Reporter;
use super::temp_file::TempFile;
use super::value::{closing_answer, hash, items};

pub(super) struct Store {
    temp: TempFile,
    /// Each node's group and address.
    nodes: Vec<(u64, u64)>,
    /// The calls that a later one may name as its previous response.
    responses: BTreeMap<u64, u64>,
    /// The calls that name a previous response.
    continuations: Vec<u64>,
    drafts: Drafts,
    each_turn: bool,
}

impl Store {
    pub fn new(folder: &Path, each_turn: bool) -> io::Result<Self> {
        Ok(Self {
            temp: TempFile::new(folder)?,
            nodes: Vec::new(),
            responses: BTreeMap::new(),
            continuations: Vec::new(),
            drafts: Drafts::new(folder)?,
            each_turn,
        })
    }

    pub fn add(
        &mut self,
        place: Place,
        parsed: Parsed,
        feedback: &mut Feedback,
        reporter: &mut Reporter,
    ) -> Result<(), ImportError> {
        match parsed {
            Parsed::Unusable(reason) => reporter.skip(place, &reason),
            Parsed::Score(score) => feedback.add_score(score),
            Parsed::Transcript {
                event,
                aliases,
                has_own_id,
                mut repairs,
                names_question,
            } => {
                // A user's final messages, such as "that is wrong", are about the answer before
                // them.
                let messages = items(&event["messages"]);
                let is_reply = |message: &&Value| {
                    !names_question
                        && event["retrieved"].is_null()
                        && message["role"] == "user"
                        && message["content"][0]["type"] != "tool_result"
                };
                let replies = messages.iter().rev().take_while(is_reply).count();
                let is_unfinished = closing_answer(&messages[..messages.len() - replies]).is_none();
                if replies > 0 && !is_unfinished {
                    repairs.push("the user's messages after the last answer were left out".into());
                }
                let draft = Draft {
                    is_unfinished,
                    repairs,
                    place,
                    aliases,
                    has_own_id,
                    is_transcript: true,
                    ..Draft::default()
                };
                if let Some(conversation) =
                    event["conversation"].as_str().filter(|_| self.each_turn)
                {
                    let messages = read_messages(&event["messages"]).unwrap_or_default();
                    self.drafts.turns.extend(turn_key(conversation, &messages));
                }
                self.drafts.add(&draft, &event)?;
            }
            Parsed::Span(mut node, result) => {
                node.place = place;
                node.body = result.map(|result| self.temp.put(&result)).transpose()?;
                self.add_node(&node)?;
            }
            Parsed::Call(mut node, body) => {
                node.place = place;
                self.add_call(*node, body)?;
            }
        }
        Ok(())
    }

    fn add_call(&mut self, mut node: Node, body: Body) -> io::Result<()> {
        let stored = serde_json::to_string(&body)?;
        node.body = Some(self.temp.put_bytes(stored.as_bytes())?);
        let call = node.call.get_or_insert_default();
        call.hash_messages(body, &stored);
        let response = call
            .response
            .as_deref()
            .filter(|id| !id.starts_with("chatcmpl"));
        let (response, is_continuation) = (response.map(hash), call.previous.is_some());
        let address = if is_continuation {
            let address = self.temp.put(&node)?;
            self.continuations.push(address);
            address
        } else {
            self.add_node(&node)?
        };
        if let Some(response) = response {
            self.responses.entry(response).or_insert(address);
        }
        Ok(())
    }

    /// Calls with no trace id can share a turn only if they share its question.
    fn add_node(&mut self, node: &Node) -> io::Result<u64> {
        let address = self.temp.put(node)?;
        let question = node.call.as_ref().and_then(|call| call.hashes.question);
        let conversation = node.metadata.conversation.as_deref().map_or(0, hash);
        let group = (node.trace.as_deref().map(hash))
            .or(question.map(|question| question ^ conversation))
            .unwrap_or(address);
        self.nodes.push((group, address));
        Ok(address)
    }

    /// Gives a call the history that the provider held for it.
    fn restore_history(&mut self, address: u64) -> io::Result<()> {
        let mut node: Node = self.temp.get(address)?;
        let mut body = load_body(&mut self.temp, &node)?;
        let is_system = |message: &Value| message["role"] == "system";
        let own = usize::from(body.input.first().is_some_and(is_system));
        let mut parts = vec![body.input.split_off(own)];
        let call = node.call.get_or_insert_default();
        let (mut previous, mut seen) = (call.previous.take(), HashSet::new());
        while let Some(id) = previous {
            let found = self
                .responses
                .get(&hash(&id))
                .filter(|&&at| seen.insert(at));
            let Some(&at) = found else {
                let problem =
                    "the call's `previous_response_id` names a response that is not in the logs";
                call.problem = Some(problem.into());
                break;
            };
            let earlier: Node = self.temp.get(at)?;
            let Body {
                mut input, output, ..
            } = load_body(&mut self.temp, &earlier)?;
            // The latest instructions replace the earlier ones.
            input.retain(|message| own == 0 || !is_system(message));
            parts.extend([output, input]);
            let earlier = earlier.call.unwrap_or_default();
            call.problem = call.problem.take().or(earlier.problem);
            previous = earlier.previous;
        }
        body.input.extend(parts.into_iter().rev().flatten());
        self.add_call(node, body)
    }

    pub fn join(mut self, reporter: &mut Reporter) -> io::Result<Drafts> {
        for address in std::mem::take(&mut self.continuations) {
            self.restore_history(address)?;
        }
        self.responses.clear();
        self.nodes.sort_unstable();
        for group in self.nodes.chunk_by(|one, other| one.0 == other.0) {
            let nodes = group.iter().map(|&(_, address)| self.temp.get(address));
            let nodes = nodes.collect::<io::Result<_>>()?;
            join::group(
                nodes,
                self.each_turn,
                &mut self.temp,
                &mut self.drafts,
                reporter,
            )?;
        }
        self.drafts.sort();
        Ok(self.drafts)
    }
}
