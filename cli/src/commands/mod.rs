//! One module for each subcommand.

pub(crate) mod audit;
pub(crate) mod cache;
pub(crate) mod calibrate;
pub(crate) mod canary;
pub(crate) mod compare;
pub(crate) mod completions;
pub(crate) mod diff;
pub(crate) mod import;
pub(crate) mod init;
pub(crate) mod label;
pub(crate) mod merge;
pub(crate) mod observe;
pub(crate) mod plan;
pub(crate) mod power;
pub(crate) mod report;
pub(crate) mod run;
pub(crate) mod schema;
pub(crate) mod show;
mod spending;

use std::io;

use reenact_runfolder::Output;

use crate::exit::Failure;
use crate::output::say;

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
