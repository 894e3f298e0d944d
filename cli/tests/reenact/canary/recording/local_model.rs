//! The official SDKs through the proxy to a real model on llama.cpp, and a replay of that log.
//!
//! Its words differ from run to run even at temperature 0, so only what is stable is asserted.

use std::net::TcpStream;

use reenact_wire::Api;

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
variants = [{ name = "brief", system = { append = "Be brief." }, where = { id = "FIRST" } }]
"#;
/// Two for each API.
const PRODUCTS: [[&str; 2]; 3] = [["kettle", "toaster"], ["chair", "lamp"], ["desk", "sofa"]];

#[test]
#[ignore = "needs the local models and the Python packages: see scripts/local-models.sh"]
fn real_streamed_tool_loops_are_recorded_and_replay_faithfully() {
    assert!(
        TcpStream::connect(ADDRESS).is_ok(),
        "nothing listens on {ADDRESS}; run `scripts/local-models.sh start`"
    );
    let origin = format!("http://{ADDRESS}");
    let settings = format!("incumbent = 'smol-360'\n{MODELS}");
    let project = project(&origin, Api::OpenAiChat, &settings);
    let served = Served::start(&project);
    let mut turns = Vec::new();
    for (api, products) in APIS.into_iter().zip(PRODUCTS) {
        let of_api = shop(api, &served.origin, "smol-360", &products);
        println!("{api:?}: {of_api:?}");
        assert!(of_api.iter().any(|turn| turn["ids"][1].is_string()));
        turns.extend(of_api);
    }
    let log = Log::at_the_end(&project, served);
    assert_recorded(&project, &log, &turns);

    let experiment = EXPERIMENT.replace("FIRST", &log.events[0].id);
    project.write_settings("replay.toml", &origin, &[MODELS, &experiment]);
    let summary = project.reenact("run replay.toml --json").exits(0).summary();
    println!("{}", summary.message("fidelity"));
    assert!(summary.checks("pass").contains(&"fidelity".to_owned()));
}
