//! What advice needs to know about a site, beyond its figures.

use std::rc::Rc;

use boxscore_format::Frame;
use boxscore_format::recording::Life;

use crate::symbol::Symbol;
use crate::workspace::Home;

pub(crate) struct Evidence {
    pub(crate) life: Life,
    /// The index of the site whose block this one first resized or replaced.
    pub(crate) grown_from: Option<u32>,
    pub(crate) context: Rc<Context>,
}

/// What the frames between the allocator and the user's own line say.
#[derive(Default)]
pub(crate) struct Context {
    /// The user's call, if a dependency allocates for reasons of its own.
    pub(super) dependency_call: Option<String>,
    /// It makes a buffer smaller.
    pub(crate) shrinks: bool,
    /// It makes room for one more element, as `push` does.
    pub(super) adds_one: bool,
}

impl Context {
    /// `outer` follows the innermost frames, which are `std`'s.
    /// `is_users_container` says that the user called a method of the type that was named.
    pub(crate) fn of(outer: &[&Symbol], std: &[&Symbol], is_users_container: bool) -> Context {
        let outermost = outer.iter().rfind(|frame| frame.home == Home::Library);
        let dependency = outermost.filter(|_| !is_users_container);
        let callees = || {
            std.iter()
                .chain(outer)
                .filter(|frame| frame.home != Home::Own)
        };
        Context {
            dependency_call: dependency.map(|frame| short_call(&frame.frame)),
            shrinks: callees().any(|frame| frame.name().starts_with("shrink")),
            adds_one: callees().any(|frame| frame.name() == "grow_one"),
        }
    }
}

/// `Regex::new` for a method, and `serde_json::to_string` for a function.
fn short_call(frame: &Frame) -> String {
    let short = frame.short_function();
    match frame.function.split_once("::") {
        Some((package, _)) if !short.contains("::") => format!("{package}::{short}"),
        _ => short.into(),
    }
}
