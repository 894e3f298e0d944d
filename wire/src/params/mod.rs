//! Generation settings: which spellings mean the same, and how each API wants them.

mod choice;
mod fit;
mod format;
mod keys;
mod merge;
mod translate;

pub(crate) use choice::Choice;
pub use fit::{Accepted, Adjustment, Sampling, fit_params, keep_as_logged, take_provider_run};
pub(crate) use format::Format;
pub(crate) use keys::Setting;
pub use keys::is_envelope;
pub use merge::merge_params;
pub(crate) use translate::Translation;

use crate::{Dialect, Params};

/// The settings that could change an answer but cannot be sent in this dialect, sorted by name.
pub fn dropped_params(params: &Params, dialect: &Dialect) -> Vec<String> {
    let mut dropped = Translation::new(params, dialect, None).dropped;
    dropped.sort();
    dropped
}

/// The cap on output tokens that would be sent.
pub fn output_cap(params: &Params, dialect: &Dialect) -> Option<u64> {
    Translation::new(params, dialect, None).cap
}

/// The settings whose schema is sent with the bounds that this dialect refuses put into words.
pub fn rewritten_params(params: &Params, dialect: &Dialect) -> Vec<String> {
    Translation::new(params, dialect, None).rewritten
}

/// The cap on output tokens that the settings themselves hold.
pub fn stated_cap(params: &Params) -> Option<u64> {
    translate::whole_number(Setting::Cap.find(params)?.1)
}
