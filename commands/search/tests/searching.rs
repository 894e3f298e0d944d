//! Seeded simulations of the searches' rules, with answers that are right or wrong by chance.
#![cfg(test)]

use fastrand::Rng;
use reenact_search::bisect::confirm::Confirmation;
use reenact_search::bisect::edits::Edits;
use reenact_search::bisect::screen::{Replay, mixtures, suspects};
use reenact_search::bisect::screening_share;
use reenact_search::paired::Difference;
use reenact_search::repair::rules::{Gain, is_confirmed, rank};

const REPLAYS: usize = 600;

fn draw(rng: &mut Rng, chance: f64) -> f64 {
    f64::from(u8::from(rng.f64() < chance))
}

/// An answer is right 85% of the time, and each cause that it has takes 30 points off that.
fn bisect(seed: u64, edits: usize, events: usize, causes: &[&[usize]]) -> Vec<Vec<usize>> {
    let rng = &mut Rng::with_seed(seed);
    let mut score = |made: &[usize]| {
        let present = causes
            .iter()
            .filter(|cause| cause.iter().all(|edit| made.contains(edit)));
        draw(rng, 0.85 - 0.3 * present.count() as f64)
    };
    let mixtures = mixtures(seed, edits, events, screening_share(REPLAYS), 1);
    let screened = mixtures
        .iter()
        .flat_map(|mixture| &mixture.events)
        .max()
        .unwrap()
        + 1;
    let (controls, mut replays) = (
        Vec::from_iter((0..screened).map(|_| score(&[]))),
        Vec::new(),
    );
    for mixture in &mixtures {
        for &event in &mixture.events {
            replays.push(Replay {
                event,
                edits: &mixture.edits,
                gain: score(&mixture.edits) - controls[event],
            });
        }
    }
    let confirmation = Confirmation::new(edits, &suspects(edits, &replays));
    let (events, repeats) = confirmation.size(events, REPLAYS - screening_share(REPLAYS), 1);
    let arms = [&confirmation.arms[..], &[Vec::new()]].concat();
    assert!(screened + replays.len() + arms.len() * events * repeats <= REPLAYS);
    let scores = Vec::from_iter(arms.iter().map(|arm| {
        Vec::from_iter(
            (0..events).map(|_| (0..repeats).map(|_| score(arm)).sum::<f64>() / repeats as f64),
        )
    }));
    let units = Vec::from_iter(0..events as u64);
    let conclusion = confirmation.conclude(&units, |made, event| {
        Some(scores[arms.iter().position(|arm| arm == made)?][event])
    });
    let mut named = Vec::from_iter(conclusion.causes.into_iter().map(|cause| cause.edits));
    named.sort();
    named
}

/// The share of runs that name exactly these causes.
fn exact(edits: usize, events: usize, causes: &[&[usize]]) -> f64 {
    // A run with hundreds of edits is slow.
    let runs = if edits > 12 { 40 } else { 200 };
    let named = Vec::from_iter((0..runs).map(|seed| bisect(seed, edits, events, causes)));
    let share = |is_counted: &dyn Fn(&&Vec<Vec<usize>>) -> bool| {
        named.iter().filter(is_counted).count() as f64 / runs as f64
    };
    let exact = share(&|named| *named == causes);
    let wrong = share(&|named| {
        named
            .concat()
            .iter()
            .any(|edit| !causes.concat().contains(edit))
    });
    println!(
        "{edits} edits, {events} events, {causes:?}: exact {exact}, a harmless edit named {wrong}"
    );
    assert!(wrong <= 0.05);
    exact
}

#[test]
fn one_harmful_edit_is_named_and_harmless_ones_are_not() {
    for events in [60, 400] {
        assert!(exact(12, events, &[&[4]]) >= 0.9);
        assert!(exact(12, events, &[]) >= 0.95);
    }
}

#[test]
fn harder_causes_are_found_less_often_and_seldom_wrongly() {
    assert!(exact(12, 400, &[&[2, 9]]) >= 0.2);
    assert!(exact(12, 400, &[&[2], &[9]]) >= 0.5);
    assert!(exact(200, 400, &[&[4]]) >= 0.5);
}

#[test]
fn useless_instructions_are_seldom_confirmed_however_often_they_are_tried() {
    let rng = &mut Rng::with_seed(1);
    let mut confirms = |number| {
        let unrepaired = Vec::from_iter((0..100).map(|_| draw(rng, 0.5)));
        let raced = (0..6).map(|_| {
            Vec::from_iter(unrepaired.iter().map(|own| Gain {
                gain: draw(rng, 0.5) - own,
                is_seen: false,
            }))
        });
        let has_winner = !rank(&Vec::from_iter(raced)).is_empty();
        let sealed = Difference::of((0..100).map(|unit| (unit, draw(rng, 0.5) - draw(rng, 0.5))));
        has_winner && is_confirmed(sealed.as_ref(), number)
    };
    let once = (0..1000).filter(|_| confirms(1)).count();
    let in_five = (0..1000).filter(|_| (1..=5).any(&mut confirms)).count();
    println!("of 1000: {once} in one try, {in_five} in five");
    assert!((1..=50).contains(&once) && in_five <= 50);
}

#[test]
fn all_the_edits_give_the_new_text_and_none_the_old() {
    let rng = &mut Rng::with_seed(2);
    let mut text = || {
        String::from_iter((0..rng.usize(..12)).map(|_| {
            format!(
                "Rule {} holds.{}",
                rng.u8(..9),
                [" ", "\n", "\n\n"][rng.usize(..3)]
            )
        }))
    };
    for _ in 0..500 {
        let (old, new) = (text(), text());
        let edits = Edits::between(&old, &new);
        assert_eq!(edits.apply(&[]), old);
        let all = edits.apply(&Vec::from_iter(0..edits.count()));
        assert!(
            all.split_whitespace().eq(new.split_whitespace()),
            "{old:?} {new:?} {all:?}"
        );
    }
}
