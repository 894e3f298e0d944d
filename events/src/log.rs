//! A file of events, one to a line.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use xxhash_rust::xxh3::xxh3_128;

use crate::{Event, EventError, LogError, input};

/// The longest line that is read as an event.
pub const MAX_EVENT_BYTES: u64 = 64 << 20;

const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";
/// A byte-order mark and a CRLF do not count towards the limit.
const MAX_LINE_BYTES: u64 = MAX_EVENT_BYTES + 5;
const BUFFER_BYTES: usize = 1 << 16;

/// An open events file, which threads may share.
#[derive(Debug)]
pub struct Log {
    path: PathBuf,
    file: Mutex<File>,
    /// Nothing from this byte on is read.
    end: u64,
}

/// Where an event is in its file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    /// Its line, counting from 1.
    pub line: u64,
    /// Its first byte.
    pub offset: u64,
    /// Its bytes, without the line end.
    pub length: u64,
}

#[derive(Debug, thiserror::Error)]
enum Fault {
    #[error("there is no such file; check the path")]
    Missing,
    #[error("this is a folder; name the file of events in it")]
    Folder,
    #[error("the file is damaged or cut short ({0}); copy or pack it again")]
    Damaged(io::Error),
    #[error("the file is empty; write one event a line")]
    Empty,
    #[error("the file is UTF-16 with no byte-order mark; save it as UTF-8")]
    Utf16,
    #[error("the file is a workbook or an archive; unpack it, or save it as text")]
    Compressed,
    #[error("the line is over the limit of 64 MiB for an event; shorten or remove it")]
    TooLong,
    #[error(
        "duplicate id: line {0} has the same one, or the same content and no id; give each event its own `id`, or remove the copy"
    )]
    Duplicate(u64),
    #[error("the file has changed since it was first read; leave it as it is during a run")]
    Changed,
    #[error("cannot read the file ({0}); check that it is readable")]
    Unreadable(io::Error),
    #[error(transparent)]
    Event(#[from] EventError),
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::NotFound => Self::Missing,
            io::ErrorKind::UnexpectedEof => Self::Changed,
            _ => Self::Unreadable(error),
        }
    }
}

impl Fault {
    fn at(self, path: &Path, line: Option<u64>) -> LogError {
        LogError::new(path.display(), line, self)
    }
}

impl Log {
    /// Opens a file, a pipe or `-`, and refuses what cannot be lines of text.
    pub fn open(path: &Path) -> Result<Self, LogError> {
        let file = open_text(path).map_err(|fault| fault.at(path, None))?;
        Ok(Self::of_file(path, file))
    }

    /// Leaves out all that follows its first `bytes`, for a file that is still being added to.
    #[must_use]
    pub fn up_to(self, bytes: u64) -> Self {
        Self { end: bytes, ..self }
    }

    /// The events in `file`, which was made from the one at `path`.
    pub fn of_file(path: &Path, file: File) -> Self {
        Self {
            path: path.to_owned(),
            file: Mutex::new(file),
            end: u64::MAX,
        }
    }

    /// Also returns a second handle on the file, for a reader that must check whether it holds
    /// events.
    pub(crate) fn open_with_file(path: &Path) -> Result<(Self, File), LogError> {
        let log = Self::open(path)?;
        let file = (log.file.lock().unwrap_or_else(PoisonError::into_inner)).try_clone();
        Ok((
            log,
            file.map_err(|error| Fault::from(error).at(path, None))?,
        ))
    }

    /// Streams the events in order. It goes on after a bad event, so that all can be reported.
    pub fn scan(&self) -> Scan<'_> {
        Scan {
            log: self,
            reader: BufReader::with_capacity(BUFFER_BYTES, self.reader(0)),
            buffer: Vec::new(),
            line: 0,
            offset: 0,
            first_lines: HashMap::new(),
            found_any: false,
            ended: false,
            needs_answers: false,
        }
    }

    /// Reads again an event that a scan found.
    pub fn read(&self, place: Place) -> Result<Event, LogError> {
        Event::parse(&self.line(place)?)
            .map_err(|_| Fault::Changed.at(&self.path, Some(place.line)))
    }

    /// An event's line as it was logged, without its line end.
    pub fn line(&self, place: Place) -> Result<Vec<u8>, LogError> {
        let mut bytes = vec![0; place.length.min(MAX_EVENT_BYTES) as usize];
        self.reader(place.offset)
            .read_exact(&mut bytes)
            .map_err(|error| Fault::from(error).at(&self.path, Some(place.line)))?;
        Ok(bytes)
    }

    /// The BLAKE3 hash of the file, in hexadecimal.
    pub fn digest(&self) -> Result<String, LogError> {
        match blake3::Hasher::new().update_reader(self.reader(0)) {
            Ok(hasher) => Ok(hasher.finalize().to_string()),
            Err(error) => Err(Fault::from(error).at(&self.path, None)),
        }
    }

    fn reader(&self, offset: u64) -> Reader<'_> {
        Reader {
            file: &self.file,
            end: self.end,
            offset,
        }
    }
}

fn open_text(path: &Path) -> Result<File, Fault> {
    if path.is_dir() {
        return Err(Fault::Folder);
    }
    let file = input::open_seekable(path).map_err(|error| match error.kind() {
        io::ErrorKind::UnexpectedEof | io::ErrorKind::InvalidInput => Fault::Damaged(error),
        _ => error.into(),
    })?;
    let mut start = Vec::new();
    (&file).take(4).read_to_end(&mut start)?;
    match start[..] {
        [] => Err(Fault::Empty),
        [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] | [1..=127, 0, ..] | [0, 1..=127, ..] => {
            Err(Fault::Utf16)
        }
        [0x1F, 0x8B, ..] | [b'P', b'K', 3, 4] => Err(Fault::Compressed),
        _ => Ok(file),
    }
}

/// Reads a shared file from a position of its own.
#[derive(Debug)]
struct Reader<'a> {
    file: &'a Mutex<File>,
    end: u64,
    offset: u64,
}

impl Read for Reader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(self.offset))?;
        let left = self.end.saturating_sub(self.offset);
        let count = (&*file).take(left).read(buffer)?;
        self.offset += count as u64;
        Ok(count)
    }
}

/// The events of a [`Log`], in order.
#[derive(Debug)]
pub struct Scan<'a> {
    log: &'a Log,
    reader: BufReader<Reader<'a>>,
    buffer: Vec<u8>,
    line: u64,
    offset: u64,
    /// The first line of each id, by the id's hash.
    first_lines: HashMap<u128, u64>,
    found_any: bool,
    ended: bool,
    needs_answers: bool,
}

impl Scan<'_> {
    /// Makes an event with no answer an error, as it is for a replay.
    pub fn answered(mut self) -> Self {
        self.needs_answers = true;
        self
    }

    /// Fills the buffer with the next line that is not blank, trimmed.
    fn next_line(&mut self) -> Result<Option<Place>, Fault> {
        loop {
            self.buffer.clear();
            self.line += 1;
            let mut limited = (&mut self.reader).take(MAX_LINE_BYTES + 1);
            let read = limited.read_until(b'\n', &mut self.buffer)? as u64;
            if read == 0 {
                return Ok(None);
            }
            // Files that were joined end to end have a mark on later lines too.
            let unmarked = self.buffer.strip_prefix(BYTE_ORDER_MARK);
            let text = unmarked.unwrap_or(&self.buffer).trim_ascii_start();
            let (start, length) = (self.buffer.len() - text.len(), text.trim_ascii_end().len());
            if read > MAX_LINE_BYTES || length as u64 > MAX_EVENT_BYTES {
                return Err(match text.first() {
                    Some(b'[') => EventError::Array.into(),
                    _ => Fault::TooLong,
                });
            }
            let offset = self.offset + start as u64;
            self.offset += read;
            if length > 0 {
                self.buffer.truncate(start + length);
                self.buffer.drain(..start);
                return Ok(Some(Place {
                    line: self.line,
                    offset,
                    length: length as u64,
                }));
            }
        }
    }

    fn event(&mut self) -> Result<Event, Fault> {
        let event = Event::parse(&self.buffer)?;
        if self.needs_answers && !event.has_answer() {
            return Err(EventError::OnlyRetrieved.into());
        }
        let hash = xxh3_128(event.id.as_bytes());
        match *self.first_lines.entry(hash).or_insert(self.line) {
            first if first < self.line => Err(Fault::Duplicate(first)),
            _ => Ok(event),
        }
    }
}

impl Iterator for Scan<'_> {
    type Item = Result<(Place, Event), LogError>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.ended {
            return None;
        }
        let line = self.next_line();
        self.ended = !matches!(line, Ok(Some(_)));
        let outcome = match line {
            Ok(Some(place)) => self.event().map(|event| (place, event)),
            Ok(None) if self.found_any => return None,
            Ok(None) => return Some(Err(Fault::Empty.at(&self.log.path, None))),
            Err(fault) => Err(fault),
        };
        self.found_any = true;
        // Every later line of such a file would be an error with the same cause.
        self.ended |= self.first_lines.is_empty()
            && matches!(
                outcome,
                Err(Fault::Event(EventError::Array | EventError::SeveralLines))
            );
        Some(outcome.map_err(|fault| fault.at(&self.log.path, Some(self.line))))
    }
}
