//! `reenact completions`

use clap_complete::Shell;

use crate::exit::{Exit, Outcome};
use crate::output;

#[derive(clap::Args)]
pub struct Args {
    /// The shell to write them for
    shell: Shell,
}

pub fn execute(Args { shell }: Args, mut command: clap::Command) -> Outcome {
    // The script is written to memory first, since the generator panics on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, "reenact", &mut script);
    output::print(&String::from_utf8_lossy(&script))?;
    Ok(Exit::Done)
}
