//! When a split promotes, what holds it back, and how long it has to go.

use reenact_canary::{
    ArmUnits, Circumstances, Ending, Exposure, Feedback, Hold, Reason, Split, Verdict, decide,
};

use super::{DAY, DESIGN, HOUR, at, decision, evidence, flag, split_of, turn};

const UNITS: u64 = 6000;

/// 2% of each arm.
fn evenly(unit: u64) -> bool {
    unit % 100 < 2
}

/// The holds on a split that would otherwise be promoted.
fn holds(split: &mut Split) -> Vec<Hold> {
    let found = decision(split, 3 * DAY);
    assert_eq!(found.reason, Reason::Held, "{found:?}");
    let split = found.split.unwrap();
    assert_eq!(split.forecast, None);
    split.holds
}

#[test]
fn equal_arms_are_promoted_once_there_are_enough_units() {
    assert_eq!(decide(None, None).reason, Reason::NothingCompared);
    for (units, verdict) in [
        (0, Verdict::KeepGoing),
        (500, Verdict::KeepGoing),
        (UNITS, Verdict::Promote),
    ] {
        assert_eq!(decision(&mut split_of(units, evenly), DAY).verdict, verdict);
    }
}

#[test]
fn a_unit_counts_after_the_wait_by_its_first_day_under_its_first_share() {
    let mut split = Split::new(DESIGN);
    let raised = Exposure {
        is_candidate: true,
        share: 0.8,
        ..turn(4, 30)
    };
    let flagged = [turn(0, 20), turn(0, 40), turn(2, DAY), raised];
    for turn in flagged {
        split.add_turn(turn, Ending::Answered);
        split.add_feedback(flag(turn));
    }
    for turn in [turn(0, 0), turn(2, 0), turn(4, 0), turn(6, 2 * DAY - 60)] {
        split.add_turn(turn, Ending::Answered);
    }
    let found = evidence(&mut split, 2 * DAY);
    let expected = ArmUnits {
        counted: 3,
        flagged: 1,
        waiting: 1,
    };
    assert_eq!(found.incumbent, expected);
    assert_eq!(found.candidate, ArmUnits::default());
    assert_eq!(found.difference, None);
}

#[test]
fn silence_is_not_safety() {
    assert_eq!(holds(&mut split_of(UNITS, |_| false)), [Hold::NoFlags]);
    let mut stopped = split_of(UNITS, |unit| unit < 2000 && evenly(unit));
    let units_since = 4098;
    assert_eq!(holds(&mut stopped), [Hold::FlagsStopped { units_since }]);
}

#[test]
fn units_that_could_not_flag_are_left_out_and_the_rest_can_still_promote() {
    let worse = |unit: u64| unit.is_multiple_of(34) || unit % 12 == 1;
    let mut late = split_of(2560, |unit| unit >= 2500 && worse(unit));
    let found = decision(&mut late, DAY);
    assert_eq!(found.verdict, Verdict::KeepGoing);
    assert_eq!(found.split.unwrap().silent_units, 2509);

    let is_wired = |unit| (3000..5000).contains(&unit) || unit >= 6500;
    let mut mended = split_of(10_500, |unit| is_wired(unit) && evenly(unit));
    let found = decision(&mut mended, 2 * DAY);
    assert_eq!(found.verdict, Verdict::Promote);
    assert_eq!(found.split.unwrap().silent_units, 3000 + 1598);
    assert_eq!(evidence(&mut split_of(UNITS, evenly), DAY).silent_units, 0);
}

#[test]
fn users_who_come_back_once_feedback_is_wired_do_not_vouch_for_the_rest() {
    let mut split = split_of(2500, |_| false);
    for unit in 2000..2060 {
        let again = turn(unit, 25_000 + unit as i64);
        split.add_turn(again, Ending::Answered);
        if unit % 10 == 1 {
            split.add_feedback(flag(again));
        }
    }
    let found = evidence(&mut split, DAY);
    assert_eq!((found.silent_units, found.difference), (2500, None));
    assert_eq!(found.holds, []);
}

#[test]
fn flags_on_turns_too_young_to_count_vouch_for_no_older_unit() {
    let now = UNITS as i64 * 10 + 2 * HOUR;
    let mut mended = split_of(UNITS, |unit| unit < 2000 && evenly(unit));
    let fresh = turn(UNITS, now - 10);
    mended.add_turn(fresh, Ending::Answered);
    mended.add_feedback(flag(fresh));
    let units_since = 4098;
    let holds = evidence(&mut mended, now).holds;
    assert_eq!(holds, [Hold::FlagsStopped { units_since }]);
    let later = evidence(&mut mended, now + HOUR);
    assert_eq!((later.silent_units, later.holds), (units_since, vec![]));

    // Enough users come back, as soon as feedback is wired, to pass for more than a handful.
    let mut wired = split_of(0, |_| false);
    (0..UNITS).for_each(|unit| wired.add_turn(turn(unit, 0), Ending::Answered));
    for unit in 0..30 {
        let again = turn(2 * unit, 2 * HOUR);
        wired.add_turn(again, Ending::Answered);
        wired.add_feedback(flag(again));
    }
    for second in [2 * HOUR + 10, 3 * HOUR, DAY] {
        assert_eq!(decision(&mut wired, second).verdict, Verdict::KeepGoing);
    }
}

#[test]
fn a_handful_of_flags_promotes_only_if_it_does_not_go_against_the_candidate() {
    let holds = |every, arm| evidence(&mut split_of(UNITS, |unit| unit % every == arm), DAY).holds;
    assert_eq!(holds(2000, 1000), [Hold::FewFlags { flagged: 3 }]);
    assert_eq!(holds(1000, 501), [Hold::FewFlags { flagged: 6 }]);
    assert_eq!(holds(1000, 500), []);
}

#[test]
fn a_candidate_that_clients_leave_more_often_is_held() {
    let mut split = split_of(UNITS, evenly);
    (0..2000).for_each(|_| split.add_turn(turn(1, 0), Ending::Abandoned));
    let forecast = Hold::CandidateAbandoned {
        candidate: 0.4,
        incumbent: 0.0,
    };
    assert_eq!(holds(&mut split), [forecast]);
    (0..1900).for_each(|_| split.add_turn(turn(0, 0), Ending::Abandoned));
    assert_eq!(decision(&mut split, DAY).verdict, Verdict::Promote);
}

#[test]
fn a_candidate_that_fails_more_than_the_incumbent_is_held() {
    let mut split = split_of(UNITS, evenly);
    (0..125).for_each(|_| split.add_turn(turn(1, 0), Ending::Failed));
    let failed = Hold::CandidateFailed {
        candidate: 0.04,
        incumbent: 0.0,
    };
    assert_eq!(holds(&mut split), [failed]);
    (0..125).for_each(|_| split.add_turn(turn(0, 0), Ending::Failed));
    assert_eq!(decision(&mut split, DAY).verdict, Verdict::Promote);
}

#[test]
fn many_dropped_turns_hold_a_promotion() {
    let holds = |dropped_turns| {
        let circumstances = Circumstances {
            dropped_turns,
            has_fallen_back: false,
        };
        let mut split = split_of(UNITS, evenly);
        split.evidence(at(DAY), circumstances).holds
    };
    assert_eq!(holds(60), []);
    assert_eq!(holds(2000), [Hold::TurnsDropped { share: 0.25 }]);
}

#[test]
fn arms_that_do_not_fit_the_share_are_held() {
    let mut split = split_of(UNITS, evenly);
    (0..2000).for_each(|n| split.add_turn(turn(UNITS + 2 * n, 0), Ending::Answered));
    let (share, seen) = (0.5, 0.375);
    assert_eq!(holds(&mut split), [Hold::Imbalance { share, seen }]);
}

#[test]
fn the_same_units_flagging_far_more_often_is_held() {
    let mut split = split_of(UNITS, evenly);
    for unit in (1..UNITS).step_by(100) {
        (0..5).for_each(|later| split.add_feedback(flag(turn(unit, 2 * DAY + later))));
    }
    assert_eq!(holds(&mut split), [Hold::MoreFlags { per_unit: 0.1 }]);
}

#[test]
fn fewer_units_flagging_does_not_hide_that_they_flag_more_often() {
    let mut split = split_of(UNITS, |unit| unit % 100 == 1 || unit.is_multiple_of(50));
    for unit in (1..UNITS).step_by(100) {
        (0..2).for_each(|later| split.add_feedback(flag(turn(unit, 2 * DAY + later))));
    }
    assert_eq!(holds(&mut split), [Hold::MoreFlags { per_unit: 0.04 }]);
}

#[test]
fn flags_that_come_late_lengthen_the_wait_and_the_split() {
    let mut split = split_of(UNITS, |_| false);
    for unit in (0..UNITS).filter(|&unit| evenly(unit)) {
        let began = unit as i64 * 10;
        split.add_feedback(Feedback {
            time: at(began + DAY),
            ..flag(turn(unit, began))
        });
    }
    let early = evidence(&mut split, DAY + 18 * HOUR);
    assert_eq!(early.longer_wait_hours, Some(24.0));
    assert_eq!(early.holds, [Hold::FlagsStillArriving { hours_left: 6.0 }]);
    assert_eq!(early.forecast.unwrap().days, Some(0.25));
    assert_eq!(decision(&mut split, 2 * DAY).verdict, Verdict::Promote);
}

#[test]
fn a_few_early_units_do_not_make_a_young_split_old() {
    // Steady traffic, and then a burst.
    for (early, seconds_apart) in [(1, 5), (1, 0), (100, 2), (100, 0)] {
        let mut split = Split::new(DESIGN);
        (0..early).for_each(|unit| split.add_turn(turn(UNITS + unit, 0), Ending::Answered));
        for unit in 0..UNITS {
            let turn = turn(unit, 90 * DAY + unit as i64 * seconds_apart);
            split.add_turn(turn, Ending::Answered);
            if evenly(unit) {
                split.add_feedback(Feedback {
                    time: at(turn.time.as_second() + 16 * HOUR),
                    ..flag(turn)
                });
            }
        }
        let now = 90 * DAY + 17 * HOUR + UNITS as i64 * seconds_apart;
        let holds = evidence(&mut split, now).holds;
        assert!(matches!(holds[..], [Hold::FlagsStillArriving { .. }]));
        assert_eq!(decision(&mut split, 92 * DAY).verdict, Verdict::Promote);
    }
}

#[test]
fn one_flag_cannot_tell_that_flags_are_prompt() {
    let mut split = split_of(UNITS, |_| false);
    split.add_feedback(Feedback {
        time: at(60_000 + HOUR),
        ..flag(turn(UNITS - 1, 59_990))
    });
    let holds = evidence(&mut split, DAY).holds;
    assert!(matches!(holds[..], [Hold::FlagsStillArriving { .. }]));
}

#[test]
fn steady_traffic_is_promoted_about_when_it_was_said_to_be() {
    let now = 10_000;
    let forecast = evidence(&mut split_of(1000, evenly), now).forecast.unwrap();
    assert!(!forecast.ends_in_harm);
    let verdict_after = |part: f64| {
        let then = now + (part * forecast.days.unwrap() * DAY as f64) as i64;
        decision(&mut split_of(then as u64 / 10, evenly), then).verdict
    };
    assert_eq!(verdict_after(0.8), Verdict::KeepGoing);
    assert_eq!(verdict_after(1.2), Verdict::Promote);
}

#[test]
fn what_is_left_is_unknown_without_flags_to_go_by_or_new_units() {
    assert_eq!(evidence(&mut split_of(200, evenly), DAY).forecast, None);
    let idle = evidence(&mut split_of(600, evenly), 3 * DAY)
        .forecast
        .unwrap();
    assert!(idle.units > 0 && idle.days.is_none());
    let mut worse = split_of(200, |unit| unit % 40 == 1);
    assert!(evidence(&mut worse, DAY).forecast.unwrap().ends_in_harm);
}
