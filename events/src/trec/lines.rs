//! The lines of a TREC file, split into columns.

use std::io::{self, BufRead, Read};
use std::path::Path;

use crate::{LogError, input};

const MAX_LINE_BYTES: u64 = 1 << 16;

#[derive(Debug, thiserror::Error)]
pub(super) enum Fault {
    #[error("cannot read the file ({0}); check the path")]
    Unreadable(io::Error),
    #[error("no temporary copy can be made ({0}); set TMPDIR to a folder with room")]
    NoCopy(io::Error),
    #[error("the line is not UTF-8 text; save the file as UTF-8")]
    NotText,
    #[error("the line is over the limit of 64 KiB; write one result or judgment a line")]
    TooLong,
    #[error("the lines end in CR alone; save the file with LF or CRLF line ends")]
    CarriageReturns,
    #[error("the line holds a second result; write one a line")]
    Joined,
    #[error("this is JSON, and `--qrels` is for TREC files; to compare events, leave it out")]
    Json,
    #[error("the file is empty; write a line for each {0}")]
    Empty(&'static str),
    #[error(
        "a run has 6 columns, and this line has {0}; write `query Q0 document rank score tag`, with spaces or tabs between"
    )]
    RunColumns(usize),
    #[error(
        "judgments have 4 columns, and this line has {0}; write `query 0 document grade`, with spaces or tabs between"
    )]
    QrelsColumns(usize),
    #[error(
        "the rank, in column 4, is not a number; remove any header, and any space inside an id"
    )]
    Rank,
    #[error("the score, in column 5, is not a number; write it as in 12.5")]
    Score,
    #[error("the grade, in the last column, is not a whole number; write it as in 0, 1 or 2")]
    Grade,
    #[error("line {0} has the same document for the same query; list each once")]
    Doubled(u64),
    #[error("an earlier line gives this query and document another grade; keep one of them")]
    Regraded,
    #[error("none of its queries is in {0}; check that both files spell the query ids alike")]
    NoneJudged(String),
}

impl Fault {
    pub fn at(self, path: &Path, line: Option<u64>) -> LogError {
        LogError::new(path.display(), line, self)
    }
}

/// Visits each line's number and text, but for blank lines and `#` comments.
pub(super) fn each_line(
    path: &Path,
    mut visit: impl FnMut(u64, &str) -> Result<(), Fault>,
) -> Result<(), LogError> {
    let unreadable = |error| Fault::Unreadable(error).at(path, None);
    let mut file = input::open(path).map_err(unreadable)?;
    let mut bytes = Vec::new();
    for number in 1.. {
        bytes.clear();
        let mut limited = (&mut file).take(MAX_LINE_BYTES + 1);
        if limited.read_until(b'\n', &mut bytes).map_err(unreadable)? == 0 {
            break;
        }
        let visited = text(&bytes).and_then(|text| match text.bytes().next() {
            None | Some(b'#') => Ok(()),
            _ => visit(number, text),
        });
        visited.map_err(|fault| fault.at(path, Some(number)))?;
    }
    Ok(())
}

fn text(bytes: &[u8]) -> Result<&str, Fault> {
    if bytes.starts_with(b"{\"") {
        return Err(Fault::Json);
    }
    if bytes.trim_ascii().contains(&b'\r') {
        return Err(Fault::CarriageReturns);
    }
    if bytes.len() as u64 > MAX_LINE_BYTES {
        return Err(Fault::TooLong);
    }
    let text = str::from_utf8(bytes).ok().filter(|_| !bytes.contains(&0));
    // Files that were joined end to end have a byte-order mark on later lines too.
    text.map(|text| text.trim_start_matches('\u{feff}').trim_ascii())
        .ok_or(Fault::NotText)
}
