//! The analysis through its public interface: rows in, summary and tables out.
#![cfg(test)]

mod checks;
mod findings;
mod fixtures;
mod missing;
mod observing;
mod properties;
mod rendering;
mod statistics;
