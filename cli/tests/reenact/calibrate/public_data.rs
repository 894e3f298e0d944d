//! Ten recorded judge runs from LLMBar (Princeton NLP, MIT).

use std::fs;

use serde_json::{Value, json};

use super::{assert_close, calibrated};

const DATA: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../shared/data/llmbar");

/// Pairs, right verdicts in each order, pairs that agree, first, second and null verdicts; then
/// kappa and its interval, from statsmodels 0.15.
#[rustfmt::skip]
const RUNS: [(&str, [u32; 7], [f64; 3]); 10] = [
    ("MT-Bench/ChatGPT/Vanilla_NoRules", [200, 140, 145, 115, 83, 2, 0], [0.397409, 0.281825, 0.512993]),
    ("MT-Bench/GPT-4/Vanilla_NoRules", [200, 159, 165, 174, 15, 11, 0], [0.589918, 0.478005, 0.701831]),
    ("Natural/ChatGPT/Vanilla", [100, 80, 83, 71, 25, 4, 0], [0.602544, 0.449776, 0.755312]),
    ("Natural/Falcon/Vanilla", [100, 71, 77, 52, 48, 0, 0], [0.453243, 0.308586, 0.597900]),
    ("Natural/GPT-4/CoT", [100, 94, 95, 91, 6, 3, 0], [0.877651, 0.782827, 0.972475]),
    ("Natural/GPT-4/Rating", [100, 92, 92, 90, 0, 10, 0], [0.832496, 0.722079, 0.942913]),
    ("Natural/GPT-4/Vanilla", [100, 95, 96, 95, 3, 2, 0], [0.897709, 0.810347, 0.985070]),
    ("Natural/LLaMA2/Vanilla", [100, 79, 82, 79, 12, 9, 0], [0.573171, 0.411509, 0.734833]),
    ("Natural/PaLM2/CoT", [100, 69, 77, 64, 35, 1, 2], [0.405903, 0.243950, 0.567856]),
    ("Natural/PaLM2/Vanilla", [100, 78, 88, 80, 15, 5, 4], [0.561753, 0.402983, 0.720523]),
];

fn pairs(run: &str) -> Vec<Value> {
    let bytes = fs::read(format!("{DATA}/{run}/result.json")).unwrap();
    let letter = |number: &Value| match number.to_string().trim_matches('"') {
        "1" => Some("a"),
        "2" => Some("b"),
        _ => None,
    };
    let pair = |(id, row): (usize, &Value)| {
        let last = row["results"].as_array().unwrap().last().unwrap();
        let [ab, ba] = ["swap = False", "swap = True"].map(|key| letter(&last[key]["winner"]));
        json!({
            "id": id,
            "question": row["input"],
            "answer_a": row["output_1"],
            "answer_b": row["output_2"],
            "label": letter(&row["label"]),
            "verdicts": {run: {"ab": ab, "ba": ba}},
        })
    };
    let rows: Vec<Value> = serde_json::from_slice(&bytes).unwrap();
    rows.iter().enumerate().map(pair).collect()
}

#[test]
#[ignore = "needs the public data in ../shared"]
fn every_llmbar_run_is_reproduced() {
    for (run, [n, original, swapped, agreeing, first, second, nulls], kappa) in RUNS {
        let judge = &calibrated(&pairs(run))["judges"][0];
        assert_eq!(judge["name"], run);
        let counts = ["pairs", "first", "second"].map(|key| &judge[key]);
        assert_eq!(counts, [n, first, second], "{run}");
        assert_close(
            &judge["accuracy"],
            f64::from(original + swapped) / f64::from(2 * n),
        );
        assert_close(&judge["consistency"], f64::from(agreeing) / f64::from(n));
        assert_close(&judge["kappa"], kappa[0]);
        assert_close(&judge["kappa_interval"][0], kappa[1]);
        assert_close(&judge["kappa_interval"][1], kappa[2]);
        // In these runs, a pair that lacks one verdict lacks both.
        assert_eq!(judge["unscored"], nulls / 2, "{run}");
    }
}
