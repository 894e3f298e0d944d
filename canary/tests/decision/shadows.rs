//! What a shadow's pairs can and cannot show.

use reenact_canary::{Pairs, Reason, ShadowDesign, ShadowEvidence, Verdict, decide};

use super::{DAY, at, evidence, split_of};

const DESIGN: ShadowDesign = ShadowDesign {
    margin: 0.1,
    has_split: false,
    has_failed_check: false,
};

/// Conversations a minute apart, in runs that have one difference.
fn pairs_of(runs: &[(usize, f64)]) -> Pairs {
    let mut pairs = Pairs::default();
    let differences = runs
        .iter()
        .flat_map(|&(count, difference)| vec![difference; count]);
    for (n, difference) in (0..).zip(differences) {
        pairs.add("recall", n, at(n as i64 * 60), difference);
    }
    pairs
}

fn weigh(pairs: &Pairs, design: ShadowDesign) -> ShadowEvidence {
    pairs.evidence(design, at(DAY / 2))
}

fn reason(pairs: &Pairs) -> Reason {
    decide(None, Some(weigh(pairs, DESIGN))).reason
}

#[test]
fn the_interval_matches_confseq() {
    let pairs = pairs_of(&[(12, -0.25), (3, -1.0), (9, 0.5), (76, 0.0)]);
    let found = weigh(&pairs, DESIGN).scores[0].difference;
    assert!((found.at_best + 0.015).abs() < 1e-12 && found.at_worst == found.at_best);
    assert!((found.low + 0.107_488_2).abs() < 1e-6, "{found:?}");
    assert!((found.high - 0.062_621_7).abs() < 1e-6, "{found:?}");
}

#[test]
fn seven_losses_show_harm_unless_other_tests_share_the_five_percent() {
    let mut pairs = pairs_of(&[(5, 0.0), (7, -0.5)]);
    assert_eq!(reason(&pairs), Reason::ShadowHarm);
    pairs.add("judge", 0, at(0), 0.0);
    assert_eq!(reason(&pairs), Reason::TooEarly);
    let beside = ShadowDesign {
        has_split: true,
        ..DESIGN
    };
    assert_eq!(weigh(&pairs, beside).scores[0].harm.threshold, 80.0);
}

#[test]
fn a_conversation_counts_once_at_its_first_pair_that_differs() {
    let mut pairs = Pairs::default();
    (2..20).for_each(|second| pairs.add("recall", 0, at(second), -1.0));
    pairs.add("recall", 0, at(1), 0.5);
    pairs.add("recall", 0, at(0), 0.0);
    pairs.add("recall", 1, at(0), f64::NAN);
    let found = &weigh(&pairs, DESIGN).scores[0];
    let counts = (found.harm.against_candidate, found.harm.against_incumbent);
    assert_eq!((found.conversations, counts), (1, (0, 1)));
}

#[test]
fn small_losses_outweighed_by_large_gains_are_no_harm() {
    let pairs = pairs_of(&[(10, -0.05), (3, 1.0)]);
    assert_eq!(reason(&pairs), Reason::TooEarly);
}

#[test]
fn unknown_pairs_show_neither_harm_nor_safety() {
    let mut pairs = pairs_of(&[(100, 0.0)]);
    assert_eq!(reason(&pairs), Reason::SafeToSplit);
    (100..130).for_each(|n| pairs.add_between("recall", n, at(0), -1.0..=1.0));
    assert_eq!(reason(&pairs), Reason::TooEarly);
    let found = weigh(&pairs, DESIGN);
    assert_eq!((found.forecast, found.cannot_settle), (None, true));
    let difference = found.scores[0].difference;
    assert_eq!(
        [difference.at_worst, difference.at_best],
        [-30.0 / 130.0, 30.0 / 130.0]
    );
}

#[test]
fn pairs_in_doubt_do_not_turn_a_gain_into_harm() {
    let mut pairs = pairs_of(&[(10, -0.05), (3, 1.0)]);
    (100..130).for_each(|n| pairs.add_between("recall", n, at(0), -1.0..=0.0));
    assert_eq!(reason(&pairs), Reason::TooEarly);
}

#[test]
fn harm_is_forecast_only_once_the_evidence_leans_that_way() {
    let forecasts_harm = |lost, won| {
        let forecast = weigh(&pairs_of(&[(won, 1.0), (lost, -1.0), (10, 0.0)]), DESIGN).forecast;
        forecast.is_some_and(|forecast| forecast.ends_in_harm)
    };
    assert!(!forecasts_harm(3, 1) && forecasts_harm(5, 0));
}

#[test]
fn a_shadow_never_promotes_but_can_stop_a_split_from_doing_so() {
    let (safe, harmful) = (pairs_of(&[(100, 0.0)]), pairs_of(&[(10, -1.0)]));
    let failed = ShadowDesign {
        has_failed_check: true,
        ..DESIGN
    };
    let alone = decide(None, Some(weigh(&safe, DESIGN)));
    assert_eq!(alone.verdict, Verdict::KeepGoing);
    assert_eq!(reason(&Pairs::default()), Reason::TooEarly);
    let split = evidence(&mut split_of(6000, |unit| unit % 100 < 2), DAY);
    for (shadow, expected) in [
        (weigh(&safe, DESIGN), Reason::WithinMargin),
        (weigh(&safe, failed), Reason::Held),
        (weigh(&harmful, DESIGN), Reason::ShadowHarm),
    ] {
        assert_eq!(decide(Some(split.clone()), Some(shadow)).reason, expected);
    }
}

#[test]
fn ties_are_cleared_after_as_many_conversations_as_were_said() {
    let forecast = weigh(&pairs_of(&[(20, 0.0)]), DESIGN).forecast.unwrap();
    assert_eq!(forecast.days, Some(forecast.units as f64 / 40.0));
    let after = |more| reason(&pairs_of(&[(20 + more as usize, 0.0)]));
    assert_eq!(after(forecast.units - 1), Reason::TooEarly);
    assert_eq!(after(forecast.units), Reason::SafeToSplit);
}
