//! What a run's page draws, and what it must not.

use reenact_analysis::{Ending, Summary};
use reenact_document::{Document, Table};
use reenact_report::html::{document_page, run_page};
use serde_json::Value;

use crate::fixtures::*;

fn page(summary: &Summary) -> String {
    run_page(summary, &Value::Null, None)
}

/// The first plot with this title.
fn plot(summary: &Summary, title: &str) -> Option<String> {
    let page = page(summary);
    let rest = page.split_once(&format!("<figcaption><b>{title}"))?.1;
    Some(rest.split_once("</figure>")?.0.to_owned())
}

/// This attribute of each element that opens so, as a number of percent.
fn places(plot: &str, opening: &str, attribute: &str) -> Vec<f64> {
    let place = |element: &str| {
        let value = element.split_once(&format!(" {attribute}=\"")).unwrap().1;
        value.split_once('%').unwrap().0.parse().unwrap()
    };
    plot.split(opening).skip(1).map(place).collect()
}

/// The variant loses a quarter of 40 events, under a judge that passes its probe or fails it.
fn judged_run(probe: f64) -> Summary {
    run(&judged_study(), 40, |event| {
        let control = judged(
            sound_control(),
            orders(0.5, 0.5),
            Some(orders(probe, probe)),
        );
        let recall = lost(event, 10);
        vec![
            control,
            judged(row("v", recall), orders(recall / 2.0, recall / 2.0), None),
        ]
    })
}

#[test]
fn effects_lie_where_the_axis_says_and_a_judges_margin_is_half() {
    let forest = plot(&judged_run(1.0), "Effects against control").unwrap();
    // The axis runs from -0.6 to +0.2, and the effects are -0.25 and -0.125.
    assert_has(&forest, r#"<text x="0.00%" y="18">-0.6</text>"#);
    assert_has(&forest, r#"<text x="100.00%" y="18">+0.2</text>"#);
    assert_eq!(places(&forest, r#"<svg class="mark""#, "x"), [43.75, 59.38]);
    assert_eq!(
        places(&forest, r#"<rect class="band""#, "width")[..2],
        [25.0, 12.5]
    );
}

#[test]
fn a_judge_that_missed_errors_has_a_narrower_band_and_its_key_says_so() {
    let mut summary = judged_run(1.0);
    let key = "within the margin: ±0.1 on recall; ±0.05 on judge<";
    assert_has(&plot(&summary, "Effects against").unwrap(), key);
    for arm in &mut summary.arms {
        arm.metrics.get_mut("judge").unwrap().caught = Some(0.5);
    }
    let forest = plot(&summary, "Effects against").unwrap();
    assert_has(&forest, "±0.025 on judge<");
    let bands = places(&forest, r#"<rect class="band""#, "width");
    assert_eq!(bands[..2], [25.0, 6.25]);
}

#[test]
fn a_withheld_verdict_opens_with_no_figures() {
    let page = page(&run(&study(&[]), 40, |_| pair(0.1, 0.0)));
    let header = page.split_once("<header>").unwrap().1;
    let header = header.split_once("<details").unwrap().0;
    assert_has(header, "is withheld");
    assert_has(header, "See the checks");
    assert!(!header.contains("levels") && !header.contains("broke"));
}

#[test]
fn a_withheld_effect_is_named_and_not_drawn() {
    let summary = judged_run(0.0);
    let forest = plot(&summary, "Effects against control").unwrap();
    assert_eq!(places(&forest, r#"<svg class="mark""#, "x").len(), 1);
    assert_has(&forest, "not a result");
    assert!(!page(&summary).contains("-0.125"));
    assert_has(
        &plot(&summary, "The judge's").unwrap(),
        "diagnostics, not results",
    );
}

#[test]
fn a_run_that_fails_its_fidelity_draws_no_effects() {
    let summary = run(&study(&[]), 40, |_| pair(0.1, 0.0));
    assert!(metric(&summary, "recall").is_withheld());
    assert_eq!(plot(&summary, "Effects against"), None);
}

#[test]
fn an_unknown_cost_has_no_bar() {
    let mut summary = judged_run(1.0);
    summary.arms[0].usage.cost_usd = Some(0.25);
    summary.arms[1].usage.cost_usd = None;
    let bars = plot(&summary, "What an answer takes").unwrap();
    assert_has(&bars, "<title>Cost: control</title><desc>$0.25</desc>");
    assert_has(&bars, r#"v</div><div class="absent">unknown"#);
    assert!(!bars.contains("Cost: v"));
}

#[test]
fn a_stopped_run_plots_its_findings_as_provisional() {
    for events in [0, 1, 20] {
        let stopped = Ending::Stopped("interrupted".into());
        let page = page(&ended(&study(&[]), stopped, events, |_| pair(1.0, 0.5)));
        assert_eq!(
            page.matches("<h2>Provisional findings</h2><figure").count(),
            events.min(1)
        );
        assert_has(&page, r#"alert unsure">The run is incomplete"#);
        assert_eq!(page.matches(" (provisional)</b>").count(), events.min(1));
        assert!(!page.contains("<h2>Findings") && !page.contains("NaN"));
    }
}

#[test]
fn every_part_of_a_document_stays_text() {
    let text = "<i>\u{202e}";
    let mut document = Document::new(text);
    document.paragraph(text);
    document.heading(text);
    document.list(vec![text.into()]);
    let mut table = Table::new().text(&[text]);
    table.row([text]);
    document.table(table);
    let page = document_page(&document);
    assert!(!page.contains("<i>") && !page.contains('\u{202e}'));
    assert_eq!(page.matches(r">&lt;i&gt;\u{202e}<").count(), 6);
}
