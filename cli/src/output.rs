//! Results go to standard output, and everything else to standard error.

use std::io::{self, Write};

use reenact_document::{Document, document_terminal};
use serde::Serialize;

/// The widest output, in columns. Wider prose is hard to read.
const WIDEST: usize = 100;

/// The `--json` flag of every command that reports.
#[derive(Clone, Copy, clap::Args)]
pub struct Format {
    /// Print JSON, one object a line
    #[arg(long, global = true)]
    json: bool,
}

impl Format {
    pub fn is_json(self) -> bool {
        self.json
    }

    /// Prints `value` as JSON, or else its `text` for a given width.
    pub fn print(
        self,
        value: &impl Serialize,
        text: impl FnOnce(Option<usize>) -> String,
    ) -> io::Result<()> {
        print(&self.text(value, text)?)
    }

    /// Prints `value` as JSON, or else as the document that `layout` makes of it.
    pub fn print_document<T: Serialize>(
        self,
        value: &T,
        layout: impl FnOnce(&T) -> Document,
    ) -> io::Result<()> {
        self.print(value, |width| document_terminal(&layout(value), width))
    }

    /// The text that [`print`](Self::print) prints.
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

/// Gives one line of JSON. It escapes DEL and the C1 control codes, which serde leaves as they are
/// and a terminal would obey.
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
        // A reader such as `head` may close the pipe early, which is not an error.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written,
    }
}

/// The width to wrap to. Text for a file or a pipe is not wrapped, so that a sentence can be
/// searched for.
pub fn width() -> Option<usize> {
    console::Term::stdout()
        .size_checked()
        .map(|(_, columns)| usize::from(columns).min(WIDEST))
}

/// Writes to standard error. Control codes are replaced, since a message can hold names from a log.
pub fn say(message: &str) {
    let plain = message.replace(|c: char| c.is_control() && c != '\n', "\u{fffd}");
    // There is nowhere left to report that standard error is closed, and the run must go on.
    let _ = writeln!(io::stderr().lock(), "{plain}");
}
