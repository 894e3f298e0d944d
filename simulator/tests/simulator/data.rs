use std::{fs::File, io, path::Path};

use flate2::read::GzDecoder;
use reenact_simulator::data_files;

#[test]
fn committed_data_is_what_the_generator_writes() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../experiments/data");
    for (name, content) in data_files() {
        let file = File::open(folder.join(name)).unwrap();
        let committed = match name.ends_with(".gz") {
            true => io::read_to_string(GzDecoder::new(file)).unwrap(),
            false => io::read_to_string(file).unwrap(),
        };
        assert!(
            committed.lines().eq(content.lines()),
            "{name} is out of date: run `cargo run -p reenact-simulator --example generate`"
        );
    }
}
