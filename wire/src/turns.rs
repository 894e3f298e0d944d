//! Puts a conversation in the order that every API demands: each call has a valid id of its own,
//! and exactly one result straight after it.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet, VecDeque};

use serde_json::Value;

use crate::{Api, Block, Dialect, Media, Message, Role, ToolCall, ToolResult};

const NO_RESULT: &str = "No result was recorded for this call.";

pub(crate) enum Turn<'a> {
    /// A system, developer or user message.
    Prompt(Role, Vec<Piece<'a>>),
    Assistant(Vec<Step<'a>>),
    /// The results of all the calls in the turn before.
    Results(Vec<CallResult<'a>>),
}

#[derive(Clone, Copy)]
pub(crate) enum Piece<'a> {
    Text(&'a str),
    Media(&'a Media),
}

pub(crate) enum Step<'a> {
    Text(&'a str),
    Call(Call<'a>),
    /// Reasoning that the API being written for produced.
    Reasoning(&'a Value),
}

pub(crate) struct Call<'a> {
    pub id: Cow<'a, str>,
    pub name: Cow<'a, str>,
    pub arguments: &'a str,
    pub logged: &'a ToolCall,
}

pub(crate) struct CallResult<'a> {
    pub id: Cow<'a, str>,
    pub text: &'a str,
    pub media: &'a [Media],
    pub is_error: bool,
}

pub(crate) fn turns<'a>(messages: &'a [Message], dialect: &Dialect) -> Vec<Turn<'a>> {
    let mut turns = Vec::with_capacity(messages.len());
    let api = dialect.api;
    let mut ids = Ids {
        are_short: dialect.needs_short_ids,
        ..Ids::default()
    };
    let mut rest = messages;
    while !rest.is_empty() {
        let (assistant, after) = rest.split_at(assistant_run(rest));
        let others = after
            .iter()
            .take_while(|message| message.role != Role::Assistant);
        let (others, after) = after.split_at(others.count());
        rest = after;

        let steps = steps(assistant, api, &mut ids);
        let results: Vec<_> = others.iter().flat_map(Message::tool_results).collect();
        let (answers, answered) = pair(&steps, &results);
        if !assistant.is_empty() {
            turns.push(Turn::Assistant(steps));
        }
        if !answers.is_empty() {
            turns.push(Turn::Results(answers));
        }
        let mut answered = answered.into_iter();
        turns.extend(
            others
                .iter()
                .filter_map(|message| prompt(message, &mut answered)),
        );
    }
    turns
}

/// How many of the leading messages make one assistant turn. Nothing may come between a call and
/// its result, so a message with calls takes in the assistant messages after it.
fn assistant_run(messages: &[Message]) -> usize {
    let run = messages
        .iter()
        .take_while(|message| message.role == Role::Assistant);
    match messages.first() {
        Some(first) if first.tool_calls().next().is_some() => run.count(),
        _ => run.take(1).count(),
    }
}

fn steps<'a>(messages: &'a [Message], api: Api, ids: &mut Ids<'a>) -> Vec<Step<'a>> {
    let step = |block: &'a Block| match block {
        Block::Text(text) if !text.is_empty() => Some(Step::Text(text)),
        Block::Reasoning(reasoning) if reasoning.api == api.format() => {
            Some(Step::Reasoning(&reasoning.raw))
        }
        Block::ToolCall(call) => Some(Step::Call(Call {
            id: ids.assign(&call.id, api),
            name: valid_name(&call.name, api),
            arguments: Some(&*call.arguments)
                .filter(|arguments| !arguments.trim().is_empty())
                .unwrap_or("{}"),
            logged: call,
        })),
        _ => None,
    };
    let blocks = messages.iter().flat_map(|message| &message.content);
    blocks.filter_map(step).collect()
}

/// A message without the results that answer calls. One that answers none becomes the user's
/// text, since no API takes it as a result.
fn prompt<'a>(message: &'a Message, answered: &mut impl Iterator<Item = bool>) -> Option<Turn<'a>> {
    let mut pieces = Vec::new();
    for block in &message.content {
        match block {
            Block::Text(text) => pieces.push(Piece::Text(text)),
            Block::Media(media) => pieces.push(Piece::Media(media)),
            Block::ToolResult(result) if answered.next() == Some(false) => {
                pieces.push(Piece::Text(&result.text));
                pieces.extend(result.media.iter().map(Piece::Media));
            }
            _ => {}
        }
    }
    pieces.retain(|piece| !matches!(piece, Piece::Text("")));
    match message.role {
        Role::Tool if pieces.is_empty() => None,
        Role::Tool => Some(Turn::Prompt(Role::User, pieces)),
        role => Some(Turn::Prompt(role, pieces)),
    }
}

/// A result for every call, in the order logged, and whether each logged result was used.
fn pair<'a>(steps: &[Step<'a>], results: &[&'a ToolResult]) -> (Vec<CallResult<'a>>, Vec<bool>) {
    let calls = steps.iter().filter_map(|step| match step {
        Step::Call(call) => Some(call),
        _ => None,
    });
    let mut open: Vec<_> = calls.map(Some).collect();
    let mut by_id: HashMap<&str, VecDeque<usize>> = HashMap::new();
    for (index, call) in open.iter().flatten().enumerate() {
        by_id.entry(&call.logged.id).or_default().push_back(index);
    }
    let mut matched: Vec<Option<&Call>> = results
        .iter()
        .map(|result| open[by_id.get_mut(result.call_id.as_str())?.pop_front()?].take())
        .collect();
    // Where either side has no id, position decides.
    let mut open = open.into_iter().flatten().peekable();
    for (call, result) in matched.iter_mut().zip(results) {
        if call.is_none() {
            *call = open.next_if(|call| call.logged.id.is_empty() || result.call_id.is_empty());
        }
    }
    let recorded = matched.iter().zip(results).filter_map(|(call, result)| {
        Some(CallResult {
            id: (*call)?.id.clone(),
            text: &result.text,
            media: &result.media,
            is_error: result.is_error,
        })
    });
    let missing = open.map(|call| CallResult {
        id: call.id.clone(),
        text: NO_RESULT,
        media: &[],
        is_error: true,
    });
    let answers = recorded.chain(missing).collect();
    (answers, matched.iter().map(Option::is_some).collect())
}

/// The call ids given out so far. An id depends only on the calls before it, so it stays the same
/// as the conversation grows, and so do prompt caches and thinking signatures.
#[derive(Default)]
struct Ids<'a> {
    used: HashSet<Cow<'a, str>>,
    last_number: usize,
    are_short: bool,
}

impl<'a> Ids<'a> {
    fn assign(&mut self, logged: &'a str, api: Api) -> Cow<'a, str> {
        let valid = match self.are_short {
            true => logged.len() == 9 && logged.bytes().all(|byte| byte.is_ascii_alphanumeric()),
            false => (api.spec().tools.is_valid_call_id)(logged),
        };
        let mut id = Cow::Borrowed(logged);
        if !valid || self.used.contains(&id) {
            self.last_number = self.last_number.max(self.used.len());
            loop {
                self.last_number += 1;
                // Nine letters and digits also suit Mistral's chat templates.
                id = Cow::Owned(format!("call{:05}", self.last_number));
                if !self.used.contains(&id) {
                    break;
                }
            }
        }
        self.used.insert(id.clone());
        id
    }
}

/// Whether `text` is 1 to `max_length` letters, digits, underscores and hyphens.
pub(crate) fn is_word(text: &str, max_length: usize) -> bool {
    (1..=max_length).contains(&text.len()) && text.chars().all(is_word_letter)
}

fn is_word_letter(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || matches!(letter, '_' | '-')
}

/// Models make up names that their own API then refuses in the history.
fn valid_name(name: &str, api: Api) -> Cow<'_, str> {
    let max_length = api.spec().tools.max_name_length;
    if is_word(name, max_length) {
        return name.into();
    }
    if name.is_empty() {
        return "_".into();
    }
    let repair = |letter| if is_word_letter(letter) { letter } else { '_' };
    name.chars().take(max_length).map(repair).collect()
}

/// The texts a line apart, as [`Message::text`] joins them.
pub(crate) fn join<'a>(texts: &[&'a str]) -> Cow<'a, str> {
    match texts {
        [only] => Cow::Borrowed(only),
        several => Cow::Owned(several.join("\n")),
    }
}

/// The text of content that has no media.
pub(crate) fn plain_text<'a>(pieces: &[Piece<'a>]) -> Option<Cow<'a, str>> {
    let text = |piece: &Piece<'a>| match *piece {
        Piece::Text(text) => Some(text),
        Piece::Media(_) => None,
    };
    Some(join(&pieces.iter().map(text).collect::<Option<Vec<_>>>()?))
}

impl<'a> CallResult<'a> {
    pub(crate) fn content(&self) -> Vec<Piece<'a>> {
        let text = (!self.text.is_empty()).then_some(Piece::Text(self.text));
        let media = self.media.iter().map(Piece::Media);
        text.into_iter().chain(media).collect()
    }
}
