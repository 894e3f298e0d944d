//! Reads flags, numbers and times as people type them. An empty cell, `null` or `n/a` is `None`.
//!
//! `1.234` and `01/02/2026` are ambiguous. [`Numbers`] and [`Times`] read one column, and learn its
//! convention from its other cells. Call `learn` on the whole column first if possible, because
//! `read` knows only the cells seen so far. The caller adds the file, line and column to errors.

mod number;
pub(crate) mod text;
mod time;

pub use number::{Decimal, Numbers};
pub use text::{CellError, flag, is_blank};
pub use time::{DateOrder, Times, time};
