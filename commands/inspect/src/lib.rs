//! The commands that read stored runs and the cache. None of them calls a model.
//!
//! | Module | What it does |
//! |---|---|
//! | [`audit`] | Verifies that a run's rows and tables follow from its stored replies |
//! | [`cache`] | Counts, prunes and refills the cache, and explains misses |
//! | [`diff`] | Compares two runs |
//! | [`explain`] | Lists the answers that broke, and finds the groups that did worse |
//! | [`export`] | Writes a flat row for each trial |
//! | [`labels`] | Writes a sheet of pairs for people to mark, and reads it back |
//! | [`show`] | Prints one trial |
//! | `explorer` | Builds the part of a report's page that lists events and answers |
//! | `rebuild`, `figures` | Make a summary again from the rows, and compare it with the stored one |

pub mod audit;
pub mod cache;
pub mod diff;
pub mod explain;
mod explorer;
pub mod export;
mod figures;
pub mod labels;
mod reading;
mod rebuild;
pub mod show;

pub use explorer::explorer;
pub use rebuild::checked_summary;
