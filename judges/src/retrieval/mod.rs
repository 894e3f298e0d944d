//! Retrieval metrics: a ranking against its judgments, and an answer's citations against both.

mod citations;
pub mod ranking;

pub use citations::{Cited, Sources};
pub use ranking::{Gain, Ranking, score_ranking};
