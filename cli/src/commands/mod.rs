//! One module for each subcommand.

pub mod audit;
pub mod bisect;
pub mod cache;
pub mod calibrate;
pub mod canary;
pub mod cancel;
pub mod compare;
pub mod completions;
pub mod diff;
pub mod explain;
pub mod export;
pub mod import;
pub mod init;
pub mod label;
pub mod merge;
pub mod observe;
pub mod plan;
pub mod power;
pub mod repair;
pub mod report;
pub mod run;
pub mod schema;
mod searching;
pub mod show;
mod spending;

use std::io;
use std::path::{Path, PathBuf};

use reenact_plan::Error;
use reenact_runfolder::{Kind, Output};

use crate::exit::Failure;
use crate::output::say;

/// Checks the path that `--html` gives, before any work is done. `others` are the command's other files.
fn page_output<'a>(
    html: Option<&Path>,
    others: impl IntoIterator<Item = &'a PathBuf>,
) -> Result<Option<Output>, Error> {
    html.map(|path| Output::new(path, Kind::PAGE, others))
        .transpose()
}

fn write_page(output: &Output, page: &str) -> Result<(), Failure> {
    output.write(page)?;
    say(&format!("The page is {}", output.path().display()));
    Ok(())
}

/// Runs a future on one thread. Calls mostly wait on the network, so more threads would only cost
/// CPU.
fn block_on<T>(task: impl Future<Output = T>) -> io::Result<T> {
    Ok(tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?
        .block_on(task))
}
