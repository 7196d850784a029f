//! Turns the names in a PDB back into Rust's.
//!
//! rustc writes those names so that a C++ debugger can parse them, such as
//! `alloc::vec::Vec<tuple$<u8,ref$<str$> >,alloc::alloc::Global>`. LLVM then drops the generic
//! arguments of each function that it inlines. Full debug information still has that function's
//! signature, and the type that it is a method of, so the arguments are read from those.

use crate::names::{split_outside, trailing_generics};

/// Pairs a PDB's name for each primitive type with Rust's name. These are used where the type is
/// not a generic argument. A PDB gives 64-bit and pointer-sized integers the same names, so `u64`
/// and `usize` cannot be distinguished.
const PRIMITIVES: [(&str, &str); 20] = [
    ("bool", "bool"),
    ("char32_t", "char"),
    ("float", "f32"),
    ("double", "f64"),
    ("signed char", "i8"),
    ("int8_t", "i8"),
    ("short", "i16"),
    ("int16_t", "i16"),
    ("int", "i32"),
    ("long long", "i64 or isize"),
    ("int64_t", "i64 or isize"),
    ("int128_t", "i128"),
    ("unsigned char", "u8"),
    ("uint8_t", "u8"),
    ("unsigned short", "u16"),
    ("uint16_t", "u16"),
    ("unsigned int", "u32"),
    ("unsigned long long", "u64 or usize"),
    ("uint64_t", "u64 or usize"),
    ("uint128_t", "u128"),
];

/// Reads a function's name and generic arguments from its signature, such as
/// `unsigned short* alloc::boxed::impl$0::new(unsigned short)`.
pub(super) fn read_signature(signature: &str) -> (String, Vec<String>) {
    let signature = signature.trim_end_matches(" const");
    let words = split_outside(signature, " ");
    let call = words[words.len() - 1];
    let returned = signature[..signature.len() - call.len()].trim_end();
    let (path, arguments) = without_last_group(call);
    let first_argument = split_outside(arguments, ",")[0];

    let mut segments = split_outside(path, "::");
    let name = segments.pop().unwrap_or_default();
    let mut owner = segments.join("::");
    let is_in_impl = segments.last().is_some_and(|it| it.starts_with("impl$"));
    if is_in_impl {
        segments.pop();
        let module = segments.join("::");
        let mut types = [returned, first_argument].into_iter();
        let own_type = types.find_map(|it| type_of_module(it, &module));
        owner = own_type.map_or(module, String::from);
    }
    let owner = as_rust(&owner);
    let mut generics = Vec::from_iter(trailing_generics(name).iter().map(|it| as_rust(it)));
    if generics.is_empty() && is_in_impl && owner.starts_with("alloc::boxed") {
        generics.extend(boxed_in(returned, name));
    } else if generics.is_empty() && owner.ends_with('>') {
        generics = trailing_generics(split_outside(&owner, "::").pop().unwrap_or_default());
    }
    let name = as_rust(name.split('<').next().unwrap_or_default());
    match &*owner {
        "" => (name, generics),
        _ => (format!("{owner}::{name}"), generics),
    }
}

/// Splits a call into its path and its arguments: `f(a,b)` gives `f` and `a,b`.
fn without_last_group(call: &str) -> (&str, &str) {
    let mut depth = 0;
    let closes = |&(_, character): &(usize, char)| {
        depth += i32::from(character == ')') - i32::from(character == '(');
        depth == 0
    };
    match call.char_indices().rev().find(closes) {
        Some((start, '(')) => (&call[..start], &call[start + 1..call.len() - 1]),
        _ => (call, ""),
    }
}

/// Returns the type `name` if it is declared directly in `module`. A PDB names an `impl` only by a
/// number, so its `Self` is taken to be a type of the same module that the method returns or takes,
/// as `Arc<T>` is for `Arc::default`.
fn type_of_module<'a>(name: &'a str, module: &str) -> Option<&'a str> {
    let name = name.trim_end_matches('*');
    let (home, _) = name.split('<').next()?.rsplit_once("::")?;
    // std keeps some of a type's `impl`s in a module just below the type's own.
    let parent = module
        .rsplit_once("::")
        .filter(|_| module.starts_with("alloc::"));
    (home == module || parent.is_some_and(|(parent, _)| home == parent)).then_some(name)
}

/// The `T` of the `Box<T>` that one of `Box`'s functions returns. For a sized `T`, a PDB shows the
/// box as a plain pointer.
fn boxed_in(returned: &str, function: &str) -> Option<String> {
    let held = match returned.strip_suffix('*') {
        Some(pointee) => plain_type(pointee)?,
        None => {
            let (_, inside) = returned.split_once("alloc::boxed::Box<")?;
            as_rust(split_outside(inside, ",")[0])
        }
    };
    let wrapped = held.strip_prefix("core::mem::maybe_uninit::MaybeUninit<");
    let is_unfilled = function.contains("uninit") || function.contains("zeroed");
    let value = wrapped
        .filter(|_| is_unfilled)
        .and_then(|it| it.strip_suffix('>'));
    Some(value.map_or(held.clone(), String::from))
}

/// The Rust name of a type that is spelled in the PDB's own way, such as `unsigned short`. `None`
/// for an unknown primitive, and for a pointer, which could be a reference, a box or a raw pointer.
fn plain_type(name: &str) -> Option<String> {
    if let Some((element, lengths)) = name.split_once('[').filter(|_| name.ends_with(']')) {
        let lengths = lengths.trim_end_matches(']').rsplit("][");
        return Some(lengths.fold(plain_type(element)?, |inner, length| {
            format!("[{inner}; {length}]")
        }));
    }
    match PRIMITIVES.iter().find(|(own, _)| *own == name) {
        Some((_, rust)) => Some((*rust).into()),
        None => (name.contains([':', '$']) && !name.ends_with(['*', ')'])).then(|| as_rust(name)),
    }
}

/// Converts a path or a type from the form that rustc writes in a PDB to its form in DWARF.
fn as_rust(name: &str) -> String {
    let name = name.trim();
    // Only a function pointer ends in brackets, as in `u8 (*)(u16)`.
    if name.ends_with(')') {
        return "fn(…)".into();
    }
    let segments = split_outside(name, "::");
    if segments.len() > 1 {
        return Vec::from_iter(segments.into_iter().map(as_rust)).join("::");
    }
    let arguments = Vec::from_iter(trailing_generics(name).iter().map(|it| as_rust(it)));
    let list = arguments.join(", ");
    let head = name.split('<').next().unwrap_or_default();
    let with_arguments = |head: String| match &*list {
        "" => head,
        _ => format!("{head}<{list}>"),
    };
    match (head, &arguments[..]) {
        ("str$", _) => "str".into(),
        ("never$", _) => "!".into(),
        ("tuple$", [only]) if !only.is_empty() => format!("({only},)"),
        ("tuple$", _) => format!("({list})"),
        ("enum2$", [inner]) => inner.clone(),
        ("ref$", _) => format!("&{list}"),
        ("ref_mut$", _) => format!("&mut {list}"),
        ("ptr_const$", _) => format!("*const {list}"),
        ("ptr_mut$", _) => format!("*mut {list}"),
        ("slice2$", _) => format!("[{list}]"),
        ("array$", [element, length]) => format!("[{element}; {length}]"),
        ("assoc$", [name, value]) => format!("{name}={value}"),
        ("dyn$", _) => format!("dyn {}", arguments.join(" + ")),
        _ => with_arguments(match head.split_once('$') {
            Some((kind, number)) => format!("{{{kind}#{number}}}"),
            None => head.into(),
        }),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_inlined_function_gets_its_types_from_its_signature() {
        let cases = [
            (
                "void a::B<ref$<str$> (*)(u8,u8)>::go()",
                "a::B::go",
                "fn(…)",
            ),
            (
                "unsigned char* alloc::boxed::box_new_uninit(a::B)",
                "alloc::boxed::box_new_uninit",
                "",
            ),
            (
                "unsigned short* alloc::boxed::impl$0::new(unsigned short)",
                "alloc::boxed::new",
                "u16",
            ),
            (
                "unsigned long long* alloc::boxed::impl$0::new(unsigned long long)",
                "alloc::boxed::new",
                "u64 or usize",
            ),
            (
                "a::B** alloc::boxed::impl$0::new(a::B*)",
                "alloc::boxed::new",
                "",
            ),
            (
                "void alloc::vec::Vec<tuple$<u8,ref$<slice2$<array$<u16,4> > > >,A>::push(a::B)",
                "alloc::vec::Vec::push",
                "(u8, &[[u16; 4]]); A",
            ),
            (
                "alloc::sync::Arc<enum2$<a::B<str$> > > alloc::sync::impl$7::default()",
                "alloc::sync::Arc::default",
                "a::B<str>",
            ),
            (
                "void app::run::closure$1<app::go::closure_env$0>()",
                "app::run",
                "app::go::{closure_env#0}",
            ),
        ];
        for (signature, function, generics) in cases {
            let (name, arguments) = super::read_signature(signature);
            assert_eq!(crate::names::plain_function(&name), function);
            assert_eq!(arguments.join("; "), generics);
        }
    }
}
