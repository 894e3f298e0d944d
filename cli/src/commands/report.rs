//! `reenact report`

#[derive(clap::Args)]
pub struct Args {}

pub fn execute(_args: Args) -> crate::Outcome {
    Ok(crate::exit::Exit::Done)
}
