//! Opens and repairs the cache of replies.

pub(crate) mod open;
pub(crate) mod refill;
