//! The analysis through its public interface: rows in, summary and tables out.
#![cfg(test)]

mod attribution;
mod checks;
mod findings;
mod fixtures;
mod judges;
mod labelled;
mod missing;
mod observing;
mod proof;
mod properties;
mod rendering;
mod sizing;
mod statistics;
