//! The analysis through its public interface: rows in, summary and tables out.
#![cfg(test)]

mod attribution;
mod canary;
mod checks;
mod diffing;
mod findings;
mod fixtures;
mod formats;
mod gating;
mod judges;
mod labelled;
mod missing;
mod observing;
mod pages;
mod proof;
mod properties;
mod rendering;
mod retrieving;
mod sizing;
mod statistics;
