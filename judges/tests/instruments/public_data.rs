use reenact_judges::{FactSet, Reader, plant_errors};
use serde_json::Value;

use crate::{facts_of, listed, stated};

const CONVERSATIONS: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/../../shared/data/tau-bench/gpt-4o-airline.trials-0-1.json"
);

#[test]
#[ignore = "needs the public data in ../shared"]
fn real_answers_keep_their_facts_through_spans_and_lose_them_when_corrupted() {
    let conversations: Vec<Value> =
        serde_json::from_slice(&std::fs::read(CONVERSATIONS).unwrap()).unwrap();
    let messages = conversations
        .iter()
        .flat_map(|conversation| conversation["traj"].as_array().unwrap());
    let answers = messages
        .filter(|message| message["role"] == "assistant")
        .filter_map(|message| message["content"].as_str());
    let reader = Reader::default();
    let mut with_facts = 0;
    for answer in answers {
        let facts = facts_of(answer);
        assert_eq!(stated(&facts, answer), facts.facts().len(), "{answer}");
        assert_eq!(
            listed(&FactSet::new(&reader, &facts.spans(), answer, "")),
            listed(&facts),
            "{answer}"
        );
        if !facts.is_empty() {
            let planted = plant_errors(&reader, answer, &facts, 7).unwrap();
            assert_eq!(stated(&facts, &planted), 0, "{answer}\n{planted}");
            with_facts += 1;
        }
    }
    assert!(with_facts > 300, "{with_facts}");
}
