//! CSV as people and spreadsheets save it.

use std::cmp::Reverse;
use std::io::{self, BufRead, Chain, Cursor, Read};

use csv_core::{ReadRecordResult, ReaderBuilder};

use crate::{LogError, MAX_EVENT_BYTES};

const DELIMITERS: [u8; 4] = *b",;\t|";
/// The header is looked for in this much of the file.
const HEAD_BYTES: u64 = 1 << 18;
const HEAD_ROWS: usize = 50;
const MOST_COLUMNS: usize = 1 << 14;

/// A table that is read row by row. Blank rows and repeats of the header are passed over.
pub struct Sheet<R> {
    name: String,
    headers: Vec<String>,
    keys: Vec<String>,
    records: Records<Chain<Cursor<Vec<u8>>, R>>,
    ended: bool,
}

/// One row of a [`Sheet`].
#[derive(Clone, Debug)]
pub struct Row {
    /// The line that it starts on, counting from 1.
    pub line: u64,
    text: String,
    ends: Vec<usize>,
}

#[derive(Debug, thiserror::Error)]
enum Fault {
    #[error("the file is empty; it needs a header and a row for each record")]
    Empty,
    #[error("this is a workbook, an archive or UTF-16 with no mark; save it as CSV in UTF-8")]
    Binary,
    #[error("the line is not UTF-8; save the file as CSV in UTF-8")]
    NotUtf8,
    #[error("a quote opens in this row and never closes; close it, and double any quote in a cell")]
    OpenQuote,
    #[error("the row is over the limit of 64 MiB or {MOST_COLUMNS} cells; look for an open quote")]
    TooLong,
    #[error(
        "the row has {0} cells and the header has {1}; put quotes round a cell that holds the separator"
    )]
    Ragged(usize, usize),
    #[error("there is no column named {wanted}; the columns found are {found}")]
    NoColumn { wanted: String, found: String },
    #[error("cannot read the file ({0})")]
    Unreadable(#[from] io::Error),
}

/// A column's name without its letter case, spacing and punctuation.
pub fn key(name: &str) -> String {
    let letters = name.chars().filter(|c| c.is_alphanumeric());
    letters.flat_map(char::to_lowercase).collect()
}

impl Row {
    /// A cell without the space round it. One that the row lacks is empty.
    pub fn get(&self, column: usize) -> &str {
        self.raw(column).trim()
    }

    /// A cell as it was written.
    pub fn raw(&self, column: usize) -> &str {
        let start = column.checked_sub(1).and_then(|left| self.ends.get(left));
        let end = self.ends.get(column);
        end.and_then(|&end| self.text.get(start.copied().unwrap_or(0)..end))
            .unwrap_or_default()
    }

    /// The number of cells up to the last that holds something.
    fn width(&self) -> usize {
        let last = (0..self.ends.len()).rfind(|&column| !self.get(column).is_empty());
        last.map_or(0, |column| column + 1)
    }

    fn cells(&self) -> impl Iterator<Item = &str> {
        (0..self.width()).map(|column| self.get(column))
    }
}

impl<R: BufRead> Sheet<R> {
    /// Reads up to the header, which is the early row that has most of the `known` column names.
    /// `name` is the file's, for messages.
    pub fn new(mut reader: R, name: &str, known: &[&str]) -> Result<Self, LogError> {
        let fail = |line, fault: Fault| LogError::new(name, line, fault);
        let mut head = Vec::new();
        (reader.by_ref().take(HEAD_BYTES).read_to_end(&mut head))
            .map_err(|error| fail(None, error.into()))?;
        if head.starts_with(b"PK\x03\x04") || head.iter().take(16).any(|&byte| byte == 0) {
            return Err(fail(None, Fault::Binary));
        }
        if head.starts_with(b"\xEF\xBB\xBF") {
            head.drain(..3);
        }
        let (delimiter, header_line) = find_header(&head, known);
        let mut records = Records::new(Cursor::new(head).chain(reader), delimiter);
        let header = loop {
            match records.next() {
                Ok(Some(row)) if row.line >= header_line => break row,
                Ok(None) => return Err(fail(None, Fault::Empty)),
                Ok(Some(_)) => {}
                Err(Fault::NotUtf8) if records.start < header_line => {}
                Err(fault) => return Err(fail(Some(records.start), fault)),
            }
        };
        // A column with no name, such as one for notes, is still a column.
        let headers: Vec<String> = (0..header.ends.len())
            .map(|column| header.get(column).to_owned())
            .collect();
        Ok(Self {
            name: name.to_owned(),
            keys: headers.iter().map(|header| key(header)).collect(),
            headers,
            records,
            ended: false,
        })
    }
}

impl<R> Sheet<R> {
    pub fn headers(&self) -> &[String] {
        &self.headers
    }

    /// The column with the first of these names that is there, in any letter case and spacing.
    pub fn column(&self, aliases: &[&str]) -> Option<usize> {
        let exact = |alias| self.headers.iter().position(|header| header == alias);
        let loose = |alias: String| self.keys.iter().position(|key| *key == alias);
        aliases
            .iter()
            .find_map(|&alias| exact(alias).or_else(|| loose(key(alias))))
    }

    /// As [`column`](Self::column), with an error that lists the columns found.
    pub fn require(&self, aliases: &[&str]) -> Result<usize, LogError> {
        self.column(aliases).ok_or_else(|| {
            let quote = |name: &str| format!("`{:.40}`", name.escape_debug().to_string());
            let wanted: Vec<_> = aliases.iter().map(|name| quote(name)).collect();
            let found: Vec<_> = self.headers.iter().take(40).map(|h| quote(h)).collect();
            let (wanted, found) = (wanted.join(" or "), found.join(", "));
            LogError::new(&self.name, None, Fault::NoColumn { wanted, found })
        })
    }

    fn is_header(&self, row: &Row) -> bool {
        let mut headers = self.headers.iter().enumerate();
        self.headers.len() > 1
            && headers.all(|(at, name)| row.get(at).trim_start_matches('\u{FEFF}') == name)
    }
}

impl<R: BufRead> Iterator for Sheet<R> {
    type Item = Result<Row, LogError>;

    fn next(&mut self) -> Option<Self::Item> {
        while !self.ended {
            let fault = match self.records.next().transpose()? {
                Ok(row) if self.is_header(&row) => continue,
                Ok(row) if row.width() <= self.headers.len() => return Some(Ok(row)),
                Ok(row) => Fault::Ragged(row.width(), self.headers.len()),
                Err(fault) => fault,
            };
            self.ended = !matches!(fault, Fault::Ragged(..) | Fault::NotUtf8);
            return Some(Err(LogError::new(
                &self.name,
                Some(self.records.start),
                fault,
            )));
        }
        None
    }
}

/// The delimiter and the header's line.
fn find_header(head: &[u8], known: &[&str]) -> (u8, u64) {
    let known: Vec<String> = known.iter().map(|name| key(name)).collect();
    let (delimiters, first_line) = match head.strip_prefix(b"\"").unwrap_or(head) {
        [b's' | b'S', b'e' | b'E', b'p' | b'P', b'=', given, ..] => (vec![*given], 2),
        _ => (DELIMITERS.to_vec(), 1),
    };
    let mut candidates = Vec::new();
    for &delimiter in &delimiters {
        let mut records = Records::new(head, delimiter);
        let rows: Vec<Row> = (0..HEAD_ROWS)
            .filter_map(|_| records.next().ok().flatten())
            .filter(|row| row.line >= first_line)
            .collect();
        for row in &rows {
            let names = row.cells().filter(|cell| known.contains(&key(cell)));
            // If no column name is known, prefer a header that is as wide as the other rows.
            let alike = rows.iter().filter(|r| r.ends.len() == row.ends.len());
            let fit = (row.width() > 1).then(|| (alike.count(), row.width()));
            candidates.push(((names.count(), fit, Reverse(row.line)), delimiter));
        }
    }
    let best = candidates.into_iter().rev().max_by_key(|(rank, _)| *rank);
    best.map_or((delimiters[0], first_line), |((.., line), delimiter)| {
        (delimiter, line.0)
    })
}

/// The rows that are not blank, with true line numbers and a bound on their size.
struct Records<R> {
    source: R,
    parser: csv_core::Reader,
    bytes: Vec<u8>,
    ends: Vec<usize>,
    /// The line that the last record began on.
    start: u64,
    line: u64,
    after_return: bool,
}

impl<R: BufRead> Records<R> {
    fn new(source: R, delimiter: u8) -> Self {
        Self {
            source,
            parser: ReaderBuilder::new().delimiter(delimiter).build(),
            bytes: vec![0; 1024],
            ends: vec![0; MOST_COLUMNS],
            start: 1,
            line: 1,
            after_return: false,
        }
    }

    fn next(&mut self) -> Result<Option<Row>, Fault> {
        while let Some((length, cells)) = self.record()? {
            let text = str::from_utf8(&self.bytes[..length]).map_err(|_| Fault::NotUtf8)?;
            if !text.trim().is_empty() {
                return Ok(Some(Row {
                    line: self.start,
                    text: text.to_owned(),
                    ends: self.ends[..cells].to_vec(),
                }));
            }
        }
        Ok(None)
    }

    /// Fills the buffers with a record, and gives its bytes and cells.
    fn record(&mut self) -> Result<Option<(usize, usize)>, Fault> {
        let (mut length, mut cells, mut begun) = (0, 0, false);
        loop {
            let buffered = self.source.fill_buf()?;
            let at_end = buffered.is_empty();
            if at_end && !begun {
                return Ok(None);
            }
            // Add a final line end, which closes any record that has no open quote.
            let input = if at_end { b"\n" } else { buffered };
            let (output, ends) = (&mut self.bytes[length..], &mut self.ends[cells..]);
            let (result, read, written, ended) = self.parser.read_record(input, output, ends);
            for &byte in &input[..read] {
                if !begun && byte != b'\r' && byte != b'\n' {
                    (begun, self.start) = (true, self.line);
                }
                self.line += u64::from(byte == b'\r' || (byte == b'\n' && !self.after_return));
                self.after_return = byte == b'\r';
            }
            if !at_end {
                self.source.consume(read);
            }
            (length, cells) = (length + written, cells + ended);
            match result {
                ReadRecordResult::Record => return Ok(Some((length, cells))),
                ReadRecordResult::End => return Ok(None),
                ReadRecordResult::InputEmpty if at_end => return Err(Fault::OpenQuote),
                ReadRecordResult::InputEmpty => {}
                ReadRecordResult::OutputFull if (length as u64) < MAX_EVENT_BYTES => {
                    self.bytes.resize(self.bytes.len() * 2, 0);
                }
                _ => return Err(Fault::TooLong),
            }
        }
    }
}
