//! JSON Schemas, made from the types that read and write the files so that they cannot drift.

use reenact_analysis::Summary;
use schemars::{Schema, generate::SchemaSettings};

use crate::{canary::file::Written, experiment::settings::Settings};

/// The schema of an experiment file, which a comparison's settings share.
pub fn experiment() -> Schema {
    schemars::schema_for!(Settings)
}

/// The schema of a canary's file.
pub fn canary() -> Schema {
    schemars::schema_for!(Written)
}

/// The schema of `summary.json`.
pub fn summary() -> Schema {
    SchemaSettings::draft2020_12()
        .for_serialize()
        .into_generator()
        .into_root_schema_for::<Summary>()
}
