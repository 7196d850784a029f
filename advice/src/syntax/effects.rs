//! Which calls are known to change nothing.
//!
//! A method is known by its name. These are std's, and a type of one's own that borrows such a name
//! is expected to mean the same by it.

use syn::{BinOp, Expr};

use super::shapes::{call, method};

/// They take `&self`, on a string, a slice and a `Vec` alike where they have them.
const READERS: [&str; 41] = [
    "as_bytes",
    "as_slice",
    "as_str",
    "bytes",
    "char_indices",
    "chars",
    "chunks",
    "concat",
    "contains",
    "contains_key",
    "ends_with",
    "eq_ignore_ascii_case",
    "find",
    "first",
    "get",
    "is_empty",
    "iter",
    "join",
    "keys",
    "last",
    "len",
    "lines",
    "parse",
    "repeat",
    "replace",
    "rfind",
    "split",
    "split_once",
    "split_whitespace",
    "starts_with",
    "strip_prefix",
    "strip_suffix",
    "to_lowercase",
    "to_string",
    "to_uppercase",
    "to_vec",
    "trim",
    "trim_end",
    "trim_start",
    "values",
    "windows",
];

/// They make a new value of what they are given.
const MAKERS: [&str; 36] = [
    "abs",
    "as_deref",
    "as_ref",
    "chain",
    "clone",
    "cloned",
    "copied",
    "display",
    "enumerate",
    "filter",
    "filter_map",
    "flat_map",
    "flatten",
    "into",
    "into_iter",
    "is_none",
    "is_some",
    "map",
    "max",
    "min",
    "ok",
    "pow",
    "rev",
    "rsplit",
    "skip",
    "skip_while",
    "splitn",
    "step_by",
    "take_while",
    "to_ascii_lowercase",
    "to_ascii_uppercase",
    "to_owned",
    "wrapping_add",
    "wrapping_mul",
    "wrapping_sub",
    "zip",
];

const MAKING_CALLS: [&str; 10] = [
    "Box::new",
    "HashMap::new",
    "PathBuf::from",
    "String::from",
    "String::new",
    "String::with_capacity",
    "Vec::new",
    "Vec::with_capacity",
    "format!",
    "vec!",
];

/// Whether a type of this name is std's text, slice or collection. `[]` stands for any slice.
pub(crate) fn is_container(name: &str) -> bool {
    const CONTAINERS: [&str; 9] = [
        "str", "String", "[]", "Vec", "VecDeque", "HashMap", "HashSet", "BTreeMap", "BTreeSet",
    ];

    CONTAINERS.contains(&name)
}

pub(crate) fn only_reads(method: &str) -> bool {
    READERS.contains(&method) || method.starts_with("is_ascii") || method.starts_with("trim_")
}

/// Whether it can run later, or not at all, with no effect but on what it returns.
pub(crate) fn is_pure(expr: &Expr) -> bool {
    if let Some((call, name)) = method(expr) {
        // `Option::take` and `Option::replace` change their receiver.
        let is_known = match name.as_str() {
            "take" => call.args.len() == 1,
            "replace" => call.args.len() == 2,
            // `Cell::get` reads what a shared reference can change.
            "get" => call.args.len() == 1,
            name => only_reads(name) || MAKERS.contains(&name) || name.starts_with("is_"),
        };
        // A function that is passed by name could do anything.
        let is_named_function = |argument: &Expr| {
            let calls_it = ["map", "filter", "find", "while"]
                .iter()
                .any(|part| name.contains(part));
            calls_it && matches!(argument, Expr::Path(path) if !is_known_function(path))
        };
        return is_known
            && is_pure(&call.receiver)
            && call
                .args
                .iter()
                .all(|argument| is_pure(argument) && !is_named_function(argument));
    }
    if let Some((call, name)) = call(expr) {
        let is_constructor = name
            .rsplit("::")
            .next()
            .is_some_and(|last| last.starts_with(char::is_uppercase));
        return (is_constructor || MAKING_CALLS.contains(&name.as_str()))
            && call.args.iter().all(is_pure);
    }
    match expr {
        Expr::Lit(_) | Expr::Path(_) => true,
        Expr::Paren(inner) => is_pure(&inner.expr),
        Expr::Field(inner) => is_pure(&inner.base),
        Expr::Cast(inner) => is_pure(&inner.expr),
        Expr::Unary(inner) => is_pure(&inner.expr),
        Expr::Closure(inner) => is_pure(&inner.body),
        Expr::Reference(inner) => inner.mutability.is_none() && is_pure(&inner.expr),
        Expr::Tuple(inner) => inner.elems.iter().all(is_pure),
        Expr::Range(inner) => inner.start.iter().chain(&inner.end).all(|end| is_pure(end)),
        Expr::Struct(inner) => {
            inner.rest.is_none() && inner.fields.iter().all(|field| is_pure(&field.expr))
        }
        Expr::Binary(inner) => !assigns(inner.op) && is_pure(&inner.left) && is_pure(&inner.right),
        _ => false,
    }
}

fn is_known_function(path: &syn::ExprPath) -> bool {
    let last = path.path.segments.last().map(|last| last.ident.to_string());
    last.is_some_and(|name| {
        only_reads(&name)
            || (name.starts_with("is_") && path.path.segments.len() > 1)
            || ["from", "to_owned"].contains(&name.as_str())
    })
}

fn assigns(operator: BinOp) -> bool {
    let text = quote::ToTokens::to_token_stream(&operator).to_string();
    text.ends_with('=') && !["==", "!=", "<=", ">="].contains(&text.as_str())
}
