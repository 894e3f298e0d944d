//! The data that a page holds, read without a browser.

use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};

use super::{MARKUP, SETTINGS, compared, events, explored, uneven, write_page};
use crate::harness::{Project, Response, SWAP, assert_has, assert_near, faithful, sale, sales};

pub struct Data {
    pub index: Value,
    stories: Vec<Value>,
}

impl Data {
    /// Each element ends at its first `<`, so any `<` in its JSON would make it unreadable.
    pub fn of(project: &Project) -> Self {
        let page = project.read("page.html");
        let elements = page.split("<script type=\"application/json\"").skip(1);
        let mut values = elements.map(|element| {
            let json = element.split_once('>').unwrap().1.split('<').next();
            serde_json::from_str(json.unwrap()).unwrap()
        });
        Self {
            index: values.next().unwrap(),
            stories: values.collect(),
        }
    }

    fn place(&self, id: &str) -> usize {
        let mut events = list(&self.index["events"]);
        events.position(|entry| entry["id"] == id).unwrap()
    }

    fn column(&self, arm: &str, instrument: &str) -> &Value {
        let mut columns = list(&self.index["columns"]);
        let column =
            columns.find(|column| column["arm"] == arm && column["instrument"] == instrument);
        column.unwrap()
    }

    fn cell(&self, id: &str, arm: &str, instrument: &str) -> &Value {
        &self.column(arm, instrument)["cells"][self.place(id)]
    }

    fn story(&self, id: &str) -> &Value {
        &self.stories[self.place(id)]
    }

    pub fn trial(&self, id: &str, arm: &str) -> &Value {
        let mut trials = list(&self.story(id)["trials"]);
        trials.find(|trial| trial["arm"] == arm).unwrap()
    }
}

pub fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

/// The words under an excerpt's marks, cut as a script cuts them.
fn marked(excerpt: &Value) -> Vec<String> {
    let units: Vec<u16> = excerpt["text"].as_str().unwrap().encode_utf16().collect();
    let words = list(&excerpt["marks"]).map(|mark| {
        let [start, end] = [0, 1].map(|at| mark[at].as_u64().unwrap() as usize);
        String::from_utf16(&units[start..end]).unwrap()
    });
    words.collect()
}

#[test]
fn a_run_gives_each_events_change_marks_calls_and_verdicts() {
    let project = explored(&events(), SETTINGS, uneven);
    let data = Data::of(&project);
    let recall = |id| data.cell(id, "swap", "recall");
    assert_eq!(*recall("e2"), json!({"score": 0.5, "change": -0.5}));
    assert_eq!(recall("e6")["caveat"], "flagged");
    assert_eq!(data.index["events"][data.place("e6")]["flagged"], true);
    for instrument in ["recall", "judge"] {
        let failed = data.cell("e4", "swap", instrument);
        assert_eq!(failed["caveat"], "unscored");
        assert!(failed.get("change").is_none() && failed["why"].is_string());

        // The list adds up to the effect in the tables.
        let column = data.column("swap", instrument);
        let counted = list(&column["cells"]).filter(|cell| cell["caveat"] != "flagged");
        let changes: Vec<f64> = counted.filter_map(|cell| cell["change"].as_f64()).collect();
        let mean = changes.iter().sum::<f64>() / changes.len() as f64;
        assert!(mean < 0.0);
        assert_near(&column["effect"], mean);
    }

    let (story, trial) = (data.story("e2"), data.trial("e2", "swap"));
    assert_eq!(marked(&story["logged"]), ["$1100", "42"]);
    assert_eq!(marked(&trial["answer"]), ["1,100 dollars"]);
    assert_eq!(trial["missed"], json!([1]));
    let seats: Vec<_> = list(&trial["verdicts"])
        .map(|verdict| &verdict["shown"])
        .collect();
    assert_eq!(seats, ["first", "second"]);
    assert!(trial["verdicts"][0]["explanation"]["text"].is_string());
    let call = &data.trial("e2", "control")["calls"][0];
    assert_eq!(call["arguments"]["text"], r#"{"sku":"B-2"}"#);
    let results = json!([{"text": "listed at $1100 a drum; 42 in stock"}]);
    assert_eq!((&call["result"], &story["results"]), (&json!(0), &results));

    assert_eq!(data.trial("e7", "swap")["breaches"], json!(["no promises"]));
    assert_eq!(data.trial("e7", "control")["breaches"], json!([]));
    let answer = &data.trial("e5", "swap")["answer"];
    assert_has(answer["text"].as_str().unwrap(), MARKUP);
    assert_eq!(marked(answer), ["$1250", "45"]);
    assert!(!project.read("page.html").contains("<b id=injected"));
}

#[test]
fn marks_follow_the_runs_locale_and_are_left_out_if_they_would_contradict_its_scores() {
    let mut event = sale(1);
    event["messages"][4]["content"] = json!("Es wiegt 1,125 kg.");
    let settings = format!("locale = 'de'\n{SWAP}\nreplay.tools = 'frozen'");
    let project = explored(&[event], &settings, |_| Response::text("1,1250 kg"));
    let data = Data::of(&project);
    assert_eq!(marked(&data.trial("e1", "swap")["answer"]), ["1,1250 kg"]);

    let rows = project.read("run/trials.jsonl");
    let read_otherwise = rows.replace(r#""found":1"#, r#""found":0"#);
    project.write("run/trials.jsonl", read_otherwise);
    write_page(&project);
    let data = Data::of(&project);
    assert!(data.story("e1")["facts"].is_null());
    assert!(marked(&data.trial("e1", "swap")["answer"]).is_empty());
}

#[test]
fn a_failed_repeat_is_left_out_of_its_events_change_and_noted() {
    static HAS_FAILED: AtomicBool = AtomicBool::new(false);
    let project = explored(&sales(8), &format!("repeats = 2\n{SWAP}"), |call| {
        let is_target = call.model() == "new" && call.is_about(2);
        match is_target && !HAS_FAILED.swap(true, Ordering::SeqCst) {
            true => Response::error(400, "invalid_request_error", "No."),
            false => faithful(call),
        }
    });
    let data = Data::of(&project);
    let cell = data.cell("e2", "swap", "recall");
    assert_eq!(
        (&cell["change"], &cell["caveat"]),
        (&json!(0.0), &json!("partial"))
    );
}

#[test]
fn an_extractors_facts_are_the_ones_marked() {
    let settings = format!("{SWAP}\nfacts.model = 'neutral'");
    let data = Data::of(&explored(&sales(1), &settings, faithful));
    assert_eq!(marked(&data.trial("e1", "swap")["answer"]), ["$1050"]);
}

#[test]
fn a_comparison_shows_both_logs_and_what_they_retrieved() {
    let data = Data::of(&compared());
    assert_eq!(data.index["arms"], json!(["baseline", "candidate"]));
    assert_eq!(data.cell("e2", "candidate", "recall")["change"], -0.5);
    assert_eq!(data.cell("e3", "candidate", "recall")["caveat"], "unscored");
    let [old, new] = ["baseline", "candidate"].map(|arm| data.trial("e2", arm));
    assert_eq!(marked(&old["answer"]), ["$1100", "42"]);
    assert_eq!(marked(&new["answer"]), ["$1100"]);
    assert_eq!(new["retrieved"]["lacking"], json!(["prices"]));
    assert!(data.story("e2")["logged"].is_null());
}

#[test]
fn long_text_is_cut_with_a_count_and_too_many_events_are_refused() {
    let mut event = sale(1);
    event["messages"][3]["content"] = json!("é".repeat(2_500));
    let project = explored(&[event], SWAP, faithful);
    assert_eq!(Data::of(&project).story("e1")["results"][0]["more"], 500);

    let mut plan: Value = serde_json::from_str(&project.read("run/plan.json")).unwrap();
    plan["study"]["arms"][0]["events"] = json!(50_001);
    project.write("run/plan.json", plan.to_string());
    project
        .reenact("report run --html large.html --with-text")
        .exits(2)
        .says("holds at most 50000; leave out `--with-text`");
    assert!(!project.path("large.html").exists());
}
