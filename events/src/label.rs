//! The labels that Reenact gives events itself, and reads back.

/// The arm that a canary's split assigned a turn to: [`INCUMBENT`] or [`CANDIDATE`].
pub const ARM: &str = "arm";
pub const INCUMBENT: &str = "incumbent";
pub const CANDIDATE: &str = "candidate";
/// The name that the reply gave, where it is not the event's `model`.
pub const SERVED_MODEL: &str = "served_model";
/// The incumbent served the turn in the candidate's place.
pub const SUBSTITUTED: &str = "substituted";
/// The turn's calls were answered by more than one model.
pub const MIXED_MODELS: &str = "mixed_models";
/// The application began the answer for the model.
pub const PREFILLED: &str = "prefilled";
