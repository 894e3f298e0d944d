//! Searches over variants: `bisect` finds the edit that did the harm, and `repair` what mends it.
//!
//! Each stage of a search is an ordinary experiment, derived from the user's and run into a folder
//! of its own. A search is written once, against the `Stages` trait.
//!
//! | Modules | What they do |
//! |---|---|
//! | [`bisect`], [`repair`] | Choose each stage from the scores so far, and reach a result |
//! | `subject`, `stage` | Read the variant and its events, and derive an experiment from them |
//! | `scores`, `paired` | Read a stage's paired scores, and test a difference |
//! | `request`, `result` | Say what was asked and what was found |
//! | `search`, `running`, `folder` | Plan a search, make its calls, and keep its files |
//! | `audit` | Makes the search again from its folder, with no calls |

mod audit;
pub mod bisect;
mod folder;
pub mod paired;
pub mod repair;
mod request;
mod result;
mod running;
mod scores;
mod search;
mod stage;
mod subject;

pub use audit::{SearchAudit, audit_search, is_search};
pub use request::Request;
pub use result::{Outline, Report};
pub use search::Search;
