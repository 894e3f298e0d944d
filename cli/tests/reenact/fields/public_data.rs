//! GPT-3.5's and GPT-4's real answers of March and June 2023, from LLMDrift (Apache-2.0).

use serde_json::{Value, json};

use super::compare;

const CASES: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/../../shared/data/swaps/llmdrift/cases.jsonl"
);
const SETTINGS: &str = r"fields.pattern = '(?i)\[(yes|no)\]|\\boxed\{(\d+)\}|\b(yes|no)\W*$'";

#[test]
#[ignore = "needs ../shared"]
fn the_verdicts_on_llmdrift_agree_with_its_labels() {
    let cases = std::fs::read_to_string(CASES).unwrap();
    let cases = Vec::from_iter(
        cases
            .lines()
            .map(|line| serde_json::from_str::<Value>(line).unwrap()),
    );
    for (march, june, verdict) in [
        ("gpt-4-0314", "gpt-4-0613", "worse"),
        ("gpt-3.5-turbo-0301", "gpt-3.5-turbo-0613", "better"),
    ] {
        let [baseline, candidate] = [march, june].map(|model| {
            Vec::from_iter(cases.iter().map(|case| {
                json!({"id": case["id"], "expected": case["expected"], "messages": [
                    {"role": "user", "content": case["question"]},
                    {"role": "assistant", "content": case["answers"][model]["text"]},
                ]})
            }))
        });
        let (_, summary) = compare(&baseline, &candidate, SETTINGS);
        assert_eq!(summary.arm("candidate")["verdict"], verdict);
        for (arm, model) in [("baseline", march), ("candidate", june)] {
            let labelled = cases
                .iter()
                .filter(|case| case["answers"][model]["correct"] == true);
            assert_eq!(
                summary.arm(arm)["fields"]["label"]["right"],
                labelled.count(),
                "{model}"
            );
        }
        if verdict == "worse" {
            // June's GPT-4 mostly gives the bare label, so the default scores it too.
            for summary in [summary, compare(&baseline, &candidate, "").1] {
                let commonest = &summary.arm("candidate")["confusions"][0];
                assert_eq!([&commonest["wanted"], &commonest["given"]], ["Yes", "No"]);
                assert_eq!(commonest["count"], 488);
            }
        }
    }
}
