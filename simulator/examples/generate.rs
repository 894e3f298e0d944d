//! Writes the examples' data again: `cargo run -p reenact-simulator --example generate`.

use std::{
    fs,
    io::{self, Write},
    path::Path,
};

use flate2::{Compression, write::GzEncoder};

fn main() -> io::Result<()> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../experiments/data");
    fs::create_dir_all(&folder)?;
    for (name, content) in reenact_simulator::data_files() {
        let mut bytes = content.into_bytes();
        if name.ends_with(".gz") {
            let mut packer = GzEncoder::new(Vec::new(), Compression::best());
            packer.write_all(&bytes)?;
            bytes = packer.finish()?;
        }
        fs::write(folder.join(name), bytes)?;
    }
    Ok(())
}
