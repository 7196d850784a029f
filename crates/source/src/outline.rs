//! Where a file's functions, loops and types are.

use std::ops::Range;

use syn::visit::{self, Visit};
use syn::{Block, Expr, ImplItemFn, Item, Signature, Stmt, TraitItemFn};

use crate::file::{File, range};

pub(crate) struct Outline<'a> {
    file: &'a File,
    /// Outer ones come before those inside them, here and below.
    functions: Vec<(Range<usize>, &'a Block)>,
    /// Where each loop starts, and its body.
    loops: Vec<(usize, Range<usize>)>,
    /// Closures and async blocks.
    closures: Vec<Range<usize>>,
    /// Structs and enums. Code on these lines is derived.
    types: Vec<Range<usize>>,
}

impl<'a> Outline<'a> {
    pub(crate) fn of(file: &'a File) -> Outline<'a> {
        let mut outline = Outline {
            file,
            functions: Vec::new(),
            loops: Vec::new(),
            closures: Vec::new(),
            types: Vec::new(),
        };
        outline.visit_file(&file.tree);
        outline
    }

    fn note_function(&mut self, signature: &'a Signature, body: &'a Block) {
        let bytes = range(&signature.fn_token).start..braces(body).end;
        self.functions.push((bytes, body));
    }

    /// The innermost of `spans` that has some of a line.
    fn around<T>(
        &self,
        line: u32,
        spans: impl DoubleEndedIterator<Item = (Range<usize>, T)>,
    ) -> Option<T> {
        let line = self.file.line(line)?;
        let mut spans = spans.rev();
        let (_, found) =
            spans.find(|(bytes, _)| bytes.start < line.end && line.start < bytes.end)?;
        Some(found)
    }

    fn function_at(&self, line: u32) -> Option<usize> {
        let spans = self.functions.iter().map(|(bytes, ..)| bytes.clone());
        self.around(line, spans.zip(0..self.functions.len()))
    }

    /// The line at which the innermost loop around a line starts. Code `in_closure` runs when its
    /// closure is called, so a loop outside that closure is not around it.
    pub(crate) fn loop_around(&self, line: u32, in_closure: bool) -> Option<u32> {
        let start = self.around(
            line,
            self.loops
                .iter()
                .map(|(start, body)| (body.clone(), *start)),
        )?;
        let closures = self.closures.iter().map(|it| (it.clone(), it.start));
        let closure = self.around(line, closures).filter(|_| in_closure);
        let is_around = closure.is_none_or(|closure| closure < start);
        is_around.then(|| self.file.line_of(start))
    }

    pub(crate) fn is_derived(&self, line: u32) -> bool {
        let types = self.types.iter().map(|bytes| (bytes.clone(), ()));
        self.around(line, types).is_some() && self.function_at(line).is_none()
    }

    /// Whether its function is one expression, with no branch or loop in it.
    pub(crate) fn is_in_wrapper(&self, line: u32) -> bool {
        let Some((_, body)) = self.function_at(line).map(|index| &self.functions[index]) else {
            return false;
        };
        let is_flat = |expr: &Expr| {
            !matches!(
                expr,
                Expr::Block(_)
                    | Expr::ForLoop(_)
                    | Expr::If(_)
                    | Expr::Loop(_)
                    | Expr::Match(_)
                    | Expr::While(_)
            )
        };
        matches!(&body.stmts[..], [Stmt::Expr(expr, _)] if is_flat(expr) && !self.file.text_of(expr).contains('|'))
    }
}

fn braces(block: &Block) -> Range<usize> {
    block.brace_token.span.join().byte_range()
}

impl<'a> Visit<'a> for Outline<'a> {
    fn visit_item(&mut self, item: &'a Item) {
        match item {
            Item::Fn(function) => {
                self.note_function(&function.sig, &function.block);
            }
            Item::Struct(_) | Item::Enum(_) => self.types.push(range(item)),
            _ => {}
        }
        visit::visit_item(self, item);
    }

    fn visit_impl_item_fn(&mut self, function: &'a ImplItemFn) {
        self.note_function(&function.sig, &function.block);
        visit::visit_impl_item_fn(self, function);
    }

    fn visit_trait_item_fn(&mut self, function: &'a TraitItemFn) {
        if let Some(body) = &function.default {
            self.note_function(&function.sig, body);
        }
        visit::visit_trait_item_fn(self, function);
    }

    fn visit_expr(&mut self, expr: &'a Expr) {
        match expr {
            Expr::ForLoop(own) => self
                .loops
                .push((range(&own.for_token).start, braces(&own.body))),
            Expr::Loop(own) => self
                .loops
                .push((range(&own.loop_token).start, braces(&own.body))),
            Expr::Async(_) | Expr::Closure(_) => self.closures.push(range(expr)),
            // Its condition is repeated too.
            Expr::While(own) => {
                let start = range(&own.while_token).start;
                self.loops.push((start, start..braces(&own.body).end));
            }
            _ => {}
        }
        visit::visit_expr(self, expr);
    }
}
