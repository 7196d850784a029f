//! What a site allocates, and the line that asks for it.

use super::kind::Kind;
#[cfg(feature = "serde")]
use super::omitted::is_default;

/// The kind, type and line of an allocation. Whatever could not be established is `None`.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Origin {
    /// The file of the innermost frame in your own code, relative to the workspace.
    pub file: Option<String>,
    /// The line in `file`.
    pub line: Option<u32>,
    /// The function that the line is in, such as `Parser::key`.
    pub function: Option<String>,
    /// The library function that the line called, such as `clone`.
    pub call: Option<String>,
    /// What the allocation is for.
    pub kind: Kind,
    /// What a box holds, such as `Colour`, or else the container, such as `Vec<Order>`.
    #[cfg_attr(feature = "serde", serde(rename = "type"))]
    pub type_name: Option<String>,
    /// The probable type, which is set in place of `type_name` where the optimiser may have merged
    /// identical code. The true type may then be another with the same layout, and the true line
    /// may differ too.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    pub likely_type: Option<String>,
    /// The certain or likely type, with module paths.
    pub type_path: Option<String>,
    /// Whether the allocation makes a buffer larger, and is not that buffer's first.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "is_default"))]
    pub grows: bool,
}

/// A line of your own code.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Place {
    /// Relative to the workspace.
    pub file: String,
    /// Counted from 1.
    pub line: u32,
}

impl Place {
    /// Line `line` of `file`.
    pub fn new(file: &str, line: u32) -> Place {
        let file = file.into();
        Place { file, line }
    }
}

/// Such as `src/list.rs:41`.
impl std::fmt::Display for Place {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{}:{}", self.file, self.line)
    }
}

impl Origin {
    /// The type as a person writes it, such as `Box<Colour>`. A guess starts with `likely`.
    pub fn label(&self) -> String {
        let (doubt, name) = match (&self.type_name, &self.likely_type) {
            (Some(name), _) => ("", name),
            (None, Some(name)) => ("likely ", name),
            (None, None) if self.kind == Kind::Other => return "unknown".into(),
            (None, None) => return format!("unknown ({})", self.kind.name()),
        };
        match self.kind {
            Kind::Box | Kind::BoxedClosure | Kind::BoxedFuture => format!("{doubt}Box<{name}>"),
            _ => format!("{doubt}{name}"),
        }
    }

    /// The type's name, whether it is certain or only likely.
    pub fn best_type(&self) -> Option<&str> {
        self.type_name.as_deref().or(self.likely_type.as_deref())
    }

    /// The type's [`label`](Self::label), followed by `growth` if this makes a buffer larger.
    pub fn action(&self) -> String {
        let shrinks = self.call.as_deref() == Some("shrink_to_fit");
        let grows = match self.kind {
            Kind::VecGrowth => self.best_type().is_some() && !shrinks,
            _ => self.grows,
        };
        let mut action = self.label();
        if grows {
            action.push_str(" growth");
        }
        action
    }

    /// Its file and line, if both are known.
    pub fn own_line(&self) -> Option<Place> {
        Some(Place::new(self.file.as_ref()?, self.line?))
    }

    /// The file and line as text, such as `src/list.rs:41`. The text is only the file if the line
    /// is unknown, and is `unknown line` if the file is unknown.
    pub fn place(&self) -> String {
        match (&self.file, self.line) {
            (Some(file), Some(line)) => format!("{file}:{line}"),
            (Some(file), None) => file.clone(),
            (None, _) => "unknown line".into(),
        }
    }
}

/// Such as `Box<Colour> at src/list.rs:41 in List::contains`.
impl std::fmt::Display for Origin {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{}", self.action())?;
        if self.file.is_some() || self.function.is_none() {
            write!(out, " at {}", self.place())?;
        }
        if let Some(function) = &self.function {
            write!(out, " in {function}")?;
        }
        Ok(())
    }
}
