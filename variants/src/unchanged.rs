//! Why a variant does not apply to an event.

/// Why a variant does not apply to an event. The variant's arm leaves that event out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, thiserror::Error)]
pub enum Unchanged {
    #[error("the text to replace is not in the system prompt")]
    TextNotFound,
    #[error("the replacement leaves the system prompt the same")]
    SamePrompt,
    #[error("the text to replace is not in the question's message")]
    TextNotInMessage,
    #[error("no retrieved text for the template to place or leave out")]
    NoRetrievedText,
    #[error("the template leaves the question's message the same")]
    SameMessage,
    #[error("too few tools to prune")]
    TooFewTools,
    #[error("none of the tools to drop is offered")]
    NothingToDrop,
    #[error("no decoys were asked for")]
    NoDecoys,
    #[error("too few decoys whose names differ from the logged tools'")]
    TooFewDecoys,
    #[error("nothing to redact is in the evidence")]
    NothingToRedact,
    #[error("the evidence is already within the limit of `trim`")]
    NothingToTrim,
    #[error("no tools are offered, so there are no calls to cap")]
    NoTools,
    #[error("no evidence to give a position")]
    NoEvidence,
    #[error("already longer than the padding's target")]
    AlreadyLonger,
    #[error("the padding would pass the limit of 64 MiB for an event")]
    TooMuchPadding,
}
