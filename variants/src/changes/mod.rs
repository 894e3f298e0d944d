//! The kinds of change that a variant can make, one to a file.

pub(crate) mod decoys;
pub(crate) mod max_calls;
pub(crate) mod pad;
pub(crate) mod prune;
pub(crate) mod redact;
pub(crate) mod system;
pub(crate) mod trim;
pub(crate) mod user;

use std::sync::Arc;

use reenact_wire::Params;

pub use decoys::{Decoys, built_in_decoys};
pub use max_calls::Cap;
pub use pad::{Pad, Padded, Position, pad_last_result};
pub use prune::{Prune, PruneSettings};
pub use redact::Redact;
pub use system::{Replacement, SystemChange, SystemSettings};
pub use trim::{Trim, TrimSettings};
pub use user::{Template, UserChange, UserSettings};

/// A variant's changes, in the order in which they apply. The default is the control.
#[derive(Clone, Debug, Default)]
pub struct Changes {
    /// The caller sends the trial to this model. It does not change the scenario.
    pub model: Option<String>,
    pub params: Option<Params>,
    pub system: Option<SystemChange>,
    pub prune: Option<Prune>,
    pub decoys: Option<Decoys>,
    pub redact: Option<Arc<Redact>>,
    pub trim: Option<Trim>,
    pub max_calls: Option<u32>,
    pub user: Option<UserChange>,
    pub pad: Option<Pad>,
}

impl Changes {
    /// Whether any of the changes takes text out of the evidence.
    pub fn removes_evidence(&self) -> bool {
        self.redact.is_some()
            || self.trim.is_some()
            || self.user.as_ref().is_some_and(UserChange::drops_evidence)
    }
}
