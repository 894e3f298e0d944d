//! What an API implements so that its streams can be read.

use crate::ReplyError;

/// The whole body if the event was the last one, and otherwise `None`.
pub(crate) type Progress = Result<Option<Vec<u8>>, ReplyError>;

/// Joins the events of one stream into the body of a reply.
pub(crate) trait Assembly: Send + Sync {
    fn take(&mut self, event: &[u8]) -> Progress;

    /// The body so far, if the model has said why it stopped.
    fn early_body(&self) -> Option<Vec<u8>> {
        None
    }

    /// The body when the stream has ended, for an API that has no last event.
    fn body_at_end(&self) -> Option<Vec<u8>> {
        None
    }

    /// About how many bytes of memory it holds.
    fn held(&self) -> usize {
        0
    }
}

pub(crate) fn ended_early() -> ReplyError {
    ReplyError::Malformed("the stream ended before the reply was complete".into())
}
