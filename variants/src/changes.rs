//! What a variant declares, and why it may not apply.

use std::sync::Arc;

use reenact_wire::{Params, Tool};
use regex::Regex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Corpus;

/// A variant's changes, in the order in which they apply. The default is the control.
#[derive(Clone, Debug, Default)]
pub struct Changes {
    /// Another model. The caller routes to it; the scenario is the same.
    pub model: Option<String>,
    /// Generation settings, laid over the logged ones.
    pub params: Option<Params>,
    /// Another system prompt.
    pub system: Option<SystemChange>,
    /// Fewer tools.
    pub prune: Option<Prune>,
    /// More tools, of no use.
    pub decoys: Option<Decoys>,
    /// Evidence with a field or pattern taken out.
    pub redact: Option<Arc<Redact>>,
    /// Only the top of the evidence.
    pub trim: Option<Trim>,
    /// The most tool calls in a trial.
    pub max_calls: Option<u32>,
    /// A longer context.
    pub pad: Option<Pad>,
}

/// A change to the system prompt: the system and developer messages that open the conversation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SystemChange {
    /// This text in its place.
    Text(String),
    /// This text after it, as a new paragraph.
    Append(String),
    /// Every occurrence replaced, in any system message of the prompt.
    Replace {
        /// The text to find.
        from: String,
        /// The text to put there.
        to: String,
    },
}

/// Which tools are taken away.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Prune {
    /// All but this many; those that the event called are the last to go.
    Keep(usize),
    /// Those with these names.
    Drop(Vec<String>),
}

/// Tools that are added and never find anything.
#[derive(Clone, Debug)]
pub struct Decoys {
    /// How many.
    pub count: usize,
    /// What they are drawn from.
    pub pool: Arc<[Tool]>,
}

/// What is taken out of the evidence.
#[derive(Clone, Debug)]
pub struct Redact {
    /// JSON keys at any depth, and the labels of `field: value` in plain text.
    pub fields: Vec<String>,
    /// Every match of these, once the fields are gone.
    pub patterns: Vec<Regex>,
    /// Whether it acts on tool results, earlier turns' included.
    pub in_tools: bool,
    /// Whether it acts on the system prompt, earlier messages and retrieved text.
    pub in_prompt: bool,
}

/// How much is kept of each tool result, and of a question's retrieved text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trim {
    /// At most this many tokens.
    Tokens(u64),
    /// This many items of a JSON array or a list, else paragraphs, else lines.
    Chunks(usize),
}

/// Where the evidence lies in a padded context.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Position {
    /// Before all of the padding.
    Start,
    /// Between its halves.
    Middle,
    /// After all of it.
    End,
}

/// Text that makes the context longer.
#[derive(Clone, Debug)]
pub struct Pad {
    /// The size to reach, with the tools and the logged tool results.
    pub to_tokens: u64,
    /// Where the text comes from.
    pub corpus: Arc<Corpus>,
    /// Without one, the text goes before the question, wherever the evidence is.
    pub position: Option<Position>,
}

/// Who makes a replay's tool calls.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    /// The model, and the tape answers them.
    #[default]
    Tape,
    /// Nobody: the logged calls and results are supplied, and only the answer is written again.
    Frozen,
}

/// What is the same for every arm of an event.
#[derive(Clone, Copy, Debug)]
pub struct Setting<'a> {
    /// The experiment's seed.
    pub seed: u64,
    /// Who makes the tool calls.
    pub mode: Mode,
    /// The logged model's characters to a token, which size the padding.
    pub chars_per_token: f64,
    /// Tools whose calls are never answered approximately.
    pub exact: &'a [String],
    /// What marks retrieved text in the question's message.
    pub evidence_pattern: Option<&'a Regex>,
    /// Whether a real service answers any of the event's tools.
    pub has_live_tools: bool,
}

/// Why a variant cannot act on an event, which its arm then leaves out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, thiserror::Error)]
pub enum Unchanged {
    /// The text that `replace` looks for is not there.
    #[error("the text to replace is not in the system prompt")]
    TextNotFound,
    /// `replace` puts back what it found.
    #[error("the replacement leaves the system prompt the same")]
    SamePrompt,
    /// `keep` would keep every tool.
    #[error("too few tools to prune")]
    TooFewTools,
    /// `drop` names none of the event's tools.
    #[error("none of the tools to drop is offered")]
    NothingToDrop,
    /// The count of decoys is zero.
    #[error("no decoys were asked for")]
    NoDecoys,
    /// The pool is too small, once the names that the event uses are left out.
    #[error("too few decoys whose names differ from the logged tools'")]
    TooFewDecoys,
    /// No field or pattern is in the evidence.
    #[error("nothing to redact is in the evidence")]
    NothingToRedact,
    /// No tool result or retrieved text is over the limit.
    #[error("the evidence is already within the limit of `trim`")]
    NothingToTrim,
    /// There are no calls to cap.
    #[error("no tools are offered, so there are no calls to cap")]
    NoTools,
    /// The question stands alone.
    #[error("no evidence to give a position")]
    NoEvidence,
    /// There is no room for padding.
    #[error("already longer than the padding's target")]
    AlreadyLonger,
    /// The padding would be larger than an event may be.
    #[error("the padding would pass the limit of 64 MiB for an event")]
    TooMuchPadding,
}
