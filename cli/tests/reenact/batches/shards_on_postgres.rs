//! Batched shards that share a database.
#![cfg(unix)]

use super::{BATCH, Provider, direct, sent};
use crate::shared_cache::cluster::Cluster;

#[test]
#[ignore = "needs REENACT_TEST_POSTGRES_BIN"]
fn shards_that_start_together_buy_the_pilot_once_and_batch_the_rest() {
    let (cluster, provider) = (Cluster::new(), Provider::new("polls = 2"));
    let (project, url) = (provider.project("anthropic", ""), cluster.url());
    let start = |shard| {
        project.start(&format!(
            "{BATCH} --shard {shard}/4 --out s{shard} --cache {url}"
        ))
    };
    for shard in [0, 1, 2, 3].map(start) {
        shard.finish().exits(0).says("The pilot is called directly");
    }
    let pilot = provider.count("requests");
    let rest = provider.count("batched_requests");
    assert!(pilot > 0 && rest > 0);
    project.reenact("merge s0 s1 s2 s3 --out merged").exits(0);
    project.reenact("audit merged").exits(0);
    assert_eq!(pilot + rest, sent(&direct(&project)));
}
