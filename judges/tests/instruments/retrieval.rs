//! Rankings and citations.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use reenact_events::{Grades, Retrieved};
use reenact_judges::retrieval::{Gain, Sources, score_ranking};

fn results(ids: impl IntoIterator<Item = impl ToString>) -> Vec<Retrieved> {
    let result = |id| Retrieved {
        id,
        ..Retrieved::default()
    };
    ids.into_iter().map(|id| result(id.to_string())).collect()
}

#[test]
fn a_repeated_document_takes_a_rank_and_earns_nothing() {
    let grades = Grades::from([("a".into(), 1.0), ("b".into(), 1.0)]);
    let ranking = score_ranking(&results(["a", "a", "b"]), &grades, 2, Gain::Linear);
    assert_eq!((ranking.recall, ranking.precision), (0.5, 0.5));
    assert!((ranking.ndcg - 1.0 / (1.0 + 1.0 / 3f64.log2())).abs() < 1e-12);
}

#[test]
fn brackets_cite_by_id_or_by_rank() {
    let retrieved = results(["faq#2", "Price list, 2026", "kb: 9"]);
    let grades = Grades::from([("faq#2".into(), 1.0), ("manual".into(), 2.0)]);
    let sources = Sources::new(&retrieved, Some(&grades));
    let cases = [
        ("So [faq#2], and again [1] [^1].", [1, 0, 0]),
        ("[Price list, 2026] [kb: 9]", [2, 0, 2]),
        ("[Source: faq#2; manual]", [2, 1, 0]),
        ("[1-3][4] [0] [doc-77]", [6, 3, 2]),
        ("[[faq#2]](https://example.com)", [1, 0, 0]),
        (
            "[sic] [x] [] [page 4 of it] [B-7](https://example.com) [",
            [0, 0, 0],
        ),
    ];
    for (answer, expected) in cases {
        let scores = sources.in_brackets(answer);
        assert_eq!(
            [scores.total, scores.not_retrieved, scores.not_relevant],
            expected,
            "{answer}"
        );
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn scores_are_shares_and_the_ideal_order_scores_1(
        ids in prop::collection::vec(0..12usize, 0..20),
        grades in prop::collection::vec(prop_oneof![-2.0..4.0f64, Just(5000.0)], 1..10),
        k in 1..15usize,
    ) {
        let mut ideal: Vec<usize> = (0..grades.len()).collect();
        ideal.sort_by(|a, b| grades[*b].total_cmp(&grades[*a]));
        let best = f64::from(grades[ideal[0]] > 0.0);
        let grades: Grades = (0..).map(|id: usize| id.to_string()).zip(grades).collect();
        for gain in [Gain::Linear, Gain::Exponential] {
            let scores = score_ranking(&results(&ids), &grades, k, gain);
            for score in [scores.recall, scores.ndcg, scores.reciprocal_rank, scores.precision] {
                prop_assert!(score.is_sign_positive() && score <= 1.0);
            }
            prop_assert_eq!(scores.is_hit, scores.reciprocal_rank >= 1.0 / k as f64);
            prop_assert_eq!(score_ranking(&results(&ideal), &grades, k, gain).ndcg, best);
        }
    }
}
