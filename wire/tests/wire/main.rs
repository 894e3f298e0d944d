//! Tests of the wire formats, through the crate's public API.

#![allow(clippy::unwrap_used, clippy::panic)]

mod clouds;
mod logs;
mod params;
mod properties;
mod public_data;
mod replies;
mod requests;
mod streams;
mod support;
