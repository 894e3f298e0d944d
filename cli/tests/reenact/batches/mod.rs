//! `reenact run --batch`, against a simulator that outlives the binary.

mod budget;
mod cancelling;
mod polling;
mod recovery;
mod results;
mod shards_on_postgres;

use std::{
    io::{Read, Write},
    net::{SocketAddr, TcpStream},
    sync::mpsc,
    thread,
};

use reenact_simulator::Simulator;
use serde_json::Value;
use tokio::sync::oneshot;

use crate::{
    examples::examples,
    harness::{Project, Summary},
};

const BATCH: &str = "run test.toml --json --batch";
const DETACH: &str = "run test.toml --json --batch --detach";

struct Provider {
    address: SocketAddr,
    _stop: oneshot::Sender<()>,
}

impl Provider {
    /// `batch` is the inside of the simulator's table of that name.
    fn new(batch: &str) -> Self {
        let settings = toml::from_str(&format!("batch = {{ {batch} }}")).unwrap();
        let ((stop, stopped), (started, address)) = (oneshot::channel(), mpsc::channel());
        thread::spawn(move || {
            let mut runtime = tokio::runtime::Builder::new_current_thread();
            runtime.enable_all().build().unwrap().block_on(async {
                let simulator = Simulator::start(settings).await.unwrap();
                started.send(simulator.address()).unwrap();
                let _ = stopped.await;
            });
        });
        Self {
            address: address.recv().unwrap(),
            _stop: stop,
        }
    }

    fn get(&self, path: &str) -> Value {
        let (mut stream, mut reply) = (TcpStream::connect(self.address).unwrap(), String::new());
        write!(stream, "GET {path} HTTP/1.0\r\n\r\n").unwrap();
        stream.read_to_string(&mut reply).unwrap();
        serde_json::from_str(reply.split_once("\r\n\r\n").unwrap().1).unwrap()
    }

    fn count(&self, name: &str) -> u64 {
        self.get("/stats")[name].as_u64().unwrap()
    }

    /// Eight events of the example log, with tool loops, a judge and an extractor.
    fn project(&self, api: &str, more: &str) -> Project {
        let project = examples();
        let events = project.read_lines("experiments/data/events.jsonl");
        project.write_lines("events.jsonl", &events[..8]);
        self.configure(&project, api, more);
        project
    }

    fn configure(&self, project: &Project, api: &str, more: &str) {
        let (address, path) = (self.address, if api == "anthropic" { "" } else { "/v1" });
        let model = "{ provider = 'sim', price = { input = 2, output = 10 } }";
        let settings = format!(
            "name = 'test'
            events = 'events.jsonl'
            variants = [{{ name = 'decoys', decoys = {{ count = 3 }} }}]
            judges = [{{ model = 'lantern-1' }}]
            facts.model = 'lantern-1'
            providers.sim = {{ api = '{api}', base_url = 'http://{address}{path}' }}
            models = {{ heron-1 = {model}, heron-2 = {model}, lantern-1 = {model} }}
            {more}"
        );
        project.write("test.toml", settings);
    }
}

/// All of a summary that does not tell how its replies were bought.
fn tables(summary: &Summary) -> Value {
    let mut json = summary.without_latency();
    for key in [
        "spent_usd",
        "unconfirmed_usd",
        "calls",
        "prompt_cache_saving_usd",
    ] {
        json[key] = Value::Null;
    }
    json
}

/// A direct run with a cache of its own.
fn direct(project: &Project) -> Summary {
    let run = project.reenact("run test.toml --json --cache other --out direct");
    run.exits(0).summary()
}

fn spent(summary: &Summary) -> f64 {
    summary["spent_usd"].as_f64().unwrap()
}

fn sent(summary: &Summary) -> u64 {
    summary["calls"]["sent"].as_u64().unwrap()
}

#[track_caller]
fn audit(project: &Project) {
    audit_exits(project, 0);
}

#[track_caller]
fn audit_exits(project: &Project, code: i32) {
    let run = project.last_run();
    project
        .reenact(&format!("audit {}", run.display()))
        .exits(code);
}
