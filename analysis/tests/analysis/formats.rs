//! Whatever a name holds, it stays text in every format.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use quick_xml::Reader;
use quick_xml::events::Event;
use reenact_analysis::{Ending, Summary};
use reenact_document::{
    Document, Table, document_latex, document_markdown, document_terminal, inert,
};
use reenact_records::{CONTROL, Study};
use reenact_report::{Aggregate, NOTE_CHARS, aggregate_note, junit, summary_csv};

use crate::fixtures::*;

fn awkward() -> impl Strategy<Value = String> {
    let pieces = r#"= + - @ @team #12 www.a.test https://a.test ![x](y) <b> ]]> &amp; ` | \ * _ " ' , ; { } % $ ^ ~ [ \input é 日"#;
    let unseen = [
        " ",
        "\n",
        "\r",
        "\t",
        "\0",
        "\u{1b}[2J",
        "\u{9b}",
        "\u{202e}",
        "\u{ffff}",
    ];
    let pieces: Vec<&str> = pieces.split(' ').chain(unseen).collect();
    let piece = prop_oneof![
        4 => prop::sample::select(pieces).prop_map(String::from),
        1 => any::<char>().prop_map(String::from),
    ];
    prop::collection::vec(piece, 1..12).prop_map(|pieces| pieces.concat())
}

/// A run whose experiment, variant, label, label value and note are all `name`.
fn named(name: &str) -> Summary {
    let mut study = study(&[]);
    (study.name, study.arms[1].name) = (name.into(), name.into());
    (study.slices, study.notes) = (vec![name.into()], vec![name.into()]);
    run(&study, 40, |event| {
        let value = if event < 20 { name } else { "other" };
        let rows = [row(CONTROL, 1.0), row(name, lost(event, 20))];
        let label = |row| with(row, |row| row.labels = [(name.into(), value.into())].into());
        rows.map(label).into()
    })
}

fn beside(summaries: impl IntoIterator<Item = Summary>) -> Aggregate {
    let folders = ["a", "b", "c"].map(String::from);
    Aggregate::new(folders.into_iter().zip(summaries).collect())
}

fn paragraph(text: &str) -> Document {
    let mut document = Document::default();
    document.paragraph(text);
    document
}

/// The names of the elements, in order.
fn elements(xml: &str) -> Vec<String> {
    let (mut reader, mut names) = (Reader::from_str(xml), Vec::new());
    loop {
        match reader.read_event().unwrap() {
            Event::Eof => return names,
            Event::Start(tag) | Event::Empty(tag) => {
                assert!(tag.attributes().all(|attribute| attribute.is_ok()));
                names.push(format!("{:?}", tag.name()));
            }
            _ => {}
        }
    }
}

/// What a Markdown reader shows, and the part of it that is neither escaped nor code.
fn read_markdown(markdown: &str) -> (String, String) {
    let (mut shown, mut live) = (String::new(), String::new());
    let mut chars = markdown.chars();
    while let Some(c) = chars.next() {
        match c {
            '\\' => shown.extend(chars.next()),
            '`' => shown.extend(chars.by_ref().take_while(|&c| c != '`')),
            _ => shown.push(c),
        }
        live.push(if "\\`".contains(c) { ' ' } else { c });
    }
    (shown, live)
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 32,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn no_format_holds_a_control_code(name in awkward()) {
        let (run, runs) = (named(&name), beside([named(&name), named("plain")]));
        let documents = [reenact_report::document(&run), runs.document()];
        let mut texts = vec![summary_csv(&run), reenact_report::note(&run), junit(&[(&name, &run)], &[])];
        texts.extend([runs.csv(), aggregate_note(&runs), runs.junit()]);
        texts.extend(documents.iter().map(document_markdown));
        texts.extend(documents.iter().map(document_latex));
        texts.extend(documents.iter().map(|document| document_terminal(document, Some(80))));
        let acts = |c: char| (c.is_control() && c != '\n') || "\u{202e}\u{ffff}".contains(c);
        prop_assert!(!texts.concat().contains(acts));
    }

    #[test]
    fn no_csv_cell_is_a_formula(name in awkward()) {
        for text in [summary_csv(&named(&name)), beside([named(&name), named("plain")]).csv()] {
            for record in csv::Reader::from_reader(text.as_bytes()).records() {
                for cell in &record.unwrap() {
                    let opens = cell.trim_start().starts_with(['=', '+', '-', '@']);
                    prop_assert!(!opens || cell.parse::<f64>().is_ok(), "{}", cell);
                }
            }
        }
    }

    #[test]
    fn a_name_adds_no_xml_element(name in awkward()) {
        let xml = |name: &str| junit(&[(name, &named(name))], &[name.to_owned()]);
        prop_assert_eq!(elements(&xml(&name)), elements(&xml("plain")));
    }

    #[test]
    fn markdown_shows_the_text_and_does_nothing(text in awkward()) {
        let (shown, live) = read_markdown(document_markdown(&paragraph(&text)).trim_end());
        let plain = inert(&text);
        prop_assert_eq!(shown.as_str(), plain.trim());
        for mark in ["@team", "www.", "://", "<", "[", "*", "|", "&", "#", "$", "~"] {
            prop_assert!(!live.contains(mark), "{} in {}", mark, live);
        }
    }

    #[test]
    fn latex_has_only_the_commands_that_set_characters(text in awkward()) {
        let latex = document_latex(&paragraph(&text));
        let mut rest = latex.split_once('\n').unwrap().1.to_owned();
        let own = r"\textbackslash{} \textasciicircum{} \textasciitilde{} \textless{} \textgreater{} \textbar{} \textasciigrave{} \texttt{\char34} \ifdefined\Umathchar \else \fi{} \{ \} \$ \& \# \_ \% $-$";
        own.split(' ').for_each(|command| rest = rest.replace(command, ""));
        prop_assert!(!rest.contains(['\\', '$', '&', '#', '_', '%', '^', '~']), "{}", rest);
        prop_assert_eq!(rest.matches('{').count(), rest.matches('}').count());
    }

    #[test]
    fn a_note_is_short_however_long_the_names(name in awkward(), times in 1..100_usize) {
        let mut run = named(&name.repeat(times));
        run.arms.extend(vec![run.arms[1].clone(); 30]);
        for note in [reenact_report::note(&run), aggregate_note(&beside([run.clone(), named("plain")]))] {
            prop_assert!(note.chars().count() <= NOTE_CHARS);
            prop_assert!(note.contains("more in the full report"));
        }
    }
}

#[test]
fn mentions_and_addresses_become_code_and_metrics_do_not() {
    let text = "@team, a@b.test #12 GH-12 :tada: www.a.test. recall@10 -0.25 e.g. no";
    assert_eq!(
        document_markdown(&paragraph(text)),
        "`@team`, `a@b.test` `#12` `GH-12` `:tada:` `www.a.test`. recall@10 -0.25 e.g. no\n"
    );
}

#[test]
fn a_long_latex_table_is_split_and_each_part_keeps_its_caveats() {
    let (mut document, mut table) = (Document::new("x (simulated)"), Table::new().figures(&["a"]));
    (0..50).for_each(|n| table.row([format!("-{n}")]));
    document.heading("Provisional findings");
    document.table(table);
    document.paragraph("5% off.");
    let latex = document_latex(&document);
    let caption = r"\caption{x (simulated): Provisional findings. 5\% off.";
    assert_eq!(latex.matches(caption).count(), 2);
    assert_eq!(latex.matches("$-$").count(), 50);
}

#[test]
fn only_a_final_finding_that_clears_a_variant_passes_in_junit() {
    let study = study(&[]);
    let case = |summary: Summary| {
        let xml = junit(&[("x", &summary)], &[]);
        let rest = xml.split_once(r#"name="v: recall">"#).unwrap().1;
        rest.trim_start().to_owned()
    };
    let stopped = Ending::Stopped("the budget".into());
    for (summary, opening) in [
        (
            run(&study, 100, |_| pair(1.0, 1.0)),
            "<system-out>equivalent",
        ),
        (run(&study, 40, |_| pair(0.7, 1.0)), "<system-out>better"),
        (
            run(&study, 40, |_| pair(1.0, 0.5)),
            r#"<skipped message="worse, -0.500"#,
        ),
        (
            run(&study, 4, |_| pair(1.0, 1.0)),
            r#"<skipped message="inconclusive"#,
        ),
        (
            run(&study, 40, |_| pair(0.1, 1.0)),
            r#"<skipped message="withheld (the"#,
        ),
        (
            ended(&study, stopped, 100, |_| pair(1.0, 1.0)),
            r#"<skipped message="equivalent (provisional)"#,
        ),
    ] {
        let case = case(summary);
        assert!(case.starts_with(opening), "{case}");
    }
}

#[test]
fn an_aggregate_warns_of_what_differs_and_only_of_that() {
    let judged_run = |study: &Study| {
        run(study, 40, |_| {
            vec![
                sound_control(),
                judged(row("v", 0.5), orders(0.0, 0.0), None),
            ]
        })
    };
    let warnings = |runs: Aggregate| serde_json::to_value(runs).unwrap()["warnings"].clone();
    let (same, mut other) = (judged_study(), judged_study());
    let alike = warnings(beside([judged_run(&same), judged_run(&same)]));
    assert_eq!(alike.as_array().unwrap().len(), 1);
    assert_has(&alike.to_string(), "p is adjusted within a run only");

    (other.margin, other.simulated) = (0.2, true);
    other.judges[0].hash = "another prompt".into();
    let runs = beside([&same, &other, &same].map(judged_run));
    let latex = document_latex(&runs.document());
    for text in [
        runs.csv(),
        runs.junit(),
        aggregate_note(&runs),
        latex,
        warnings(runs).to_string(),
    ] {
        assert_has(&text, "within these groups: a and c; b.");
        assert_has(&text, "margins differ (0.1 in a and c; 0.2 in b)");
        assert_has(&text, "any real model: b.");
    }
}

#[test]
fn an_aggregate_shows_no_withheld_figure() {
    let withheld = || run(&study(&[]), 40, |_| pair(0.125, 0.875));
    let runs = beside([withheld(), withheld()]);
    let json = serde_json::to_string(&runs).unwrap();
    let markdown = document_markdown(&runs.document());
    for text in [
        runs.csv(),
        runs.junit(),
        aggregate_note(&runs),
        markdown,
        json,
    ] {
        assert_has(&text, "withheld");
        assert!(!text.contains("0.75"), "{text}");
    }
}
