//! Exit codes, which scripts rely on.

use std::{fmt, io};

use reenact_plan::{Error, ErrorKind};

pub const HELP: &str = "Exit codes:
  0  done, and no check or gate failed
  1  an unexpected error
  2  bad input; nothing was sent
  3  incomplete; repeat the same command to resume
  4  a check or an audit failed
  5  a gate failed";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    Done = 0,
    Unexpected = 1,
    BadInput = 2,
    Incomplete = 3,
    CheckFailed = 4,
    GateFailed = 5,
}

impl Exit {
    /// Combines exit codes. The lowest that is not 0 wins.
    pub fn of_all(exits: impl IntoIterator<Item = Self>) -> Self {
        exits
            .into_iter()
            .filter(|&exit| exit != Self::Done)
            .min()
            .unwrap_or(Self::Done)
    }
}

/// A command that could not do its job.
pub struct Failure {
    pub exit: Exit,
    pub message: String,
}

impl Failure {
    pub fn bad_input(message: impl fmt::Display) -> Self {
        Self {
            exit: Exit::BadInput,
            message: message.to_string(),
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let exit = match error.kind() {
            ErrorKind::BadInput => Exit::BadInput,
            ErrorKind::Incomplete => Exit::Incomplete,
            _ => Exit::Unexpected,
        };
        Self {
            exit,
            message: error.to_string(),
        }
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self {
            exit: Exit::Unexpected,
            message: error.to_string(),
        }
    }
}

/// What every subcommand returns.
pub type Outcome = Result<Exit, Failure>;
