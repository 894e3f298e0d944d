//! A run's summary, read as a script would read it.

use std::ops::Deref;

use serde_json::Value;

pub struct Summary(pub Value);

impl Deref for Summary {
    type Target = Value;

    fn deref(&self) -> &Value {
        &self.0
    }
}

impl Summary {
    #[track_caller]
    pub fn arm(&self, name: &str) -> &Value {
        let mut arms = self["arms"].as_array().unwrap().iter();
        arms.find(|arm| arm["name"] == name).expect("no such arm")
    }

    #[track_caller]
    pub fn metric(&self, arm: &str, instrument: &str) -> &Value {
        &self.arm(arm)["metrics"][instrument]
    }

    /// The checks with this status, each as its name and then its arm and instrument, if any.
    pub fn checks(&self, status: &str) -> Vec<String> {
        let checks = self["checks"].as_array().unwrap().iter();
        checks
            .filter(|check| check["status"] == status)
            .map(scope)
            .collect()
    }

    /// The message of a check, named as [`Self::checks`] names it.
    #[track_caller]
    pub fn message(&self, name: &str) -> &str {
        let mut checks = self["checks"].as_array().unwrap().iter();
        let check = checks
            .find(|check| scope(check) == name)
            .expect("no such check");
        check["message"].as_str().unwrap()
    }

    /// Everything but the latencies and the cost of lost replies, which no two sets of calls share.
    pub fn without_latency(&self) -> Value {
        let mut json = self.0.clone();
        json["unconfirmed_usd"] = Value::Null;
        for arm in json["arms"].as_array_mut().unwrap() {
            let usage = arm["usage"].as_object_mut().unwrap();
            usage.retain(|key, _| !key.contains("latency"));
        }
        let ranking = json.get_mut("ranking").and_then(Value::as_array_mut);
        for entry in ranking.into_iter().flatten() {
            let entry = entry.as_object_mut().unwrap();
            entry.retain(|key, _| !key.contains("latency"));
        }
        json
    }
}

fn scope(check: &Value) -> String {
    let parts = ["name", "arm", "instrument"].map(|key| check[key].as_str());
    parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

#[track_caller]
pub fn assert_has(text: &str, words: &str) {
    assert!(text.contains(words), "{words:?} is not in:\n{text:.6000}");
}

#[track_caller]
pub fn assert_near(value: &Value, expected: f64) {
    let is_near = value
        .as_f64()
        .is_some_and(|value| (value - expected).abs() < 1e-9);
    assert!(is_near, "{value} is not {expected}");
}
