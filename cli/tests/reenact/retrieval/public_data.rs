//! The test files of trec_eval (NIST), against its own output for each query.

use std::fs;

use super::score;
use crate::harness::Project;

const DATA: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../shared/data/trec_eval");

fn read(name: &str) -> String {
    fs::read_to_string(format!("{DATA}/{name}")).unwrap()
}

/// Compares the whole run with the truncated one, and checks each arm against an output file.
fn agrees(qrels: &str, k: u32, outputs: &[(&str, &str)], measures: &[(String, String)]) {
    let project = Project::empty();
    for name in ["results.test", "results.trunc", qrels] {
        project.write(name, read(name));
    }
    let command =
        format!("compare results.test results.trunc --qrels {qrels} --out out --k {k} --json");
    let summary = project.reenact(&command).exits(0).summary();
    let mut checked = 0;
    for (arm, output) in outputs {
        for line in read(output).lines() {
            let columns: Vec<_> = line.split_whitespace().collect();
            let Some((_, ours)) = measures.iter().find(|measure| measure.0 == columns[0]) else {
                continue;
            };
            let value = match columns[1] {
                "all" => summary.metric(arm, ours)["mean"].clone(),
                query => score(&project, arm, query, ours),
            };
            assert_eq!(
                format!("{:.4}", value.as_f64().unwrap()),
                columns[2],
                "{arm} {line}"
            );
            checked += 1;
        }
    }
    assert_eq!(checked, 4 * outputs.len() * measures.len());
}

#[test]
#[ignore = "needs the public data in ../shared"]
fn binary_judgments_match_trec_eval() {
    for k in [5, 10, 30, 100, 1000] {
        let mut measures = vec![
            (format!("recall_{k}"), format!("recall@{k}")),
            (format!("ndcg_cut_{k}"), format!("ndcg@{k}")),
            ("recip_rank".into(), "mrr".into()),
        ];
        if k <= 10 {
            measures.push((format!("success_{k}"), format!("hit@{k}")));
            measures.push((format!("P_{k}"), "context_precision".into()));
        }
        let outputs = [("baseline", "out.test.aq"), ("candidate", "out.test.aqc")];
        agrees("qrels.test", k, &outputs, &measures);
    }
}

/// That output counts only grades from 2 as relevant, which leaves nDCG as it is.
#[test]
#[ignore = "needs the public data in ../shared"]
fn graded_judgments_match_trec_eval() {
    for k in [5, 10, 100, 1000] {
        let measures = [(format!("ndcg_cut_{k}"), format!("ndcg@{k}"))];
        agrees(
            "qrels.rel_level",
            k,
            &[("baseline", "out.test.aql")],
            &measures,
        );
    }
}
