//! Self-contained pages.

pub mod explorer;

/// A run's page. `explorer` is the markup of [`explorer::section`].
pub fn run_page(_summary: &crate::Summary, _explorer: Option<&str>) -> String {
    String::new()
}

/// The page of any document, with no plots.
pub fn document_page(_document: &crate::Document) -> String {
    String::new()
}
