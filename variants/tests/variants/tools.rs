use proptest::prelude::*;
use reenact_variants::{
    Changes, Decoys, Prune, ReplayContext, Scenario, Unchanged, apply, built_in_decoys,
};
use reenact_wire::Message;
use serde_json::json;

use crate::{FROZEN, TAPE, event, quick, sales, say, strings, validator};

fn prune(rule: Prune) -> Changes {
    Changes {
        prune: Some(rule),
        ..Changes::default()
    }
}

fn decoys(count: usize) -> Changes {
    let pool = built_in_decoys();
    Changes {
        decoys: Some(Decoys { count, pool }),
        ..Changes::default()
    }
}

fn names(scenario: &Scenario) -> Vec<String> {
    strings(scenario.tools.iter().map(|tool| &tool.name))
}

#[test]
fn pruning_keeps_the_tools_that_were_called() {
    let kept = |count| names(&apply(&sales(), &prune(Prune::Keep(count)), &TAPE).unwrap());
    assert_eq!(kept(2), ["price", "stock"]);
    assert_eq!(kept(3), ["price", "account", "stock"]);
}

#[test]
fn a_pruned_tool_takes_its_steps_and_its_forced_choice_with_it() {
    let mut event = sales();
    let forced = json!({"type": "function", "function": {"name": "stock"}});
    event.params.insert("tool_choice".into(), forced);
    let scenario = apply(
        &event,
        &prune(Prune::Drop(strings(["stock", "x"]))),
        &FROZEN,
    )
    .unwrap();
    let steps = &scenario.messages[event.prompt().len()..];
    let results = steps.iter().flat_map(Message::tool_results);
    assert_eq!(
        (steps.len(), strings(results.map(|r| &r.text))),
        (2, strings(["$1,250"]))
    );
    assert_eq!(strings(scenario.tape.available()), ["$1,250"]);
    assert!(scenario.params.is_empty());
    validator::assert_valid(&scenario);

    let bare = apply(&event, &prune(Prune::Keep(0)), &FROZEN).unwrap();
    assert_eq!(bare.messages, event.prompt());
    validator::assert_valid(&bare);
}

#[test]
fn a_change_that_cannot_act_says_why() {
    for (changes, reason) in [
        (prune(Prune::Keep(5)), Unchanged::TooFewTools),
        (prune(Prune::Drop(strings(["x"]))), Unchanged::NothingToDrop),
        (decoys(0), Unchanged::NoDecoys),
        (decoys(25), Unchanged::TooFewDecoys),
    ] {
        assert_eq!(apply(&sales(), &changes, &TAPE).unwrap_err(), reason);
    }
}

#[test]
fn a_decoy_never_takes_the_name_of_a_logged_tool() {
    let event = event(&["searchFaq", "search_archive"], &[say("user", "Q")]);
    let with = |count| Changes {
        prune: Some(Prune::Keep(0)),
        ..decoys(count)
    };
    let scenario = apply(&event, &with(22), &TAPE).unwrap();
    assert_eq!(scenario.tools.len(), 22);
    assert!(
        !names(&scenario)
            .iter()
            .any(|n| n == "search_faq" || n == "search_archive")
    );
    assert_eq!(
        apply(&event, &with(23), &TAPE).unwrap_err(),
        Unchanged::TooFewDecoys
    );
    validator::assert_valid(&scenario);
}

#[test]
fn decoys_land_in_every_place() {
    let mut places = [0; 6];
    for seed in 0..300 {
        let scenario = apply(&sales(), &decoys(1), &ReplayContext { seed, ..TAPE }).unwrap();
        places[scenario
            .tools
            .iter()
            .position(|tool| tool.name.contains('_'))
            .unwrap()] += 1;
    }
    assert!(
        places.iter().all(|count| (25..75).contains(count)),
        "{places:?}"
    );
}

proptest! {
    #![proptest_config(quick())]

    #[test]
    fn a_larger_dose_extends_a_smaller(seed: u64, count in 1..24usize, keep in 0..4usize) {
        let tools = |changes| names(&apply(&sales(), &changes, &ReplayContext { seed, ..TAPE }).unwrap());
        for (fewer, mut more) in [
            (tools(decoys(count)), tools(decoys(count + 1))),
            (tools(prune(Prune::Keep(keep))), tools(prune(Prune::Keep(keep + 1)))),
        ] {
            prop_assert_eq!(more.len(), fewer.len() + 1);
            more.retain(|name| fewer.contains(name));
            prop_assert_eq!(more, fewer);
        }
    }
}
