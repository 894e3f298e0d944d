//! Figures and lists as the sentences and tables write them.

use std::collections::BTreeMap;

pub use reenact_events::phrase::counted;
pub(crate) use reenact_events::phrase::grouped;

/// The heading of a column of effects.
pub(crate) const EFFECT: &str = "Effect [95% interval]";

/// A difference with its sign, never as `-0.000`.
pub(crate) fn signed(value: f64) -> String {
    if value.abs() < 0.0005 {
        "0.000".to_owned()
    } else {
        format!("{value:+.3}")
    }
}

/// A share as a percentage, with a decimal where rounding would reach 0 or 100.
pub(crate) fn percent(share: f64) -> String {
    let value = share * 100.0;
    let near_an_end = (value > 0.0 && value < 1.0) || (value > 99.0 && value < 100.0);
    if near_an_end {
        format!("{value:.1}%")
    } else {
        format!("{value:.0}%")
    }
}

/// `3 of 20`.
pub(crate) fn out_of(part: u64, whole: u64) -> String {
    format!("{} of {}", grouped(part), grouped(whole))
}

/// `a`, `a and b`, `a, b and c`.
pub(crate) fn list(items: &[impl AsRef<str>]) -> String {
    let items: Vec<&str> = items.iter().map(AsRef::as_ref).collect();
    match items.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => items.concat(),
    }
}

/// The commonest reasons with their counts, as in `3 × timed out; 1 × overloaded`. A count that
/// followed a reason ending in "raise `max_tokens`" would read as the value to set.
pub(crate) fn reasons(counts: &BTreeMap<String, u64>) -> String {
    const SHOWN: usize = 3;
    let mut sorted: Vec<(&String, &u64)> = counts.iter().collect();
    sorted.sort_by(|a, b| b.1.cmp(a.1));
    let shown = sorted.iter().take(SHOWN);
    let mut parts: Vec<String> = shown
        .map(|(reason, count)| format!("{} × {reason}", grouped(**count)))
        .collect();
    if sorted.len() > SHOWN {
        let rest = sorted.iter().skip(SHOWN).map(|pair| pair.1).sum();
        parts.push(format!("{} × another reason", grouped(rest)));
    }
    parts.join("; ")
}

/// Gathers the values of equal keys, in the order that the keys first appear.
pub(crate) fn gather<K: PartialEq, V>(pairs: impl IntoIterator<Item = (K, V)>) -> Vec<(K, Vec<V>)> {
    let mut groups: Vec<(K, Vec<V>)> = Vec::new();
    for (key, value) in pairs {
        match groups.iter_mut().find(|group| group.0 == key) {
            Some(group) => group.1.push(value),
            None => groups.push((key, vec![value])),
        }
    }
    groups
}
