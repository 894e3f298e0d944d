//! The official SDKs through the proxy to a real model on llama.cpp, and a replay of that log.
//!
//! Its words differ from run to run even at temperature 0, so only what is stable is asserted.

use std::net::TcpStream;

use serde_json::json;

use super::app::Log;
use super::sdks::{assert_recorded, shop};
use crate::canary::served::{Served, project};
use crate::harness::APIS;

const ADDRESS: &str = "127.0.0.1:18360";
const MODELS: &str = r#"
providers.mock.concurrency = 1
models.smol-360 = { provider = "mock" }
"#;
const EXPERIMENT: &str = r#"
events = "canary/events.jsonl"
variants = [{ name = "brief", system = { append = "Be brief." }, where = { model = "smol-360" } }]
"#;
const PRODUCTS: [&str; 7] = [
    "kettle", "toaster", "chair", "lamp", "desk", "sofa", "clock",
];

#[test]
#[ignore = "needs the local models and the Python packages: see scripts/local-models.sh"]
fn real_streamed_tool_loops_are_recorded_and_replay_faithfully() {
    assert!(
        TcpStream::connect(ADDRESS).is_ok(),
        "nothing listens on {ADDRESS}; run `scripts/local-models.sh start`"
    );
    let origin = format!("http://{ADDRESS}");
    for api in APIS {
        let project = project(&origin, api, &format!("incumbent = 'smol-360'\n{MODELS}"));
        let served = Served::start(&project);
        let turns = shop(api, &served.origin, "smol-360", &PRODUCTS);
        let log = Log::at_the_end(&project, served);
        assert_recorded(&project, &log, &turns);
        let loops = log.events.iter().filter(|it| it.exchanges().count() > 0);
        let loops = loops.count();
        assert!(loops >= 3, "{turns:?}");

        let speaks = format!("providers.mock.api = {}", json!(api));
        project.write_settings("replay.toml", &origin, &[MODELS, &speaks, EXPERIMENT]);
        let summary = project.reenact("run replay.toml --json").exits(0).summary();
        println!(
            "{api:?}: {loops} tool loops. {}",
            summary.message("fidelity")
        );
        assert!(summary.checks("pass").contains(&"fidelity".to_owned()));
    }
}
