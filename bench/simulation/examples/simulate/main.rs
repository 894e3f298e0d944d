//! Tests Reenact's findings on simulated experiments whose true effects are known.
//!
//! `cargo run --release -p reenact-simulation --example simulate` prints the tables of
//! `docs/methods.md`, and fails if a target is missed. With `-- canary` it does the same for
//! `docs/canary-methods.md`, and with `-- stop-early [EXPERIMENTS]` for `docs/stop-early.md`.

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
        Some("stop-early") => {
            let experiments = std::env::args()
                .nth(2)
                .map_or(Ok(1000), |count| count.parse());
            runs::stopping::simulate(experiments.map_err(io::Error::other)?, 0.0)
        }
        Some(other) => {
            return Err(io::Error::other(format!(
                "`{other}` is neither `canary` nor `stop-early`"
            )));
        }
    };
    write!(io::stdout(), "{}", document_markdown(&results.document))?;
    for miss in &results.misses {
        writeln!(io::stderr(), "missed: {miss}")?;
    }
    Ok(ExitCode::from(u8::from(!results.misses.is_empty())))
}
