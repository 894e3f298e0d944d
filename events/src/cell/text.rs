//! What all kinds of cell share: blanks, flags, errors, and the convention that a column follows.

/// Why a cell cannot be read. Each holds the start of the cell.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum CellError {
    #[error("`{0}` is not a flag; write true or false, yes or no, or 1 or 0")]
    NotAFlag(String),
    #[error("`{0}` is not a number; write it as 1234.5, or leave it empty")]
    NotANumber(String),
    #[error("`{0}` is negative or too large; leave the cell empty where the value is unknown")]
    OutOfRange(String),
    #[error("`{0}` is not a date or time; write it as 2026-07-01 or 2026-07-01T09:00:00Z")]
    NotATime(String),
    #[error(
        "`{0}` may have a thousands separator or a decimal mark, and the other values do not settle which; give `--decimal point` or `--decimal comma`"
    )]
    AmbiguousNumber(String),
    #[error(
        "`{0}` may have its day or its month first, and the other dates do not settle which; give `--dates day-first` or `--dates month-first`"
    )]
    AmbiguousDate(String),
}

impl CellError {
    pub(crate) fn out_of_range(text: &str) -> Self {
        Self::OutOfRange(excerpt(text))
    }
}

/// Whether a cell says that its value is not known.
pub fn is_blank(text: &str) -> bool {
    const BLANKS: [&str; 10] = [
        "", "null", "none", "nan", "nat", "na", "n/a", "#n/a", "-", "\\n",
    ];
    is_among(text, &BLANKS)
}

/// Reads `TRUE`, `yes`, `y`, `t`, `on` or `1`, and their opposites.
pub fn flag(text: &str) -> Result<Option<bool>, CellError> {
    if is_among(text, &["true", "t", "yes", "y", "on", "1", "1.0", "1,0"]) {
        Ok(Some(true))
    } else if is_among(text, &["false", "f", "no", "n", "off", "0", "0.0", "0,0"]) {
        Ok(Some(false))
    } else if is_blank(text) {
        Ok(None)
    } else {
        Err(CellError::NotAFlag(excerpt(text)))
    }
}

fn is_among(text: &str, words: &[&str]) -> bool {
    let text = text.trim();
    words.iter().any(|word| text.eq_ignore_ascii_case(word))
}

pub(super) fn excerpt(text: &str) -> String {
    let start: String = text.trim().chars().take(40).collect();
    start.replace(char::is_control, " ")
}

/// Which of two conventions a column follows.
#[derive(Clone, Copy, Debug)]
pub(super) enum Convention<T> {
    Given(T),
    Unknown,
    Seen(T),
    Mixed,
}

impl<T: Copy + PartialEq> Convention<T> {
    pub fn new(given: Option<T>) -> Self {
        given.map_or(Self::Unknown, Self::Given)
    }

    pub fn see(&mut self, way: T) {
        match *self {
            Self::Unknown => *self = Self::Seen(way),
            Self::Seen(other) if other != way => *self = Self::Mixed,
            _ => {}
        }
    }

    pub fn settled(self) -> Option<T> {
        match self {
            Self::Given(way) | Self::Seen(way) => Some(way),
            Self::Unknown | Self::Mixed => None,
        }
    }
}
