//! One module for each subcommand.

pub mod audit;
pub mod cache;
pub mod calibrate;
pub mod canary;
pub mod compare;
pub mod completions;
pub mod diff;
pub mod import;
pub mod init;
pub mod label;
pub mod merge;
pub mod observe;
pub mod plan;
pub mod power;
pub mod report;
pub mod run;
pub mod schema;
pub mod show;

use std::io;

use reenact_orchestrator::internal::output::Output;

use crate::{exit::Failure, output::say};

fn write_page(output: &Output, page: &str) -> Result<(), Failure> {
    output.write(page)?;
    say(&format!("The page is {}", output.path().display()));
    Ok(())
}

/// Calls wait on the network, and one thread keeps up with any provider at the least CPU.
fn block_on<T>(work: impl Future<Output = T>) -> io::Result<T> {
    Ok(tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?
        .block_on(work))
}
