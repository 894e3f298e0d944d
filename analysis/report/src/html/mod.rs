//! Self-contained pages: a [`Document`](crate::Document), with plots above the tables they show.
//!
//! `page` is the frame and `blocks` writes the document. `run`, `observe`, `calibrate` and `canary`
//! choose what to plot, and `plot` draws it.

mod blocks;
mod page;
mod plot;
mod run;
mod tone;

pub use page::{ExplorerSection, Page, Placed, Tile, document_page};
pub use plot::chart::{Chart, Series};
pub use plot::figure;
pub use plot::marks::{Fill, Point, Shape};
pub use plot::rows::{Drawing, Group, Row, Rows};
pub use plot::scale::{Scale, Unit};
pub use run::run_page;
pub use tone::Tone;
