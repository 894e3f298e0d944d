//! Reads a stored file of JSON Lines in step with the lines that should be in it.

use std::cell::OnceCell;
use std::collections::VecDeque;
use std::fs::File;
use std::io::{BufRead, BufReader};

use reenact_plan::Error;
use serde_json::Value;

use super::faults::Fault;
use super::folder::AuditedFolder;

pub struct Lines<'a> {
    folder: &'a AuditedFolder<'a>,
    name: &'static str,
    /// `None` at the end of the file.
    reader: Option<BufReader<File>>,
    /// The next two lines, so that one fault does not put all the rest out of step.
    ahead: VecDeque<Line>,
    read: u64,
}

pub struct Line {
    pub number: u64,
    pub bytes: Vec<u8>,
    value: OnceCell<Value>,
}

/// Where a stored line belongs, relative to the one that is expected next.
#[derive(Clone, Copy, PartialEq)]
pub enum LineOrder {
    Expected,
    /// It belongs earlier in the file, or nowhere.
    Earlier,
    Later,
    /// It may be the expected line, with its event or arm altered.
    Unclear,
}

impl Line {
    /// The line as JSON, or null if it is not JSON.
    pub fn value(&self) -> &Value {
        (self.value).get_or_init(|| serde_json::from_slice(&self.bytes).unwrap_or_default())
    }
}

impl<'a> Lines<'a> {
    pub fn open(folder: &'a AuditedFolder<'a>, name: &'static str) -> Result<Self, Error> {
        let mut lines = Self {
            folder,
            name,
            reader: folder
                .open(name)?
                .map(|file| BufReader::with_capacity(1 << 16, file)),
            ahead: VecDeque::new(),
            read: 0,
        };
        lines.fill()?;
        Ok(lines)
    }

    fn fill(&mut self) -> Result<(), Error> {
        while let Some(reader) = self.reader.as_mut().filter(|_| self.ahead.len() < 2) {
            let mut bytes = Vec::new();
            (reader.read_until(b'\n', &mut bytes)).map_err(self.folder.cannot_read(self.name))?;
            let is_whole = bytes.pop_if(|last| *last == b'\n').is_some();
            if !is_whole && (bytes.is_empty() || self.folder.is_truncated()) {
                self.reader = None;
                break;
            }
            self.read += 1;
            self.ahead.push_back(Line {
                number: self.read,
                bytes,
                value: OnceCell::new(),
            });
        }
        Ok(())
    }

    pub fn peek(&self) -> Option<&Line> {
        self.ahead.front()
    }

    /// Takes the next line if `wanted` accepts it.
    pub fn next_if(&mut self, wanted: impl Fn(&Line) -> bool) -> Result<Option<Line>, Error> {
        let line = match self.peek().is_some_and(wanted) {
            true => self.ahead.pop_front(),
            false => None,
        };
        self.fill().map(|()| line)
    }

    /// Takes the stored line that matches the one expected at `place`. It reports a fault if that
    /// is missing, and for each stray line before it.
    pub fn take(
        &mut self,
        place: &Fault,
        order: impl Fn(&Value) -> LineOrder,
    ) -> Result<Option<Line>, Error> {
        loop {
            let order_of = |index| self.ahead.get(index).map(|line: &Line| order(line.value()));
            match (order_of(0), order_of(1)) {
                (Some(LineOrder::Expected), _) => break,
                (_, Some(LineOrder::Expected)) | (Some(LineOrder::Earlier), _) => {
                    self.report_next()?
                }
                (Some(LineOrder::Unclear), _) => break,
                (None, _) if self.folder.is_truncated() => return Ok(None),
                (Some(LineOrder::Later) | None, _) => {
                    let line = Some(self.peek().map_or(self.read + 1, |line| line.number));
                    let place = Fault {
                        line,
                        ..place.clone()
                    };
                    self.folder.fault(place, "its row is missing here");
                    return Ok(None);
                }
            }
        }
        self.next_if(|_| true)
    }

    /// Reports the lines that are left.
    pub fn report_rest(&mut self) -> Result<(), Error> {
        while self.peek().is_some() {
            self.report_next()?;
        }
        Ok(())
    }

    fn report_next(&mut self) -> Result<(), Error> {
        if let Some(line) = self.next_if(|_| true)? {
            let name = |key| line.value()[key].as_str().map(String::from);
            let place = Fault {
                event: name("event"),
                arm: name("arm"),
                ..Fault::at(self.name, line.number)
            };
            self.folder
                .fault(place, "the row is doubled, out of place or not planned");
        }
        Ok(())
    }
}
