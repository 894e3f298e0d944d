//! The simulator's models, server and batches.
#![allow(clippy::unwrap_used)]

mod batches;
mod judge;
mod models;
mod python_peers;
mod repair;
mod server;

use reenact_simulator::{Settings, respond};
use reenact_wire::{Message, Reply, Request, Role};

fn ask(model: &str, question: &str) -> Request {
    Request {
        model: model.to_owned(),
        messages: vec![Message::new(Role::User, question)],
        ..Request::default()
    }
}

fn reply(request: &Request, draw: usize) -> Reply {
    respond(&Settings::default(), request, draw.to_string().as_bytes()).unwrap()
}
