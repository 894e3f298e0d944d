//! Seeded simulations of the searches' rules, with answers that are right or wrong by chance.
#![cfg(test)]

use fastrand::Rng;
use reenact_search::bisect::confirm::{Confirmation, is_harm_left};
use reenact_search::bisect::edits::Edits;
use reenact_search::bisect::screen::{Replay, mixtures, suspects};
use reenact_search::bisect::{ROUNDS, screening_share};
use reenact_search::paired::Difference;
use reenact_search::repair::rules::{Gain, is_confirmed, rank};

const REPLAYS: usize = 600;

fn draw(rng: &mut Rng, chance: f64) -> f64 {
    f64::from(u8::from(rng.f64() < chance))
}

/// An answer is right 85% of the time, and each cause that it has takes 30 points off that.
/// It gives the causes that are named, and whether one round was enough.
fn bisect(seed: u64, edits: usize, events: usize, causes: &[&[usize]]) -> (Vec<Vec<usize>>, bool) {
    let rng = &mut Rng::with_seed(seed);
    let mut score = |made: &[usize]| {
        let present = causes
            .iter()
            .filter(|cause| cause.iter().all(|edit| made.contains(edit)));
        draw(rng, 0.85 - 0.3 * present.count() as f64)
    };
    let (mut replays, mut first, mut named) = (Vec::new(), 0, Vec::new());
    for round in 0..ROUNDS.len() {
        let mixtures = mixtures(
            seed + 1000 * round as u64,
            edits,
            events,
            screening_share(REPLAYS),
            1,
        );
        let screened = mixtures
            .iter()
            .flat_map(|mixture| &mixture.events)
            .max()
            .unwrap()
            + 1;
        let (controls, earlier) = (
            Vec::from_iter((0..screened).map(|_| score(&[]))),
            replays.len(),
        );
        for mixture in &mixtures {
            replays.extend(mixture.events.iter().map(|&event| Replay {
                event: first + event,
                edits: mixture.edits.clone(),
                gain: score(&mixture.edits) - controls[event],
            }));
        }
        first += screened;
        let confirmation = Confirmation::new(edits, &suspects(edits, &replays));
        let (events, repeats) = confirmation.size(events, REPLAYS - screening_share(REPLAYS), 1);
        let arms = [&[Vec::new()], &confirmation.arms[..]].concat();
        assert!(screened + replays.len() - earlier + arms.len() * events * repeats <= REPLAYS);
        let scores = Vec::from_iter(arms.iter().map(|arm| {
            Vec::from_iter(
                (0..events).map(|_| (0..repeats).map(|_| score(arm)).sum::<f64>() / repeats as f64),
            )
        }));
        for (arm, own) in arms.iter().zip(&scores).skip(1) {
            replays.extend((0..events).map(|event| Replay {
                event: first + event,
                edits: arm.clone(),
                gain: own[event] - scores[0][event],
            }));
        }
        first += events;
        let units = Vec::from_iter(0..events as u64);
        let conclusion = confirmation.conclude(&units, |made, event| {
            Some(scores[arms.iter().position(|arm| arm == made)?][event])
        });
        named = Vec::from_iter(conclusion.causes.into_iter().map(|cause| cause.edits));
        named.sort();
        if !is_harm_left(conclusion.unexplained) {
            return (named, round == 0);
        }
    }
    (named, false)
}

/// The share of runs that name exactly these causes, and the share that do so in one round.
fn exact(edits: usize, events: usize, causes: &[&[usize]]) -> (f64, f64) {
    // A run with hundreds of edits is slow.
    let runs = if edits > 12 { 20 } else { 200 };
    let (mut exact, mut at_once, mut wrong) = (0, 0, 0);
    for seed in 0..runs {
        let (named, is_one_round) = bisect(seed, edits, events, causes);
        exact += u32::from(named == causes);
        at_once += u32::from(named == causes && is_one_round);
        wrong += u32::from(
            named
                .concat()
                .iter()
                .any(|edit| !causes.concat().contains(edit)),
        );
    }
    let [exact, at_once, wrong] =
        [exact, at_once, wrong].map(|count| f64::from(count) / runs as f64);
    println!(
        "{edits} edits, {events} events, {causes:?}: exact {exact}, in one round {at_once}, a harmless edit named {wrong}"
    );
    assert!(wrong <= 0.05);
    (exact, at_once)
}

#[test]
fn one_harmful_edit_is_named_in_one_round_and_harmless_ones_are_not() {
    for events in [60, 400] {
        assert!(exact(12, events, &[&[4]]).1 >= 0.9);
        assert!(exact(12, events, &[]).1 >= 0.95);
    }
}

#[test]
fn a_second_round_finds_harder_causes() {
    assert!(exact(12, 400, &[&[2, 9]]).0 >= 0.7);
    assert!(exact(12, 400, &[&[2], &[9]]).0 >= 0.7);
    assert!(exact(200, 400, &[&[4]]).0 >= 0.5);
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
