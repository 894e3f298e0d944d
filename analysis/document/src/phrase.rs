//! Formats figures and lists for sentences and tables.

use std::collections::BTreeMap;

/// The heading of a column of effects.
pub const EFFECT: &str = "Effect [95% interval]";

/// A difference with its sign, never as `-0.000`.
pub fn signed(value: f64) -> String {
    if value.abs() < 0.0005 {
        "0.000".to_owned()
    } else {
        format!("{value:+.3}")
    }
}

/// A share as a percentage, with a decimal where rounding would reach 0 or 100.
pub fn percent(share: f64) -> String {
    let value = share * 100.0;
    let near_an_end = (value > 0.0 && value < 1.0) || (value > 99.0 && value < 100.0);
    if near_an_end {
        format!("{value:.1}%")
    } else {
        format!("{value:.0}%")
    }
}

/// `3 of 20`.
pub fn out_of(part: u64, whole: u64) -> String {
    format!("{} of {}", grouped(part), grouped(whole))
}

/// `a`, `a and b`, `a, b and c`.
pub fn list(items: &[impl AsRef<str>]) -> String {
    let items: Vec<&str> = items.iter().map(AsRef::as_ref).collect();
    match items.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => items.concat(),
    }
}

/// The commonest reasons, as in `3 × timed out; 1 × overloaded`. The count comes first, since after
/// "raise `max_tokens`" it would read as the value to set.
pub fn reasons(counts: &BTreeMap<String, u64>) -> String {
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
pub fn gather<K: PartialEq, V>(pairs: impl IntoIterator<Item = (K, V)>) -> Vec<(K, Vec<V>)> {
    let mut groups: Vec<(K, Vec<V>)> = Vec::new();
    for (key, value) in pairs {
        match groups.iter_mut().find(|group| group.0 == key) {
            Some(group) => group.1.push(value),
            None => groups.push((key, vec![value])),
        }
    }
    groups
}

pub fn known(value: Option<f64>, write: impl Fn(f64) -> String) -> String {
    value.map_or_else(|| UNKNOWN.to_owned(), write)
}

pub fn dollars(value: Option<f64>) -> String {
    known(value, |usd| match usd {
        // An amount that rounds to $0.1000 is written as $0.10.
        _ if usd <= 0.0 || usd >= 0.099_95 => format!("${:.2}", usd.abs()),
        _ if usd >= 0.0001 => format!("${usd:.4}"),
        _ => "<$0.0001".to_owned(),
    })
}

pub fn duration(ms: f64) -> String {
    if ms < 1000.0 {
        format!("{ms:.0} ms")
    } else {
        format!("{:.1} s", ms / 1000.0)
    }
}

pub fn p_value(p: Option<f64>) -> String {
    known(p, |p| {
        if p < 0.001 {
            "<0.001".to_owned()
        } else {
            format!("{p:.3}")
        }
    })
}

/// An effect and its interval.
pub fn effect(effect: Option<f64>, low: Option<f64>, high: Option<f64>) -> String {
    known(effect, |effect| match low.zip(high) {
        Some((low, high)) => format!("{} [{}, {}]", signed(effect), signed(low), signed(high)),
        None => format!("{} [no interval]", signed(effect)),
    })
}

/// A whole number with its thousands marked.
pub fn grouped(count: u64) -> String {
    match count {
        0..1000 => count.to_string(),
        _ => format!("{},{:03}", grouped(count / 1000), count % 1000),
    }
}

/// `1 event`, `2 events`.
pub fn counted(count: u64, noun: &str) -> String {
    format!(
        "{} {noun}{}",
        grouped(count),
        if count == 1 { "" } else { "s" }
    )
}

pub const UNKNOWN: &str = "-";

/// The text as one word for a shell, since a printed command may hold a path or an id from a log.
pub fn shell_word(text: &str) -> String {
    let is_plain =
        |c: char| c.is_alphanumeric() || "/._-+:@,=".contains(c) || (cfg!(windows) && c == '\\');
    match !text.is_empty() && text.chars().all(is_plain) {
        true => text.to_owned(),
        false => format!("'{}'", text.replace('\'', r"'\''")),
    }
}
