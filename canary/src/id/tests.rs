use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

const ALPHABET: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";

fn key() -> Key {
    Key::new("upgrade", 7)
}

fn time() -> Timestamp {
    Timestamp::from_millisecond(1_790_000_000_123).unwrap()
}

/// A change here moves users between arms and orphans their flags. The values are those of a
/// separate implementation, on Python's `blake3`.
#[test]
fn hashes_and_ids_are_the_same_in_every_release() {
    for (text, unit, arm) in [
        ("ana", 0x7c75_1c36_c6c4_9105, Arm::Candidate),
        ("bo", 0x9b10_a2db_2eae_7b47, Arm::Incumbent),
        ("Zoë", 0x1f2b_ccd3_5215_c989, Arm::Candidate),
    ] {
        let share = 0.5;
        assert_eq!(assign(&key(), text, share), Assignment { unit, arm, share });
    }
    let id = |assignment| EventId::with_nonce(&key(), time(), 42, assignment).to_string();
    assert_eq!(id(None), "ev_AAGgxFBsewAAAAAqi5cgEJJ_");
    assert_eq!(
        id(Some(assign(&key(), "ana", 0.5))),
        "ev_AgGgxFBsewAAAAAqfHUcNsbEkQUdzWUA_m8MT_q8"
    );
}

#[test]
fn numbered_users_are_spread_evenly() {
    const USERS: u32 = 20_000;
    let (mut tenths, mut in_both, mut shadowed_too) = ([0.0_f64; 10], 0.0, 0.0);
    let (key, reseeded) = (key(), Key::new("upgrade", 8));
    for user in (0..USERS).map(|n| format!("user-{n}")) {
        let is_moved = |key, share| assign(key, &user, share).arm == Arm::Candidate;
        let tenth = (1..10).filter(|&n| !is_moved(&key, f64::from(n) / 10.0));
        tenths[tenth.count()] += 1.0;
        if is_moved(&key, 0.5) {
            in_both += f64::from(is_moved(&reseeded, 0.5));
            shadowed_too += f64::from(key.draws("shadow", user.as_bytes(), 0.5));
        }
    }
    let expected = f64::from(USERS) / 10.0;
    let chi_square: f64 = (tenths.iter().map(|n| (n - expected).powi(2) / expected)).sum();
    // The 99.9th percentile, with nine degrees of freedom.
    assert!(chi_square < 27.9, "{tenths:?}");
    for count in [in_both, shadowed_too] {
        // Four standard errors.
        assert!((count / f64::from(USERS) - 0.25).abs() < 0.0123, "{count}");
    }
}

#[test]
fn shares_of_none_and_all_hold_at_the_extremes() {
    for unit in [0, u64::MAX] {
        assert_eq!(Assignment::of_unit(unit, 0.0).arm, Arm::Incumbent);
        assert_eq!(Assignment::of_unit(unit, 1.0).arm, Arm::Candidate);
    }
}

#[test]
fn any_changed_character_is_caught() {
    for assignment in [None, Some(assign(&key(), "ana", 0.1))] {
        let id = EventId::with_nonce(&key(), time(), 1, assignment).to_string();
        for at in 0..id.len() {
            let (before, after) = (&id[..at], &id[at + 1..]);
            let others = ALPHABET
                .chars()
                .map(|letter| format!("{before}{letter}{after}"));
            let shorter = [format!("{before}{after}"), before.to_owned()];
            for changed in others.chain(shorter).filter(|changed| *changed != id) {
                assert_eq!(EventId::parse(&key(), &changed), Err(UnknownId));
            }
        }
        assert!(EventId::parse(&key(), &format!("{id}AAAA")).is_err());
    }
}

#[test]
fn another_canarys_id_is_unknown() {
    let id = EventId::new(&key(), time(), None).to_string();
    for other in [Key::new("upgrade", 8), Key::new("Upgrade", 7)] {
        assert_eq!(EventId::parse(&other, &id), Err(UnknownId));
    }
}

#[test]
fn turns_of_one_millisecond_differ() {
    let new = || EventId::new(&key(), time(), None);
    assert_ne!(new(), new());
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn an_id_gives_back_what_it_was_made_from(
        millisecond in 0..10_000_000_000_000_i64,
        nonce: u64,
        split in proptest::option::of((any::<u64>(), 0.0..=1.0)),
    ) {
        let time = Timestamp::from_millisecond(millisecond).unwrap();
        let assignment = split.map(|(unit, share)| Assignment::of_unit(unit, share));
        let id = EventId::with_nonce(&key(), time, nonce, assignment);
        let text = id.to_string();
        prop_assert!(text.chars().all(|letter| ALPHABET.contains(letter)));
        let read = EventId::parse(&key(), &text).unwrap();
        prop_assert_eq!((read, read.time(), read.assignment()), (id, time, assignment));
    }

    #[test]
    fn a_typed_share_is_kept_exactly(millionths in 0..=1_000_000_u32) {
        let share = f64::from(millionths) / 1e6;
        prop_assert_eq!(Assignment::of_unit(0, share).share, share);
    }

    #[test]
    fn raising_the_share_moves_nobody_back(unit in ".*", a in 0.0..=1.0_f64, b in 0.0..=1.0_f64) {
        let (low, high) = (assign(&key(), &unit, a.min(b)), assign(&key(), &unit, a.max(b)));
        prop_assert_eq!(low.unit, high.unit);
        prop_assert!(low.arm == Arm::Incumbent || high.arm == Arm::Candidate);
    }

    #[test]
    fn other_text_is_no_id(text in "ev_A[A-g][A-Za-z0-9_-]{22}([A-Za-z0-9_-]{16})?|.*") {
        prop_assert_eq!(EventId::parse(&key(), &text), Err(UnknownId));
    }
}
