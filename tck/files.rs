//! Reading the files that people write, and writing files that are never seen half-written.

use std::{
    fmt::Display,
    fs,
    io::{self, Read, Write},
    path::{Path, PathBuf},
    thread,
    time::Duration,
};

use a2a_tck_schemas::yaml::misspelling;

/// The largest file that is read.
const MOST_BYTES: u64 = 64 << 20;

/// A file that could not be read, understood or written.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct FileError(String);

impl FileError {
    pub(crate) fn new(path: &Path, problem: impl Display) -> Self {
        Self(format!("{}: {problem}", path.display()))
    }

    /// A parser's complaint, with a suggestion if it is about a misspelt name.
    pub(crate) fn parse(path: &Path, line: Option<usize>, complaint: &str) -> Self {
        let line = line.map(|line| format!(":{line}")).unwrap_or_default();
        let names = complaint.split(" at line ").next().unwrap_or_default();
        let fix = misspelling(names)
            .map(|fix| format!("\n  fix: {fix}"))
            .unwrap_or_default();
        Self(format!(
            "{}{line}: {}{fix}",
            path.display(),
            complaint.trim_end()
        ))
    }
}

/// Reads a UTF-8 file, without its byte-order mark and with `\n` for each kind of line ending.
pub(crate) fn read_text(path: &Path) -> Result<String, FileError> {
    let mut bytes = Vec::new();
    fs::File::open(path)
        .and_then(|file| file.take(MOST_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|error| FileError::new(path, format_args!("cannot read it: {error}")))?;
    if bytes.len() as u64 > MOST_BYTES {
        let problem = format_args!("it is larger than the limit of {} MiB", MOST_BYTES >> 20);
        return Err(FileError::new(path, problem));
    }
    let text = String::from_utf8(bytes)
        .map_err(|_| FileError::new(path, "it is not UTF-8 text\n  fix: save it as UTF-8"))?;
    let text = text.trim_start_matches('\u{feff}');
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

/// Refuses a file of a newer format than this kit knows.
pub(crate) fn check_version(path: &Path, found: Option<u32>, known: u32) -> Result<(), FileError> {
    let Some(found) = found.filter(|found| *found > known) else {
        return Ok(());
    };
    let problem = format_args!(
        "its format version is {found}, and this a2a-tck reads up to {known}\n  \
         fix: upgrade a2a-tck"
    );
    Err(FileError::new(path, problem))
}

/// Fails now if [`write_atomically`] would fail later, so that no run is paid for in vain.
pub(crate) fn check_writable(path: &Path) -> Result<(), FileError> {
    let attempt = match fs::metadata(path) {
        Ok(existing) if existing.is_dir() => Err(io::ErrorKind::IsADirectory.into()),
        Ok(existing) if !existing.is_file() => Ok(()),
        _ => draft_beside(path).map(drop),
    };
    attempt.map_err(|error| cannot_write(path, error))
}

/// Replaces a file in one step, making its folder if need be. A link is followed, and the old
/// file's permissions stay. A pipe or a device is simply written to.
pub(crate) fn write_atomically(path: &Path, text: &str) -> Result<(), FileError> {
    replace(path, text).map_err(|error| cannot_write(path, error))
}

/// Keeps other runs from updating a file until the value is dropped. As in Git, the lock is a file
/// beside it, since the file itself is replaced.
pub(crate) fn lock(path: &Path) -> Result<impl Sized, FileError> {
    const TRIES: usize = 1000;
    let mut lock = resolve(path).into_os_string();
    lock.push(".lock");
    for _ in 0..TRIES {
        match fs::File::create_new(&lock) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                thread::sleep(Duration::from_millis(20));
            }
            made => {
                let held = made.and_then(|_| tempfile::TempPath::try_from_path(&lock));
                return held.map_err(|error| cannot_write(path, error));
            }
        }
    }
    let problem = "another run holds this lock\n  fix: if none is running, delete the file";
    Err(FileError::new(Path::new(&lock), problem))
}

/// One name for all the paths that lead to a file, which need not exist yet.
pub(crate) fn resolve(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let in_folder = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(in_folder).unwrap_or(path)
}

pub(crate) fn cannot_write(path: &Path, error: io::Error) -> FileError {
    FileError::new(path, format_args!("cannot write it: {}", error.kind()))
}

fn replace(path: &Path, text: &str) -> io::Result<()> {
    let existing = fs::metadata(path).ok();
    if existing
        .as_ref()
        .is_some_and(|existing| !existing.is_file())
    {
        return fs::write(path, text);
    }
    let path = resolve(path);
    let mut draft = draft_beside(&path)?;
    if let Some(existing) = existing {
        draft.as_file().set_permissions(existing.permissions())?;
    }
    draft.write_all(text.as_bytes())?;
    draft.as_file().sync_all()?;
    Ok(draft.persist(path).map(drop)?)
}

fn draft_beside(path: &Path) -> io::Result<tempfile::NamedTempFile> {
    let path = std::path::absolute(path)?;
    let folder = path.parent().ok_or(io::ErrorKind::IsADirectory)?;
    fs::create_dir_all(folder)?;
    // Made as any new file is, and not readable by its owner alone as a temporary one would be.
    tempfile::Builder::new().make_in(folder, |draft| fs::File::create_new(draft))
}
