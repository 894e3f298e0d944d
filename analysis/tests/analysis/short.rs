//! The short report, and tables as data.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use reenact_analysis::{Ending, Status, Summary};
use reenact_document::{Document, Table, document_csv, document_terminal, table_csv};
use reenact_records::CONTROL;
use reenact_report::{Aggregate, short_report, short_report_of_several};

use crate::fixtures::*;

fn short(summary: &Summary) -> String {
    document_terminal(&short_report(summary, "my runs/a"), None)
}

/// A run of this many variants, of which only the last loses its facts.
fn many(variants: usize) -> Summary {
    let mut study = study(&[]);
    study.arms.truncate(1);
    let names: Vec<String> = (1..=variants).map(|n| format!("variant-{n}")).collect();
    (study.arms).extend(names.iter().map(|name| design(name, &[])));
    run(&study, 60, |event| {
        let rows = names
            .iter()
            .enumerate()
            .map(|(at, name)| row(name, lost(event, if at + 1 == variants { 40 } else { 0 })));
        std::iter::once(row(CONTROL, 1.0)).chain(rows).collect()
    })
}

#[test]
fn it_keeps_every_caveat_that_fits() {
    let mut summary = many(3);
    summary.notes.push("Tools were frozen.".into());
    summary.headline += " The averages hide something.";
    let mut check = summary.checks[0].clone();
    (check.status, check.message) = (Status::Warn, "It is low. Raise it.".into());
    summary.checks.push(check);
    let text = short(&summary);
    for part in [
        "variant-1",
        "variant-2",
        "- Tools were frozen.",
        "- The averages hide something.",
        "- WARN ",
        "It is low. Raise it.",
        "Its spend is unknown",
        "`reenact report 'my runs/a' --full`",
    ] {
        assert_has(&text, part);
    }
}

#[test]
fn an_incomplete_run_says_so_first_and_is_to_be_resumed() {
    let stopped = Ending::Stopped("the budget is spent".into());
    let text = short(&ended(&study(&[]), stopped, 30, |_| pair(1.0, 0.0)));
    assert!(text.lines().next().unwrap().ends_with(": incomplete"));
    assert_has(&text, "These verdicts are provisional");
    assert_has(&text, "Next: to resume, repeat the command");
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 12, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn it_fits_a_screen_and_owns_up_to_what_it_leaves_out(variants in 1..40_usize, notes in 0..30_usize, runs in 2..9_usize) {
        let mut summary = many(variants);
        let note = |n| format!("Note {n} is about as long as a note usually is, which is over one line of a terminal.");
        summary.notes.extend((0..notes).map(note));
        let several = Aggregate::new((0..runs).map(|n| (format!("run{n}"), summary.clone())).collect());
        for document in [short_report(&summary, "run"), short_report_of_several(&several)] {
            for width in [80, 100] {
                let text = document_terminal(&document, Some(width));
                prop_assert!(text.lines().count() <= 32, "{text}");
            }
            let text = document_terminal(&document, None);
            assert_has(&text, &format!("variant-{variants} "));
            prop_assert!((0..notes).all(|n| text.contains(&note(n))) || text.contains("more caveat"), "{text}");
        }
    }
}

#[test]
fn a_table_in_csv_has_one_number_in_a_cell_and_no_formula() {
    let figures = ["Effect [95% interval]", "p", "Wrong", "Broke", "Mean"];
    let mut table = Table::new().text(&["=Arm"]).figures(&figures);
    table.row([
        "-1+1",
        "-0.120 [-0.200, +0.010]",
        "<0.001",
        "2% to 16.1%",
        "7 of 1,200",
        "1.2 s",
    ]);
    table.row(["007", "withheld", "0.500", "-", "0 of 3", "(0.45)"]);
    assert_eq!(
        table_csv(&table),
        "'=Arm,Effect,Effect low,Effect high,Effect note,p,p note,Wrong from,Wrong to,Broke,Broke total,Mean,Mean note\n\
         '-1+1,-0.12,-0.2,0.01,,0.001,<0.001,0.02,0.161,7,1200,1200,\n\
         007,,,,withheld,0.5,,,,0,3,,(0.45)\n"
    );
}

#[test]
fn tables_have_distinct_names_and_are_picked_with_their_own_text() {
    let mut document = Document::new("Title");
    for (heading, column) in [("Judge: A/b", "x"), ("Judge: a b", "y")] {
        let mut table = Table::new().figures(&["n", column]);
        table.row(["1", "2"]);
        reenact_document::section(&mut document, heading, table, &format!("About {column}."));
    }
    assert_eq!(
        document_csv(&document),
        "table,n,x,y\njudge-a-b,1,2,\njudge-a-b-2,1,,2\n"
    );
    let names = ["judge-a-b-2".to_owned(), "nothing".to_owned()];
    assert_eq!(document.pick(&names), Err("nothing"));
    let text = document_terminal(&document.pick(&names[..1]).unwrap(), None);
    assert!(text.starts_with("Title") && text.contains("About y.") && !text.contains("About x."));
}
