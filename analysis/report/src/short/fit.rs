//! Shortens a report until it fits a screen. Whatever is left out is counted or named.

use reenact_document::{Document, counted, document_terminal, gather, list};

use super::caveats::Caveat;
use super::verdicts::Verdicts;
use crate::note::clip;

/// The report is fitted to one width, so that it says the same on every terminal and in a pipe.
const COLUMNS: usize = 80;
const MOST_LINES: usize = 32;
/// Caveats are shortened before the table loses any of its first rows.
const ROWS_KEPT: usize = 6;
const FEWEST_ROWS: usize = 3;
const TITLE_CHARS: usize = 160;
const PARAGRAPH_CHARS: usize = 700;
const MOST_NAMED: usize = 6;

pub struct Draft {
    pub title: String,
    pub opening: String,
    pub verdicts: Verdicts,
    /// The most important first.
    pub caveats: Vec<Caveat>,
    pub cost: String,
    pub commands: Vec<String>,
}

/// How much of a draft is shown.
#[derive(Clone, Copy)]
struct Extent {
    rows: usize,
    /// The caveats that are listed, and those of them that keep every sentence.
    listed: usize,
    whole: usize,
}

impl Draft {
    pub fn fit(&self) -> Document {
        let caveats = self.caveats.len().min(MOST_LINES);
        let mut extent = Extent {
            rows: self.verdicts.count().min(MOST_LINES),
            listed: caveats,
            whole: caveats,
        };
        loop {
            let document = self.document(extent);
            let text = document_terminal(&document, Some(COLUMNS));
            match extent {
                _ if text.lines().count() <= MOST_LINES => return document,
                Extent { rows, .. } if rows > ROWS_KEPT => extent.rows -= 1,
                Extent { whole: 1.., .. } => extent.whole -= 1,
                Extent { rows, listed, .. } if rows > FEWEST_ROWS && listed <= 3 => {
                    extent.rows -= 1
                }
                Extent { listed: 1.., .. } => extent.listed -= 1,
                _ => return document,
            }
        }
    }

    fn document(&self, extent: Extent) -> Document {
        let mut document = Document::new(clip(&self.title, TITLE_CHARS));
        document.paragraph(clip(&self.opening, PARAGRAPH_CHARS));
        self.verdicts.add_to(&mut document, extent.rows);
        let (listed, rest) = self.caveats.split_at(extent.listed);
        let items = listed.iter().enumerate().map(|(at, caveat)| {
            let text = if at < extent.whole {
                &caveat.text
            } else {
                &caveat.brief
            };
            clip(text, PARAGRAPH_CHARS)
        });
        document.list(items.chain(left_out(rest)).collect());
        document.paragraph(&self.cost);
        document.list(self.commands.clone());
        document
    }
}

fn left_out(caveats: &[Caveat]) -> Option<String> {
    caveats.first()?;
    let names = caveats.iter().filter_map(|caveat| caveat.name.as_deref());
    let mut names = gather(names.map(|name| (name, ())));
    names.truncate(MOST_NAMED);
    let names: Vec<String> = names.iter().map(|name| clip(name.0, 40)).collect();
    let including = match names.is_empty() {
        true => String::new(),
        false => format!(", including {}", list(&names)),
    };
    Some(format!(
        "Read `--full` before you act: it has {}{including}.",
        counted(caveats.len() as u64, "more caveat")
    ))
}
