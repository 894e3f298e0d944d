//! Several processes on one database, and the loss of a process or of the database.

use super::{CALLS, cluster::Cluster, small_study};
use crate::harness::{Mock, Project, SWAP, faithful, sales};

const WAITING: &str = "another run on this cache is buying";
/// The control's first step on each event, which a small study sends together.
const FIRST_CALLS: usize = 5;

fn run(url: &str, out: &str) -> String {
    format!("run test.toml --json --cache {url} --out {out}")
}

#[test]
#[ignore = "needs REENACT_TEST_POSTGRES_BIN"]
fn four_runs_that_start_together_on_an_empty_database_buy_each_reply_once() {
    let (cluster, mock) = (Cluster::new(), Mock::new(faithful));
    let project = Project::new(&mock, &sales(60), SWAP);
    let runs = ["a", "b", "c", "d"].map(|out| project.start(&run(&cluster.url(), out)));
    let summaries = runs.map(|run| run.finish().exits(0).json());
    assert_eq!(mock.count(), 240);
    assert!(
        summaries
            .iter()
            .all(|summary| summary["arms"] == summaries[0]["arms"])
    );
    assert_eq!(
        cluster.sql("SELECT version FROM reenact.migrations"),
        "1\n2"
    );
}

#[test]
#[ignore = "needs REENACT_TEST_POSTGRES_BIN"]
fn a_waiter_can_be_interrupted_and_takes_over_from_a_killed_buyer() {
    let (cluster, (mock, project)) = (Cluster::new(), small_study());
    mock.hold_from(0);
    let buyer = project.start(&run(&cluster.url(), "buyer"));
    mock.wait_for(FIRST_CALLS);
    let [mut hasty, mut patient] = ["a", "b"].map(|out| project.start(&run(&cluster.url(), out)));
    hasty.wait_until_it_says(WAITING);
    patient.wait_until_it_says(WAITING);
    hasty.signal("INT");
    hasty.finish().exits(3);
    assert_eq!(mock.count(), FIRST_CALLS);

    drop(buyer);
    mock.release();
    patient.finish().exits(0);
    assert_eq!(mock.count(), FIRST_CALLS + CALLS);
}

/// The run stopped with its first calls in flight.
fn goes_on_and_loses_nothing(cluster: &Cluster, mock: &Mock, project: &Project) {
    assert_eq!(project.journal("a").len(), FIRST_CALLS);
    project.reenact(&run(&cluster.url(), "a")).exits(0);
    project.reenact("audit a").exits(0);
    project.reenact(&run(&cluster.url(), "b")).exits(0);
    assert_eq!(mock.count(), CALLS);
}

#[test]
#[ignore = "needs REENACT_TEST_POSTGRES_BIN"]
fn a_database_that_goes_away_stops_the_run_and_gets_its_replies_later() {
    let (cluster, (mock, project)) = (Cluster::new(), small_study());
    mock.hold_from(0);
    let running = project.start(&run(&cluster.url(), "a"));
    mock.wait_for(FIRST_CALLS);
    cluster.stop();
    mock.release();
    running.finish().exits(3).says("the PostgreSQL cache");
    cluster.start();
    assert_eq!(cluster.sql("SELECT count(*) FROM reenact.replies"), "0");
    goes_on_and_loses_nothing(&cluster, &mock, &project);
}

#[test]
#[ignore = "needs REENACT_TEST_POSTGRES_BIN"]
fn a_database_that_hangs_stops_the_run_too() {
    let (cluster, (mock, project)) = (Cluster::new(), small_study());
    mock.hold_from(0);
    let running = project.start(&run(&format!("{}?connect_timeout=5", cluster.url()), "a"));
    mock.wait_for(FIRST_CALLS);
    let stopped = cluster.while_hung(|| {
        mock.release();
        running.finish()
    });
    stopped.exits(3).says("did not answer in 5 s");
    goes_on_and_loses_nothing(&cluster, &mock, &project);
}

#[test]
#[ignore = "needs REENACT_TEST_POSTGRES_BIN"]
fn four_shards_with_one_killed_merge_into_the_tables_of_a_single_run() {
    let (cluster, mock) = (Cluster::new(), Mock::new(faithful));
    let settings =
        format!("{SWAP}\nproviders.mock.concurrency = 8\njudges = [{{ model = 'neutral' }}]");
    let project = Project::new(&mock, &sales(60), &settings);
    let single = project
        .reenact(&run("own-cache", "single"))
        .exits(0)
        .summary();
    let calls = mock.count();

    // The first shard gets past the pilot alone, and is killed with the others waiting beside it.
    let shard = |n: usize| format!("{} --shard {n}/4", run(&cluster.url(), &format!("s{n}")));
    let pilot = project
        .journal("single")
        .into_iter()
        // The first call tries the variant's model, which a shard does not do.
        .skip(1)
        .position(|(_, line)| line["model"] == "new");
    let held = calls + pilot.unwrap() + 10;
    mock.hold_from(held);
    let doomed = project.start(&shard(0));
    mock.wait_for(held + 2);
    let others = [1, 2, 3].map(|n| project.start(&shard(n)));
    mock.wait_for(held + 8);
    drop(doomed);
    mock.release();
    project.reenact(&shard(0)).exits(0);
    for other in others {
        other.finish().exits(0);
    }
    // Only the two calls that the killed shard had in flight were sent twice.
    assert_eq!(mock.count(), 2 * calls + 2);

    let merged = project
        .reenact("merge s0 s1 s2 s3 --out merged --json")
        .exits(0)
        .summary();
    assert_eq!(merged.without_latency(), single.without_latency());
    project.reenact("audit merged").exits(0);

    // A single run on the same replies has the same latencies too.
    project.reenact(&run(&cluster.url(), "again")).exits(0);
    for table in ["trials.jsonl", "summary.csv"] {
        assert_eq!(
            project.read(format!("merged/{table}")),
            project.read(format!("again/{table}"))
        );
    }
    assert_eq!(mock.count(), 2 * calls + 2);
}
