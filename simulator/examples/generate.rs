//! Writes the examples' data again: `cargo run -p reenact-simulator --example generate`.

use std::{fs, io, path::Path};

fn main() -> io::Result<()> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../experiments/data");
    fs::create_dir_all(&folder)?;
    for (name, content) in reenact_simulator::data_files() {
        fs::write(folder.join(name), content)?;
    }
    Ok(())
}
