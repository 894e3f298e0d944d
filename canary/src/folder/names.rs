//! The names of the files in a canary's folder. `docs/canary-proxy.md` describes them.

pub const EVENTS: &str = "events.jsonl";
pub const TURNS: &str = "turns.jsonl";
pub const FLAGS: &str = "flags.jsonl";
pub const MANIFEST: &str = "canary.json";
pub const SHADOW_TURNS: &str = "shadow/turns.jsonl";
pub const SHADOW_HARM: &str = "shadow/harm.json";
pub const FLAG_COUNT: &str = "flag-count.json";
pub const DROPS: &str = "dropped.json";
pub const FALL_BACK: &str = "fall-back.json";
