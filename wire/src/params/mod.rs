//! Generation settings: which spellings mean the same, and how each API wants them.

mod asked;
mod choice;
mod fit;
mod format;
mod keys;
mod merge;
mod translate;

pub use asked::{asks_for_json, forced_tool, reply_schema};
pub(crate) use choice::{Choice, asks_for_one_call};
pub use fit::{Accepted, Adjustment, Sampling, fit_params, keep_as_logged, take_provider_run};
pub(crate) use format::Format;
pub(crate) use keys::{ONE_CALL, Setting, set, whole_number};
pub use keys::{is_envelope, stated_cap};
pub use merge::merge_params;
pub(crate) use translate::Translation;

pub use translate::{
    dropped_params, lowered_thinking, output_cap, rewritten_params, thinking_budget,
};
