use proptest::prelude::*;
use reenact_events::Event;
use reenact_variants::{Changes, ReplayContext, Source, Trim, Unchanged, apply};
use regex::Regex;
use serde_json::{Value, json};

use crate::{TAPE, call, event, found, quick, say, shown, step, strings};

fn trim(limit: Trim) -> Changes {
    Changes {
        trim: Some(limit),
        ..Changes::default()
    }
}

#[test]
fn a_chunk_is_an_item_else_a_paragraph_else_a_line() {
    for (result, left) in [
        ("[1.50, 2e3, 3]", Some("[1.50, 2e3]")),
        (
            "[\n  \"a\",\n  \"b\",\n  \"c\"\n]\n",
            Some("[\n  \"a\",\n  \"b\"\n]\n"),
        ),
        (
            r#"{"z":[1,2,3],"hits":{"hits":[{"a":1},{"a":2},{"a":3}]},"n":3}"#,
            Some(r#"{"z":[1,2,3],"hits":{"hits":[{"a":1},{"a":2}]},"n":3}"#),
        ),
        ("a\nb\r\n \r\nc\n\n\nd", Some("a\nb\r\n \r\nc")),
        ("\na\nb\nc\n\n", Some("\na\nb")),
        ("a\nb\n", None),
        ("[1,2]", None),
        (
            "{\n\"tags\":[1,2,3],\n\"body\":\"a record that is far longer than its tags\"\n}",
            None,
        ),
    ] {
        assert_eq!(
            shown(result, &trim(Trim::Chunks(2))).as_deref(),
            left,
            "{result}"
        );
    }
}

#[test]
fn the_top_chunk_is_the_first_hit_whatever_heads_or_wraps_it() {
    for (result, left) in [
        (
            "Found 3 results:\n\n1. a\n2. b\n3. c",
            Some("Found 3 results:\n\n1. a"),
        ),
        ("Found 2 results\n\na\n\nb", Some("Found 2 results\n\na")),
        ("Hits:\na\nb", Some("Hits:\na")),
        (
            "# Hits\n\n- a\n  - kg\n- b\n\nEnd",
            Some("# Hits\n\n- a\n  - kg"),
        ),
        ("[1] a\n\nmore\n\n[2] b", Some("[1] a\n\nmore")),
        ("Drums\n1) steel\n2) oak", Some("Drums\n1) steel")),
        ("A\n- x\n- y\n\nB\n- z", Some("A\n- x\n- y")),
        ("A:\n1. x\n2. y\n\nB:\n1. z", Some("A:\n1. x\n2. y")),
        ("Found 1 result:\n\n1. a\n   kg", None),
        (
            r#"{"documents":[["a","b","c"]]}"#,
            Some(r#"{"documents":[["a"]]}"#),
        ),
        (r#"[{"hits":[1,2,3]}]"#, Some(r#"[{"hits":[1]}]"#)),
        (
            r#"{"ids":[[1,2]],"documents":[["a","b"]],"metadatas":[[{"page":1},{"page":2}]]}"#,
            Some(r#"{"ids":[[1]],"documents":[["a"]],"metadatas":[[{"page":1}]]}"#),
        ),
        (
            r#"[{"tags":[1,2],"body":"far longer than its tags"}]"#,
            None,
        ),
    ] {
        assert_eq!(
            shown(result, &trim(Trim::Chunks(1))).as_deref(),
            left,
            "{result}"
        );
    }
}

#[test]
fn tokens_keep_whole_chunks_or_else_whole_words() {
    for (result, left) in [
        (r#"{"r":["ab","cd","ef","gh"]}"#, r#"{"r":["ab","cd"]}"#),
        (r#"[["ab","cd","ef","gh"]]"#, r#"[["ab","cd","ef"]]"#),
        (&"a".repeat(30), "[removed]"),
        ("first chunk\n\nsecond chunk here", "first chunk"),
        ("Title\n\nit costs $1,250.00 a drum", "Title\n\nit costs"),
        (r#"[{"a":"bc","n":1234567},{"a":1}]"#, r#"[{"a":"bc","n"#),
        (&"水".repeat(30), &"水".repeat(20)),
    ] {
        assert_eq!(shown(result, &trim(Trim::Tokens(5))).unwrap(), left);
    }
}

#[test]
fn an_event_within_the_limit_is_left_out_unless_a_tool_is_live() {
    let (event, changes) = (found("short"), trim(Trim::Tokens(5)));
    assert_eq!(
        apply(&event, &changes, &TAPE).unwrap_err(),
        Unchanged::NothingToTrim
    );
    assert!(
        apply(
            &event,
            &changes,
            &ReplayContext {
                has_live_tools: true,
                ..TAPE
            }
        )
        .is_ok()
    );
}

#[test]
fn retrieved_text_is_cut_and_the_question_is_not() {
    for (pattern, content, limit, blocks, evidence) in [
        (
            "(?s)<c>.*</c>",
            vec!["<c>\na\nb\nc\n</c>\nWhy?\nHow?"],
            Trim::Chunks(1),
            vec!["<c>\na\n</c>\nWhy?\nHow?"],
            vec!["<c>\na\n</c>"],
        ),
        (
            "<d>.*?</d>",
            vec!["<d>a</d><d>b</d><d>c</d> Why?"],
            Trim::Tokens(5),
            vec!["<d>a</d><d>b</d> Why?"],
            vec!["<d>a</d>", "<d>b</d>"],
        ),
        (
            "<d>.*?</d>",
            vec!["<d>a</d>", "<d>b</d>", "Why?"],
            Trim::Chunks(1),
            vec!["<d>a</d>", "Why?"],
            vec!["<d>a</d>"],
        ),
        (
            "(?s)Notes.*End",
            vec!["So: Notes a", "b", "End Why?"],
            Trim::Chunks(1),
            vec!["So: Notes a", " Why?"],
            vec!["Notes a"],
        ),
    ] {
        let content: Value = content
            .iter()
            .map(|text| json!({"type": "text", "text": text}))
            .collect();
        let event: Event = event(&[], &[vec![json!({"role": "user", "content": content})]]);
        let pattern = Regex::new(pattern).unwrap();
        let setting = ReplayContext {
            evidence_pattern: Some(&pattern),
            ..TAPE
        };
        let scenario = apply(&event, &trim(limit), &setting).unwrap();
        assert_eq!(strings(scenario.messages[0].texts()), blocks);
        assert_eq!(strings(scenario.evidence), evidence);
    }
}

#[test]
fn a_cut_does_not_change_which_calls_the_tape_answers() {
    let logged = (
        "search",
        r#"{"query":"steel drum price"}"#,
        "Drums\neach barrel ships as freight",
    );
    let event = event(&["search"], &[say("user", "Well?"), step(&[logged])]);
    let reworded = call("search", r#"{"query":"steel barrel freight"}"#);
    let answer = |changes| {
        apply(&event, &changes, &TAPE)
            .unwrap()
            .tape
            .answer(&reworded)
    };
    assert_eq!(answer(Changes::default()).source, Source::Approximate);
    let cut = answer(trim(Trim::Chunks(1)));
    assert_eq!(
        (cut.source, &*cut.result.text),
        (Source::Approximate, "Drums")
    );
}

proptest! {
    #![proptest_config(quick())]

    #[test]
    fn text_stays_within_its_limit_and_a_larger_dose_extends_a_smaller(text in "[ab1é水 \n]{0,200}") {
        let mut smaller = String::new();
        for tokens in 1..52 {
            let left = shown(&text, &trim(Trim::Tokens(tokens))).unwrap_or(text.clone());
            let left = left.replace("[removed]", "");
            prop_assert!(left.chars().count() as u64 <= tokens * 4);
            prop_assert!(left.starts_with(&smaller) && text.starts_with(&left));
            smaller = left;
        }
    }

    #[test]
    fn json_keeps_as_many_first_items_as_fit(items in prop::collection::vec("[aé\",\\]]{0,9}", 2..20), tokens in 10..40usize) {
        let text = |count: usize| json!({"hits": items[..count], "n": 1}).to_string();
        let fitting = (1..=items.len()).map(text).rfind(|text| text.chars().count() <= tokens * 4);
        let whole = text(items.len());
        let left = shown(&whole, &trim(Trim::Tokens(tokens as u64))).unwrap_or(whole);
        prop_assert_eq!(Some(left), fitting);
    }
}
