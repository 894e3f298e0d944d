//! Tests Reenact's findings on simulated experiments whose true effects are known.
//!
//! `cargo run --release -p reenact-simulation --example simulate` prints the tables of
//! `docs/methods.md`, and fails if a target is missed. With `-- canary` it does the same for
//! `docs/canary-methods.md`.

mod proof;
#[cfg(test)]
mod tests;

use std::io::{self, Write};
use std::process::ExitCode;

use reenact_document::document_markdown;

use proof::{Effort, prove};

fn main() -> io::Result<ExitCode> {
    let proof = match std::env::args().nth(1).as_deref() {
        None => prove(&Effort {
            experiments: 2000,
            sizes: &[10, 30, 100, 300],
            planned_effect: 0.05,
            leeway: 0.0,
        }),
        Some("canary") => proof::canary::prove(1000, 1000, 0.0),
        Some(other) => return Err(io::Error::other(format!("`{other}` is not `canary`"))),
    };
    write!(io::stdout(), "{}", document_markdown(&proof.document))?;
    for miss in &proof.misses {
        writeln!(io::stderr(), "missed: {miss}")?;
    }
    Ok(ExitCode::from(u8::from(!proof.misses.is_empty())))
}
