//! Reads the numbers back out of a cell of figures, such as `+0.120 [+0.050, +0.190]`.

/// The shapes of a cell, with `#` for a number, and what each number adds to its column's heading.
const SHAPES: [(&str, &[&str]); 10] = [
    ("#", &[""]),
    ("# [#, #]", &["", " low", " high"]),
    ("# [no interval]", &[""]),
    ("# [-, -]", &[""]),
    ("# of #", &["", " total"]),
    ("#/#", &["", " total"]),
    ("# to #", &[" from", " to"]),
    ("# (# of #)", &["", " count", " total"]),
    ("# (n = #)", &["", " n"]),
    ("<#", &[""]),
];
/// Each unit, and the power of ten that makes a share of a percentage or milliseconds of a time.
const UNITS: [(&str, i32); 4] = [("%", -2), (" points", -2), (" ms", 0), (" s", 3)];

/// The cell's numbers, each with the ending of its heading. It is `None` for any other shape, which
/// includes a figure in parentheses, since that is no result.
pub fn numbers(cell: &str) -> Option<Vec<(&'static str, f64)>> {
    let (mut shape, mut values, mut rest) = (String::new(), Vec::new(), cell);
    while let Some(next) = rest.chars().next() {
        if let Some((value, after)) = leading_number(rest) {
            shape.push('#');
            values.push(value);
            rest = after;
        } else {
            shape.push(next);
            rest = &rest[next.len_utf8()..];
        }
    }
    let (_, endings) = SHAPES.iter().find(|known| known.0 == shape)?;
    (endings.len() == values.len()).then(|| endings.iter().copied().zip(values).collect())
}

/// The number that the text opens with, and the text after it and its unit.
fn leading_number(text: &str) -> Option<(f64, &str)> {
    let sign = if text.starts_with('-') { "-" } else { "" };
    let text = text.strip_prefix(['-', '+', '±', '$']).unwrap_or(text);
    let end = text.find(|c: char| !c.is_ascii_digit() && c != ',' && c != '.');
    let digits = text[..end.unwrap_or(text.len())].trim_end_matches([',', '.']);
    let rest = &text[digits.len()..];
    let unit = UNITS.iter().find(|unit| rest.starts_with(unit.0));
    let (unit, power) = unit.copied().unwrap_or_default();
    // Parsing the power keeps 16.1% at 0.161, which a division would not.
    let value: f64 = (format!("{sign}{}e{power}", digits.replace(',', "")).parse()).ok()?;
    value
        .is_finite()
        .then(|| (value + 0.0, &rest[unit.len()..]))
}
