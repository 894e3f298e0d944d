//! Writes that leave a file whole, when the disk fills or the process is killed.

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::path::Path;

use serde::Serialize;
use serde::de::IgnoredAny;

/// The extension of a file that is still being written.
pub const DRAFT: &str = "draft";

/// What a write must survive: `Kill` needs the operating system to have it, and `PowerCut` the disk.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Survives {
    Kill,
    PowerCut,
}

/// Options that create a missing file which only its owner can read.
pub fn private() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.read(true).write(true).create(true).truncate(false);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options
}

/// Creates a folder that only its owner can read. Its parents get the usual permissions.
pub fn create_folder(path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

/// Adds whole lines, or nothing. The file is opened each time, so that it may be moved or deleted
/// to make room while the proxy runs.
pub fn append(path: &Path, lines: &[u8], survives: Survives) -> io::Result<()> {
    let mut file = private().append(true).open(path)?;
    let length = mend(&mut file)?;
    let written = file.write_all(lines).and_then(|()| match survives {
        Survives::Kill => Ok(()),
        Survives::PowerCut if length == 0 => file.sync_data().and_then(|()| sync_name(path)),
        Survives::PowerCut => file.sync_data(),
    });
    if written.is_err() {
        // If this fails too, the next write mends the file.
        let _ = file.set_len(length);
    }
    written
}

/// Cuts off a last line that was torn, or ends one that is whole. Gives the file's length.
pub fn mend(file: &mut File) -> io::Result<u64> {
    let length = file.metadata()?.len();
    let start = last_line_start(file, length)?;
    if start == length {
        return Ok(length);
    }
    file.seek(SeekFrom::Start(start))?;
    match serde_json::from_reader::<_, IgnoredAny>(BufReader::new(&*file)) {
        Ok(_) => file.write_all(b"\n").map(|()| length + 1),
        Err(error) if error.is_io() => Err(error.into()),
        Err(_) => file.set_len(start).map(|()| start),
    }
}

/// Where the whole lines among a file's first `length` bytes end.
pub fn last_line_start(file: &mut File, length: u64) -> io::Result<u64> {
    let (mut end, mut block) = (length, [0; 4096]);
    while end > 0 {
        let start = end.saturating_sub(block.len() as u64);
        let block = &mut block[..(end - start) as usize];
        file.seek(SeekFrom::Start(start))?;
        file.read_exact(block)?;
        if let Some(at) = memchr::memrchr(b'\n', block) {
            return Ok(start + at as u64 + 1);
        }
        end = start;
    }
    Ok(0)
}

/// Replaces a small JSON file atomically and durably.
pub fn replace(path: &Path, document: &impl Serialize) -> io::Result<()> {
    let text = serde_json::to_string_pretty(document)? + "\n";
    let draft = path.with_extension(DRAFT);
    let written = private().truncate(true).open(&draft).and_then(|mut file| {
        file.write_all(text.as_bytes())?;
        file.sync_data()?;
        fs::rename(&draft, path)
    });
    if written.is_err() {
        let _ = fs::remove_file(&draft);
    }
    written.and_then(|()| sync_name(path))
}

/// Writes over a tiny file in place, padded to whole sectors. Once the file is there this takes no
/// new space, so it works on a full disk.
pub fn overwrite(path: &Path, text: &[u8]) -> io::Result<()> {
    const SECTOR: usize = 512;
    let mut file = private().open(path)?;
    let length = (text.len() + 1).max(file.metadata()?.len() as usize);
    let mut padded = text.to_vec();
    padded.resize(length.next_multiple_of(SECTOR) - 1, b' ');
    padded.push(b'\n');
    file.write_all(&padded)
}

/// Syncs the file's folder, without which a new name may not survive a power cut.
fn sync_name(path: &Path) -> io::Result<()> {
    let folder = path.parent().filter(|_| cfg!(unix));
    match folder.map_or(Ok(()), |folder| File::open(folder)?.sync_all()) {
        // Some network file systems cannot sync a folder.
        Err(error) if error.kind() == io::ErrorKind::InvalidInput => Ok(()),
        synced => synced,
    }
}
