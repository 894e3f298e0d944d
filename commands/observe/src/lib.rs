mod compare;
mod dated;
mod gather;
mod layout;
mod observe;
mod page;
mod propose;
mod result;
mod split;
mod words;

pub use layout::{document, measures, rate_cells, shift_table};
pub use observe::{ObserveError, Observer, Question};
pub use page::observation_page;
pub use propose::Proposal;
pub use propose::propose;
pub use result::{BlankFlags, Comparison, Group, Observation, Shift};
pub use words::rate;
