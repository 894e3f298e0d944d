//! The tau-bench airline conversations (Sierra Research, MIT), padded with Darwin.

use std::{fs, path::Path, sync::Arc};

use reenact_events::{Event, exchanges};
use reenact_variants::{
    Changes, Corpus, Decoys, Pad, Position, Prune, Redact, Source, SystemChange, Trim, apply,
    built_in_decoys,
};
use reenact_wire::ToolCall;
use serde_json::{Value, json};

use crate::{FROZEN, TAPE, control, strings, validator};

const DATA: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../shared/data");

fn events() -> Vec<Event> {
    let read = |name| -> Value {
        let path = Path::new(DATA).join("tau-bench").join(name);
        serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
    };
    let (tools, runs) = (
        read("airline-tools.json"),
        read("gpt-4o-airline.trials-0-1.json"),
    );
    let event = |run: &Value| {
        let line = json!({"tools": tools, "messages": run["traj"]}).to_string();
        Event::parse(line.as_bytes()).unwrap()
    };
    runs.as_array().unwrap().iter().map(event).collect()
}

fn every_kind_of_variant() -> Vec<Changes> {
    let files = fs::read_dir(Path::new(DATA).join("padding")).unwrap();
    let texts = files.map(|file| fs::read_to_string(file.unwrap().path()).unwrap());
    let corpus = Arc::new(Corpus::new(texts).unwrap());
    let all = Changes {
        model: Some("other".into()),
        params: json!({"max_tokens": 500}).as_object().cloned(),
        system: Some(SystemChange::Append("Be brief.".into())),
        prune: Some(Prune::Keep(1)),
        decoys: Some(Decoys {
            count: 3,
            pool: built_in_decoys(),
        }),
        pad: Some(Pad {
            to_tokens: 12_000,
            corpus,
            position: None,
        }),
        ..Changes::default()
    };
    let none = Changes::default;
    let system = |change| Changes {
        system: Some(change),
        ..none()
    };
    let prune = |rule| Changes {
        prune: Some(rule),
        ..none()
    };
    vec![
        none(),
        Changes {
            model: all.model.clone(),
            ..none()
        },
        Changes {
            params: all.params.clone(),
            ..none()
        },
        system(SystemChange::Text("Help.".into())),
        system(SystemChange::Append("Be brief.".into())),
        system(SystemChange::Replace {
            from: "airline".into(),
            to: "carrier".into(),
        }),
        prune(Prune::Keep(0)),
        prune(Prune::Keep(2)),
        prune(Prune::Drop(strings(["think", "get_reservation_details"]))),
        Changes {
            decoys: all.decoys.clone(),
            ..none()
        },
        Changes {
            pad: all.pad.clone(),
            ..none()
        },
        all,
    ]
}

#[test]
#[ignore = "needs the public data in ../shared"]
fn every_variant_of_tau_bench_is_a_valid_request() {
    let (events, variants) = (events(), every_kind_of_variant());
    assert_eq!(events.len(), 100);
    for event in &events {
        for changes in &variants {
            for setting in [TAPE, FROZEN] {
                validator::assert_valid(&apply(event, changes, &setting).unwrap());
            }
        }
    }
}

#[test]
#[ignore = "needs the public data in ../shared"]
fn cuts_caps_and_positions_of_tau_bench_are_valid_requests() {
    let none = Changes::default;
    let redact = |fields: &[&str], patterns: &[&str]| Changes {
        redact: Some(Arc::new(Redact {
            fields: strings(fields),
            patterns: patterns
                .iter()
                .map(|pattern| pattern.parse().unwrap())
                .collect(),
            in_tools: true,
            in_prompt: true,
        })),
        ..none()
    };
    let mut variants = vec![redact(&["price", "dob"], &[]), redact(&[], &["(?s).+"])];
    variants.extend(
        [Trim::Chunks(1), Trim::Tokens(1), Trim::Tokens(150)].map(|trim| Changes {
            trim: Some(trim),
            ..none()
        }),
    );
    variants.extend([0, 1].map(|count| Changes {
        max_calls: Some(count),
        ..none()
    }));
    let all = every_kind_of_variant().pop().unwrap();
    variants.extend(
        [Position::Start, Position::Middle, Position::End].map(|position| Changes {
            max_calls: Some(1),
            pad: all.pad.clone().map(|pad| Pad {
                position: Some(position),
                ..pad
            }),
            ..all.clone()
        }),
    );
    let events = events();
    for changes in &variants {
        for setting in [TAPE, FROZEN] {
            let scenarios = events
                .iter()
                .filter_map(|event| apply(event, changes, &setting).ok());
            let valid = scenarios.inspect(validator::assert_valid).count();
            assert!(valid >= 50, "only {valid} events for {changes:?}");
        }
    }
}

#[test]
#[ignore = "needs the public data in ../shared"]
fn a_field_leaves_tau_bench_as_it_would_leave_the_parsed_json() {
    fn remove(json: &mut Value, field: &str) {
        match json {
            Value::Array(items) => items.iter_mut().for_each(|item| remove(item, field)),
            Value::Object(members) => {
                members.shift_remove(field);
                members
                    .values_mut()
                    .for_each(|member| remove(member, field));
            }
            _ => {}
        }
    }
    let mut changed = 0;
    for event in events() {
        for (_, result) in exchanges(event.history()).chain(event.exchanges()) {
            let Ok(whole) = serde_json::from_str::<Value>(&result.text) else {
                continue;
            };
            for field in ["flight_number", "prices", "dob"] {
                let mut expected = whole.clone();
                remove(&mut expected, field);
                let left = crate::shown(&result.text, &crate::redact::fields(&[field]));
                let left =
                    left.map(|text| serde_json::from_str::<Value>(&text).unwrap().to_string());
                changed += usize::from(left.is_some());
                assert_eq!(left, (expected != whole).then(|| expected.to_string()));
            }
        }
    }
    assert!(changed > 500, "{changed}");
}

#[test]
#[ignore = "needs the public data in ../shared"]
fn a_tape_answers_its_own_calls_and_never_another_customers() {
    let events = events();
    let everyone: Vec<_> = (events.iter())
        .flat_map(|event| exchanges(event.history()).chain(event.exchanges()))
        .collect();
    let meaning = |call: &ToolCall| {
        let arguments: Value = serde_json::from_str(&call.arguments).unwrap();
        (call.name.clone(), arguments)
    };
    let meanings: Vec<_> = everyone.iter().map(|(call, _)| meaning(call)).collect();
    let mut own = 0;
    for event in &events {
        let mut tape = control(event, &TAPE).tape;
        for (call, result) in event.exchanges() {
            let answer = tape.answer(call);
            assert_eq!((answer.source, &answer.result), (Source::Exact, result));
            own += 1;
        }
        let recorded = exchanges(event.history()).chain(event.exchanges());
        let recorded: Vec<_> = recorded.map(|(call, _)| meaning(call)).collect();
        for ((call, _), meaning) in everyone.iter().zip(&meanings) {
            let expected = match recorded.contains(meaning) {
                true => Source::Exact,
                false => Source::Miss,
            };
            assert_eq!(tape.answer(call).source, expected, "{meaning:?}");
        }
    }
    assert_eq!((own, everyone.len()), (66, 513));
}
