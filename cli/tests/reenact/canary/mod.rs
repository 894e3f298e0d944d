//! `reenact canary`, between a client and an upstream on loopback.

mod deciding;
mod keeping;
mod prompting;
mod proposing;
mod proxying;
mod recording;
mod served;
mod shadowing;
