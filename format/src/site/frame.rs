//! One step of a call stack.

/// One function on a stack. Inlined functions have frames too.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Frame {
    /// The path of the function, without generic arguments. A closure has that of its function.
    pub function: String,
    /// Relative to the workspace for its own files, and to the crate's parent folder for others.
    pub file: Option<String>,
    /// Counted from 1.
    pub line: Option<u32>,
}

impl Frame {
    /// A frame in `function`, at a place that may be unknown.
    pub fn new(function: String, file: Option<String>, line: Option<u32>) -> Frame {
        Frame {
            function,
            file,
            line,
        }
    }

    /// Whether its file is one of the standard library's.
    pub fn is_std(&self) -> bool {
        const FOLDERS: [&str; 4] = ["core/src/", "alloc/src/", "std/src/", "hashbrown-"];

        let file = self.file.as_deref().unwrap_or_default();
        FOLDERS.iter().any(|folder| file.starts_with(folder))
    }
}
