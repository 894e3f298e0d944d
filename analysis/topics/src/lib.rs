//! Finds groups of questions that stand out, and allows for the search.
//!
//! [`text_candidates`] proposes groups without seeing any score. [`worse_groups`] then keeps those
//! that did worse than chance explains, and [`drift`] those that grew from one period to the next.
//!
//! | Step | Modules |
//! |---|---|
//! | Read questions as terms and vectors | `terms` |
//! | Propose groups | `clusters`, `candidates` |
//! | Test them against shuffled scores | `random`, `copies`, `shuffles`, `search` |
//! | Compare two periods | `drift` |
//!
//! Internal to Reenact: this API may change in any release.

mod candidates;
mod clusters;
mod copies;
mod drift;
mod random;
mod search;
mod shuffles;
mod terms;

pub use candidates::{Candidate, embedding_candidates, text_candidates};
pub use drift::{Conversation, Drift, Explained, Topic, drift};
pub use search::{Group, worse_groups};
pub use shuffles::{FEWEST_CONVERSATIONS, Score};
