//! Measures judges on pairs of answers, for `reenact calibrate`.
//!
//! [`recorded`] measures verdicts that are already stored. [`run_study`] first asks the judges of a
//! [`Study`]. Both give a [`Calibration`].
//!
//! | Step | Modules |
//! |---|---|
//! | Read pairs from a file or a run folder | `pairs_file`, `run_pairs`, `pairs` |
//! | Load a study, plant errors, quote its cost and ask the judges | `study`, `planted`, `quote`, `ask`, `folder` |
//! | Turn the verdicts into figures, and choose a judge | `judged_pairs`, `measure`, `result` |
//! | Present the result | `sentences`, `layout`, `page` |

mod ask;
mod folder;
mod judged_pairs;
mod layout;
mod measure;
mod page;
mod pairs;
mod pairs_file;
mod planted;
mod quote;
mod recorded;
mod result;
mod run_pairs;
mod sentences;
mod study;

pub use ask::run_study;
pub use layout::document;
pub use page::calibration_page;
pub use quote::Quote;
pub use recorded::recorded;
pub use result::Calibration;
pub use study::Study;
