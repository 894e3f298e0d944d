//! TREC runs, however they are saved.

use serde_json::json;

use super::score;
use crate::harness::{Project, assert_has, assert_near};

const COMPARE: &str = "compare a.run b.run --qrels qrels --out out --full";

/// Seeded queries as scores and grades, with what pytrec_eval 0.5 gives for recall@3, nDCG@3 and
/// the reciprocal rank, and for nDCG@3 once each grade g over 0 is replaced by 2^g - 1.
#[rustfmt::skip]
const GOLDEN: [(&str, &str, [f64; 4]); 8] = [
    ("D9=0.25 d10=0 d11=-1.5 D1=1 D0=0 D8=0 d6=0.25", "d10=2 D0=1 D9=2 d6=0 d7=1 D5=-1", [0.25, 0.2658259826, 0.3333333333, 0.2781491965]),
    ("d3=1", "D0=-1", [0.0, 0.0, 0.0, 0.0]),
    ("D9=0", "D9=3 D0=1", [0.5, 0.8262346571, 1.0, 0.9173194127]),
    ("D2=0.25 D9=-0 d7=2 d11=-0", "d3=-1 D8=2 d11=-1 d4=1 d7=2", [0.3333333333, 0.5316519653, 1.0, 0.5562983931]),
    ("D9=2 d3=-0", "D1=-1 d4=-1 D5=1 d3=3 d10=-1", [0.5, 0.5212960286, 0.5, 0.578764111]),
    ("D8=-1.5 d3=-1.5 d6=-1.5 d7=-1.5 D1=1 d10=0", "d6=3 D1=2 D0=-1", [0.5, 0.469278726, 1.0, 0.3373519727]),
    ("d6=-0 d4=2 d11=-1.5 d7=-0 d10=-0 D8=0.25", "d7=1", [1.0, 0.5, 0.3333333333, 0.5]),
    ("D5=-0 D8=-1.5 D9=0", "D9=2", [1.0, 1.0, 1.0, 1.0]),
];

fn project(baseline: &str, candidate: &str, qrels: &str) -> Project {
    let project = Project::empty();
    project.write("a.run", baseline);
    project.write("b.run", candidate);
    project.write("qrels", qrels);
    project
}

#[test]
fn ties_and_negative_grades_score_as_in_pytrec_eval() {
    let (mut run, mut qrels) = (String::new(), String::new());
    for (query, (scores, grades, _)) in GOLDEN.iter().enumerate() {
        for pair in scores.split(' ') {
            run += &format!("{query} Q0 {} tag\n", pair.replace('=', " 1 "));
        }
        for pair in grades.split(' ') {
            qrels += &format!("{query} 0 {}\n", pair.replace('=', " "));
        }
    }
    let [linear, exponential] = ["linear", "exponential"].map(|gain| {
        let project = project(&run, &run, &qrels);
        (project.reenact(&format!("{COMPARE} --k 3 --gain {gain}"))).exits(0);
        project
    });
    for (query, (.., expected)) in GOLDEN.iter().enumerate() {
        let measures = [
            (&linear, "recall@3"),
            (&linear, "ndcg@3"),
            (&linear, "mrr"),
            (&exponential, "ndcg@3"),
        ];
        for ((project, name), expected) in measures.into_iter().zip(expected) {
            assert_near(
                &score(project, "candidate", &query.to_string(), name),
                *expected,
            );
        }
    }
}

#[test]
fn a_query_that_one_run_lacks_scores_0_there() {
    let project = project(
        "1 Q0 a 1 2 t\n2 Q0 a 1 2 t\nunjudged Q0 a 1 2 t\n",
        "\u{feff}# tuned\r\n2\tQ0\ta\t1\t2e-3\tt and more\r\n\r\n3 Q0 a 1 2 t",
        "query-id\tcorpus-id\tscore\n1\ta\t1\n2\ta\t1\n3\ta\t1\nunasked\ta\t1\n",
    );
    let summary = project
        .reenact(&format!("{COMPARE} --json"))
        .exits(0)
        .summary();
    assert_eq!(summary.metric("candidate", "mrr")["n"], 3);
    assert_eq!(score(&project, "candidate", "1", "mrr"), 0.0);
    assert_eq!(score(&project, "baseline", "3", "ndcg@10"), 0.0);
    let candidate = &summary["retrieval"]["arms"][1];
    assert_eq!(candidate["lost"], json!({"count": 1, "ids": ["1"]}));
    assert_eq!(candidate["rescued"], json!({"count": 1, "ids": ["3"]}));
    let notes = summary["notes"].to_string();
    assert_has(&notes, "candidate's run lacks, which score 0 there: 1.");
    assert_has(&notes, "neither run has, which are left out: 1.");
    assert_has(&notes, "no judgments, which are left out: 1.");
}

#[test]
fn a_bad_line_is_refused_with_its_place() {
    let (run, qrels) = ("1 Q0 a 1 2 t\n", "1 0 a 1\n");
    let cases = [
        (
            "1 Q0 a 1 2 t\n2 Q0 a 1 2 t\n1 Q0 a 2 1 t",
            qrels,
            "b.run:3: line 1 has the same document",
        ),
        (
            qrels,
            qrels,
            "b.run:1: a run has 6 columns, and this line has 4",
        ),
        ("1 Q0 my file 1 2 t", qrels, "b.run:1: the rank"),
        (
            "1 Q0 a 1 2 t\r1 Q0 b 2 1 t\r",
            qrels,
            "b.run:1: the lines end in CR",
        ),
        (
            "1 Q0 a 1 2 t1 Q0 b 2 1 t",
            qrels,
            "b.run:1: the line holds a second",
        ),
        ("1 Q0 a 1 NaN t", qrels, "b.run:1: the score"),
        ("1 Q0 a 1 0,5 t", qrels, "b.run:1: the score"),
        (
            "q1 Q0 a 1 2 t",
            qrels,
            "b.run: none of its queries is in qrels",
        ),
        ("\n", qrels, "b.run: the file is empty"),
        (r#"{"id":"1"}"#, qrels, "b.run:1: this is JSON"),
        (
            run,
            run,
            "qrels:1: judgments have 4 columns, and this line has 6",
        ),
        (run, "1 0 a 0.5", "qrels:1: the grade"),
        (run, "1 0 a 1\n1 0 a 1\n1 0 a 0", "qrels:3: an earlier line"),
    ];
    for (candidate, qrels, words) in cases {
        let project = project(run, candidate, qrels);
        project.reenact(COMPARE).exits(2).says(words);
        assert!(!project.path("out").exists());
    }
}
