//! Files and standard input as UTF-8 text, however they were saved.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Cursor, Read, Seek};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

const BUFFER_BYTES: usize = 1 << 16;

/// Whether a path is `-`, which stands for standard input.
pub fn is_standard_input(path: &Path) -> bool {
    path == Path::new("-")
}

/// Opens a file, or standard input for `-`. It is unpacked if it is gzip, and decoded if it
/// starts with a byte-order mark. Other bytes pass as they are.
pub fn open(path: &Path) -> io::Result<Box<dyn BufRead + Send>> {
    let mut source: Box<dyn Read + Send> = if is_standard_input(path) {
        Box::new(io::stdin())
    } else {
        Box::new(File::open(path)?)
    };
    let start = first_bytes(&mut source)?;
    let is_gzip = matches!(start[..], [0x1F, 0x8B]);
    let mut bytes: Box<dyn Read + Send> = Box::new(Cursor::new(start).chain(source));
    if is_gzip {
        bytes = Box::new(MultiGzDecoder::new(bytes));
    }
    let text = DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(bytes);
    Ok(Box::new(BufReader::with_capacity(BUFFER_BYTES, text)))
}

/// The text that [`open`] gives, as a file that can be read more than once. Anything but a plain
/// file is copied to a private temporary one, which goes when it is closed. A plain file keeps
/// its UTF-8 mark, if it has one.
pub fn open_seekable(path: &Path) -> io::Result<File> {
    if !is_standard_input(path) && fs::metadata(path)?.is_file() {
        let mut file = File::open(path)?;
        let start = first_bytes(&mut file)?;
        if !matches!(start[..], [0x1F, 0x8B] | [0xFF, 0xFE] | [0xFE, 0xFF]) {
            file.rewind()?;
            return Ok(file);
        }
    }
    let mut text = open(path)?;
    let mut copy = tempfile::tempfile().map_err(|error| {
        io::Error::other(format!("no temporary copy can be made in TMPDIR: {error}"))
    })?;
    io::copy(&mut text, &mut copy)?;
    copy.rewind()?;
    Ok(copy)
}

/// Reads a file that [`open_seekable`] gave, from after its UTF-8 mark.
pub(crate) fn rewound(mut file: &File) -> io::Result<impl BufRead> {
    file.rewind()?;
    let mut reader = BufReader::with_capacity(BUFFER_BYTES, file);
    if reader.fill_buf()?.starts_with(b"\xEF\xBB\xBF") {
        reader.consume(3);
    }
    Ok(reader)
}

/// Takes enough of a text to tell its format by.
pub(crate) fn start(reader: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut start = Vec::new();
    reader.take(1 << 20).read_to_end(&mut start)?;
    Ok(start)
}

fn first_bytes(source: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut start = Vec::new();
    source.take(2).read_to_end(&mut start)?;
    Ok(start)
}
