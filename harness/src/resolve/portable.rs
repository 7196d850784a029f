//! Looks addresses up through the `backtrace` crate, on any platform.

use super::names;
use super::symbol::{Found, UNKNOWN};

pub(super) fn find(return_address: usize) -> Vec<Found> {
    let mut found = Vec::new();
    backtrace::resolve(std::ptr::without_provenance_mut(return_address), |symbol| {
        let raw = symbol.name().and_then(|name| name.as_str()).unwrap_or(UNKNOWN);
        let function = format!("{:#}", rustc_demangle::demangle(raw));
        // Only v0 names hold the real arguments. In a legacy name, `T` is the parameter.
        let is_v0 = raw.trim_start_matches('_').starts_with('R') && function != raw;
        found.push(Found {
            generics: if is_v0 { names::v0_generics(&function) } else { Vec::new() },
            function,
            path: symbol.filename().map(|path| path.to_string_lossy().into_owned()),
            line: symbol.lineno(),
            column: symbol.colno(),
        });
    });
    found
}
