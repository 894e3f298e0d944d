//! What the README and the docs show is what happens.

mod commands;
mod examples;
mod links;
mod markdown;
mod providers;
mod reader;
mod readme;

mod walkthrough;

use std::{fs, path::Path};

pub const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

/// A file of the repository.
pub fn page(name: impl AsRef<Path>) -> String {
    fs::read_to_string(Path::new(ROOT).join(name)).unwrap()
}

/// The first fenced block in this language.
pub fn block<'a>(page: &'a str, language: &str) -> &'a str {
    markdown::blocks(page, language)[0]
}
