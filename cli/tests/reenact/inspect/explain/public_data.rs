//! Harm planted in Banking77's real questions (PolyAI, CC BY 4.0), whose intents no log holds.

use fastrand::Rng;

use super::{compare, explained, numbers, question};

const QUESTIONS: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/../../shared/data/swaps/banking77/test.csv"
);
/// The data set has this many questions of each intent.
const TOPIC: usize = 40;

/// The groups named among 1,000 questions, whose first are one intent. Each log gets one answer
/// in twenty wrong, and the candidate also these shares of the intent's and of the rest.
fn groups(seed: u64, harm: [f64; 2]) -> Vec<Vec<usize>> {
    let mut reader = csv::Reader::from_path(QUESTIONS).unwrap();
    let mut all: Vec<(String, String)> = reader.deserialize().map(Result::unwrap).collect();
    let mut rng = Rng::with_seed(seed);
    rng.shuffle(&mut all);
    let intent = all[0].1.clone();
    all.sort_by_key(|(_, other)| *other != intent);
    let [baseline, candidate] = [[0.0; 2], harm].map(|harm| {
        let events = all[..1000].iter().enumerate().map(|(n, (text, _))| {
            question(
                n,
                text,
                rng.u8(..20) > 0 && rng.f64() >= harm[usize::from(n >= TOPIC)],
            )
        });
        Vec::from_iter(events)
    });
    let (project, summary) = compare(&baseline, &candidate);
    let arm = explained(&project, "");
    assert_eq!(
        summary["arms"][1]["paired"]["broke"],
        numbers(&arm["broke"]).len()
    );
    let groups = arm["groups"].as_array().unwrap().iter();
    groups.map(|group| numbers(&group["events"])).collect()
}

#[test]
#[ignore = "needs the public data in ../shared"]
fn harm_in_one_intent_is_named() {
    let is_the_intent =
        |group: &Vec<usize>| 2 * group.partition_point(|&n| n < TOPIC) > group.len();
    let found = (0..4)
        .filter(|&seed| groups(seed, [0.8, 0.0]).iter().any(is_the_intent))
        .count();
    println!("The intent was named in {found} of 4 runs.");
    assert!(found >= 3);
}

#[test]
#[ignore = "needs the public data in ../shared"]
fn even_harm_is_not_named() {
    let named = (0..4)
        .filter(|&seed| !groups(seed, [0.1, 0.1]).is_empty())
        .count();
    println!("A group was named in {named} of 4 runs.");
    assert!(named <= 1);
}
