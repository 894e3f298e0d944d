mod assign;
mod check;
mod earlier;
mod merge;
mod run;
mod shard;

pub use check::check;
pub use check::{Checked, CheckedCall};
pub use merge::merge;
pub use run::run;
