//! Containers from outside std, such as `SmallVec`, `BytesMut` or `IndexMap`.
//!
//! There is no list of such crates. An allocation belongs to a library's type if a method of that
//! type, such as `push` or `new`, reached the allocator through only its own crate and std.

use boxscore_format::Kind;

use super::verdict::Verdict;
use crate::names;
use crate::symbol::Symbol;
use crate::workspace::Home;

/// The starts of the names of methods that store values in their receiver.
const STORING: [&str; 12] = [
    "alloc",
    "append",
    "copy_from",
    "extend",
    "from_iter",
    "insert",
    "push",
    "put",
    "reserve",
    "resize",
    "try_reserve",
    "with_capacity",
];
const MAKING: [&str; 5] = ["new", "from", "clone", "default", "msg"];
/// A container reaches the allocator within this many of its library's frames. More frames mean
/// that the library was doing some larger job, such as parsing.
const DEEPEST: usize = 16;

/// The path of the library's type that owns an allocation, if there is such a type.
///
/// `outer` runs from the first frame that is not std's to the user's own frame. `inner` is the kind
/// and type read from std's frames. `impl_line` gives the line of source that opens a frame's
/// `impl`.
pub(crate) fn owner(
    outer: &[&Symbol],
    inner: &Verdict,
    impl_line: &dyn Fn(&Symbol) -> Option<String>,
) -> Option<String> {
    let home = package(outer.first().filter(|frame| frame.home == Home::Library)?);
    let is_inside = |frame: &&&Symbol| frame.home == Home::Std || package(frame) == home;
    let (run, callers) = outer.split_at(outer.iter().take_while(is_inside).count());
    let is_called_by_user = callers.first().is_some_and(|frame| frame.home == Home::Own);

    let mut methods = Vec::from_iter(run.iter().copied());
    methods.retain(|frame| frame.home == Home::Library);
    let depth = methods.len();
    methods.retain(|frame| self_type(frame).is_some() && !is_default_method(frame, run));
    let outermost = *methods.last()?;

    let method = match inner.kind {
        // The library called the allocator without a container of std's, so only the library's own
        // type can describe the memory.
        Kind::Other => {
            let makes = |frame: &&&Symbol| stores(frame) || MAKING.contains(&frame.name());
            let shallow = methods.iter().take(DEEPEST);
            *shallow.rev().find(makes).unwrap_or(&methods[0])
        }
        _ if !is_called_by_user || depth > DEEPEST => return None,
        Kind::Vec | Kind::VecGrowth | Kind::HashTable if stores(outermost) => outermost,
        // The type is a handle, such as `anyhow::Error`, whose own methods box its private part.
        Kind::Box if inner.path.as_deref()?.starts_with(&format!("{home}::")) => {
            let is_of_handle = |frame: &&Symbol| self_type(frame) == self_type(outermost);
            methods.iter().all(is_of_handle).then_some(outermost)?
        }
        _ => return None,
    };
    let name = self_type(method)?;
    // A type such as `VacantEntry` only borrows its map, so it owns no memory.
    if inner.kind != Kind::Other && name.ends_with("Entry") {
        return None;
    }
    Some(format!("{name}{}", arguments(method, impl_line)))
}

fn package(frame: &Symbol) -> &str {
    let file = frame.frame.file.as_deref().unwrap_or_default();
    let by_name = frame.frame.function.split("::").next().unwrap_or_default();
    // Where a library implements a trait for a type of std's, the function's path starts in std.
    // Then the file's folder names the library.
    if ["core", "alloc", "std"].contains(&by_name) {
        file.split('/').next().unwrap_or_default()
    } else {
        by_name
    }
}

fn stores(frame: &Symbol) -> bool {
    STORING.iter().any(|start| frame.name().starts_with(start))
}

/// The path of the type that a method belongs to. `None` if the frame is not a method.
fn self_type(frame: &Symbol) -> Option<&str> {
    let (owner, _) = frame.frame.function.rsplit_once("::")?;
    let (_, name) = owner.rsplit_once("::")?;
    name.starts_with(char::is_uppercase).then_some(owner)
}

/// Whether a frame is a default method of a trait, whose path looks like that of a type's method. A
/// frame counts as such if its first generic argument (`Self`) is a type that has a method among
/// the frames in `run`.
fn is_default_method(frame: &Symbol, run: &[&Symbol]) -> bool {
    let first = frame.generics.first().and_then(|it| it.split('<').next());
    let is_seen = || run.iter().any(|other| self_type(other) == first);
    frame.self_arguments.is_empty() && first.is_some() && is_seen()
}

/// The generic arguments of a method's `Self` type, such as `<u32, String>`. An argument that
/// cannot be determined is written as `_`.
fn arguments(method: &Symbol, impl_line: &dyn Fn(&Symbol) -> Option<String>) -> String {
    if method.self_arguments.is_empty() {
        return String::new();
    }
    // A legacy mangled name has only parameters, such as `Map<K, V>`. The debug information lists
    // their values in the order in which the `impl` declares them, and only the source shows that
    // order.
    let declared = impl_line(method).map(|line| names::impl_parameters(&line));
    let value = |argument: &String| {
        if method.has_real_arguments {
            return argument.clone();
        }
        let index = declared.iter().flatten().position(|name| name == argument);
        let value = index.and_then(|index| method.generics.get(index));
        value.cloned().unwrap_or_else(|| "_".into())
    };
    let values: Vec<_> = method.self_arguments.iter().map(value).collect();
    format!("<{}>", values.join(", "))
}
