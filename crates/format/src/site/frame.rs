//! One step of a call stack.

#[cfg(feature = "serde")]
use super::omitted::is_default;
use super::origin::Place;

/// One function on a stack. Inlined functions have frames too.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Frame {
    /// The function's path, without generic arguments. A closure has the path of the function that
    /// it is written in.
    pub function: String,
    /// The source file. The path is relative to the workspace for a file in the workspace. For any
    /// other crate, it starts with that crate's folder, as in `md-5-0.10.6/src/lib.rs`.
    pub file: Option<String>,
    /// Counted from 1.
    pub line: Option<u32>,
    /// Whether the frame is in your own code.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "is_default"))]
    pub own: bool,
    /// Whether the code comes from a `derive`, or the function only wraps a call to another. If so,
    /// the place to edit is the frame's caller.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "is_default"))]
    pub passes_on: bool,
    /// Whether the frame is in a closure or an async block of your own, which may run far from
    /// where it is written.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "is_default"))]
    pub in_closure: bool,
    /// The first line of the innermost loop around `line`, if one is known.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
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
        Some(Place::new(self.file.as_ref()?, self.line?))
    }

    /// The first folder in the path of the frame's file, without any version. For a dependency's
    /// frame, that is the name of its package. `None` if the file is unknown or has no folder.
    ///
    /// ```
    /// let frame = |file: &str| boxscore_format::Frame::new("f".into(), Some(file.into()), None);
    /// assert_eq!(frame("md-5-0.11.0-rc.1/src/lib.rs").package(), Some("md-5"));
    /// assert_eq!(frame("helper/src/lib.rs").package(), Some("helper"));
    /// ```
    pub fn package(&self) -> Option<&str> {
        let (folder, _) = self.file.as_deref()?.split_once('/')?;
        let up_to_major = folder.split_once('.').map(|(start, _)| start);
        match up_to_major.and_then(|start| start.rsplit_once('-')) {
            Some((name, major)) if major.parse::<u64>().is_ok() => Some(name),
            _ => Some(folder),
        }
    }

    /// The name of the frame's [package](Frame::package). `None` if unknown, or in your own code.
    pub fn dependency(&self) -> Option<&str> {
        self.package().filter(|_| !self.own)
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
