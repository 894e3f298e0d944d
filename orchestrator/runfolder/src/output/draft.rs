//! An output while it is being written.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use reenact_plan::Error;
use tempfile::TempPath;

use super::{Output, path};

/// Dropping it leaves the earlier file as it was. A pipe or a device is written to directly.
#[derive(Debug)]
pub struct Draft<'a> {
    output: &'a Output,
    file: BufWriter<File>,
    /// The temporary file, and the path that it will be renamed to.
    rename: Option<(TempPath, PathBuf)>,
}

impl<'a> Draft<'a> {
    pub fn begin(output: &'a Output) -> io::Result<Self> {
        let (file, rename) = match open_stream(&output.path)? {
            Some(stream) => (stream, None),
            None => {
                let place = path::resolved(&output.path);
                let (file, draft) = create_beside(&place, output.kind.is_private)?;
                (file, Some((draft, place)))
            }
        };
        // The shell may have redirected the stream to a file.
        #[cfg(unix)]
        if output.kind.is_private && rename.is_none() && file.metadata()?.is_file() {
            file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o600))?;
        }
        Ok(Self {
            output,
            file: BufWriter::new(file),
            rename,
        })
    }

    /// A folder for temporary files, on the same disk as the output if possible.
    pub fn scratch_folder(&self) -> PathBuf {
        let beside = self.rename.as_ref().and_then(|(draft, _)| draft.parent());
        beside.map_or_else(std::env::temp_dir, Path::to_owned)
    }

    /// Puts the file in its place.
    pub fn finish(mut self) -> Result<(), Error> {
        let failure = |error: io::Error| self.output.failure(&error);
        self.file.flush().map_err(failure)?;
        let Some((draft, place)) = self.rename else {
            return Ok(());
        };
        self.file.get_ref().sync_all().map_err(failure)?;
        // The command may have run for hours, and may itself have written a run folder there.
        self.output.check()?;
        draft.persist(place).map_err(|error| failure(error.error))
    }
}

impl Write for Draft<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

fn open_stream(path: &Path) -> io::Result<Option<File>> {
    if let Some(stream) = path::standard_stream(path) {
        return stream.as_file().try_clone().map(Some);
    }
    // A file that was passed as a descriptor cannot be replaced, or its owner would miss the output.
    let is_stream =
        path.starts_with("/dev/fd") || path.metadata().is_ok_and(|metadata| !metadata.is_file());
    (is_stream.then(|| File::options().append(true).open(path))).transpose()
}

fn create_beside(place: &Path, is_private: bool) -> io::Result<(File, TempPath)> {
    let folder = place.parent().unwrap_or(place);
    fs::create_dir_all(folder)?;
    let mut options = File::options();
    options.write(true).create_new(true);
    #[cfg(unix)]
    if is_private {
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    }
    let draft = tempfile::Builder::new()
        .prefix(".reenact-draft-")
        .make_in(folder, |path| options.open(path))?;
    if !is_private && let Ok(earlier) = fs::metadata(place) {
        // Some file systems have no permissions to set.
        let _ = draft.as_file().set_permissions(earlier.permissions());
    }
    Ok(draft.into_parts())
}

impl Output {
    /// Begins the file, and makes any folder that it needs.
    pub fn draft(&self) -> Result<Draft<'_>, Error> {
        Draft::begin(self).map_err(|error| self.failure(&error))
    }

    /// Writes the file whole, or not at all.
    pub fn write(&self, text: &str) -> Result<(), Error> {
        let mut draft = self.draft()?;
        (draft.write_all(text.as_bytes())).map_err(|error| self.failure(&error))?;
        draft.finish()
    }
}
