//! Runs a scorer on one batch. Its three pipes are served together, so that none can fill and block it.

use std::io;
use std::time::Duration;

use futures_util::future::join3;
use reenact_providers::live::Program;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};

const MOST_OUTPUT_BYTES: u64 = 64 << 20;
const KEPT_ERROR_BYTES: usize = 4096;
const SHOWN_LINES: usize = 3;
const SHOWN_CHARS: usize = 200;

const CRASHED: &str = "the scorer crashed";
const TIMED_OUT: &str = "the scorer timed out";
const TOO_LONG: &str = "the scorer wrote over 64 MiB";

pub struct ScorerOutput {
    pub stdout: String,
    /// Why it failed.
    pub fault: Option<&'static str>,
    /// The end of its standard error.
    errors: String,
}

/// It is an error only if the program cannot start.
pub async fn run(program: &Program, input: &[u8], timeout: Duration) -> io::Result<ScorerOutput> {
    let mut child = program.command().spawn()?;
    let pipes = (child.stdin.take(), child.stdout.take(), child.stderr.take());
    let (Some(mut stdin), Some(stdout), Some(stderr)) = pipes else {
        return Err(io::Error::other("it has no pipes"));
    };
    let (mut output, mut errors) = (Vec::new(), Vec::new());
    let work = async {
        // A program that stops reading is judged by what it wrote.
        let feed = async move { stdin.write_all(input).await.is_ok() };
        let read = async {
            let mut stdout = stdout.take(MOST_OUTPUT_BYTES);
            while let Ok(1..) = stdout.read_buf(&mut output).await {}
        };
        join3(feed, read, keep_tail(stderr, &mut errors)).await;
        child.wait().await
    };
    let ending = tokio::time::timeout(timeout, work).await;
    let fault = match ending {
        _ if output.len() as u64 == MOST_OUTPUT_BYTES => Some(TOO_LONG),
        Ok(Ok(status)) if status.success() => None,
        Ok(_) => Some(CRASHED),
        Err(_) => Some(TIMED_OUT),
    };
    Ok(ScorerOutput {
        stdout: String::from_utf8_lossy(&output).into_owned(),
        errors: String::from_utf8_lossy(&errors).into_owned(),
        fault,
    })
}

async fn keep_tail(mut pipe: impl AsyncRead + Unpin, tail: &mut Vec<u8>) {
    tail.reserve(2 * KEPT_ERROR_BYTES);
    while let Ok(1..) = pipe.read_buf(tail).await {
        tail.drain(..tail.len().saturating_sub(KEPT_ERROR_BYTES));
    }
}

impl ScorerOutput {
    pub fn unstarted(error: io::Error) -> Self {
        Self {
            stdout: String::new(),
            fault: Some(CRASHED),
            errors: error.to_string(),
        }
    }

    /// The last lines of its standard error, or else of its output, as one line of plain text.
    pub fn last_lines(&self) -> Option<String> {
        let said = [&self.errors, &self.stdout].map(|text| text.trim());
        let said = said.into_iter().find(|text| !text.is_empty())?;
        let plain = |line: &str| -> String {
            let characters = line.trim().chars().filter(|letter| !letter.is_control());
            characters.take(SHOWN_CHARS).collect()
        };
        let mut lines: Vec<_> = said.lines().rev().take(SHOWN_LINES).map(plain).collect();
        lines.reverse();
        Some(lines.join(" | "))
    }
}
