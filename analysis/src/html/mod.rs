//! Self-contained pages: a [`Document`](crate::Document), with plots above the tables they show.
//!
//! `page` is the frame and `blocks` writes the document. `run`, `observe`, `calibrate` and `canary`
//! choose what to plot, and `plot` draws it.

mod blocks;
mod calibrate;
mod canary;
pub mod explorer;
mod observe;
mod page;
mod plot;
mod run;
mod tone;

pub use calibrate::calibration_page;
pub use canary::canary_page;
pub use observe::observation_page;
pub use page::document_page;
pub use run::run_page;
