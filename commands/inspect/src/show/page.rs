//! Terminal output that mixes Reenact's own lines with logged text, which must not pass for them.
//!
//! Every line of logged text starts with a bar and is wrapped here. If the terminal wrapped it, a
//! long line could choose what starts the next one.

use reenact_document::{Document, document_terminal, is_unseen};
use unicode_width::UnicodeWidthChar;

use super::difference::{Hunk, Line, LineChange};

/// A text of more characters is folded, however few its lines.
const LONGEST_TEXT: usize = 4000;
/// A folded text keeps at most this many lines at each end.
const END_LINES: usize = 8;
/// A folded line keeps this many characters at each end, or round the place where it changed.
const END_CHARS: usize = 240;
const NARROWEST: usize = 20;

pub struct Page {
    text: String,
    width: Option<usize>,
    folds: bool,
    pub has_folded: bool,
}

impl Page {
    pub fn new(width: Option<usize>, folds: bool) -> Self {
        Self {
            text: String::new(),
            width,
            folds,
            has_folded: false,
        }
    }

    pub fn finish(self) -> String {
        self.text
    }

    /// Adds headings, sentences and tables.
    pub fn add(&mut self, write: impl FnOnce(&mut Document)) {
        let mut document = Document::default();
        write(&mut document);
        if !document.blocks.is_empty() {
            self.text += &document_terminal(&document, self.width);
            self.text.push('\n');
        }
    }

    pub fn heading(&mut self, text: impl Into<String>) {
        self.add(|document| document.heading(text));
    }

    pub fn paragraph(&mut self, text: impl Into<String>) {
        self.add(|document| document.paragraph(text));
    }

    /// Adds logged text under a caption.
    pub fn quote(&mut self, caption: &str, text: &str) {
        self.caption(caption);
        let lines: Vec<_> = text.split('\n').map(|line| (line, None)).collect();
        self.lines(' ', &lines);
        self.text.push('\n');
    }

    /// Adds logged text under a caption, and never folds it.
    pub fn quote_whole(&mut self, caption: &str, text: &str) {
        let folds = std::mem::replace(&mut self.folds, false);
        self.quote(caption, text);
        self.folds = folds;
    }

    pub fn hunk(&mut self, hunk: &Hunk) {
        let runs: Vec<&[Line]> = hunk
            .chunk_by(|a, b| (a.change, &a.place) == (b.change, &b.place))
            .collect();
        for (at, run) in runs.iter().enumerate() {
            let [earlier, later] = [at.checked_sub(1), Some(at + 1)].map(|at| runs.get(at?));
            if earlier.is_none_or(|earlier| earlier[0].place != run[0].place) {
                self.caption(&run[0].place);
            }
            let (sign, other) = match run[0].change {
                LineChange::Same => (' ', None),
                LineChange::Removed => (
                    '-',
                    later.filter(|lines| lines[0].change == LineChange::Added),
                ),
                LineChange::Added => (
                    '+',
                    earlier.filter(|lines| lines[0].change == LineChange::Removed),
                ),
            };
            let lines = run.iter().enumerate().map(|(at, line)| {
                let other = other.and_then(|other| other.get(at));
                let alike = other.map(|other| line.text.chars().zip(other.text.chars()));
                (
                    line.text.as_str(),
                    alike.map(|chars| chars.take_while(|(a, b)| a == b).count()),
                )
            });
            self.lines(sign, &lines.collect::<Vec<_>>());
        }
        self.text.push('\n');
    }

    fn caption(&mut self, caption: &str) {
        self.paragraph(format!("{caption}:"));
        self.text.pop();
    }

    /// Each line comes with the character at which it changed, if that is known.
    fn lines(&mut self, sign: char, lines: &[(&str, Option<usize>)]) {
        let lengths = || (lines.iter()).map(|line| line.0.chars().count().min(3 * END_CHARS));
        let is_long = lines.len() > 3 * END_LINES || lengths().sum::<usize>() > LONGEST_TEXT;
        let hidden = match self.folds {
            true if is_long => kept(lengths())..lines.len() - kept(lengths().rev()),
            _ => 0..0,
        };
        for (at, &(line, focus)) in lines.iter().enumerate() {
            if !hidden.contains(&at) {
                self.line(sign, line, focus);
            } else if at == hidden.start {
                self.fold(sign, hidden.len(), "lines");
            }
        }
    }

    fn line(&mut self, sign: char, line: &str, focus: Option<usize>) {
        let chars: Vec<char> = line.chars().collect();
        let length = chars.len();
        if !self.folds || length <= 3 * END_CHARS {
            return self.wrapped(sign, &chars);
        }
        let start = focus.map_or(0, |focus| focus.saturating_sub(END_CHARS / 4));
        let end = length.min(start + END_CHARS);
        let tail = end.max(length - END_CHARS);
        self.fold(sign, start, "characters");
        if tail == end {
            return self.wrapped(sign, &chars[start..]);
        }
        self.wrapped(sign, &chars[start..end]);
        self.fold(sign, tail - end, "characters");
        self.wrapped(sign, &chars[tail..]);
    }

    fn fold(&mut self, sign: char, count: usize, unit: &str) {
        if count > 0 {
            self.has_folded = true;
            self.text += &format!("{sign} ┆ {count} {unit} folded\n");
        }
    }

    fn wrapped(&mut self, sign: char, chars: &[char]) {
        let columns = self
            .width
            .map_or(usize::MAX, |width| width.max(NARROWEST) - 4);
        let cells = |c: char| c.width().unwrap_or(0).max(1);
        let (mut rows, mut row, mut used) = (Vec::new(), String::new(), 0);
        for word in visible(chars).split_inclusive(' ') {
            let needed: usize = word.chars().map(cells).sum();
            for (at, c) in word.chars().enumerate() {
                let next = if at == 0 && needed <= columns {
                    needed
                } else {
                    cells(c)
                };
                if used + next > columns {
                    rows.push(std::mem::take(&mut row));
                    used = 0;
                }
                row.push(c);
                used += cells(c);
            }
        }
        for row in rows.into_iter().chain([row]) {
            let space = if row.is_empty() { "" } else { " " };
            self.text += &format!("{sign} │{space}{row}\n");
        }
    }
}

/// How many of the lines at one end of a folded text are shown: one at least.
fn kept(lengths: impl Iterator<Item = usize>) -> usize {
    let mut used = 0;
    let fitting = lengths.take(END_LINES).take_while(|length| {
        used += length;
        used <= 2 * END_CHARS
    });
    fitting.count().max(1)
}

fn visible(chars: &[char]) -> String {
    let mut text = String::with_capacity(chars.len());
    for &c in chars {
        match is_unseen(c) {
            true => text.extend(c.escape_default()),
            false => text.push(c),
        }
    }
    text
}
