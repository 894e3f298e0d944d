//! A job that repeats one `--detach` command never pays for a study twice.

use super::{DETACH, Provider, sent};
use crate::{harness::Project, safety::age_last_run};

fn append_event(project: &Project) {
    let have = project.read_lines("events.jsonl").len();
    let events = project.read_lines("experiments/data/events.jsonl");
    project.write_lines("events.jsonl", &events[..=have]);
}

#[test]
fn a_fresh_study_is_bought_once_a_day_however_the_log_grows() {
    let provider = Provider::new("");
    let project = provider.project("anthropic", "");
    let poll = || {
        let output = project.reenact(&format!("{DETACH} --fresh"));
        append_event(&project);
        output
    };
    let finished = (0..20)
        .map(|_| poll())
        .find(|output| output.code != Some(3))
        .unwrap();
    let summary = finished.exits(0).summary();
    let again = poll().exits(0).says("ended under a day ago").summary();
    assert_eq!(again["arms"], summary["arms"]);
    assert_eq!(provider.count("batched_requests"), sent(&summary));
    assert_eq!(project.list("results/test").len(), 1);

    age_last_run(&project, 7 * 24);
    poll().exits(3);
    assert!(provider.count("batched_requests") > sent(&summary));
}

#[test]
fn a_fresh_run_on_another_log_is_refused_while_batches_are_open() {
    let provider = Provider::new("");
    let project = provider.project("anthropic", "");
    project.reenact(&format!("{DETACH} --fresh")).exits(3);
    let submitted = provider.count("batched_requests");
    project.write_lines("events.jsonl", &project.read_lines("events.jsonl")[1..]);
    project
        .reenact(&format!("{DETACH} --fresh"))
        .exits(2)
        .says("submitted and not collected");
    assert_eq!(provider.count("batched_requests"), submitted);
}

#[cfg(unix)]
#[test]
#[ignore = "needs REENACT_TEST_POSTGRES_BIN"]
fn on_postgres_a_second_run_does_not_buy_what_an_open_batch_holds() {
    let (cluster, provider) = (
        crate::shared_cache::cluster::Cluster::new(),
        Provider::new(""),
    );
    let project = provider.project("anthropic", "");
    let run = |flags: &str| {
        project.reenact(&format!(
            "run test.toml --json {flags} --cache {}",
            cluster.url()
        ))
    };
    run("--batch --detach --out first").exits(3);
    let submitted = provider.count("batched_requests");
    for flags in ["--batch --out second", "--out direct"] {
        run(flags).exits(3).says("in an open batch");
    }
    assert_eq!(provider.count("batched_requests"), submitted);
    let direct = provider.count("requests");
    let first = run("--batch --out first").exits(0).summary();
    assert_eq!(sent(&run("--batch --out second").exits(0).summary()), 0);
    assert_eq!(
        (
            provider.count("batched_requests"),
            provider.count("requests")
        ),
        (sent(&first), direct)
    );
}
