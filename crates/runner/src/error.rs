//! What can go wrong with a whole suite.

use std::fmt;

/// Why a suite could not run. The message gives the cause.
#[derive(Debug)]
pub struct Error(pub(crate) String);

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Error {
        Error(format!(
            "cannot use the folder for temporary files: {error}"
        ))
    }
}
