//! A report in no particular format. All its strings are plain text; each renderer escapes them.

/// Headings, paragraphs, lists and tables, in reading order.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Document {
    /// Its parts.
    pub blocks: Vec<Block>,
}

/// One part of a document.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Block {
    /// The document's title.
    Title(String),
    /// A section's heading.
    Heading(String),
    /// Running text.
    Paragraph(String),
    /// Bulleted items.
    List(Vec<String>),
    /// Rows under column headings.
    Table(Table),
}

impl Document {
    /// A document that opens with this title.
    pub fn new(title: impl Into<String>) -> Self {
        Self {
            blocks: vec![Block::Title(title.into())],
        }
    }

    /// Starts a section.
    pub fn heading(&mut self, text: impl Into<String>) {
        self.blocks.push(Block::Heading(text.into()));
    }

    /// Adds a paragraph.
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
    /// Its columns.
    pub columns: Vec<Column>,
    /// Its rows, with a cell for each column.
    pub rows: Vec<Vec<String>>,
}

/// A table's column.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Column {
    /// Its heading.
    pub heading: String,
    /// Figures are set to the right and never wrapped; text is set to the left.
    pub figures: bool,
}

impl Table {
    /// A table with no columns yet.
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

    fn with_columns(mut self, headings: &[&str], figures: bool) -> Self {
        let columns = headings.iter().map(|&heading| Column {
            heading: heading.into(),
            figures,
        });
        self.columns.extend(columns);
        self
    }
}

/// Adds a headed table and the words that explain it, unless it has no rows.
pub fn section(document: &mut Document, heading: &str, table: Table, caption: &str) {
    if !table.rows.is_empty() {
        document.heading(heading);
        document.table(table);
        document.paragraph(caption);
    }
}
