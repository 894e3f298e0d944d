//! A private temporary file of values, which keeps an export's text out of memory.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;

use serde::{Serialize, de::DeserializeOwned};

const PENDING_BYTES: usize = 1 << 20;
const LENGTH_BYTES: usize = 8;

pub(super) struct TempFile {
    file: File,
    written: u64,
    pending: Vec<u8>,
}

impl TempFile {
    /// Pass the output's folder, because the system's temporary folder may be held in memory.
    pub fn new(folder: &Path) -> io::Result<Self> {
        Ok(Self {
            file: tempfile::tempfile_in(folder)?,
            written: 0,
            pending: Vec::new(),
        })
    }

    /// Stores a value, and gives its address.
    pub fn put(&mut self, value: &impl Serialize) -> io::Result<u64> {
        self.put_bytes(&serde_json::to_vec(value)?)
    }

    pub fn put_bytes(&mut self, bytes: &[u8]) -> io::Result<u64> {
        let address = self.written + self.pending.len() as u64;
        self.pending.extend((bytes.len() as u64).to_le_bytes());
        self.pending.extend_from_slice(bytes);
        if self.pending.len() >= PENDING_BYTES {
            self.flush()?;
        }
        Ok(address)
    }

    pub fn get<T: DeserializeOwned>(&mut self, address: u64) -> io::Result<T> {
        Ok(serde_json::from_slice(&self.get_bytes(address)?)?)
    }

    pub fn get_bytes(&mut self, address: u64) -> io::Result<Vec<u8>> {
        if address >= self.written {
            self.flush()?;
        }
        self.file.seek(SeekFrom::Start(address))?;
        let mut length = [0; LENGTH_BYTES];
        self.file.read_exact(&mut length)?;
        let mut bytes = vec![0; u64::from_le_bytes(length) as usize];
        self.file.read_exact(&mut bytes)?;
        Ok(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.seek(SeekFrom::Start(self.written))?;
        self.file.write_all(&self.pending)?;
        self.written += self.pending.len() as u64;
        self.pending.clear();
        Ok(())
    }
}
