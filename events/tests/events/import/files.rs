//! How files are split into records.

use super::*;

#[test]
fn lines_arrays_and_pages_give_the_same_events() {
    let records = [chat("a"), chat("b")];
    let wanted = Job::lines(&records).run().events;
    let pretty = |value: &Value| serde_json::to_string_pretty(value).unwrap();
    let spellings = [
        json!(records).to_string(),
        format!("\u{FEFF}{}", pretty(&json!(records)).replace('\n', "\r\n")),
        pretty(&json!({"meta": {}, "data": records})),
        format!("{}\n\n{}", pretty(&records[0]), pretty(&records[1])),
        format!("[{},{}{}]", records[0], " ".repeat(1 << 23), records[1]),
    ];
    for (index, text) in spellings.iter().enumerate() {
        assert_eq!(Job::of("log", text).run().events, wanted, "{index}");
    }
}

#[test]
fn a_broken_line_is_skipped_with_its_place() {
    let (a, b) = (chat("a"), chat("b"));
    let text = format!("{{\"messages\":[\n{a}\n\nprivate words\n{{\"x\":\"private\"}}\n{b}\n");
    let imported = Job::of("log.jsonl", text).run();
    assert_eq!(imported.each(|event| json!(event.id)), json!(["a", "b"]));
    assert_eq!(imported.skipped("cut short"), json!(["log.jsonl:1"]));
    assert_eq!(imported.skipped("expected value"), json!(["log.jsonl:4"]));
    assert_eq!(imported.skipped("among `x`"), json!(["log.jsonl:5"]));
    assert!(!imported.report.to_string().contains("private"));
}

#[test]
fn a_document_that_is_cut_short_stops_the_import() {
    let job = Job::of("log.json", format!("[\n{},\n{{\"id\":", chat("a")));
    assert!(
        job.error()
            .starts_with("log.json:3: the JSON cannot be read past this line")
    );
    assert_eq!(fs::read_dir(job.folder.path()).unwrap().count(), 1);
}
