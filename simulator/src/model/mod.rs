//! The models: a pure function from a request and a seed to a reply.

mod answer;
mod figure;
mod judge;
mod profile;
mod question;
mod text;
mod tools;
mod writer;

use reenact_wire::{
    Block, Message, Reply, Request, Role, Stop, Structured, Usage, message_chars, tool_chars,
};
use serde_json::Value;

use crate::Settings;
use crate::dice::Dice;
use answer::Notes;
use question::Question;

pub use profile::{MODELS, loss_rate};
pub use profile::{NEWER, OLDER, Profile, WEAK};

const CHARS_PER_TOKEN: usize = 4;
const TOKEN_CAPS: [&str; 3] = ["max_tokens", "max_completion_tokens", "max_output_tokens"];

/// Why a request can never be answered.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Rejection {
    /// The model is not one of [`MODELS`].
    UnknownModel(String),
    /// The input does not fit the model's context window.
    TooLong {
        tokens: u64,
        /// The most that the model takes.
        window: u64,
    },
}

/// What the requested model answers. Equal settings, requests and draws give equal replies.
pub fn respond(settings: &Settings, request: &Request, draw: &[u8]) -> Result<Reply, Rejection> {
    let profile = Profile::named(&request.model)
        .ok_or_else(|| Rejection::UnknownModel(request.model.clone()))?;
    let (tokens, window) = (input_tokens(request), profile.window);
    if tokens > window {
        return Err(Rejection::TooLong { tokens, window });
    }
    let dice = Dice::new(settings.seed).on(draw);
    Ok(profile.reply(request, settings.position_bias, dice))
}

impl Profile {
    pub(crate) fn reply(&self, request: &Request, position_bias: f64, dice: Dice) -> Reply {
        let input = input_tokens(request);
        let mut message = Message {
            role: Role::Assistant,
            content: self.compose(request, input, position_bias, dice),
        };
        let cap = TOKEN_CAPS
            .iter()
            .find_map(|name| request.params.get(*name)?.as_u64());
        let wanted = tokens(message_chars(std::slice::from_ref(&message)));
        let output = cap.map_or(wanted, |cap| cap.min(wanted));
        let stop = if output < wanted {
            let whole = message.text();
            let kept = text::first_chars(&whole, output as usize * CHARS_PER_TOKEN);
            message = Message::new(Role::Assistant, kept);
            Stop::CutOff
        } else if message.tool_calls().next().is_some() {
            Stop::ToolCalls
        } else {
            Stop::End
        };
        Reply {
            model: Some(self.name.to_owned()),
            message,
            stop,
            usage: Some(Usage {
                input,
                output,
                ..Usage::default()
            }),
        }
    }

    fn compose(&self, request: &Request, input: u64, position_bias: f64, dice: Dice) -> Vec<Block> {
        let messages = &request.messages;
        let asked_at = messages.iter().rposition(|m| m.role == Role::User);
        let (prompt, turn) = messages.split_at(asked_at.map_or(messages.len(), |at| at + 1));
        let message = prompt.last().and_then(|last| last.texts().last());
        let message = message.map_or("", |text| text);
        if let Ok(task) = serde_json::from_str::<writer::Task>(message) {
            return vec![structured(request, &task.run(), dice)];
        }
        if let Ok(task) = serde_json::from_str::<judge::Task>(message) {
            let output = task.run(position_bias, dice);
            return vec![structured(request, &output, dice)];
        }
        let question = Question::within(message);
        if let Some(shape) = &request.output {
            let output = tools::fill(self, &question, "", &shape.schema);
            return vec![structured(request, &output, dice)];
        }
        if turn.is_empty() && !request.forbid_tool_calls {
            let calls = tools::calls(self, &question, &request.tools, dice);
            if !calls.is_empty() {
                return calls;
            }
        }
        let loss_rate = self.loss_rate(input, request.tools.len());
        let misread = self.misreads.filter(|kind| !kind.is_minded(prompt));
        let answer = Notes::take(&question, prompt, turn).write(self, loss_rate, misread, dice);
        vec![Block::Text(answer.into())]
    }
}

/// JSON output, as text or as a tool call. A server cannot tell a schema sent as a tool from a
/// tool.
fn structured(request: &Request, output: &Value, dice: Dice) -> Block {
    let tool = match &request.output {
        Some(shape) => (shape.via == Structured::Tool).then_some(&shape.name),
        None => request.tools.first().map(|tool| &tool.name),
    };
    match tool {
        Some(name) if !request.forbid_tool_calls => tools::call(name, output, dice),
        _ => Block::Text(output.to_string().into()),
    }
}

fn input_tokens(request: &Request) -> u64 {
    tokens(message_chars(&request.messages) + tool_chars(&request.tools))
}

fn tokens(chars: u64) -> u64 {
    chars.div_ceil(CHARS_PER_TOKEN as u64)
}
