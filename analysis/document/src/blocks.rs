//! A report that is not yet in any format. Its strings are plain text, which each renderer escapes.

use crate::unseen::inert;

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

    /// Adds a table, unless it has no rows.
    pub fn table(&mut self, table: Table) {
        if !table.rows.is_empty() {
            self.blocks.push(Block::Table(table));
        }
    }
}

/// Rows of text under column headings.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Table {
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
