//! What an edit of the file may do to a verdict, once the split has begun.

use super::traffic::{SPLIT, Traffic, headline, steps};
use crate::harness::assert_has;

#[test]
fn no_edit_erases_harm() {
    // So few flags that a shadow's half of the 5% would undo them.
    let mut traffic = Traffic::new(SPLIT);
    while traffic.flags.len() < 7 {
        traffic.users(1, [2.0; 2], [0.0, 1.0]);
    }
    let harm = traffic.json(5)["split"]["harm"].clone();
    for edited in [
        "split = { share = 0.5, by = 'user', wait_hours = 100 }",
        &format!("{SPLIT}\nshadow = {{ share = 0, budget_usd = 0 }}"),
        "",
    ] {
        traffic.configure(edited);
        assert_eq!(traffic.json(5)["split"]["harm"], harm, "{edited}");
    }
    let file = traffic.project.read("canary.toml");
    let kept = file.lines().filter(|line| !line.starts_with("candidate"));
    (traffic.project).write("canary.toml", Vec::from_iter(kept).join("\n"));
    assert_has(headline(&traffic.json(5)), "users flag new more often");
}

#[test]
fn an_edit_may_withhold_a_promotion_and_never_grants_one() {
    for (users, edit, verdict, words) in [
        (
            300,
            "margin = 0.5",
            "keep_going",
            "`margin` of 50 points is not used",
        ),
        (
            3000,
            "margin = 0.5",
            "promote",
            "`margin` of 50 points is not used",
        ),
        (
            3000,
            "margin = 0.001",
            "keep_going",
            "narrower than the 5 points",
        ),
        (
            3000,
            "margin = 0.05, wait_hours = 100",
            "keep_going",
            "delays a promotion",
        ),
        (
            3000,
            "margin = 0.05, wait_hours = 0",
            "promote",
            "`wait_hours` is not used",
        ),
    ] {
        let mut traffic = Traffic::new(SPLIT);
        traffic.users(users, [72.0, 2.0], [0.03; 2]);
        traffic.configure(&format!("split = {{ share = 0.5, by = 'user', {edit} }}"));
        let report = traffic.json(0);
        assert_eq!(report["verdict"], verdict, "{edit}");
        assert_has(&steps(&report), words);
    }
}

#[test]
fn a_promotion_says_when_new_turns_are_no_longer_compared() {
    for (share, is_over) in [("0.5", false), ("1.0", true)] {
        let mut traffic = Traffic::new(&format!(
            "split = {{ share = {share}, by = 'user', margin = 0.05 }}"
        ));
        traffic.users(3000, [72.0, 2.0], [0.03; 2]);
        let report = traffic.json(0);
        assert_eq!(report["verdict"], "promote");
        assert_eq!(steps(&report).contains("of earlier turns"), is_over);
    }
}

#[test]
fn a_gate_does_not_deploy_what_was_rolled_back_by_hand() {
    let mut traffic = Traffic::new(SPLIT);
    traffic.users(3000, [72.0, 2.0], [0.03; 2]);
    traffic.report("--gate").exits(0);
    for stopped in ["split = { share = 0, by = 'user', margin = 0.05 }", ""] {
        traffic.configure(stopped);
        traffic
            .report("--gate")
            .exits(5)
            .says("has stopped the split");
    }
}
