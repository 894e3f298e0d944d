//! A report that is not yet in any format. Its strings are plain text, which each renderer escapes.

use crate::unseen::{inert, is_unseen};

/// Headings, paragraphs, lists and tables, in reading order.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Document {
    pub blocks: Vec<Block>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Block {
    Title(String),
    Heading(String),
    Paragraph(String),
    List(Vec<String>),
    Table(Table),
}

impl Document {
    pub fn new(title: impl Into<String>) -> Self {
        Self {
            blocks: vec![Block::Title(title.into())],
        }
    }

    pub fn heading(&mut self, text: impl Into<String>) {
        self.blocks.push(Block::Heading(text.into()));
    }

    pub fn paragraph(&mut self, text: impl Into<String>) {
        self.blocks.push(Block::Paragraph(text.into()));
    }

    /// Adds a list, unless it is empty.
    pub fn list(&mut self, items: Vec<String>) {
        if !items.is_empty() {
            self.blocks.push(Block::List(items));
        }
    }

    /// Adds a table, unless it has no rows. One with no name is named after its heading, and a name
    /// that is taken gets a number.
    pub fn table(&mut self, mut table: Table) {
        if table.rows.is_empty() {
            return;
        }
        if table.name.is_empty() {
            let heading = self.blocks.iter().rev().find_map(|block| match block {
                Block::Heading(text) => Some(text.as_str()),
                _ => None,
            });
            table = table.named(heading.unwrap_or("table"));
        }
        let (name, mut number) = (table.name.clone(), 1);
        while self.tables().any(|other| other.name == table.name) {
            number += 1;
            table.name = format!("{name}-{number}");
        }
        self.blocks.push(Block::Table(table));
    }

    pub fn tables(&self) -> impl Iterator<Item = &Table> {
        self.blocks.iter().filter_map(|block| match block {
            Block::Table(table) => Some(table),
            _ => None,
        })
    }

    /// The title and the tables with these names, in the order given. Each keeps its heading and
    /// the paragraphs of its section, which hold its caveats. The error is a name that no table has.
    pub fn pick<'a>(&self, names: &'a [String]) -> Result<Self, &'a str> {
        let title = self.blocks.first();
        let title = title.filter(|block| matches!(block, Block::Title(_)));
        let mut picked = Self {
            blocks: Vec::from_iter(title.cloned()),
        };
        for name in names {
            if !picked.tables().any(|table| table.name == *name) {
                let blocks = self.table_with_its_text(name).ok_or(name.as_str())?;
                picked.blocks.extend(blocks.cloned());
            }
        }
        Ok(picked)
    }

    fn table_with_its_text(&self, name: &str) -> Option<impl Iterator<Item = &Block>> {
        let is_named = |block: &Block| matches!(block, Block::Table(table) if table.name == name);
        let is_text = |block: &&Block| matches!(block, Block::Paragraph(_) | Block::List(_));
        let at = self.blocks.iter().position(is_named)?;
        let is_heading = |block: &Block| matches!(block, Block::Heading(_));
        let start = self.blocks[..at].iter().rposition(is_heading);
        let opening = self.blocks[start.unwrap_or(at)..at].iter();
        let opening = opening.take_while(|block| !matches!(block, Block::Table(_)));
        let after = self.blocks[at + 1..].iter().take_while(is_text);
        Some(opening.chain([&self.blocks[at]]).chain(after))
    }
}

/// Rows of text under column headings.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Table {
    /// What `--table` calls it. It is unique in its document, and safe as a file's name.
    pub name: String,
    pub columns: Vec<Column>,
    /// Its rows, with a cell for each column.
    pub rows: Vec<Vec<String>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Column {
    pub heading: String,
    /// Figures are aligned right and never wrapped. Text is aligned left.
    pub figures: bool,
}

impl Table {
    pub fn new() -> Self {
        Self::default()
    }

    /// Names the table with these words, in lower case and joined by hyphens.
    #[must_use]
    pub fn named(mut self, words: &str) -> Self {
        let words = words.split(|c: char| (!c.is_alphanumeric() && c != '_') || is_unseen(c));
        let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
        self.name = words.join("-").to_lowercase();
        self
    }

    /// Adds columns of text.
    #[must_use]
    pub fn text(self, headings: &[&str]) -> Self {
        self.with_columns(headings, false)
    }

    /// Adds columns of figures.
    #[must_use]
    pub fn figures(self, headings: &[&str]) -> Self {
        self.with_columns(headings, true)
    }

    /// Adds a row. Cells that it lacks are empty.
    pub fn row(&mut self, cells: impl IntoIterator<Item = impl Into<String>>) {
        let mut cells: Vec<String> = cells.into_iter().map(Into::into).collect();
        cells.resize(self.columns.len(), String::new());
        self.rows.push(cells);
    }

    /// The headings and the rows, with invisible characters spelt out.
    pub(crate) fn inert_cells(&self) -> (Vec<String>, Vec<Vec<String>>) {
        let headings = self.columns.iter().map(|column| inert(&column.heading));
        let row = |row: &Vec<String>| row.iter().map(|cell| inert(cell)).collect();
        (headings.collect(), self.rows.iter().map(row).collect())
    }

    fn with_columns(mut self, headings: &[&str], figures: bool) -> Self {
        let columns = headings.iter().map(|&heading| Column {
            heading: heading.into(),
            figures,
        });
        self.columns.extend(columns);
        self
    }
}

/// Adds a heading, a table and a caption, unless the table has no rows.
pub fn section(document: &mut Document, heading: &str, table: Table, caption: &str) {
    if !table.rows.is_empty() {
        document.heading(heading);
        document.table(table);
        document.paragraph(caption);
    }
}
