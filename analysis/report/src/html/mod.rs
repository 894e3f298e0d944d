//! Self-contained pages: a [`Document`](reenact_document::Document) with plots above its tables.
//!
//! `page` is the frame, `blocks` writes the document, and `plot` draws, and `download` makes the links
//! that save a plot or a table. `run` chooses the first screen and the plots for one run or several.
//! The other commands choose theirs in their own crates.

mod blocks;
mod download;
mod page;
mod plot;
mod run;
mod tone;

pub use page::{ExplorerSection, Page, Placed, Tile, document_page};
pub use plot::chart::{Chart, Series};
pub use plot::figure;
pub use plot::marks::{Fill, Point};
pub use plot::rows::{Drawing, Group, Row, Rows};
pub use plot::scale::{Scale, Unit};
pub use run::{is_regression, run_page, runs_page};
pub use tone::{Shape, Tone};
