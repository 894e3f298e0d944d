//! Why a variant does not apply to an event.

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
