//! The official Python SDKs as witnesses: for the simulator's replies, and for our client's requests.
#![allow(clippy::expect_used)]

use std::process::Stdio;

use reenact_providers::Halt;
use reenact_simulator::BatchSettings;
use reenact_wire::Api;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::Command;

use crate::batches::{APIS, client, collect, draft, start};

fn script(name: &str) -> Command {
    let python = std::env::var("REENACT_TEST_PYTHON");
    let mut command = Command::new(
        python.expect("REENACT_TEST_PYTHON must name a Python that has `anthropic` and `openai`"),
    );
    let path = format!("{}/tests/peers/{name}", env!("CARGO_MANIFEST_DIR"));
    command.env_clear().kill_on_drop(true).args(["-B", &path]);
    command
}

#[tokio::test]
#[ignore = "needs REENACT_TEST_PYTHON"]
async fn the_sdks_accept_every_batch_reply_under_strict_validation() {
    let (mut command, mut simulators) = (script("sdk_batches.py"), Vec::new());
    for _ in APIS {
        let plain = BatchSettings::default;
        let steady = start(BatchSettings {
            polls: 1,
            max_requests: Some(10),
            ..plain()
        })
        .await;
        let faulty = start(BatchSettings {
            expire_first: 1,
            error_rate: 1.0,
            ..plain()
        })
        .await;
        command.args([&steady, &faulty].map(|simulator| simulator.base_url(Api::Anthropic)));
        simulators.push((steady, faulty));
    }
    assert!(command.status().await.unwrap().success());
}

#[tokio::test]
#[ignore = "needs REENACT_TEST_PYTHON"]
async fn our_client_sends_what_the_sdks_send() {
    let simulator = start(BatchSettings::default()).await;
    let mut command = script("same_requests.py");
    command
        .arg(simulator.address().to_string())
        .stdin(Stdio::piped())
        .stdout(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    let recorder = lines.next_line().await.unwrap().unwrap();
    for (api, route) in APIS {
        let version = if api == Api::Anthropic { "" } else { "/v1" };
        let (batches, halt) = (client(api, format!("{recorder}{version}")), Halt::default());
        let made = batches
            .create(draft(api, route, "heron-2", 2), "tag", &halt)
            .await
            .unwrap();
        batches.find("tag", 2, 0, &halt).await.unwrap();
        batches.cancel(&made.id, &halt).await.unwrap();
        let (batch, _) = collect(&batches, &made.id).await;
        batches.clean_up(&batch, &halt).await.unwrap();
    }
    // Waiting closes the script's input, which is its signal to compare.
    assert!(child.wait().await.unwrap().success());
}
