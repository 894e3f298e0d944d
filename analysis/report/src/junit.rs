//! Runs as JUnit XML, which is red exactly when a run's exit code is not 0.

use std::collections::HashMap;
use std::io;

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};
use reenact_analysis::{Check, Finding, GateStatus, Standing, Status, Summary, sentences};
use reenact_document::inert;
use reenact_records::Verdict;

use crate::words;

#[derive(Clone, Copy, PartialEq)]
enum Outcome {
    Passed,
    /// Neither green nor red.
    Skipped,
    Failure,
    /// Red, because something could not be tested.
    Error,
}

struct Case {
    class: &'static str,
    name: String,
    outcome: Outcome,
    message: String,
}

/// A suite for each named run, with a case for its ending and for each check, gate, verdict and finding.
/// `warnings` go with every suite.
pub fn junit(runs: &[(&str, &Summary)], warnings: &[String]) -> String {
    let mut writer = Writer::new_with_indent(Vec::new(), ' ', 2);
    // Writing to memory cannot fail.
    let _ = write(&mut writer, runs, warnings);
    String::from_utf8_lossy(&writer.into_inner()).into_owned() + "\n"
}

fn cases(summary: &Summary) -> Vec<Case> {
    let ending = Case {
        class: "run",
        name: "complete".to_owned(),
        outcome: match summary.standing() {
            Standing::Incomplete => Outcome::Error,
            _ if summary.complete => Outcome::Passed,
            _ => Outcome::Skipped,
        },
        message: summary.headline.clone(),
    };
    let gates = summary.gates.iter().map(|gate| Case {
        class: "gates",
        name: format!("{} ({})", gate.name, gate.arm),
        outcome: match gate.status {
            GateStatus::Passed => Outcome::Passed,
            GateStatus::Failed => Outcome::Failure,
            _ => Outcome::Error,
        },
        message: words::gate(gate),
    });
    let mut cases = vec![ending];
    cases.extend(summary.checks.iter().map(check));
    cases.extend(gates);
    cases.extend(findings(summary));

    // CI services merge cases of one name, and a pass could then hide a failure.
    let mut seen: HashMap<(&str, String), u32> = HashMap::new();
    for case in &mut cases {
        let times = seen.entry((case.class, inert(&case.name))).or_default();
        *times += 1;
        if *times > 1 {
            case.name = format!("{} {times}", case.name);
        }
    }
    cases
}

fn check(check: &Check) -> Case {
    Case {
        class: "checks",
        name: words::check_name(check),
        outcome: match check.status {
            Status::Pass => Outcome::Passed,
            Status::Warn => Outcome::Skipped,
            _ => Outcome::Failure,
        },
        message: format!("{}: {}", check.status, check.message),
    }
}

/// A verdict or a finding never fails a run by itself: a gate on it does.
fn findings(summary: &Summary) -> Vec<Case> {
    let mut cases = Vec::new();
    for arm in summary.variants() {
        let sentence = sentences(summary, arm);
        cases.extend(sentence.map(|message| Case {
            class: "verdicts",
            name: arm.label(),
            outcome: match arm.verdict.is_some_and(Verdict::clears) && summary.complete {
                true => Outcome::Passed,
                false => Outcome::Skipped,
            },
            message,
        }));
        for (instrument, metric) in arm.findings() {
            let is_cleared = matches!(metric.finding, Some(Finding::Equivalent | Finding::Better));
            cases.push(Case {
                class: "findings",
                name: format!("{}: {instrument}", arm.label()),
                outcome: match is_cleared && summary.complete {
                    true => Outcome::Passed,
                    false => Outcome::Skipped,
                },
                message: words::finding(summary, metric),
            });
        }
    }
    cases.extend(words::harmed_slices(summary).into_iter().map(|slice| Case {
        class: "slices",
        name: format!("{}: {}, {}", slice.arm, slice.instrument, slice.name()),
        outcome: Outcome::Skipped,
        message: words::slice(summary, slice),
    }));
    cases
}

type Xml = Writer<Vec<u8>>;

fn write(xml: &mut Xml, runs: &[(&str, &Summary)], warnings: &[String]) -> io::Result<()> {
    let suites: Vec<Vec<Case>> = runs.iter().map(|(_, summary)| cases(summary)).collect();
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    let inner = |xml: &mut Xml| {
        for ((name, summary), cases) in runs.iter().zip(&suites) {
            let name = inert(&words::title(name, summary));
            let notes = warnings.iter().chain(&summary.notes);
            let notes: Vec<String> = notes.map(|note| inert(note)).collect();
            counted_element(xml, "testsuite", &name, cases.iter(), |xml| {
                for case in cases {
                    write_case(xml, &name, case)?;
                }
                write_output(xml, &notes.join("\n"))
            })?;
        }
        Ok(())
    };
    counted_element(xml, "testsuites", "reenact", suites.iter().flatten(), inner)
}

fn counted_element<'a>(
    xml: &mut Xml,
    tag: &str,
    name: &str,
    cases: impl Iterator<Item = &'a Case> + Clone,
    inner: impl FnOnce(&mut Xml) -> io::Result<()>,
) -> io::Result<()> {
    let with = |outcome| cases.clone().filter(|case| case.outcome == outcome).count();
    let counts = [
        ("tests", cases.clone().count()),
        ("failures", with(Outcome::Failure)),
        ("errors", with(Outcome::Error)),
        ("skipped", with(Outcome::Skipped)),
    ];
    let mut element = xml.create_element(tag).with_attribute(("name", name));
    for (key, count) in counts {
        element = element.with_attribute((key, count.to_string().as_str()));
    }
    element.write_inner_content(inner).map(drop)
}

fn write_case(xml: &mut Xml, suite: &str, case: &Case) -> io::Result<()> {
    let (class, name) = (format!("{suite}.{}", case.class), inert(&case.name));
    let message = inert(&case.message);
    let inner = |xml: &mut Xml| {
        let tag = match case.outcome {
            Outcome::Passed => return write_output(xml, &message),
            Outcome::Skipped => "skipped",
            Outcome::Failure => "failure",
            Outcome::Error => "error",
        };
        xml.create_element(tag)
            .with_attribute(("message", message.as_str()))
            .write_text_content(BytesText::new(&message))
            .map(drop)
    };
    xml.create_element("testcase")
        .with_attributes([("classname", class.as_str()), ("name", name.as_str())])
        .write_inner_content(inner)
        .map(drop)
}

fn write_output(xml: &mut Xml, text: &str) -> io::Result<()> {
    // Jenkins and GitLab would attach any file that is named after this marker.
    let text = text.replace("[[ATTACHMENT|", "[ [ATTACHMENT|");
    xml.create_element("system-out")
        .write_text_content(BytesText::new(&text))
        .map(drop)
}
