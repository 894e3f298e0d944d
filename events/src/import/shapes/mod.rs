//! Reads prompts and replies in the shapes that APIs and frameworks give them.
//!
//! Every format hands its logged values to [`Prompt`] and [`Output`], which rewrite them as the
//! messages, tools and settings of an event. What they do not know is kept as it is, so that the
//! event reader can refuse it by its place.

mod cut;
mod made_up;
mod message;
mod output;
mod part;
mod prompt;
mod results;
mod settings;
mod streams;
mod templates;
mod tools;
mod usage;

pub(super) use cut::{CUT_SHORT, is_broken_json};
pub(super) use message::{is_message, message_of};
pub(super) use output::{Output, is_response};
pub(super) use part::is_part;
pub(super) use prompt::{Prompt, is_request, model_name};
pub(super) use results::{pair_results, span_result};
pub(super) use streams::FAILED;
pub(super) use usage::tokens;
