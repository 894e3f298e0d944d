//! Says where a variant got worse, for `reenact explain`.
//!
//! | Step | Modules |
//! |---|---|
//! | Choose the paired score, and find the events that lost on it | `scores` |
//! | Read the run's text | `losses` |
//! | Say what each answer lost or got wrong | `causes`, `facts` |
//! | Split wrong calls by tool and argument | `calls`, `tools` |
//! | Find the groups that did worse than the rest | `groups` |
//!
//! `result` has the plain data that they give, and `layout` writes it for a terminal.

mod calls;
mod causes;
mod facts;
mod groups;
mod layout;
mod losses;
mod result;
mod scores;
mod tools;

pub use layout::Detail;
pub use losses::{Losses, explain};
pub use result::{
    ArgumentLoss, ArmExplanation, BeforeAfter, BrokenAnswer, CallDifference, CallFault, Cause,
    CauseKind, Explanation, Group, JudgeReason, Measure, ToolLoss,
};
