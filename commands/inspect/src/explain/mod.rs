//! Says where a variant got worse, for `reenact explain`.
//!
//! | Step | Modules |
//! |---|---|
//! | Choose the paired score, and find the events that lost on it | `scores` |
//! | Read the run's text | `losses` |
//! | Say what each answer lost or got wrong | `causes`, `facts`, `fields` |
//! | Split wrong calls by tool and argument | `calls`, `tools` |
//! | Find the groups that did worse than the rest | `groups` |
//!
//! `result` has the plain data that they give, and `layout` and `phrases` write it for a terminal.

mod calls;
mod causes;
mod facts;
mod fields;
mod groups;
mod layout;
mod losses;
mod phrases;
mod result;
mod scores;
mod tools;

pub use losses::{Losses, explain};
pub use phrases::Detail;
pub use result::{
    ArgumentLoss, ArmExplanation, BeforeAfter, BrokenAnswer, CallDifference, CallFault, Cause,
    CauseKind, Explanation, Group, JudgeReason, Measure, ToolLoss,
};
