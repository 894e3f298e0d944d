//! Results go to standard output, and everything else to standard error.

use std::io::{self, Write};

use serde::Serialize;

/// Prose is hard to read when it is wider, and tables are laid out to fit.
const WIDEST: usize = 100;

/// The `--json` flag of every command that reports.
#[derive(Clone, Copy, clap::Args)]
pub struct Format {
    /// Print JSON, one object a line
    #[arg(long, global = true)]
    json: bool,
}

impl Format {
    /// Prints `value` as JSON, or else its `text` for a given width.
    pub fn print(
        self,
        value: &impl Serialize,
        text: impl FnOnce(Option<usize>) -> String,
    ) -> io::Result<()> {
        print(&self.text(value, text)?)
    }

    /// What [`print`](Self::print) prints.
    pub fn text(
        self,
        value: &impl Serialize,
        text: impl FnOnce(Option<usize>) -> String,
    ) -> io::Result<String> {
        match self.json {
            true => json(value),
            false => Ok(text(width())),
        }
    }
}

/// One line of JSON. serde leaves DEL and the C1 control codes bare, and a terminal obeys those.
pub fn json(value: &impl Serialize) -> io::Result<String> {
    let mut line = String::new();
    for c in serde_json::to_string(value)?.chars() {
        match c.is_control() {
            true => line += &format!("\\u{:04x}", u32::from(c)),
            false => line.push(c),
        }
    }
    Ok(line)
}

/// Prints a result, with one newline at its end.
pub fn print(text: &str) -> io::Result<()> {
    match writeln!(io::stdout().lock(), "{}", text.trim_end()) {
        // A reader such as `head` has all that it wants.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written,
    }
}

/// Text for a file or a pipe is not wrapped, so that a sentence can be searched for.
pub fn width() -> Option<usize> {
    console::Term::stdout()
        .size_checked()
        .map(|(_, columns)| usize::from(columns).min(WIDEST))
}

/// Tells the user something. A message can hold names from a log, so control codes are disarmed.
pub fn say(message: &str) {
    let plain: String = message
        .chars()
        .map(|c| {
            if c.is_control() && c != '\n' {
                '\u{fffd}'
            } else {
                c
            }
        })
        .collect();
    // There is nowhere left to report that standard error is closed, and the run must go on.
    let _ = writeln!(io::stderr().lock(), "{plain}");
}
