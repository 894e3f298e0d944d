//! The journal, which records every call of a run with its request and reply.

pub(crate) mod index;
pub(crate) mod record;
mod requests;
mod texts;
pub(crate) mod writer;
