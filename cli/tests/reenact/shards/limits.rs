//! What shards divide.

use super::{own_cache, shard};
use crate::harness::{Mock, Project, SWAP, faithful, sales};

#[test]
fn together_they_keep_the_budget_and_go_on_when_it_is_raised() {
    let mock = Mock::new(faithful);
    let settings = |usd: f64| {
        format!(
            "{SWAP}\nbudget_usd = {usd}\nmodels.old.max_tokens = 50\nmodels.new.max_tokens = 50"
        )
    };
    let project = Project::new(&mock, &sales(80), &settings(0.02));
    for index in 0..2 {
        let stopped = project.reenact(&own_cache(index, 2)).exits(3);
        stopped.says("the budget of $0.01 is reached");
        project.reenact(&format!("audit s{index}")).exits(3);
    }
    assert!(mock.count() > 0 && mock.spent_usd() <= 0.02);
    let unfinished = project.reenact("merge s0 s1 --out all").exits(2);
    unfinished.says("shard 1/2 in s1 is unfinished");
    project.configure(&mock, &settings(10.0));
    for index in 0..2 {
        project.reenact(&own_cache(index, 2)).exits(0);
    }
    project.reenact("merge s0 s1 --out all").exits(0);
    project.reenact("audit all").exits(0);
}

#[cfg(unix)]
#[test]
fn a_shard_keeps_to_its_part_of_the_concurrency() {
    let mock = Mock::new(faithful);
    let project = Project::new(
        &mock,
        &sales(20),
        &format!("{SWAP}\nproviders.mock.concurrency = 7"),
    );
    mock.hold_from(0);
    let mut running = project.start(&shard(2, 3));
    mock.wait_for(2);
    running.signal("TERM");
    running.wait_until_it_says("Stopping");
    mock.release();
    running.finish().exits(3);
    assert_eq!(mock.count(), 2);
}

#[test]
fn a_limit_below_the_number_of_shards_is_named() {
    let mock = Mock::new(faithful);
    let project = Project::new(
        &mock,
        &sales(2),
        &format!("{SWAP}\nproviders.mock.requests_per_minute = 2"),
    );
    let refused = project.reenact(&shard(0, 3)).exits(2);
    refused.says("`requests_per_minute` is too low to divide among 3 shards");
    assert_eq!(mock.count(), 0);
    project.configure(&mock, &format!("{SWAP}\nproviders.mock.concurrency = 2"));
    project
        .reenact(&shard(0, 3))
        .exits(0)
        .says("run at most 2 at once");
}
