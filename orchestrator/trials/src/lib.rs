//! Replays and scores events.
//!
//! - `execute` runs a plan's pilot and trials, within the budget by `pace` and in batches by `rounds`.
//!   `steps` divides the trials where a study may stop early.
//! - `inputs` reads each event into an [`EventRun`]. Its trials are then `replayed`, or in a
//!   comparison taken as they were `logged`.
//! - `replay_loop` drives one `replay` to a [`ReplayResult`], with help from `final_calls`, `live` and
//!   `server_faults`.
//! - `score` lists the scorers, which fill in each trial's row.

mod event_run;
mod execute;
mod final_calls;
mod inputs;
mod live;
mod logged;
mod pace;
mod replay;
mod replay_loop;
mod replay_result;
mod replayed;
mod rounds;
mod score;
mod server_faults;
mod steps;

pub use event_run::{EventRun, Scored, Stopped};
pub use execute::Execution;
pub use inputs::TrialInputs;
pub use logged::NO_CANDIDATE_EVENT;
pub use replay_result::ReplayResult;
pub use score::command::Scorers;
pub use score::judge_call::ask_instrument;
pub use score::judging::evidence_for_judges;
pub use score::pairwise::{Compared, Comparison, compare};
pub use server_faults::{CALL_AS_TEXT, UNCHOSEN_CAP, is_call_as_text};
pub use steps::open_arms;
