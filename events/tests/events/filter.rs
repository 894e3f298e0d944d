use reenact_events::Filter;
use serde_json::json;

use crate::event;

fn filter(table: &str) -> Filter {
    toml::from_str(table).unwrap()
}

#[test]
fn conditions_must_all_hold() {
    let event =
        event(json!({"id": 7, "model": "new", "labels": {"lang": "en", "tier": 2, "model": "x"}}));
    for (table, matches) in [
        ("", true),
        ("id = 7", true),
        ("model = ['old', 'new']\ncorrected = false", true),
        ("model = 'new'\ncorrected = 'yes'", false),
        ("lang = 'en'\nlabels.tier = 2", true),
        ("'labels.lang' = 'en'", true),
        ("labels = { model = 'x' }", true),
        ("lang = 'de'", false),
        ("conversation = 'c1'", false),
        ("region = 'en'", false),
    ] {
        assert_eq!(filter(table).matches(&event), matches, "{table}");
    }
}

#[test]
fn a_filter_is_shown_and_stored_as_written() {
    let filter = filter("model = 'new'\ncorrected = true\nlang = ['en', 'de']\nlabels.id = 1");
    let shown = "model = new, corrected = true, labels.lang = en or de, labels.id = 1";
    assert_eq!(filter.to_string(), shown);
    assert_eq!(filter.label_keys().collect::<Vec<_>>(), ["lang", "id"]);
    assert_eq!(
        serde_json::from_value::<Filter>(json!(filter)).unwrap(),
        filter
    );
    assert_eq!(Filter::default().to_string(), "all events");
}

#[test]
fn a_condition_that_cannot_hold_is_refused() {
    for (table, message) in [
        (
            "corrected = 'maybe'",
            "`corrected` cannot be compared; give it true or false",
        ),
        (
            "model = []",
            "`model` cannot be compared; give it a value, or a list of one or more",
        ),
        (
            "day = 2026-07-01",
            "`day` is compared as text; put it in quotes",
        ),
        (
            "a = 1\nlabels.a = 2",
            "`labels.a` is named twice; give it a list of values",
        ),
    ] {
        assert_eq!(
            toml::from_str::<Filter>(table).unwrap_err().message(),
            message
        );
    }
}
