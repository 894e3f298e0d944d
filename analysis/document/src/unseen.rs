//! Invisible characters, which every format writes as escapes.

use std::ops::RangeInclusive;

/// Control codes other than tabs and line ends, marks that reorder text, invisible characters, and
/// the two that XML forbids. Joiners are allowed, since Persian and emoji need them.
const UNSEEN: &[RangeInclusive<char>] = &[
    '\u{0}'..='\u{8}',
    '\u{b}'..='\u{c}',
    '\u{e}'..='\u{1f}',
    '\u{7f}'..='\u{9f}',
    '\u{ad}'..='\u{ad}',
    '\u{34f}'..='\u{34f}',
    '\u{61c}'..='\u{61c}',
    '\u{115f}'..='\u{1160}',
    '\u{180e}'..='\u{180e}',
    '\u{200b}'..='\u{200b}',
    '\u{200e}'..='\u{200f}',
    '\u{2028}'..='\u{202e}',
    '\u{2060}'..='\u{206f}',
    '\u{3164}'..='\u{3164}',
    '\u{feff}'..='\u{feff}',
    '\u{ffa0}'..='\u{ffa0}',
    '\u{fff9}'..='\u{fffb}',
    '\u{fffe}'..='\u{ffff}',
    '\u{e0000}'..='\u{e007f}',
];

/// Whether a character drives a terminal, reorders text or cannot be seen.
pub fn is_unseen(c: char) -> bool {
    c.is_control() || (!c.is_ascii() && UNSEEN.iter().any(|range| range.contains(&c)))
}

/// The text on one line, with its invisible characters written as escapes.
pub fn inert(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '\n' | '\r' | '\t' | '\u{2028}' | '\u{2029}' => line.push(' '),
            _ if is_unseen(c) => line.extend(c.escape_unicode()),
            _ => line.push(c),
        }
    }
    line
}

/// The same JSON, with every character that could drive a terminal written as an escape.
pub fn harmless_json(json: &str) -> String {
    let mut text = String::with_capacity(json.len());
    for c in json.chars() {
        if is_unseen(c) {
            let mut units = [0; 2];
            let units = c.encode_utf16(&mut units).iter();
            text.extend(units.map(|unit| format!("\\u{unit:04x}")));
        } else {
            text.push(c);
        }
    }
    text
}

#[cfg(test)]
mod tests {

    use super::*;

    #[test]
    fn a_label_cannot_pass_for_another() {
        assert_eq!(inert("en\u{200b}\u{200f}"), r"en\u{200b}\u{200f}");
        assert_eq!(inert("می\u{200c}رود"), "می\u{200c}رود");
    }

    #[test]
    fn the_explorer_has_the_same_list() {
        let class = UNSEEN.iter().map(|range| {
            let [from, to] = [range.start(), range.end()].map(|c| c.escape_unicode());
            format!("{from}-{to}")
        });
        let pattern = format!("/([{}])/u;", class.collect::<String>());
        let script = include_str!("../../../commands/inspect/src/explorer/script/text.js");
        assert!(script.contains(&pattern), "{pattern}");
    }
}
