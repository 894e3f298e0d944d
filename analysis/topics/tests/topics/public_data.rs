//! Harm and drift planted in Banking77's real questions, whose intents the search never sees.

use fastrand::Rng;
use reenact_topics::{Group, Score, text_candidates, worse_groups};

use crate::drift::compare;

/// Each question with its intent.
fn banking77() -> Vec<(String, String)> {
    let folder = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../../../shared/data/swaps/banking77"
    );
    let mut reader = csv::Reader::from_path(format!("{folder}/test.csv")).unwrap();
    reader.deserialize().map(Result::unwrap).collect()
}

/// Searches 1,000 questions, whose first 40 are one intent. One answer in twenty breaks by chance,
/// and as many mend. On top of that, these shares break in the intent and in the rest.
fn search(all: &[(String, String)], harm: [f64; 2], seed: u64) -> Vec<Group> {
    let mut rng = Rng::with_seed(seed);
    let mut all = Vec::from_iter(all);
    rng.shuffle(&mut all);
    let intent = &all[0].1;
    all.sort_by_key(|(_, other)| other != intent);
    let questions = Vec::from_iter(all[..1000].iter().map(|(text, _)| text.as_str()));
    let scores = Vec::from_iter((0..1000).map(|conversation| Score {
        conversation,
        difference: match (
            rng.f64() < harm[usize::from(conversation >= 40)],
            rng.u8(..20),
        ) {
            (true, _) | (_, 0) => -1.0,
            (_, 1) => 1.0,
            _ => 0.0,
        },
    }));
    worse_groups(
        &questions,
        &scores,
        &text_candidates(&questions, seed),
        seed,
    )
}

fn is_mostly_the_intent(group: &Group) -> bool {
    2 * group.members.partition_point(|&member| member < 40) > group.members.len()
}

#[test]
#[ignore = "needs ../shared"]
fn harm_in_one_intent_is_found() {
    let all = banking77();
    for (harm, fewest) in [(0.6, 170), (0.4, 100)] {
        let runs = (1000..1200).map(|seed| search(&all, [harm, 0.0], seed));
        let found = runs
            .filter(|groups| groups.iter().any(is_mostly_the_intent))
            .count();
        println!("With {harm} of the intent broken, it was found in {found} of 200 runs.");
        assert!(found >= fewest);
    }
}

#[test]
#[ignore = "needs ../shared"]
fn even_harm_seldom_names_a_group() {
    let all = banking77();
    let named = (1000..1500)
        .filter(|&seed| !search(&all, [0.1, 0.1], seed).is_empty())
        .count();
    println!("With even harm, a group was named in {named} of 500 runs.");
    assert!(named <= 30);
}

/// Two periods of 1,000 questions. Four intents are flagged half the time and the rest seldom,
/// and the later period takes `later` of their 160 questions, where the earlier takes 40.
fn periods(all: &[(String, String)], later: usize, seed: u64) -> [Vec<(String, bool)>; 2] {
    let mut rng = Rng::with_seed(seed);
    let mut intents = Vec::from_iter(all.iter().step_by(40).map(|(_, intent)| intent));
    rng.shuffle(&mut intents);
    let (mut hard, mut easy): (Vec<_>, Vec<_>) = all
        .iter()
        .partition(|(_, intent)| intents[..4].contains(&intent));
    rng.shuffle(&mut hard);
    rng.shuffle(&mut easy);
    [40, later].map(|count| {
        let hard = hard.drain(..count).map(|(text, _)| (text, 0.5));
        let both = hard.chain(easy.drain(..1000 - count).map(|(text, _)| (text, 0.03)));
        both.map(|(text, rate)| (text.clone(), rng.f64() < rate))
            .collect()
    })
}

#[test]
#[ignore = "needs ../shared"]
fn drift_is_found_and_its_share_is_not_overstated() {
    let all = banking77();
    let runs = |later| {
        (0..100)
            .map(|seed| compare(&periods(&all, later, seed)))
            .collect::<Vec<_>>()
    };
    let false_alarms = runs(40).iter().filter(|drift| drift.p < 0.05).count();
    let found = Vec::from_iter(runs(120).into_iter().filter_map(|drift| drift.explained));
    let planted = 0.08 * 0.47;
    let parts = found
        .iter()
        .map(|explained| explained.mix + explained.new_topics);
    let recovered = parts.sum::<f64>() / found.len() as f64 / planted;
    println!(
        "Of 100 runs each, {false_alarms} found drift that was not there, and {} found planted drift. \
         They put {recovered:.2} of its effect down to the questions.",
        found.len()
    );
    assert!(false_alarms <= 9 && found.len() >= 30);
    assert!((0.2..1.0).contains(&recovered));
}
