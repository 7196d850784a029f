//! Where a file's functions, loops and types are.

use std::ops::RangeInclusive;

use proc_macro2::{LineColumn, Span};
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{Block, Expr, ImplItemFn, Item, Signature, Stmt, TraitItemFn};

type Lines = RangeInclusive<u32>;

/// The functions, loops, closures and types of a file. Each list has outer entries before inner.
#[derive(Default)]
pub(crate) struct Outline {
    /// The lines of each function, and whether it is a wrapper: just one simple expression.
    functions: Vec<(Lines, bool)>,
    /// The lines that each loop repeats, and where the loop starts.
    loops: Vec<(Lines, LineColumn)>,
    /// The lines of each closure or async block, and where it starts.
    closures: Vec<(Lines, LineColumn)>,
    /// The lines of each struct and enum. Code on these lines comes from a `derive`.
    types: Vec<Lines>,
}

impl Outline {
    pub(crate) fn of(file: &syn::File) -> Outline {
        let mut outline = Outline::default();
        outline.visit_file(file);
        outline
    }

    /// The line at which the innermost loop around `line` starts, if there is one. Code
    /// `in_closure` runs when its closure is called, so a loop outside that closure does not count.
    pub(crate) fn loop_around(&self, line: u32, in_closure: bool) -> Option<u32> {
        let start = innermost(&self.loops, line)?;
        let closure = innermost(&self.closures, line).filter(|_| in_closure);
        let is_around = closure.is_none_or(|closure| closure < start);
        is_around.then_some(start.line as u32)
    }

    /// Whether the code on `line` only passes a call on: it comes from a `derive`, or its function
    /// is a wrapper whose body is one simple expression.
    pub(crate) fn passes_on(&self, line: u32) -> bool {
        let is_derived = || self.types.iter().any(|lines| lines.contains(&line));
        innermost(&self.functions, line).unwrap_or_else(is_derived)
    }

    fn note_function(&mut self, signature: &Signature, body: &Block) {
        let lines = lines(signature.fn_token.span, braces(body));
        self.functions.push((lines, is_wrapper(body)));
    }

    fn note_loop(&mut self, keyword: Span, first_repeated: Span, body: &Block) {
        let lines = lines(first_repeated, braces(body));
        self.loops.push((lines, keyword.start()));
    }
}

fn innermost<T: Copy>(entries: &[(Lines, T)], line: u32) -> Option<T> {
    let entry = entries.iter().rfind(|(lines, _)| lines.contains(&line));
    entry.map(|&(_, value)| value)
}

fn lines(first: Span, last: Span) -> Lines {
    first.start().line as u32..=last.end().line as u32
}

fn braces(block: &Block) -> Span {
    block.brace_token.span.join()
}

/// Whether a function's body is one expression that is not a block, a branch or a loop, and that
/// has no `|` in it, which could start a closure.
fn is_wrapper(body: &Block) -> bool {
    use Expr::{Block, ForLoop, If, Loop, Match, While};

    match &body.stmts[..] {
        [Stmt::Expr(Block(_) | ForLoop(_) | If(_) | Loop(_) | Match(_) | While(_), _)] => false,
        [Stmt::Expr(expr, _)] => !expr.span().source_text().unwrap_or_default().contains('|'),
        _ => false,
    }
}

impl Visit<'_> for Outline {
    fn visit_item(&mut self, item: &Item) {
        match item {
            Item::Fn(function) => self.note_function(&function.sig, &function.block),
            Item::Struct(_) | Item::Enum(_) => self.types.push(lines(item.span(), item.span())),
            _ => {}
        }
        visit::visit_item(self, item);
    }

    fn visit_impl_item_fn(&mut self, function: &ImplItemFn) {
        self.note_function(&function.sig, &function.block);
        visit::visit_impl_item_fn(self, function);
    }

    fn visit_trait_item_fn(&mut self, function: &TraitItemFn) {
        if let Some(body) = &function.default {
            self.note_function(&function.sig, body);
        }
        visit::visit_trait_item_fn(self, function);
    }

    fn visit_expr(&mut self, expr: &Expr) {
        match expr {
            Expr::ForLoop(own) => self.note_loop(own.for_token.span, braces(&own.body), &own.body),
            Expr::Loop(own) => self.note_loop(own.loop_token.span, braces(&own.body), &own.body),
            // A `while` repeats its condition too.
            Expr::While(own) => {
                self.note_loop(own.while_token.span, own.while_token.span, &own.body)
            }
            Expr::Async(_) | Expr::Closure(_) => {
                let span = expr.span();
                self.closures.push((lines(span, span), span.start()));
            }
            _ => {}
        }
        visit::visit_expr(self, expr);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "#[derive(Clone)]
        struct Name(String);
        fn wrap(text: &str) -> Name { Name(text.into()) }
        fn each(all: &[&str]) -> Vec<Name> { all.iter().map(|é| wrap(é)).collect() }
        fn work() {
            for text in once()
            {
                later(|| wrap(text));
            }
            while more()
            {}
        }";

    #[test]
    fn wrappers_derives_and_loops_are_found_by_line() {
        let outline = Outline::of(&crate::file::parse(TEXT).unwrap());
        let passing = Vec::from_iter((1..=12).filter(|&line| outline.passes_on(line)));
        assert_eq!(passing, [1, 2, 3]);
        let loops = [(6, false), (8, false), (8, true), (10, false)];
        assert_eq!(
            loops.map(|(line, in_closure)| outline.loop_around(line, in_closure)),
            [None, Some(6), None, Some(10)]
        );
    }
}
