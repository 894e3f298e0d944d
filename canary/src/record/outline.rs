//! Reads what routing and joining need from a request, and passes over the rest.

use std::ops::Range;

use reenact_wire::Api;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;
use serde_json::value::RawValue;

use super::digest::{Digest, Digester};
use super::item::{Author, Item, text_or_json};
use super::prompt::{PromptDigester, PromptDigests, fast_digest};
use crate::apis;

/// A request's top level. Any value of the wrong type is the upstream's to refuse.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "Input: Deserialize<'de> + Default"))]
struct Body<'a, Input> {
    #[serde(borrow)]
    model: Option<&'a RawValue>,
    messages: Vec<&'a RawValue>,
    input: Option<Input>,
    system: Option<&'a RawValue>,
    tools: Option<Vec<&'a RawValue>>,
    tool_choice: Value,
    background: Value,
    stream: Value,
    store: Value,
    n: Value,
    metadata: Value,
    safety_identifier: Value,
    user: Value,
    conversation: Value,
    previous_response_id: Value,
    instructions: Option<&'a RawValue>,
    prompt: Option<IgnoredAny>,
    mcp_servers: Option<Vec<IgnoredAny>>,
    web_search_options: Option<IgnoredAny>,
}

#[derive(Debug, Default)]
pub struct Outline {
    pub api: Digest,
    pub model: Option<String>,
    /// Where the model's name lies in the body, quotes included.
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
    /// Whether its reply is only an acknowledgement, and the answer is fetched later.
    pub is_deferred: bool,
    /// Whether the model must call the only tool on offer.
    pub is_forced: bool,
    pub prompt: PromptDigests,
    /// All its items, which only a retry repeats.
    pub items: Digest,
    /// The first user message.
    pub first_question: Option<Digest>,
    /// The last user message.
    pub question: Option<Digest>,
    /// How many tool results follow it.
    pub results: usize,
    pub tail: Tail,
}

/// What a request ends in.
#[derive(Debug, Default, PartialEq)]
pub enum Tail {
    #[default]
    Question,
    /// Text of the model's own, as in a prefill or a paused turn.
    ModelText,
    Results {
        ids: Vec<String>,
        /// The calls that they answer, as the client sent them back.
        calls: Vec<Digest>,
        has_more: bool,
    },
}

impl Outline {
    pub fn of(
        api: Api,
        bytes: &[u8],
        digester: &Digester,
        prompts: &PromptDigester,
    ) -> Option<Self> {
        // Responses' `input` is a list or one string. Guessing saves a pass over it.
        match serde_json::from_slice::<Body<Vec<&RawValue>>>(bytes) {
            Ok(mut body) => {
                let input = body.input.take();
                Some(Self::read(api, bytes, body, input, digester, prompts))
            }
            Err(_) => {
                let body: Body<Option<&RawValue>> = serde_json::from_slice(bytes).ok()?;
                let input = body.input.flatten().map(|text| vec![text]);
                Some(Self::read(api, bytes, body, input, digester, prompts))
            }
        }
    }

    fn read<'a, Input>(
        api: Api,
        bytes: &[u8],
        body: Body<'a, Input>,
        input: Option<Vec<&'a RawValue>>,
        digester: &Digester,
        prompts: &PromptDigester,
    ) -> Self {
        let items = (input.filter(|_| apis::stores_responses(api))).unwrap_or(body.messages);
        let (tools, choice) = (body.tools.unwrap_or_default(), &body.tool_choice);
        let choice = choice.as_str().or(choice["type"].as_str());
        let model = body.model.filter(|model| model.get().starts_with('"'));
        let users = [
            &body.metadata["user_id"],
            &body.safety_identifier,
            &body.user,
        ];
        let mut outline = Self {
            api: Digest(api as u128),
            model: model.map(|_| text_or_json(model)),
            model_at: model.map(|model| byte_range(model, bytes)),
            stream: body.stream == true,
            user: users.into_iter().find_map(name),
            is_unreplayable: body.n.as_u64().is_some_and(|n| n > 1)
                || body.mcp_servers.is_some_and(|servers| !servers.is_empty())
                || body.web_search_options.is_some(),
            is_deferred: body.background == true && body.stream != true,
            is_forced: tools.len() == 1
                && matches!(choice, Some("tool" | "function" | "any" | "required")),
            items: fast_digest(items.iter().map(|item| item.get())),
            ..Self::default()
        };
        if apis::stores_responses(api) {
            outline.conversation = name(&body.conversation).or(name(&body.conversation["id"]));
            outline.previous_response = name(&body.previous_response_id);
            outline.is_stored = body.store != false;
            outline.has_instructions = body.instructions.is_some();
            outline.has_stored_prompt = body.prompt.is_some();
        }
        let leading = outline.read_items(&items, digester);
        let on_top = body.system.or(body.instructions).map(Item::of_content);
        let system: Vec<_> = (on_top.iter().chain(&leading))
            .flat_map(Item::texts)
            .collect();
        outline.prompt = prompts.of(&system, &tools);
        outline
    }

    /// Reads backwards to the last question and forwards to the first, and nothing in between.
    /// Returns the application's items before the first question.
    fn read_items<'a>(&mut self, items: &[&'a RawValue], digester: &Digester) -> Vec<Item<'a>> {
        let (mut turn, mut leading) = (Vec::new(), Vec::new());
        let mut unread = items.iter().map(|raw| Item::read(raw));
        for item in unread.by_ref().rev() {
            match item.author() {
                Author::Application => {}
                Author::Model | Author::Tool => turn.push(item),
                Author::User => {
                    self.question = Some(item.digest(digester));
                    break;
                }
            }
        }
        self.first_question = self.question;
        for item in unread {
            match item.author() {
                Author::Application => leading.push(item),
                Author::Model | Author::Tool => {}
                Author::User => {
                    self.first_question = Some(item.digest(digester));
                    break;
                }
            }
        }
        let results = turn.iter().filter(|item| item.author() == Author::Tool);
        self.results = results.flat_map(Item::answered_ids).count();
        self.tail = Tail::of(&turn, digester);
        leading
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
            ([], _) => Self::ModelText,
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
fn byte_range(value: &RawValue, bytes: &[u8]) -> Range<usize> {
    let start = value.get().as_ptr().addr() - bytes.as_ptr().addr();
    start..start + value.get().len()
}
