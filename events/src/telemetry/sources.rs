//! The three kinds of file that records come from.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek};
use std::path::Path;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Map, Value};

use super::columns::{Cell, Columns, Role, all_names, names};
use super::record::{Options, Origin, Record};
use crate::cell::{CellError, Times};
use crate::fields::Fields;
use crate::json::{flatten, value_text};
use crate::table::{Row, Sheet, key};
use crate::{Event, Log, LogError, MAX_EVENT_BYTES};

const MOST_FIELDS: usize = 2000;

type Take<'a> = &'a mut dyn FnMut(Record);
type Result<T> = std::result::Result<T, LogError>;

pub struct Source<'a> {
    name: String,
    log: Log,
    file: File,
    options: &'a Options,
}

/// The fields of a line that are needed before it is read in full.
#[derive(Deserialize)]
struct LineSummary {
    messages: Option<IgnoredAny>,
    time: Option<Value>,
}

impl<'a> Source<'a> {
    pub fn open(path: &Path, options: &'a Options) -> Result<Self> {
        let (log, file) = Log::open_with_file(path)?;
        let name = path.display().to_string();
        Ok(Self {
            name,
            log,
            file,
            options,
        })
    }

    pub fn read(&self, take: Take) -> Result<Origin> {
        let first = self.lines()?.next().transpose()?.unwrap_or_default().1;
        let is_telemetry = |line| {
            serde_json::from_slice(line)
                .is_ok_and(|summary: LineSummary| summary.messages.is_none())
        };
        match &first[..] {
            [b'{', ..] if is_telemetry(&first) => self.json(take),
            [b'{', ..] | [b'['] | [b'[', b'{', ..] => self.events(take),
            // This is JSON Lines after a stray first line, which the event reader will report.
            _ if self
                .lines()?
                .take(3)
                .flatten()
                .any(|(_, line)| line.starts_with(b"{\"") && line.ends_with(b"}")) =>
            {
                self.events(take)
            }
            _ => self.csv(take),
        }
    }

    fn bad_cell(&self, line: u64, column: &str, error: &CellError) -> LogError {
        LogError::new(&self.name, Some(line), format!("in `{column}`, {error}"))
    }

    fn unreadable(&self, error: &io::Error) -> LogError {
        self.error(format!("cannot read the file ({error})"))
    }

    fn error(&self, message: String) -> LogError {
        LogError::new(&self.name, None, message)
    }

    fn rewound(&self) -> Result<BufReader<&File>> {
        (&self.file)
            .rewind()
            .map_err(|error| self.unreadable(&error))?;
        Ok(BufReader::with_capacity(1 << 16, &self.file))
    }

    /// The lines that are not blank, with their numbers. One past the limit is cut there.
    fn lines(&self) -> Result<impl Iterator<Item = Result<(u64, Vec<u8>)>>> {
        let mut reader = self.rewound()?;
        let lines = (1..).map_while(move |number| {
            let mut line = Vec::new();
            match reader
                .by_ref()
                .take(MAX_EVENT_BYTES)
                .read_until(b'\n', &mut line)
            {
                Ok(0) => None,
                Ok(_) => {
                    let text = line.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(&line);
                    Some(Ok((number, text.trim_ascii().to_vec())))
                }
                Err(error) => Some(Err(self.unreadable(&error))),
            }
        });
        Ok(lines.filter(|line| !matches!(line, Ok((_, text)) if text.is_empty())))
    }

    fn events(&self, take: Take) -> Result<Origin> {
        if self.options.flag.is_some() {
            let message =
                "an event's flag is its `corrected`; leave out `--flag`, which is for telemetry";
            return Err(self.error(message.into()));
        }
        let mut times = Times::new(self.options.dates);
        for line in self.lines()? {
            if let Ok(LineSummary {
                time: Some(Value::String(time)),
                ..
            }) = serde_json::from_slice(&line?.1)
            {
                times.learn(&time);
            }
        }
        for entry in self.log.scan() {
            let (place, event) = entry?;
            let time = (times.read(event.time.as_deref().unwrap_or_default()))
                .map_err(|error| self.bad_cell(place.line, "time", &error))?;
            take(Record {
                time,
                ..measure(event)
            });
        }
        Ok(Origin {
            has_text: true,
            notes: Vec::new(),
        })
    }

    fn csv(&self, take: Take) -> Result<Origin> {
        let known = all_names(self.options);
        let sheet = || Sheet::new(self.rewound()?, &self.name, &known);
        let first = sheet()?;
        (first.require(&names(Role::Flag, self.options))).map_err(|error| {
            LogError(format!(
                "{error}; name the one that holds users' flags with `--flag COLUMN`"
            ))
        })?;
        let (mut columns, width) = (Columns::default(), first.headers().len());
        for heading in first.headers() {
            columns.add(heading, self.options);
        }
        columns
            .assign_roles(self.options)
            .map_err(|message| self.error(message))?;
        for row in first {
            let row = row?;
            (0..width).for_each(|at| columns.learn(at, Cell::Text(row.get(at))));
        }
        columns.finish_learning();
        let mut footers = Vec::new();
        for row in sheet()? {
            let row = row?;
            if is_footer(&row, width) {
                footers.push(row.line);
                continue;
            }
            let cells = (0..width).map(|at| (at, Cell::Text(row.get(at))));
            take(self.record(&mut columns, row.line, cells)?);
        }
        let mut notes = columns.notes();
        notes.extend(footers.first().map(|line| {
            format!(
                "Rows of totals or rules are left out: {}, from line {line}.",
                footers.len()
            )
        }));
        Ok(Origin {
            has_text: false,
            notes,
        })
    }

    fn record<'c>(
        &self,
        columns: &mut Columns,
        line: u64,
        cells: impl Iterator<Item = (usize, Cell<'c>)>,
    ) -> Result<Record> {
        let mut record = Record::default();
        for (at, cell) in cells {
            columns
                .fill(&mut record, at, cell)
                .map_err(|error| self.bad_cell(line, columns.heading(at), &error))?;
        }
        Ok(record)
    }

    /// JSON has no header, so a pass of its own finds the columns.
    fn json(&self, take: Take) -> Result<Origin> {
        let (mut columns, mut places) = (Columns::default(), HashMap::new());
        for line in self.lines()? {
            for Field { name, .. } in self.fields(&line?)? {
                if !places.contains_key(&name) {
                    if places.len() == MOST_FIELDS {
                        return Err(self.error(format!("its lines have over {MOST_FIELDS} different fields; export only those to compare")));
                    }
                    columns.add(&name, self.options);
                    places.insert(name, places.len());
                }
            }
        }
        columns
            .assign_roles(self.options)
            .map_err(|message| self.error(message))?;
        if let Some(flag) = self
            .options
            .flag
            .as_ref()
            .filter(|_| !columns.has(Role::Flag))
        {
            return Err(self.error(format!("no line has a field `{flag}`; check `--flag`")));
        }
        for line in self.lines()? {
            cells(&self.fields(&line?)?, &places).for_each(|(at, cell)| columns.learn(at, cell));
        }
        columns.finish_learning();
        for line in self.lines()? {
            let line = line?;
            take(self.record(&mut columns, line.0, cells(&self.fields(&line)?, &places))?);
        }
        Ok(Origin {
            has_text: false,
            notes: columns.notes(),
        })
    }

    fn fields(&self, (number, line): &(u64, Vec<u8>)) -> Result<Vec<Field>> {
        let error = |message: &str| LogError::new(&self.name, Some(*number), message);
        let mut object: Map<String, Value> = serde_json::from_slice(line).map_err(|_| {
            error("the line is not a JSON object; write one record a line, or remove it")
        })?;
        if object.get("messages").is_some_and(Value::is_array) {
            return Err(error(
                "this line is an event, and the first has no `messages`; keep events and telemetry in separate files",
            ));
        }
        // Cached tokens count as they do in an event.
        if let Ok(Some(usage)) = Fields(&object).usage() {
            let counts = serde_json::json!({"input_tokens": usage.input_tokens, "output_tokens": usage.output_tokens});
            object.insert("usage".into(), counts);
        }
        let given = flatten(&object)
            .into_iter()
            .filter(|(_, value)| !value.is_null());
        let fields = given.map(|(name, value)| Field {
            name,
            text: value_text(value),
            number: value.as_f64(),
        });
        Ok(fields.collect())
    }
}

/// A spreadsheet's totals, or a rule drawn under the table.
fn is_footer(row: &Row, width: usize) -> bool {
    const WORDS: [&str; 6] = [
        "total",
        "totals",
        "grandtotal",
        "subtotal",
        "sum",
        "average",
    ];
    let has_nothing = || (0..width).all(|at| !row.get(at).contains(char::is_alphanumeric));
    WORDS.contains(&&*key(row.get(0))) || has_nothing()
}

struct Field {
    name: String,
    text: String,
    number: Option<f64>,
}

fn cells<'a>(
    fields: &'a [Field],
    places: &'a HashMap<String, usize>,
) -> impl Iterator<Item = (usize, Cell<'a>)> {
    fields.iter().filter_map(|field| {
        let text = field.text.trim();
        let cell = (field.number).map_or(Cell::Text(text), |number| Cell::Number(number, text));
        Some((*places.get(&field.name)?, cell))
    })
}

fn measure(event: Event) -> Record {
    let called: Vec<String> = event
        .exchanges()
        .map(|(call, _)| call.name.clone())
        .collect();
    let are_tools_logged = !event.tools.is_empty() || called.is_empty();
    let question = event.question().text().to_string();
    Record {
        time: None,
        question_chars: Some(question.chars().count() as f64),
        question: Some(question),
        tools_offered: are_tools_logged.then_some(event.tools.len() as f64),
        tool_calls: Some(called.len() as f64),
        tools_called: called,
        input_tokens: event
            .usage
            .and_then(|usage| Some(usage.input_tokens? as f64)),
        output_tokens: event
            .usage
            .and_then(|usage| Some(usage.output_tokens? as f64)),
        latency_ms: event.latency_ms,
        corrected: event.corrected,
        model: event.model,
        conversation: event.conversation,
        labels: event.labels,
    }
}
