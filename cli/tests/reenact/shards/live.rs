//! Shards that call live tools.

use super::{own_cache, shard};
use crate::harness::{Mock, Project, SWAP, faithful, sale};
use crate::live::service::{Service, catalogue, reply};

#[test]
fn live_results_are_merged_unless_two_shards_got_different_ones() {
    let (mock, service) = (Mock::new(faithful), Service::new(catalogue));
    let mut twin = sale(1);
    twin["id"] = "twin".into();
    let settings = |more| {
        format!(
            "{SWAP}\njudges = [{{ model = 'neutral' }}]\n{}",
            service.setting(more)
        )
    };
    let project = Project::new(&mock, &[sale(1), twin], &settings(""));
    for index in 0..2 {
        project.reenact(&own_cache(index, 2)).exits(0);
    }
    project.reenact("merge s0 s1 --out all").exits(0);
    project.reenact("audit all").exits(0);

    service.switch_to(|_| reply(200, "sold out"));
    let run = |flags| project.reenact(&format!("run test.toml --shard 1/2 --keep-going {flags}"));
    run("--out later --cache c2").exits(0);
    let refused = project.reenact("merge s0 later --out mixed").exits(2);
    refused.says("later lacks a call for event");
    project.reenact("cache rebuild --cache c3 s0").exits(0);
    run("--out mended --cache c3").exits(0);
    project.reenact("merge s0 mended --out mixed").exits(0);

    project.configure(&mock, &settings("allow_writes = true"));
    project
        .reenact(&shard(0, 2))
        .exits(2)
        .says("a tool that writes");
}
