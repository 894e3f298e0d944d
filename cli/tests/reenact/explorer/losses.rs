//! What a page says broke, beside what `reenact explain` says.

use serde_json::{Value, json};

use super::data::{Data, list};
use super::refunds;
use crate::harness::assert_has;

#[test]
fn the_page_has_the_breaks_and_groups_of_explain() {
    let project = refunds();
    let data = Data::of(&project);
    let explained = project.reenact("explain run --json").json();
    let (losses, explained) = (&data.index["losses"][0], &explained["arms"][0]);
    let id = |place: &Value| data.index["events"][place.as_u64().unwrap() as usize]["id"].clone();
    let broke = Value::from_iter(list(&losses["broke"]).map(|broken| id(&broken["event"])));
    assert_eq!((&broke, list(&broke).count()), (&explained["broke"], 25));

    let groups = |arm: &Value, id: &dyn Fn(&Value) -> Value| {
        Vec::from_iter(list(&arm["groups"]).map(|group| {
            let events = Value::from_iter(list(&group["events"]).map(id));
            (group["description"].clone(), events)
        }))
    };
    let own = groups(losses, &id);
    assert_eq!(own, groups(explained, &Value::clone));
    assert_eq!(list(&own[0].1).count(), 24);
    assert_has(own[0].0.as_str().unwrap(), "refund");

    project
        .reenact("report run --html plain.html --exit-zero")
        .exits(0);
    let plain = project.read("plain.html");
    assert!(!plain.contains("refund") && !plain.contains("KX-"));
}

#[test]
fn a_vanished_line_is_quoted_unless_it_is_from_the_system_prompt() {
    let project = refunds();
    let data = Data::of(&project);
    let mut causes = list(&data.trial("q15", "candidate")["diagnosis"]["causes"]);
    let vanished = causes.find(|cause| cause["kind"] == "vanished_line");
    assert_eq!(vanished.unwrap()["lines"], json!([{"text": "SKU: KX-15"}]));
    assert!(data.trial("q1", "candidate").get("diagnosis").is_none());
    assert!(!project.read("page.html").contains("private-"));
}
