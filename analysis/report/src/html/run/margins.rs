//! The margin that each instrument's findings were decided by.

use reenact_analysis::Summary;
use reenact_document::{gather, list};

use crate::html::plot::Key;
use crate::html::plot::marks::band_key;

/// A pairwise judge's effect has half the range, and so half the margin. A judge that missed some
/// planted errors has only the share of the margin that it caught.
pub fn margin(summary: &Summary, instrument: &str) -> f64 {
    let mut arms = summary.arms.iter();
    let caught = arms.find_map(|arm| arm.metrics.get(instrument)?.caught);
    summary.margin * summary.instrument(instrument).range() * caught.unwrap_or(1.0)
}

/// The key of the band. It quotes the margins of these instruments.
pub fn margin_key<'a>(instruments: impl IntoIterator<Item = (&'a Summary, &'a str)>) -> Key {
    let sizes = instruments.into_iter().map(|(summary, name)| {
        let size = (margin(summary, name) * 1e4).round() / 1e4;
        (format!("±{size}"), name)
    });
    let sizes = gather(sizes);
    let each = sizes.iter().map(|(size, names)| {
        let mut names = names.clone();
        names.sort_unstable();
        names.dedup();
        match sizes.len() {
            1 => size.clone(),
            _ => format!("{size} on {}", list(&names)),
        }
    });
    let each: Vec<String> = each.collect();
    band_key(&format!("within the margin: {}", each.join("; ")))
}
