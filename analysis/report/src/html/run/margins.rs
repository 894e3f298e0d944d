//! The key that quotes each instrument's margin.

use reenact_analysis::Summary;
use reenact_document::{gather, list};

use crate::html::plot::Key;
use crate::html::plot::marks::band_key;

/// The key of the band. It quotes the margins of these instruments.
pub fn margin_key<'a>(instruments: impl IntoIterator<Item = (&'a Summary, &'a str)>) -> Key {
    let sizes = instruments.into_iter().map(|(summary, name)| {
        let size = (summary.margin_of(name) * 1e4).round() / 1e4;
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
