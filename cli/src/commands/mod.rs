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
mod page;
pub mod plan;
pub mod power;
pub mod report;
pub mod run;
pub mod schema;
pub mod show;

use std::io;

/// Calls wait on the network, and one thread keeps up with any provider at the least CPU.
fn block_on<T>(work: impl Future<Output = T>) -> io::Result<T> {
    Ok(tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?
        .block_on(work))
}
