use std::{fs, path::Path};

use reenact_simulator::data_files;

#[test]
fn committed_data_is_what_the_generator_writes() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../experiments/data");
    for (name, content) in data_files() {
        let committed = fs::read_to_string(folder.join(name)).unwrap();
        assert!(
            committed.lines().eq(content.lines()),
            "{name} is out of date: run `cargo run -p reenact-simulator --example generate`"
        );
    }
}
