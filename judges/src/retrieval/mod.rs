//! Retrieval metrics: a ranking against its judgments, and an answer's citations against both.

mod citations;
pub mod ranking;

pub use citations::{Cited, Sources};
pub use ranking::{Gain, Ranking, score_ranking};

use reenact_events::Grades;

fn is_relevant(grades: &Grades, id: &str) -> bool {
    grades.get(id).is_some_and(|grade| *grade > 0.0)
}
