//! People's marks on a blind, random sample of a run's pairs, for `reenact label`.

mod export;
mod marks;
pub(crate) mod pair;

pub use export::export;
pub use marks::read_marks;
