//! Reads a scorer's output. A score is given to a trial only if it is surely meant for it.

use std::collections::HashMap;

use reenact_records::Score;
use serde_json::Value;

const OUT_OF_RANGE: &str = "the score is not from 0 to 1";
const UNREADABLE: &str = "the scorer's line cannot be read";
const MISSING: &str = "the scorer wrote no line for the trial";
const REPEATED: &str = "the scorer wrote several lines for the trial";
const MISCOUNTED: &str = "the scorer's lines have no ids, and are not one for each trial";
const SHOWN_KEY_CHARS: usize = 40;

/// A score for each of `ids`. A score with no id is matched by its line number, but only if the
/// scorer succeeded and wrote one line for each trial.
pub fn read(output: &str, ids: &[&str], fault: Option<&str>) -> Vec<Score> {
    let places: HashMap<&str, usize> = ids.iter().copied().zip(0..).collect();
    let output = output.trim_start_matches('\u{feff}');
    let lines = || output.lines().filter(|line| !line.trim().is_empty());
    let is_aligned = fault.is_none() && lines().count() == ids.len();
    let (mut named, mut placed) = (vec![None; ids.len()], Vec::new());
    let mut stray = None;
    for line in lines() {
        match read_line(line) {
            Line::Named(id, score) => match places.get(&*id) {
                Some(&at) if named[at].is_some() => named[at] = Some(unscored(REPEATED)),
                Some(&at) => named[at] = Some(score),
                None => {}
            },
            Line::Bare(score) => placed.push(score),
            Line::Misnamed(key) => {
                stray = Some(format!("{UNREADABLE}: it has `{key}` and no `id`"));
            }
            Line::Unreadable => stray = stray.or_else(|| Some(UNREADABLE.to_owned())),
        }
    }
    if is_aligned && placed.len() == ids.len() {
        return placed;
    }
    let why_absent = stray.as_deref().unwrap_or(match placed.len() {
        0 => MISSING,
        _ if is_aligned => UNREADABLE,
        _ => MISCOUNTED,
    });
    let absent = || unscored(fault.unwrap_or(why_absent));
    (named.into_iter().map(|score| score.unwrap_or_else(absent))).collect()
}

enum Line {
    Named(String, Score),
    Bare(Score),
    /// An object with no `id`, and this key that may be meant as one.
    Misnamed(String),
    Unreadable,
}

fn read_line(line: &str) -> Line {
    // These are how Python prints its bare values.
    let line = match line.trim() {
        "True" => "true",
        "False" => "false",
        "None" => "null",
        "nan" | "NaN" => return Line::Bare(unscored(UNREADABLE)),
        line => line,
    };
    let fields = match serde_json::from_str(line) {
        Ok(Value::Object(fields)) => fields,
        Ok(Value::Array(_)) | Err(_) => return Line::Unreadable,
        Ok(bare) => return Line::Bare(score(&bare)),
    };
    let score = (fields.get("score")).map_or_else(|| unscored(UNREADABLE), score);
    match (fields.get("id"), fields.keys().find(|key| *key != "score")) {
        (Some(id), _) => Line::Named(id.as_str().unwrap_or_default().to_owned(), score),
        (None, Some(key)) => {
            let plain = key.chars().filter(|letter| !letter.is_control());
            Line::Misnamed(plain.take(SHOWN_KEY_CHARS).collect())
        }
        (None, None) => Line::Bare(score),
    }
}

fn score(value: &Value) -> Score {
    match (value, value.as_f64()) {
        (Value::Null, _) => Score::NotApplicable,
        (Value::Bool(holds), _) => Score::Value(u8::from(*holds).into()),
        (_, Some(number)) if (0.0..=1.0).contains(&number) => Score::Value(number),
        (_, Some(_)) => unscored(OUT_OF_RANGE),
        (_, None) => unscored(UNREADABLE),
    }
}

fn unscored(reason: &str) -> Score {
    Score::Unscored(reason.to_owned())
}

#[cfg(test)]
mod tests {

    use reenact_records::Score::{NotApplicable, Value};

    use super::*;

    #[test]
    fn lines_go_by_id_or_else_by_an_unambiguous_place() {
        let (a, b) = (r#"{"id":"a","score":1}"#, r#"{"id":"b","score":null}"#);
        let both = |reason| [unscored(reason), unscored(reason)];
        for (output, expected) in [
            (format!("loading\n{b}\n{a}"), [Value(1.0), NotApplicable]),
            ("\u{feff}0.5\r\n\r\nFalse".into(), [Value(0.5), Value(0.0)]),
            ("true\n5".into(), [Value(1.0), unscored(OUT_OF_RANGE)]),
            ("NaN\n\"1\"".into(), both(UNREADABLE)),
            ("{\"score\":1}\n0".into(), [Value(1.0), Value(0.0)]),
            (
                "{\"trial_id\":\"b\",\"score\":1}\n0".into(),
                both("the scorer's line cannot be read: it has `trial_id` and no `id`"),
            ),
            ("loading\n1".into(), both(UNREADABLE)),
            ("[\"b\",1]\n1".into(), both(UNREADABLE)),
            ("1".into(), both(MISCOUNTED)),
            ("1\n1\n1".into(), both(MISCOUNTED)),
            (format!("{b}\n1"), [unscored(UNREADABLE), NotApplicable]),
            (format!("{a}\n{a}"), [unscored(REPEATED), unscored(MISSING)]),
        ] {
            assert_eq!(read(&output, &["a", "b"], None), expected, "{output}");
        }
        let crashed = |output| read(output, &["a", "b"], Some("crash"));
        assert_eq!(crashed(a), [Value(1.0), unscored("crash")]);
        assert_eq!(crashed("1\n1"), both("crash"));
    }
}
