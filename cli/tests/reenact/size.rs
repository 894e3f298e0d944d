//! One very large event takes time and memory in proportion to it.

use serde_json::{Value, json};

use crate::harness::{Mock, Project, Response};

fn event(system: &str, answer: &str) -> Value {
    json!({"id": "e1", "model": "old", "messages": [
        {"role": "system", "content": system},
        {"role": "user", "content": "What was paid?"},
        {"role": "assistant", "content": answer},
    ]})
}

#[cfg(target_os = "linux")]
fn peak_of_plan(event: Value) -> usize {
    let mock = Mock::new(|_| Response::text(""));
    let project = Project::new(&mock, &[event], "[[variants]]\nname = 'new'\nmodel = 'new'");
    project.start("plan test.toml").peak_bytes_at_its_end()
}

#[test]
#[cfg(target_os = "linux")]
fn numbers_with_no_line_break_take_a_few_times_their_size() {
    let numbers: String = (0..1_500_000).map(|n| format!("{} ", n % 1000)).collect();
    let small = peak_of_plan(event("Be brief.", "It was $7,731."));
    for large in [
        event(&numbers, "It was $7,731."),
        event("Be brief.", &numbers),
    ] {
        let times = peak_of_plan(large).saturating_sub(small) / numbers.len();
        assert!(times < 15, "{times} times its size");
    }
}

#[test]
fn the_explorer_marks_twenty_thousand_amounts() {
    let answer: String = (0..20_000)
        .map(|n| format!("${}\n", 50_000_000 + n))
        .collect();
    let logged = event("Be brief.", &answer);
    let mock = Mock::new(move |_| Response::text(&answer));
    let project = Project::new(
        &mock,
        &[logged],
        "[[variants]]\nname = 'new'\nmodel = 'new'",
    );
    project.reenact("run test.toml --out run --keep-going");
    project.reenact("report run --html page.html --with-text");
    let page = project.read("page.html");
    assert!(page.contains("$50019999") && page.len() < 8 << 20);
}
