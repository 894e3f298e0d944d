//! Pairs files. The intervals are statsmodels 0.15's.

use serde_json::{Value, json};

use super::{assert_close, calibrated, column, pairs};
use crate::harness::{Project, assert_has};

#[test]
fn a_null_is_wrong_and_two_are_consistent() {
    let result = calibrated(&pairs(&[
        (30, "a", "aa"),
        (3, "a", "ab"),
        (1, "b", "ba"),
        (1, "a", "a-"),
        (2, "b", "--"),
        (3, "b", "tt"),
        (10, "-", "bb"),
    ]));
    let judge = &result["judges"][0];
    let counts = ["pairs", "labelled", "first", "second", "unscored"].map(|key| &judge[key]);
    assert_eq!(counts, [50, 40, 3, 1, 3]);
    assert_close(&judge["accuracy"], 32.5 / 40.0);
    assert_close(&judge["accuracy_interval"][0], 0.666_381_720);
    assert_close(&judge["accuracy_interval"][1], 0.903_854_780);
    assert_close(&judge["consistency"], 0.9);
    assert_has(
        result["notes"][0].as_str().unwrap(),
        "j0 left 3 of 50 pairs unscored",
    );
    for unknown in [
        "stability",
        "length",
        "own_family",
        "sensitivity",
        "usd_per_thousand",
    ] {
        assert_eq!(judge.get(unknown), Some(&Value::Null), "{unknown}");
    }
}

#[test]
fn kappa_has_a_class_for_ties_and_one_for_nulls() {
    let table = [
        ("aa", [20, 5, 1]),
        ("bb", [4, 15, 2]),
        ("tt", [2, 1, 6]),
        ("--", [1, 2, 1]),
    ];
    let cells = table.into_iter().flat_map(|(said, counts)| {
        let labelled = counts.into_iter().zip(["a", "b", "t"]);
        labelled.map(move |(count, label)| (count, label, said))
    });
    let judge = &calibrated(&pairs(&cells.collect::<Vec<_>>()))["judges"][0];
    assert_close(&judge["kappa"], 0.509_677_419);
    assert_close(&judge["kappa_interval"][0], 0.333_976_280);
    assert_close(&judge["kappa_interval"][1], 0.685_378_558);
}

#[test]
fn kappa_claims_no_certainty_where_its_formula_has_no_width() {
    let result = calibrated(&pairs(&[(3, "a", "aa ab"), (2, "b", "bb ab")]));
    assert_eq!(column(&result, "kappa"), json!([1.0, 0.0]));
    assert_eq!(column(&result, "kappa_interval"), json!([null, null]));
    assert_eq!(
        calibrated(&pairs(&[(3, "a", "aa")]))["judges"][0]["kappa"],
        Value::Null
    );
}

#[test]
fn a_liking_for_length_or_kin_is_told_from_mere_noise() {
    // A is longer, and by j0's family. j0 errs only where A is wrong; j1 errs as often either way.
    let mut rows = pairs(&[
        (15, "a", "aa aa"),
        (15, "a", "aa bb"),
        (10, "b", "bb bb"),
        (10, "b", "aa aa"),
    ]);
    for pair in &mut rows {
        pair["answer_a"] = "A much longer answer.".into();
        (pair["model_a"], pair["model_b"]) = ("j0-mini".into(), "gpt-4o".into());
    }
    let result = calibrated(&rows);
    let (biased, noisy) = (&result["judges"][0], &result["judges"][1]);
    assert_close(&biased["length"]["wins"]["value"], 0.8);
    for (key, expected) in [
        ("value", 0.5),
        ("low", 0.269_421_207),
        ("high", 0.700_701_992),
    ] {
        assert_close(&biased["length"]["beyond_labels"][key], expected);
    }
    assert_eq!(biased["own_family"], biased["length"]);
    assert_close(&noisy["length"]["beyond_labels"]["value"], 0.0);
    assert_eq!(noisy["own_family"], Value::Null);
    assert_eq!(result["notes"].as_array().unwrap().len(), 2);
    assert_has(
        result["notes"][1].as_str().unwrap(),
        "j0 favours its own family's answer",
    );
}

#[test]
fn a_file_as_people_save_it_reads_like_a_clean_one() {
    let clean = r#"{"id":"1","question":"q","answer_a":"7","answer_b":"né","label":"a","verdicts":{"j":{"ab":"a","ba":"tie"}}}
{"id":"2","question":"q","answer_a":"x","answer_b":"y","verdicts":{"j":{"ab":"b","ba":null}}}"#;
    let saved = r#"{"id":1,"Question":"q","answer_A":7,"answer_b":"né","Label":" A ","verdicts":{"j":{"AB":"A","ba":"TIE"},"k":null},"note":[]}

{"id":2,"question":"q","evidence":null,"answer_a":"x","answer_b":"y","label":"","verdicts":{"j":{"ab":"B"}}}
"#;
    let saved = format!("\u{feff}{}", saved.replace('\n', "\r\n"));
    let utf16: Vec<u8> = saved.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let [clean, saved, utf16] = [clean.as_bytes(), saved.as_bytes(), &utf16].map(|bytes| {
        let project = Project::empty();
        project.write("p.jsonl", bytes);
        project.reenact("calibrate p.jsonl --json").exits(0).json()
    });
    assert_close(&clean["judges"][0]["accuracy"], 0.5);
    assert_eq!([&saved, &utf16], [&clean; 2]);
}

#[test]
fn a_bad_line_is_named_with_its_fix() {
    let good = r#""question":"q","answer_a":"x","answer_b":"y""#;
    for (line, words) in [
        (
            r#"{"question":"q","answer_a":"x"}"#,
            "`answer_b` is missing",
        ),
        (
            r#"{GOOD,"label":1}"#,
            r#"`label` is `1`; write "a", "b", "tie" or null"#,
        ),
        (
            r#"{GOOD,"verdicts":{"j":{"ab":"first"}}}"#,
            "judge `j`: `ab` is `first`; write",
        ),
        (r#"{GOOD,"verdicts":{"j":"a"}}"#, "write `verdicts` as"),
        (
            r#"{GOOD,"verdicts":{"j":{"winner":"a"}}}"#,
            "write `verdicts` as",
        ),
        (
            r#"{GOOD,"verdicts":{"j":{"ab":"a","b_a":"a"}}}"#,
            "write `verdicts` as",
        ),
        (r#"{GOOD,"evidence":["a"]}"#, "`evidence` is not text"),
        (r#"{GOOD,"id":"p"}"#, "line 1 has the same `id`"),
        ("[{GOOD}]", "this is a JSON array"),
        ("{GOOD", "this is not a JSON object"),
    ] {
        let project = Project::empty();
        let text = format!("{{GOOD,\"id\":\"p\"}}\n\n{line}\n");
        project.write("p.jsonl", text.replace("GOOD", good));
        let output = project.reenact("calibrate p.jsonl").exits(2);
        output.says(&format!("p.jsonl:3: {words}"));
    }
}

#[test]
fn nothing_to_measure_is_refused() {
    let project = Project::empty();
    project.write("empty.jsonl", "\n");
    project.write_lines("bare.jsonl", &pairs(&[(1, "a", "")]));
    project.write_lines("crowd.jsonl", &pairs(&[(1, "a", &"aa ".repeat(51))]));
    let mut half = pairs(&[(1, "a", "")]);
    half[0]["verdicts"] = json!({"j": {"ab": "a"}});
    project.write_lines("half.jsonl", &half);
    for (input, words) in [
        (
            "half.jsonl",
            "no `ba` verdict on any line, and both orders are needed",
        ),
        ("empty.jsonl", "has no pairs"),
        ("bare.jsonl", r#"a .toml study with pairs = "bare.jsonl""#),
        ("crowd.jsonl", "over 50 judges"),
        ("missing.jsonl", "cannot read missing.jsonl"),
        (".", "is not a run folder"),
    ] {
        project
            .reenact(&format!("calibrate {input}"))
            .exits(2)
            .says(words);
    }
}
