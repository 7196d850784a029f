//! One step of a call stack.

use super::origin::Place;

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
    /// Its file is your own code.
    #[cfg_attr(
        feature = "serde",
        serde(default, skip_serializing_if = "std::ops::Not::not")
    )]
    pub own: bool,
    /// It is derived, or its function only hands the work on. A person would edit its caller.
    #[cfg_attr(
        feature = "serde",
        serde(default, skip_serializing_if = "std::ops::Not::not")
    )]
    pub passes_on: bool,
    /// It is a closure or an async block of your own, which may run far from where it is written.
    #[cfg_attr(
        feature = "serde",
        serde(default, skip_serializing_if = "std::ops::Not::not")
    )]
    pub in_closure: bool,
    /// The line at which the innermost loop around it starts.
    #[cfg_attr(
        feature = "serde",
        serde(default, skip_serializing_if = "Option::is_none")
    )]
    pub loop_line: Option<u32>,
}

impl Frame {
    /// A frame in `function`, at a place that may be unknown.
    pub fn new(function: String, file: Option<String>, line: Option<u32>) -> Frame {
        Frame {
            function,
            file,
            line,
            ..Frame::default()
        }
    }

    /// `Parser::key` for a method, and the bare name for a function.
    ///
    /// ```
    /// let frame = |path: &str| boxscore_format::Frame::new(path.into(), None, None);
    /// assert_eq!(frame("app::Parser::key").short_function(), "Parser::key");
    /// assert_eq!(frame("app::parse").short_function(), "parse");
    /// ```
    pub fn short_function(&self) -> &str {
        let function = &self.function;
        let mut segments = function.rsplit("::");
        match (segments.next(), segments.next()) {
            (Some(name), Some(owner)) if owner.starts_with(char::is_uppercase) => {
                &function[function.len() - name.len() - 2 - owner.len()..]
            }
            (name, _) => name.unwrap_or(function),
        }
    }

    /// Its file and line, if both are known.
    pub fn place(&self) -> Option<Place> {
        Some(Place {
            file: self.file.clone()?,
            line: self.line?,
        })
    }

    /// Whether it is in the standard library.
    pub fn is_std(&self) -> bool {
        const FOLDERS: [&str; 4] = ["core/src/", "alloc/src/", "std/src/", "hashbrown-"];
        const CRATES: [&str; 4] = ["core::", "alloc::", "std::", "hashbrown::"];

        let (text, starts) = match &self.file {
            Some(file) => (file, FOLDERS),
            None => (&self.function, CRATES),
        };
        !self.own && starts.iter().any(|start| text.starts_with(start))
    }
}
