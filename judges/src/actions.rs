//! Scores a replay's tool calls against the logged ones.

use std::collections::HashMap;

use reenact_events::canonical_json;
use reenact_wire::ToolCall;
use serde_json::Value;

/// How a replay's calls match the logged ones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CallMatch {
    /// Pairs with the same tool and arguments.
    pub right: u64,
    /// Pairs with the same tool and different arguments.
    pub wrong_arguments: u64,
    /// Logged calls with no match.
    pub missing: u64,
    /// Replayed calls with no match.
    pub extra: u64,
}

impl CallMatch {
    /// The harmonic mean of the shares of logged and of made calls that are right; `None` if
    /// there are no calls.
    pub fn f_measure(self) -> Option<f64> {
        let calls = 2 * (self.right + self.wrong_arguments) + self.missing + self.extra;
        (calls > 0).then(|| (2 * self.right) as f64 / calls as f64)
    }
}

/// Matches calls in any order. `ignore` names arguments, alone or as `tool.argument`.
///
/// Equal calls are interchangeable, so counting them gives the best matching.
pub fn match_calls<'a>(
    logged: impl IntoIterator<Item = &'a ToolCall>,
    made: impl IntoIterator<Item = &'a ToolCall>,
    ignore: &[String],
) -> CallMatch {
    let mut tools: HashMap<&str, HashMap<String, [u64; 2]>> = HashMap::new();
    let logged = logged.into_iter().map(|call| (call, 0));
    for (call, side) in logged.chain(made.into_iter().map(|call| (call, 1))) {
        let calls = tools.entry(&call.name).or_default();
        calls.entry(arguments(call, ignore)).or_default()[side] += 1;
    }
    let mut total = CallMatch::default();
    for calls in tools.values() {
        let right: u64 = calls.values().map(|both| both[0].min(both[1])).sum();
        let left = |side: usize| calls.values().map(|both| both[side]).sum::<u64>() - right;
        let wrong = left(0).min(left(1));
        total.right += right;
        total.wrong_arguments += wrong;
        total.missing += left(0) - wrong;
        total.extra += left(1) - wrong;
    }
    total
}

/// The arguments in canonical form, or as written if parsing them would lose digits.
fn arguments(call: &ToolCall, ignore: &[String]) -> String {
    let text = match call.arguments.trim() {
        "" | "null" => "{}",
        text => text,
    };
    let is_ignored = |name: &str| {
        ignore.iter().any(|entry| {
            let of_tool = entry.strip_prefix(&call.name);
            entry == name || of_tool.and_then(|rest| rest.strip_prefix('.')) == Some(name)
        })
    };
    let read = serde_json::from_str(text).ok().and_then(|mut value| {
        remove(&mut value, &is_ignored);
        canonical_json(&value)
    });
    read.unwrap_or_else(|| text.to_owned())
}

/// Removes ignored arguments, and null ones, which strict schemas make a model write for omitted
/// ones.
fn remove(value: &mut Value, is_ignored: &impl Fn(&str) -> bool) {
    match value {
        Value::Object(fields) => fields.retain(|name, inner| {
            remove(inner, is_ignored);
            !inner.is_null() && !is_ignored(name)
        }),
        Value::Array(items) => items.iter_mut().for_each(|item| remove(item, is_ignored)),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each call is its tool, a space, and its arguments.
    fn matched(logged: &[&str], made: &[&str], ignore: &[&str]) -> ([u64; 4], Option<f64>) {
        let call = |text: &&str| {
            let (name, arguments) = text.split_once(' ').unwrap();
            ToolCall {
                id: String::new(),
                name: name.into(),
                arguments: arguments.into(),
                extra: None,
            }
        };
        let [logged, made] = [logged, made].map(|texts| texts.iter().map(call).collect::<Vec<_>>());
        let ignore: Vec<String> = ignore.iter().map(|&name| name.into()).collect();
        let matched = match_calls(&logged, &made, &ignore);
        let counts = [
            matched.right,
            matched.wrong_arguments,
            matched.missing,
            matched.extra,
        ];
        (counts, matched.f_measure())
    }

    #[test]
    fn order_and_spelling_do_not_count() {
        let logged = [r#"a {"x":100,"y":[1,2]}"#, "b {}"];
        let made = ["b ", r#"a { "y": [1.0, 2], "x": 1e2 }"#];
        assert_eq!(matched(&logged, &made, &[]), ([2, 0, 0, 0], Some(1.0)));
        assert_eq!(matched(&[], &[], &[]), ([0; 4], None));
    }

    #[test]
    fn equal_calls_pair_first_and_a_repeat_is_extra() {
        let (logged, made) = (["a 1", "a 2", "b 1"], ["a 3", "a 1", "a 1", "c 1", "c 1"]);
        assert_eq!(matched(&logged, &made, &[]), ([1, 1, 1, 3], Some(0.25)));
    }

    #[test]
    fn values_that_only_look_alike_differ() {
        for (logged, made) in [
            ("a [1,2]", "a [2,1]"),
            ("a 1", r#"a "1""#),
            ("a 123456789012345678901", "a 123456789012345678902"),
            ("a {", "a {}"),
        ] {
            assert_eq!(matched(&[logged], &[made], &[]), ([0, 1, 0, 0], Some(0.0)));
        }
    }

    #[test]
    fn a_null_argument_is_an_absent_one() {
        let made = [r#"a {"x":null,"in":[{"y":null}]}"#, "b [null]"];
        assert_eq!(
            matched(&[r#"a {"in":[{}]}"#, "b []"], &made, &[]).0,
            [1, 1, 0, 0]
        );
    }

    #[test]
    fn ignored_arguments_may_differ_or_be_absent() {
        let logged = [r#"a {"in":[{"why":"x"}]}"#, r#"b {"why":"x"}"#];
        let made = [r#"a {"in":[{"why":"y"}]}"#, "b {}"];
        assert_eq!(matched(&logged, &made, &["why"]).0, [2, 0, 0, 0]);
        assert_eq!(matched(&logged, &made, &["b.why"]).0, [1, 1, 0, 0]);
    }
}
