//! One function: its expressions, its names, and what it does with them.

use std::ops::Range;

use syn::visit::Visit;
use syn::{BinOp, Block, Expr, FnArg, Pat, Signature};

use super::declarations::Parameters;
use super::effects::only_reads;
use super::file::{File, range};
use super::outline::Outline;
use super::shapes::{Let, Outer, method, place, shared, template_around, text_literal, variable};
use super::tree::{At, Walk};

pub(crate) struct Function<'a> {
    pub(crate) file: &'a File,
    outline: &'a Outline<'a>,
    pub(crate) signature: &'a Signature,
    pub(crate) body: &'a Block,
    walk: Walk<'a>,
}

/// One mention of a name.
pub(crate) enum Use<'a, 'b> {
    /// As an expression.
    Plain(&'b At<'a>),
    /// In a template, as in `"{name}"`.
    Shown,
    /// Inside an unknown macro, or as a new binding.
    Unknown,
}

fn has_word(text: &str, word: &str) -> bool {
    let mut words = text.split(|c: char| !c.is_alphanumeric() && c != '_');
    words.any(|own| own == word)
}

impl<'a> Function<'a> {
    pub(crate) fn of(outline: &'a Outline<'a>, index: usize) -> Function<'a> {
        let (_, signature, body) = outline.functions[index];
        let mut walk = Walk::default();
        walk.visit_signature(signature);
        walk.visit_block(body);
        Function {
            file: outline.file,
            outline,
            signature,
            body,
            walk,
        }
    }

    pub(crate) fn exprs(&self) -> &[At<'a>] {
        &self.walk.exprs
    }

    /// Whether some of `bytes` are the input of a macro, which could do anything with them.
    pub(crate) fn has_unknown_macro(&self, bytes: &Range<usize>) -> bool {
        self.walk
            .macros
            .iter()
            .any(|called| bytes.contains(&range(&called.bang_token).start))
    }

    /// Each mention of `name` within `bytes`.
    pub(crate) fn uses(&self, name: &str, bytes: &Range<usize>) -> Vec<Use<'a, '_>> {
        let mut uses = Vec::new();
        for at in self.exprs() {
            let is_named = variable(at.expr).is_some_and(|own| own == name);
            let shows = |template: String| {
                template
                    .split('{')
                    .skip(1)
                    .any(|hole| has_word(hole.split('}').next().unwrap_or_default(), name))
            };
            if (is_named || text_literal(at.expr).is_some_and(shows))
                && bytes.contains(&range(at.expr).start)
            {
                uses.push(if is_named { Use::Plain(at) } else { Use::Shown });
            }
        }
        let in_macros = self
            .walk
            .macros
            .iter()
            .map(|called| called.delimiter.span().join().byte_range());
        let in_macros = in_macros.filter(|input| has_word(&self.file.text[input.clone()], name));
        let anew = self
            .walk
            .bindings
            .iter()
            .filter(|own| own.ident == name)
            .map(|own| range(&own.ident));
        let unknown = in_macros
            .chain(anew)
            .filter(|found| bytes.contains(&found.start));
        uses.extend(unknown.map(|_| Use::Unknown));
        uses
    }

    /// The variables that are mentioned within `bytes`.
    pub(crate) fn variables_in(&self, bytes: &Range<usize>) -> Vec<String> {
        let bound = self.walk.bindings.iter().map(|own| own.ident.to_string());
        let mut names = Vec::from_iter(bound.chain(["self".into()]));
        names.sort_unstable();
        names.dedup();
        names.retain(|name| {
            has_word(&self.file.text[bytes.clone()], name) && !self.uses(name, bytes).is_empty()
        });
        names
    }

    fn is_bound_once(&self, name: &str) -> bool {
        name == "self"
            || self
                .walk
                .bindings
                .iter()
                .filter(|own| own.ident == name)
                .count()
                == 1
    }

    /// The only `let` of this name, with its value and the bytes in which it can be used.
    pub(crate) fn let_of(&self, name: &str) -> Option<(&At<'a>, Let<'a>, Range<usize>)> {
        let found = self.exprs().iter().find_map(|at| {
            let (bound, scope) = at.bound().filter(|(bound, _)| bound.name == name)?;
            Some((at, bound, scope))
        });
        found.filter(|_| self.is_bound_once(name))
    }

    pub(crate) fn parameter(&self, name: &str) -> Option<Outer> {
        if name == "self" {
            return Parameters::of(self.signature).receiver;
        }
        let found = self.signature.inputs.iter().find_map(|input| match input {
            FnArg::Typed(typed) if matches!(&*typed.pat, Pat::Ident(own) if own.ident == name) => {
                Some(Outer::of(&typed.ty))
            }
            _ => None,
        });
        found.filter(|_| self.is_bound_once(name))
    }

    /// The type of a variable or a field, where this file declares it.
    pub(crate) fn type_of(&self, expr: &Expr) -> Option<Outer> {
        if let Some(name) = variable(expr) {
            return self.type_of_variable(&name);
        }
        let steps = place(expr).filter(|_| matches!(expr, Expr::Field(_)))?;
        let is_it = |field: &&&syn::Field| {
            field
                .ident
                .as_ref()
                .is_some_and(|own| own == &steps[steps.len() - 1])
        };
        let mut types = self
            .outline
            .fields
            .iter()
            .filter(is_it)
            .map(|field| Outer::of(&field.ty));
        let first = types.next()?;
        types.all(|other| other == first).then_some(first)
    }

    fn type_of_variable(&self, name: &str) -> Option<Outer> {
        self.parameter(name).or_else(|| {
            let (_, bound, _) = self.let_of(name)?;
            bound
                .declared
                .map(Outer::of)
                .or_else(|| Outer::made_by(bound.value))
        })
    }

    /// Whether anything could be changed through this variable.
    fn may_change(&self, name: &str) -> bool {
        let is_mut = self
            .walk
            .bindings
            .iter()
            .any(|own| own.ident == name && own.mutability.is_some());
        let has_exclusive = |bound: Let<'_>| self.file.text_of(bound.value).contains("mut");
        is_mut
            || match self.parameter(name) {
                Some(declared) => {
                    declared.is_exclusive || (name == "self" && !declared.is_reference)
                }
                None => self
                    .let_of(name)
                    .is_some_and(|(_, bound, _)| has_exclusive(bound)),
            }
    }

    /// Whether it is a number, a flag or a text, from which no string or list can be borrowed as such.
    fn lends_nothing(&self, name: &str) -> bool {
        let is_text = self
            .type_of_variable(name)
            .is_some_and(|declared| declared.name == "String");
        let is_scalar =
            |value: &Expr| matches!(value, Expr::Lit(_)) && text_literal(value).is_none();
        is_text
            || self
                .let_of(name)
                .is_some_and(|(value, ..)| is_scalar(value.expr))
    }

    /// Whether `source`, a place, can surely stay borrowed throughout `bytes`.
    pub(crate) fn can_lend(&self, source: &Expr, bytes: &Range<usize>) -> bool {
        let Some(steps) = place(source) else {
            return false;
        };
        let own = range(source);
        let leaves_it_alone = |name: &str, steps: &[String]| {
            self.uses(name, bytes).iter().all(|found| match found {
                Use::Plain(at) => own.contains(&range(at.expr).start) || is_harmless(at, steps),
                Use::Shown => true,
                Use::Unknown => false,
            })
        };
        let root = &steps[0];
        let declared = self.type_of_variable(root);
        if declared
            .as_ref()
            .is_some_and(|declared| declared.is_reference && !declared.is_exclusive)
            && self.parameter(root).is_some()
        {
            return !self.may_change(root) || leaves_it_alone(root, &steps);
        }
        let is_own = self.parameter(root).is_some()
            || declared.is_some_and(|declared| !declared.is_reference);
        // Any other variable may itself be borrowed from something that changes meanwhile.
        let is_apart = |name: &String| {
            name == root
                || !self.may_change(name)
                || self.lends_nothing(name)
                || leaves_it_alone(name, std::slice::from_ref(name))
        };
        leaves_it_alone(root, &steps) && (is_own || self.variables_in(bytes).iter().all(is_apart))
    }

    /// Whether no variable that `expr` reads can change within `bytes`.
    pub(crate) fn is_steady(&self, expr: &Expr, bytes: &Range<usize>) -> bool {
        let own = range(expr);
        let is_inside =
            |at: &&At<'_>| variable(at.expr).is_some() && own.contains(&range(at.expr).start);
        let is_outside = |name: &String| {
            !self
                .walk
                .bindings
                .iter()
                .any(|bound| bound.ident == name && own.contains(&range(&bound.ident).start))
        };
        let later = own.end.max(bytes.start)..bytes.end;
        let mut read = self.exprs().iter().filter(is_inside);
        read.all(|at| {
            variable(at.expr).filter(is_outside).is_none() || self.can_lend(at.expr, &later)
        })
    }
}

/// Whether a mention of a variable only reads it, or is of another part than `steps` lead to.
fn is_harmless(at: &At<'_>, steps: &[String]) -> bool {
    let mut whole = at.clone();
    while let Some(parent) = whole
        .parent()
        .filter(|parent| place(parent.expr).is_some_and(|own| own[0] == steps[0]))
    {
        whole = parent;
    }
    let own = place(whole.expr).unwrap_or_default();
    let mut fields = own
        .iter()
        .zip(steps)
        .take_while(|(a, b)| *a != "[]" && *b != "[]");
    fields.any(|(a, b)| a != b) || is_read(&whole)
}

fn is_read(at: &At<'_>) -> bool {
    let Some(parent) = at.parent() else {
        return false;
    };
    let compares = matches!(parent.expr, Expr::Binary(pair) if matches!(pair.op, BinOp::Eq(_) | BinOp::Ne(_) | BinOp::Lt(_) | BinOp::Gt(_) | BinOp::Le(_) | BinOp::Ge(_)));
    let reads = method(parent.expr).is_some_and(|(call, name)| {
        at.is(&call.receiver) && (only_reads(&name) || name == "clone")
    });
    compares
        || reads
        || shared(parent.expr).is_some()
        || template_around(parent.expr, at.expr).is_some()
}
