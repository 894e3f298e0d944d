//! When flags show harm.

use proptest::prelude::*;
use reenact_canary::{
    Circumstances, Exposure, Feedback, Flags, Reason, SplitDesign, Verdict, decide, ln_e_value,
};

use super::{DAY, DESIGN, HOUR, at, decision, flag, split_of, turn};

fn flags_of(design: &SplitDesign, feedback: impl IntoIterator<Item = Feedback>) -> Flags {
    let mut flags = Flags::new(design);
    feedback
        .into_iter()
        .for_each(|feedback| flags.add(feedback));
    flags
}

/// Flags of the candidate's units, a second apart.
fn against_candidate(count: u64) -> impl Iterator<Item = Feedback> {
    (0..count).map(|n| flag(turn(2 * n + 1, n as i64)))
}

#[test]
fn harm_is_shown_once_the_seventh_flag_has_waited_and_stays_shown() {
    let mut flags = flags_of(&DESIGN, against_candidate(7));
    let before = flags.harm(at(HOUR + 5));
    assert_eq!((before.against_candidate, before.shown_at), (6, None));
    assert_eq!(flags.harm(at(HOUR + 6)).shown_at, Some(at(HOUR + 6)));

    (0..20).for_each(|n| flags.add(flag(turn(2 * n, HOUR))));
    let later = flags.harm(at(DAY));
    assert!(later.e_value < 1.0);
    assert_eq!(later.shown_at, Some(at(HOUR + 6)));
}

#[test]
fn a_shadow_beside_the_split_doubles_the_threshold() {
    let design = SplitDesign {
        has_shadow: true,
        ..DESIGN
    };
    let harm = flags_of(&design, against_candidate(7)).harm(at(DAY));
    assert_eq!((harm.threshold, harm.shown_at), (40.0, None));
}

#[test]
fn a_unit_counts_once_however_often_it_flags() {
    let many = (0..50).map(|second| flag(turn(1, second)));
    let harm = flags_of(&DESIGN, many.clone().chain(many)).harm(at(DAY));
    assert_eq!((harm.against_candidate, harm.shown_at), (1, None));
}

#[test]
fn a_flag_taken_back_no_longer_counts_but_the_units_next_one_does() {
    let mut flags = flags_of(&DESIGN, against_candidate(7));
    assert!(flags.harm(at(DAY)).shown_at.is_some());
    flags.add(Feedback {
        corrected: false,
        time: at(DAY),
        ..flag(turn(1, 0))
    });
    assert_eq!(flags.harm(at(DAY)).shown_at, None);
    flags.add(flag(turn(1, DAY)));
    assert_eq!(flags.harm(at(2 * DAY)).shown_at, Some(at(DAY + HOUR)));
}

#[test]
fn taking_flags_back_is_no_second_chance_to_show_harm() {
    let mut flags = flags_of(&DESIGN, (0..14).map(|unit| flag(turn(unit, unit as i64))));
    let take_back = |flags: &mut Flags, second| {
        for unit in (0..14).step_by(2) {
            flags.add(Feedback {
                corrected: false,
                time: at(second),
                ..flag(turn(unit, unit as i64))
            });
        }
        flags.harm(at(DAY)).shown_at
    };
    // Within the wait they never counted.
    assert!(take_back(&mut flags.clone(), 60).is_some());
    assert_eq!(take_back(&mut flags, DAY), None);
}

#[test]
fn late_flags_uploaded_sorted_by_model_show_no_harm() {
    let late = |unit: u64| Feedback {
        time: at(DAY + i64::from(unit.is_multiple_of(2))),
        ..flag(turn(unit, unit as i64))
    };
    let harm = flags_of(&DESIGN, (0..40).map(late)).harm(at(2 * DAY));
    assert_eq!((harm.against_candidate, harm.shown_at), (20, None));
}

#[test]
fn e_values_of_different_shares_multiply_and_a_full_share_counts_for_nothing() {
    let under = |share, unit| {
        flag(Exposure {
            share,
            ..turn(unit, 0)
        })
    };
    let all = [(0.1, 1), (0.1, 2), (0.5, 3), (0.5, 5), (1.0, 7)];
    let harm = flags_of(&DESIGN, all.map(|(share, unit)| under(share, unit))).harm(at(DAY));
    let expected = ln_e_value(1, 1, 0.1) + ln_e_value(2, 0, 0.5);
    assert!((harm.e_value.ln() - expected).abs() < 1e-12);
}

#[test]
fn overwhelming_harm_has_an_e_value_that_json_can_hold() {
    let harm = flags_of(&DESIGN, against_candidate(2000)).harm(at(DAY));
    assert_eq!(harm.e_value, 1e300);
    assert_eq!(harm.shown_at, Some(at(HOUR + 6)));
}

#[test]
fn harm_within_the_margin_rolls_back_and_says_so() {
    let found = decision(&mut split_of(4000, |unit| unit % 400 == 399), DAY);
    assert_eq!(found.reason, Reason::HarmWithinMargin);
    assert_eq!(found.verdict, Verdict::RollBack);
}

#[test]
fn a_proxy_that_fell_back_is_never_contradicted() {
    let fallen = Circumstances {
        has_fallen_back: true,
        ..Circumstances::default()
    };
    let evidence = split_of(6000, |unit| unit % 100 < 2).evidence(at(DAY), fallen);
    assert_eq!(decide(Some(evidence), None).reason, Reason::FellBack);
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: prop::test_runner::RngSeed::Fixed(0),
        ..ProptestConfig::with_cases(64)
    })]

    #[test]
    fn a_watch_that_looks_all_along_agrees_with_a_report_that_looks_once(
        given in prop::collection::vec((0..24_u64, 0..2_i64, prop::bool::weighted(0.8), -900..900_i64), 0..50),
    ) {
        let (mut watch, mut so_far) = (Flags::new(&DESIGN), Vec::new());
        for (step, (unit, hour, corrected, skew)) in (0..).zip(given) {
            let now = step * 400;
            let unit = if unit < 6 { unit } else { unit | 1 };
            let feedback = Feedback { corrected, time: at(now + skew), ..flag(turn(unit, hour * HOUR)) };
            watch.add(feedback);
            so_far.push(feedback);
            let look = at(now - skew);
            prop_assert_eq!(watch.harm(look), flags_of(&DESIGN, so_far.clone()).harm(look));
        }
    }
}
