//! Drift between two periods, on made-up questions.

use fastrand::Rng;
use reenact_stats::Rate;
use reenact_topics::{Conversation, Drift, drift};

use crate::groups::question;

pub fn compare(periods: &[Vec<(String, bool)>; 2]) -> Drift {
    let [earlier, later] = periods.each_ref().map(|period| {
        Vec::from_iter(period.iter().map(|(question, flagged)| Conversation {
            question,
            flags: Rate {
                hits: u64::from(*flagged),
                total: 1,
            },
        }))
    });
    drift(&earlier, &later).unwrap()
}

/// A period in which refunds have this share, with the flag rates of refunds and of the rest.
fn period(share: f64, rates: [f64; 2], rng: &mut Rng) -> Vec<(String, bool)> {
    let mut event = |_| {
        let topic = if rng.f64() < share {
            0
        } else {
            rng.usize(1..6)
        };
        (question(topic, rng), rng.f64() < rates[topic.min(1)])
    };
    (0..1500).map(&mut event).collect()
}

#[test]
fn a_hard_topic_that_grew_explains_the_rise() {
    let rng = &mut Rng::with_seed(1);
    let found = compare(&[period(0.1, [0.5, 0.03], rng), period(0.4, [0.5, 0.03], rng)]);
    assert_eq!(
        found.changed[0].description,
        "questions that mention \"refunds\""
    );
    let explained = found.explained.unwrap();
    let (low, high) = explained.interval;
    assert!(
        low < 0.141 && 0.141 < high && high - low < 0.06,
        "{explained:?}"
    );
}

#[test]
fn worse_answers_on_a_topic_that_grew_are_not_put_down_to_the_mix() {
    let rng = &mut Rng::with_seed(2);
    let found = compare(&[
        period(0.1, [0.03, 0.03], rng),
        period(0.4, [0.5, 0.03], rng),
    ]);
    let explained = found.explained.unwrap();
    assert!(
        explained.change > 0.15 && explained.mix.abs() < 0.02,
        "{explained:?}"
    );
    assert!(explained.new_topics.abs() < 0.01, "{explained:?}");
}

#[test]
fn a_topic_that_was_never_asked_before_is_counted_apart() {
    let rng = &mut Rng::with_seed(3);
    let found = compare(&[period(0.0, [0.5, 0.03], rng), period(0.3, [0.5, 0.03], rng)]);
    let explained = found.explained.unwrap();
    assert!((explained.new_topics - 0.141).abs() < 0.03, "{explained:?}");
    assert!(explained.mix.abs() < 0.01, "{explained:?}");
}

#[test]
fn the_same_questions_with_worse_answers_are_not_drift() {
    let runs = (0..40).map(|seed| {
        let rng = &mut Rng::with_seed(seed);
        compare(&[period(0.2, [0.03, 0.03], rng), period(0.2, [0.2, 0.2], rng)])
    });
    let same = Vec::from_iter(runs.filter(|found| found.p >= 0.05));
    assert!(same.len() >= 35, "{} of 40", same.len());
    assert!(
        same.iter()
            .all(|found| found.changed.is_empty() && found.explained.is_none())
    );
}

#[test]
fn a_topic_that_shrank_is_named_in_place_of_all_the_others() {
    let rng = &mut Rng::with_seed(4);
    let found = compare(&[period(0.4, [0.5, 0.03], rng), period(0.1, [0.5, 0.03], rng)]);
    let named = Vec::from_iter(found.changed.iter().map(|topic| &topic.description));
    assert_eq!(named, ["questions that mention \"refunds\""]);
    assert!(found.changed[0].shares[0] > found.changed[0].shares[1]);
}
