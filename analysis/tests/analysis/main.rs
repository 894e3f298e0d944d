//! The analysis through its public interface: rows in, summary and tables out.
#![cfg(test)]

mod attribution;
mod checks;
mod findings;
mod fixtures;
mod formats;
mod gating;
mod judges;
mod labelled;
mod missing;
mod pages;
mod properties;
mod rendering;
mod retrieving;
mod short;
mod sizing;
mod statistics;
