//! Flags, numbers and times as people type them. An empty cell, `null` or `n/a` is `None`.
//!
//! `1.234` and `01/02/2026` can each be read two ways. [`Numbers`] and [`Times`] read one column,
//! and learn the way from its other cells: `learn` the whole column first where it can be read
//! twice, since `read` knows only the cells seen so far. Their errors name the options
//! `--decimal` and `--dates`, and the caller adds the file, the line and the column.

mod number;
pub(crate) mod text;
mod time;

pub use number::{Decimal, Numbers, number};
pub use text::{CellError, flag, is_blank};
pub use time::{DateOrder, Times, time};
