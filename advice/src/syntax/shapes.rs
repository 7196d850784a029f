//! Recognises small pieces of syntax.

use syn::{Expr, ExprCall, ExprMethodCall, Lit, Local, Member, Pat, Type, UnOp};

use super::file::{FORMATTING, range};

pub(crate) fn method(expr: &Expr) -> Option<(&ExprMethodCall, String)> {
    match expr {
        Expr::MethodCall(call) => Some((call, call.method.to_string())),
        _ => None,
    }
}

/// A call of one of these methods.
pub(crate) fn method_among<'a>(expr: &'a Expr, names: &[&str]) -> Option<&'a ExprMethodCall> {
    let (call, name) = method(expr)?;
    names.contains(&name.as_str()).then_some(call)
}

/// A call, and its name: `Vec::new` or `parse` for a function, and `format!` for a macro.
pub(crate) fn call(expr: &Expr) -> Option<(&ExprCall, String)> {
    let Expr::Call(call) = expr else { return None };
    let Expr::Path(callee) = &*call.func else {
        return None;
    };
    let segments = &callee.path.segments;
    let mut names = Vec::from_iter(segments.iter().map(|segment| segment.ident.to_string()));
    let last = names.pop()?;
    // A macro's `!` lies between its name and its brackets.
    let has_gap = range(&call.func).end < call.paren_token.span.open().byte_range().start;
    Some(match names.pop() {
        _ if has_gap => (call, format!("{last}!")),
        Some(owner) if owner.starts_with(char::is_uppercase) => (call, format!("{owner}::{last}")),
        _ => (call, last),
    })
}

pub(crate) fn call_among<'a>(expr: &'a Expr, names: &[&str]) -> Option<&'a ExprCall> {
    let (call, name) = call(expr)?;
    names.contains(&name.as_str()).then_some(call)
}

pub(crate) fn text_literal(expr: &Expr) -> Option<String> {
    match expr {
        Expr::Lit(literal) => match &literal.lit {
            Lit::Str(text) => Some(text.value()),
            _ => None,
        },
        _ => None,
    }
}

/// If `argument` is one that the macro `outer` formats: the template.
pub(crate) fn template_around(outer: &Expr, argument: &Expr) -> Option<String> {
    let (call, name) = call(outer)?;
    let before = match name
        .strip_suffix('!')
        .filter(|name| FORMATTING.contains(name))?
    {
        "assert_eq" | "assert_ne" => 2,
        "write" | "writeln" | "assert" => 1,
        _ => 0,
    };
    let mut later = call.args.iter().skip(before);
    let template = text_literal(later.next()?)?;
    later
        .any(|own| std::ptr::eq(own, argument))
        .then_some(template)
}

/// Whether every value of a template is shown as it is, with no width or `?`.
pub(crate) fn is_plain(template: &str) -> bool {
    let mut holes = template.split('{').skip(1);
    holes.all(|hole| !hole.split('}').next().unwrap_or_default().contains(':'))
}

pub(crate) fn variable(expr: &Expr) -> Option<String> {
    match expr {
        Expr::Path(path) => Some(path.path.get_ident()?.to_string()),
        _ => None,
    }
}

/// For a place that can be borrowed, such as `self.items[i]`: its variable, and the fields that
/// surely lead to it.
pub(crate) fn place(expr: &Expr) -> Option<Vec<String>> {
    match expr {
        Expr::Path(_) => Some(vec![variable(expr)?]),
        Expr::Paren(inner) => place(&inner.expr),
        Expr::Unary(inner) if matches!(inner.op, UnOp::Deref(_)) => place(&inner.expr),
        Expr::Index(item) => place(&item.expr).map(|mut steps| {
            steps.push("[]".into());
            steps
        }),
        Expr::Field(field) => {
            let mut steps = place(&field.base)?;
            steps.push(match &field.member {
                Member::Named(name) => name.to_string(),
                Member::Unnamed(index) => index.index.to_string(),
            });
            Some(steps)
        }
        _ => None,
    }
}

/// What follows a shared `&`.
pub(crate) fn shared(expr: &Expr) -> Option<&Expr> {
    match expr {
        Expr::Reference(reference) if reference.mutability.is_none() => Some(&reference.expr),
        _ => None,
    }
}

/// A `let` of one name, with a value and with no `else` or attribute.
pub(crate) struct Let<'a> {
    pub(crate) whole: &'a Local,
    pub(crate) name: String,
    pub(crate) is_mut: bool,
    pub(crate) declared: Option<&'a Type>,
    pub(crate) value: &'a Expr,
}

impl<'a> Let<'a> {
    pub(crate) fn of(whole: &'a Local) -> Option<Let<'a>> {
        let (pattern, declared) = match &whole.pat {
            Pat::Type(typed) => (&*typed.pat, Some(&*typed.ty)),
            pattern => (pattern, None),
        };
        let Pat::Ident(name) = pattern else {
            return None;
        };
        let init = whole.init.as_ref()?;
        let is_simple = init.diverge.is_none() && name.by_ref.is_none() && whole.attrs.is_empty();
        is_simple.then(|| Let {
            whole,
            name: name.ident.to_string(),
            is_mut: name.mutability.is_some(),
            declared,
            value: &init.expr,
        })
    }
}

/// As much of a type as the rules ask about.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Outer {
    /// Such as `Vec` or `str`, behind any references. `[]` for a slice or an array.
    pub(crate) name: String,
    pub(crate) is_reference: bool,
    pub(crate) is_exclusive: bool,
}

impl Outer {
    pub(crate) fn of(declared: &Type) -> Outer {
        let named = |name: String| Outer {
            name,
            ..Outer::default()
        };
        match declared {
            Type::Reference(reference) => Outer {
                is_reference: true,
                is_exclusive: reference.mutability.is_some(),
                ..Outer::of(&reference.elem)
            },
            Type::Slice(_) | Type::Array(_) => named("[]".into()),
            Type::Path(path) => named(
                path.path
                    .segments
                    .last()
                    .map(|last| last.ident.to_string())
                    .unwrap_or_default(),
            ),
            _ => Outer::default(),
        }
    }

    /// The type that an expression surely has.
    pub(crate) fn made_by(value: &Expr) -> Option<Outer> {
        let name = match (method(value), call(value)) {
            (Some((_, name)), _) if name == "to_string" => "String",
            (Some((_, name)), _) if name == "to_vec" => "Vec",
            (_, Some((_, name)))
                if name == "format!"
                    || ["String::new", "String::from", "String::with_capacity"]
                        .contains(&name.as_str()) =>
            {
                "String"
            }
            (_, Some((_, name)))
                if ["vec!", "Vec::new", "Vec::with_capacity"].contains(&name.as_str()) =>
            {
                "Vec"
            }
            _ => return None,
        };
        Some(Outer {
            name: name.into(),
            ..Outer::default()
        })
    }
}
