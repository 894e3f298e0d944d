//! `reenact canary report`

#[derive(clap::Args)]
pub struct Args {}

pub fn execute(_args: Args) -> crate::Outcome {
    todo!()
}
