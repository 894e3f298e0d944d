//! The names of the retrieval scores.

use reenact_records::{InstrumentSpec, Source};

#[test]
fn a_retrieval_score_is_known_at_any_k() {
    let kinds = |name| {
        let source = InstrumentSpec::named(name, None).source;
        (
            matches!(
                source,
                Source::Ranking | Source::Citations | Source::Abstention
            ),
            source == Source::Ranking,
        )
    };
    for name in [
        "recall@1",
        "ndcg@1000",
        "hit@10",
        "mrr",
        "context_precision",
    ] {
        assert_eq!(kinds(name), (true, true), "{name}");
    }
    for name in ["citation_correctness", "abstention"] {
        assert_eq!(kinds(name), (true, false), "{name}");
    }
    for name in ["recall", "recall@", "ndcg@k", "pass@1"] {
        assert_eq!(kinds(name), (false, false), "{name}");
    }
}
