//! Reads what routing and joining need from a request, and passes over the rest.

use std::ops::Range;

use reenact_wire::Api;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;
use serde_json::value::RawValue;

use super::digest::{Digest, Digester};
use super::item::{Author, Item, text_or_json};

/// A request's top level. Any value of the wrong type is the upstream's to refuse.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Body<'a> {
    #[serde(borrow)]
    model: Option<&'a RawValue>,
    messages: Vec<&'a RawValue>,
    input: Option<&'a RawValue>,
    stream: Value,
    store: Value,
    n: Value,
    metadata: Value,
    safety_identifier: Value,
    user: Value,
    conversation: Value,
    previous_response_id: Value,
    instructions: Option<IgnoredAny>,
    prompt: Option<IgnoredAny>,
    mcp_servers: Option<Vec<IgnoredAny>>,
    web_search_options: Option<IgnoredAny>,
}

#[derive(Debug, Default)]
pub(super) struct Skim {
    pub model: Option<String>,
    pub model_at: Option<Range<usize>>,
    pub stream: bool,
    pub user: Option<String>,
    /// The id of a conversation that the provider holds.
    pub conversation: Option<String>,
    pub previous_response: Option<String>,
    /// Whether a later call may name this one's response.
    pub is_stored: bool,
    pub has_instructions: bool,
    /// Whether it names a prompt that the provider holds.
    pub has_stored_prompt: bool,
    /// Whether it asks for several answers, or has the provider run tools.
    pub is_unreplayable: bool,
    pub items: usize,
    /// The first user message.
    pub opening: Option<Digest>,
    /// The last one.
    pub question: Option<Digest>,
    /// How many tool results follow it.
    pub results: usize,
    pub tail: Tail,
}

/// What a request ends in.
#[derive(Debug, Default, PartialEq)]
pub(super) enum Tail {
    #[default]
    Question,
    /// The model's own words: a prefill, or a paused turn.
    Words,
    Results {
        ids: Vec<String>,
        /// The calls that they answer, as the client sent them back.
        calls: Vec<Digest>,
        has_more: bool,
    },
}

impl Skim {
    pub fn of(api: Api, bytes: &[u8], digester: &Digester) -> Option<Self> {
        let body: Body = serde_json::from_slice(bytes).ok()?;
        let items = match (api, body.input) {
            (Api::OpenAiResponses, Some(input)) if input.get().starts_with('"') => vec![input],
            (Api::OpenAiResponses, Some(input)) => serde_json::from_str(input.get()).ok()?,
            _ => body.messages,
        };
        let model = body.model.filter(|it| it.get().starts_with('"'));
        let users = [
            &body.metadata["user_id"],
            &body.safety_identifier,
            &body.user,
        ];
        let mut skim = Self {
            model: model.map(|_| text_or_json(model)),
            model_at: model.map(|it| place(it, bytes)),
            stream: body.stream == true,
            user: users.into_iter().find_map(name),
            is_unreplayable: body.n.as_u64().is_some_and(|n| n > 1)
                || body.mcp_servers.is_some_and(|it| !it.is_empty())
                || body.web_search_options.is_some(),
            items: items.len(),
            ..Self::default()
        };
        if api == Api::OpenAiResponses {
            skim.conversation = name(&body.conversation).or(name(&body.conversation["id"]));
            skim.previous_response = name(&body.previous_response_id);
            skim.is_stored = body.store != false;
            skim.has_instructions = body.instructions.is_some();
            skim.has_stored_prompt = body.prompt.is_some();
        }
        skim.read_items(&items, digester);
        Some(skim)
    }

    /// Reads back to the question and on to the opening, and nothing in between.
    fn read_items(&mut self, items: &[&RawValue], digester: &Digester) {
        let mut turn = Vec::new();
        for (at, raw) in items.iter().enumerate().rev() {
            let item = Item::read(raw);
            match item.author() {
                Author::Application => {}
                Author::Model | Author::Tool => turn.push(item),
                Author::User => {
                    let mut earlier = items[..at].iter().map(|raw| Item::read(raw));
                    let opening = earlier.find(|it| it.author() == Author::User);
                    self.question = Some(item.digest(digester));
                    self.opening = opening.map(|it| it.digest(digester)).or(self.question);
                    break;
                }
            }
        }
        let results = turn.iter().filter(|item| item.author() == Author::Tool);
        self.results = results.flat_map(Item::answered_ids).count();
        self.tail = Tail::of(&turn, digester);
    }
}

impl Tail {
    /// `turn` is what follows the question, last first.
    fn of(turn: &[Item], digester: &Digester) -> Self {
        let is_result = |item: &&Item| item.author() == Author::Tool;
        let (results, rest) = turn.split_at(turn.iter().take_while(is_result).count());
        let echo = rest.iter().take_while(|item| !is_result(item));
        match (results, rest) {
            ([], []) => Self::Question,
            ([], _) => Self::Words,
            _ => Self::Results {
                ids: results.iter().flat_map(Item::answered_ids).collect(),
                calls: echo.flat_map(|item| item.calls(digester)).collect(),
                has_more: results.iter().any(Item::has_more_than_results),
            },
        }
    }
}

fn name(value: &Value) -> Option<String> {
    match value {
        Value::String(text) if !text.trim().is_empty() => Some(text.trim().into()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

/// Where in `bytes` a value that was borrowed from them lies.
fn place(value: &RawValue, bytes: &[u8]) -> Range<usize> {
    let start = value.get().as_ptr().addr() - bytes.as_ptr().addr();
    start..start + value.get().len()
}
