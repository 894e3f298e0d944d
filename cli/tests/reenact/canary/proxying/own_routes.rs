//! `/feedback`, `/healthz` and `/metrics`.

use std::collections::BTreeSet;

use reenact_wire::Api;
use serde_json::json;

use super::{
    super::served::{Served, project, question},
    by_hand::Rig,
};
use crate::harness::{Mock, Response};

#[test]
fn feedback_is_acknowledged_and_counted_or_else_refused() {
    let (mock, api) = (Mock::new(|_| Response::text("Hello.")), Api::OpenAiChat);
    let project = project(&mock.origin, api, "");
    let served = Served::start(&project);
    let id = served.call(api, &question(api, "Hi", false)).event();
    let flag = json!({"id": id, "corrected": true});
    for path in ["/feedback", "/v1/feedback"] {
        assert_eq!(
            served
                .post(path, &[], flag.to_string())
                .has_status(200)
                .json(),
            flag
        );
    }
    served.flag(&id, false).has_status(200);

    served.flag(&id[..id.len() - 1], true).has_status(404);
    served.post("/feedback", &[], "id=1").has_status(400);
    served
        .post("/feedback", &[], vec![b' '; 1 << 17])
        .has_status(413);
    assert_eq!(
        served.get("/feedback", &[]).has_status(405).header("allow"),
        Some("POST")
    );

    assert_eq!(served.metric(r#"flags_total{corrected="true"}"#), 2.0);
    assert_eq!(served.metric("flags_total"), 3.0);
    assert_eq!(mock.count(), 1);
}

#[test]
fn every_series_is_typed_and_there_from_the_start_and_documented() {
    let rig = Rig::new("");
    assert_eq!(
        rig.served.get("/healthz", &[]).has_status(200).text(),
        "ok\n"
    );
    let page = rig.served.get("/metrics", &[]).text();
    let manual = include_str!("../../../../../docs/canary-proxy.md");
    let mut seen = BTreeSet::new();
    for line in page.lines().filter(|line| !line.starts_with('#')) {
        let series = line.strip_suffix(" 0").unwrap();
        assert!(seen.insert(series), "{series} is there twice");
        let family = series.split('{').next().unwrap();
        assert!(page.contains(&format!("# TYPE {family} ")), "{family}");
        let name = family.strip_prefix("reenact_canary_").unwrap();
        for word in [name].into_iter().chain(series.split('"').nth(1)) {
            assert!(
                manual.contains(&format!("`{word}`")),
                "{word} is not in the manual"
            );
        }
    }
    assert!(seen.contains("reenact_canary_fell_back"));
    assert!(rig.upstream.has_no_call());
}
