//! The text behind a page's explorer.

/// The explorer's markup for a run folder.
pub fn explorer(
    _folder: &std::path::Path,
    _summary: &reenact_analysis::Summary,
) -> Result<String, crate::Error> {
    Ok(String::new())
}
