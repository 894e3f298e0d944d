pub(crate) mod index;
pub(crate) mod record;
pub(crate) mod requests;
mod texts;
pub(crate) mod writer;
