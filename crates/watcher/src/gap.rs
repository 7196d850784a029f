//! The reasons why allocations may be missing from a profile.

use std::fmt;
use std::path::{Path, PathBuf};

use super::binary::Binary;

const CLEARED: &str = "it was started with a cleared environment";
const NOT_FORKED: &str = "it was made without `fork`, as by `_Fork` or `clone`";
const NOT_LOADED: &str = "the recorder was not loaded into it, or could not reach its files";

/// A reason why some allocations are in no recording.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gap {
    /// A process's recording could not grow. The number is the system's error code.
    Stunted(i64),
    /// A process could not create its recording, or could not report that it had started or ended.
    /// The number is the system's error code.
    Unwritten(i64),
    /// This program was started without the recorder's environment variables.
    Cleared(PathBuf),
    /// This program was started with the recorder's environment variables, but never recorded.
    Unrecorded(PathBuf),
    /// A child process ended, but its start was never reported.
    Unannounced,
    /// This library was opened with `RTLD_DEEPBIND`, so its allocations bypass the recorder.
    DeepBound(PathBuf),
}

impl Gap {
    /// Whether this gap is only a program that has not begun to record, although the recorder can
    /// be preloaded into it. Such a program was killed early or is still starting, and so has
    /// allocated nothing.
    pub(super) fn is_only_late(&self) -> bool {
        matches!(self, Gap::Unrecorded(path) if obstacle(path).is_none())
    }

    /// Whether this gap may hide allocations of a program in `folder`.
    pub fn may_concern(&self, folder: &Path) -> bool {
        match self {
            Gap::Cleared(path) | Gap::Unrecorded(path) => path
                .canonicalize()
                .is_ok_and(|path| path.starts_with(folder)),
            _ => true,
        }
    }
}

impl fmt::Display for Gap {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (what, why) = match self {
            Gap::Stunted(error) => ("its recording could not grow".into(), cause(*error)),
            Gap::Unwritten(error) => ("a process could not be recorded".into(), cause(*error)),
            Gap::Cleared(path) => (format!("{} is missing", name(path)), CLEARED.into()),
            Gap::Unrecorded(path) => (
                format!("{} is missing", name(path)),
                obstacle(path).unwrap_or(NOT_LOADED).into(),
            ),
            Gap::Unannounced => ("a child is missing".into(), NOT_FORKED.into()),
            Gap::DeepBound(path) => (
                format!("what {} allocates is missing", name(path)),
                "it was opened with RTLD_DEEPBIND".into(),
            ),
        };
        write!(out, "{what}, since {why}")
    }
}

fn name(path: &Path) -> String {
    path.file_name()
        .map_or("a program".into(), |name| name.to_string_lossy().into())
}

/// Why the recorder cannot be preloaded into the program at `path`. `None` if nothing prevents it.
fn obstacle(path: &Path) -> Option<&'static str> {
    match Binary::find(path) {
        Ok(binary) if binary.is_set_id() => Some("it is setuid or setgid"),
        Ok(binary) if binary.is_script() || binary.is_dynamic() => None,
        Ok(_) => Some("it is linked statically or with musl"),
        Err(_) => Some(NOT_LOADED),
    }
}

fn cause(error_number: i64) -> String {
    use std::io::ErrorKind;

    let error = std::io::Error::from_raw_os_error(error_number as i32);
    match error.kind() {
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded => {
            "the folder for temporary files is full".into()
        }
        ErrorKind::FileTooLarge => "the process has a limit on the size of files".into(),
        ErrorKind::PermissionDenied | ErrorKind::NotFound => {
            "the process lost its access to the folder for temporary files".into()
        }
        _ => format!("of this error: {error}"),
    }
}
