//! Reenact's own lines, mixed with logged text that cannot pass for them.
//!
//! Every line of such text stands behind a bar, and is wrapped here: a terminal's own wrapping
//! would let a long line choose what starts the next one.

use reenact_document::{Document, document_terminal, is_unseen};
use unicode_width::UnicodeWidthChar;

use super::difference::{Hunk, Line, Mark};

/// A text of more characters is folded, however few its lines.
const LONGEST_TEXT: usize = 4000;
/// A folded text keeps at most this many lines at each end.
const END_LINES: usize = 8;
/// A folded line keeps this many characters at each end, or round the place where it changed.
const END_CHARS: usize = 240;
const NARROWEST: usize = 20;

/// Whether long texts are cut to their ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Folding {
    /// They are.
    Folded,
    /// They are not.
    Whole,
}

pub struct Page {
    text: String,
    width: Option<usize>,
    folding: Folding,
    pub has_folded: bool,
}

impl Page {
    pub fn new(width: Option<usize>, folding: Folding) -> Self {
        Self {
            text: String::new(),
            width,
            folding,
            has_folded: false,
        }
    }

    pub fn finish(self) -> String {
        self.text
    }

    /// Adds headings, sentences and tables.
    pub fn own(&mut self, write: impl FnOnce(&mut Document)) {
        let mut document = Document::default();
        write(&mut document);
        if !document.blocks.is_empty() {
            self.text += &document_terminal(&document, self.width);
            self.text.push('\n');
        }
    }

    /// Adds a text under a caption of Reenact's.
    pub fn quote(&mut self, caption: &str, text: &str) {
        self.caption(caption);
        let lines: Vec<_> = text.split('\n').map(|line| (line, None)).collect();
        self.lines(' ', &lines);
        self.text.push('\n');
    }

    /// The same, never folded.
    pub fn quote_whole(&mut self, caption: &str, text: &str) {
        let folding = std::mem::replace(&mut self.folding, Folding::Whole);
        self.quote(caption, text);
        self.folding = folding;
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
            let (sign, rival) = match run[0].change {
                Mark::Same => (' ', None),
                Mark::Removed => ('-', later.filter(|it| it[0].change == Mark::Added)),
                Mark::Added => ('+', earlier.filter(|it| it[0].change == Mark::Removed)),
            };
            let lines = run.iter().enumerate().map(|(at, line)| {
                let rival = rival.and_then(|rival| rival.get(at));
                let alike = rival.map(|rival| line.text.chars().zip(rival.text.chars()));
                (
                    line.text.as_str(),
                    alike.map(|it| it.take_while(|(a, b)| a == b).count()),
                )
            });
            self.lines(sign, &lines.collect::<Vec<_>>());
        }
        self.text.push('\n');
    }

    fn caption(&mut self, caption: &str) {
        self.own(|document| document.paragraph(format!("{caption}:")));
        self.text.pop();
    }

    /// Each line comes with the character at which it changed, if that is known.
    fn lines(&mut self, sign: char, lines: &[(&str, Option<usize>)]) {
        let lengths = || (lines.iter()).map(|line| line.0.chars().count().min(3 * END_CHARS));
        let is_long = lines.len() > 3 * END_LINES || lengths().sum::<usize>() > LONGEST_TEXT;
        let hidden = match self.folding {
            Folding::Folded if is_long => kept(lengths())..lines.len() - kept(lengths().rev()),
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
        if self.folding == Folding::Whole || length <= 3 * END_CHARS {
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
        let room = self.width.map_or(usize::MAX, |it| it.max(NARROWEST) - 4);
        let cells = |c: char| c.width().unwrap_or(0).max(1);
        let (mut rows, mut row, mut used) = (Vec::new(), String::new(), 0);
        for word in visible(chars).split_inclusive(' ') {
            let needed: usize = word.chars().map(cells).sum();
            for (at, c) in word.chars().enumerate() {
                let next = if at == 0 && needed <= room {
                    needed
                } else {
                    cells(c)
                };
                if used + next > room {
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
