//! Tests Reenact's findings on simulated experiments whose true effects are known.
//!
//! `cargo run --release -p reenact-simulation --example simulate` prints the tables of
//! `docs/methods.md`, and fails if a target is missed. With `-- canary` it does the same for
//! `docs/canary-methods.md`.

mod runs;
#[cfg(test)]
mod tests;

use std::io::{self, Write};
use std::process::ExitCode;

use reenact_document::document_markdown;

use runs::{Effort, simulate};

fn main() -> io::Result<ExitCode> {
    let results = match std::env::args().nth(1).as_deref() {
        None => simulate(&Effort {
            experiments: 2000,
            sizes: &[10, 30, 100, 300],
            planned_effect: 0.05,
            tolerance: 0.0,
        }),
        Some("canary") => runs::canary::simulate(1000, 1000, 0.0),
        Some(other) => return Err(io::Error::other(format!("`{other}` is not `canary`"))),
    };
    write!(io::stdout(), "{}", document_markdown(&results.document))?;
    for miss in &results.misses {
        writeln!(io::stderr(), "missed: {miss}")?;
    }
    Ok(ExitCode::from(u8::from(!results.misses.is_empty())))
}
