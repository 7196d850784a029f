//! Works out from a stack's innermost frames which type it allocated, on which line, and whether
//! for the program or for other code.

use boxscore_format::{Kind, Origin};

use crate::classify::{classify, libraries};
use crate::names;
use crate::symbol::{Route, Symbol};
use crate::table::SymbolTable;
use crate::whose::{Whose, whose};
use crate::workspace::Home;

/// What a stack's frames say about its allocation, from the allocator to the user's own line.
pub(crate) struct Reading {
    pub(crate) origin: Origin,
    pub(crate) whose: Whose,
    /// The column of the call on the user's line.
    pub(crate) column: Option<u32>,
    /// The type of the values that the block holds, and the size of one value.
    pub(crate) value: Option<(String, u64)>,
}

/// Works out what a stack allocated. `ids` are the stack's symbols from the allocator to the first
/// frame of the user's own code, or the whole stack if it has no such frame. If `is_certain` is
/// false, the type goes into `likely_type` instead of `type_name`.
pub(crate) fn read(
    table: &SymbolTable,
    ids: &[u32],
    route: Route,
    is_resized: bool,
    is_certain: bool,
) -> Reading {
    let symbols = Vec::from_iter(ids.iter().map(|&id| table.get(id)));
    let is_std = |symbol: &&&Symbol| symbol.home == Home::Std || symbol.is_allocator_api();
    let (std, callers) = symbols.split_at(symbols.iter().take_while(is_std).count());
    let mut verdict = classify(std, callers.first().copied(), is_resized, &|symbol| {
        table.call_text(symbol)
    });
    let owner = libraries::owner(callers, &verdict, &|symbol| table.impl_line(symbol));
    if owner.is_some() {
        verdict.path = owner;
        // The type of a `Kind::Box` is shown inside `Box<…>`. A library's type must be shown
        // without that wrapper, so the kind is changed.
        if verdict.kind == Kind::Box {
            verdict.kind = Kind::Other;
        }
    }
    let shrinks =
        |symbol: &&Symbol| symbol.home != Home::Own && symbol.name().starts_with("shrink");

    let mut origin = Origin::default();
    origin.kind = verdict.kind;
    origin.grows = is_resized && !symbols.iter().any(shrinks) && verdict.kind != Kind::VecGrowth;
    origin.type_path = verdict.path.as_deref().map(names::type_path);
    let type_name = match origin.type_path.as_deref() {
        // Many crates have a type called `Error`, so that name keeps its path.
        Some(path) if origin.kind == Kind::Other && path.ends_with("::Error") => Some(path.into()),
        path => path.map(names::short_type),
    };
    // If a tail call has hidden the frames outside std's, what reads as a `Vec<u8>` may be a
    // `String`.
    let is_text = matches!(origin.kind, Kind::String | Kind::Format);
    let has_gap = !is_text && callers.first().is_some_and(|symbol| symbol.is_gap);
    if is_certain && !verdict.is_guess && !has_gap {
        origin.type_name = type_name;
    } else {
        origin.likely_type = type_name;
    }
    let own = symbols.split_last().filter(|(last, _)| last.frame.own);
    if let Some((own, called)) = own {
        origin.file = own.frame.file.clone();
        origin.line = own.frame.line;
        origin.function = Some(own.frame.short_function().into());
        origin.call = called.last().map(|callee| callee.name().into());
    }
    let whose = match route {
        Route::Boxscore => Whose::Foreign,
        _ => whose(&symbols, route != Route::Direct),
    };
    // Some of std's frames are generic over its own wrappers, such as `RcInner<T>`. So the value is
    // the first generic argument that is also a part of the site's type.
    let value = std.iter().find_map(|symbol| {
        let (subject, whole) = (symbol.subject()?, verdict.path.as_deref()?);
        let is_held = whole.contains(subject.trim_matches(['(', ')'])) && subject != "u8";
        let size = symbol.subject_size.filter(|_| is_held)?;
        Some((names::short_type(&names::type_path(subject)), size))
    });
    Reading {
        value: value.filter(|_| origin.type_name.is_some()),
        origin,
        whose,
        column: own.and_then(|(own, _)| own.column),
    }
}
