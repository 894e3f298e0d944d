//! The table that holds what the simulator needs to imitate one API, beyond its wire format.

use reenact_wire::Api;

#[derive(Clone, Copy)]
pub(crate) enum ErrorKind {
    Invalid,
    NotFound,
    UnknownModel,
    TooLarge,
    TooLong,
    RateLimit,
    Server,
    Overloaded,
}

pub(crate) struct Imitation {
    pub api: Api,
    /// The type and the code of an error.
    pub error_labels: fn(ErrorKind) -> (&'static str, Option<&'static str>),
    /// The message for an input of so many tokens that exceeds a window of so many.
    pub too_long: fn(u64, u64) -> String,
    pub overloaded_status: u16,
    /// What comes before an error's JSON in a stream.
    pub error_event: &'static str,
}
