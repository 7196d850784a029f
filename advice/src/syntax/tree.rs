//! Every expression of a function, with all that is around it.

use std::ops::Range;

use syn::visit::{self, Visit};
use syn::{Block, Expr, Item, Macro, PatIdent, Stmt};

use super::file::range;
use super::shapes::Let;

#[derive(Clone, Copy)]
pub(crate) enum Node<'a> {
    Block(&'a Block),
    Statement(&'a Stmt),
    Expr(&'a Expr),
}

#[derive(Clone)]
pub(crate) struct At<'a> {
    pub(crate) expr: &'a Expr,
    /// Outermost first. It starts with the function's body.
    above: Vec<Node<'a>>,
}

impl<'a> At<'a> {
    /// The expression that this is a direct part of.
    pub(crate) fn parent(&self) -> Option<At<'a>> {
        let (&Node::Expr(expr), above) = self.above.split_last()? else {
            return None;
        };
        Some(At {
            expr,
            above: above.to_vec(),
        })
    }

    pub(crate) fn is(&self, other: &Expr) -> bool {
        std::ptr::eq(self.expr, other)
    }

    /// Innermost first.
    pub(crate) fn ancestors(&self) -> impl DoubleEndedIterator<Item = Node<'a>> {
        self.above.iter().rev().copied()
    }

    /// Whether it is inside a `move` closure or an `async` block.
    pub(crate) fn is_captured(&self) -> bool {
        self.ancestors().any(|node| match node {
            Node::Expr(Expr::Closure(closure)) => closure.capture.is_some(),
            Node::Expr(Expr::Async(_)) => true,
            _ => false,
        })
    }

    /// Each statement that it is in, innermost first, with that one's block.
    pub(crate) fn statements(&self) -> impl Iterator<Item = (&'a Block, &'a Stmt)> {
        self.above.windows(2).rev().filter_map(|pair| match *pair {
            [Node::Block(block), Node::Statement(statement)] => Some((block, statement)),
            _ => None,
        })
    }

    /// The bytes of its own statement. Its temporaries last no longer.
    pub(crate) fn statement(&self) -> Range<usize> {
        let (_, statement) = self.statements().next().expect("a body is a block");
        range(statement)
    }

    /// Whether it is a whole statement, with a semicolon or at the end of a block.
    pub(crate) fn is_statement(&self) -> bool {
        matches!(self.above.last(), Some(Node::Statement(Stmt::Expr(..))))
    }

    /// The `let` whose value it is, and the bytes in which that name can be used.
    pub(crate) fn bound(&self) -> Option<(Let<'a>, Range<usize>)> {
        let [.., Node::Block(block), Node::Statement(Stmt::Local(local))] = self.above[..] else {
            return None;
        };
        let bound = Let::of(local).filter(|bound| self.is(bound.value))?;
        Some((
            bound,
            range(local).end..block.brace_token.span.close().byte_range().start,
        ))
    }

    /// The loops that it is in, innermost first. `None` if a closure or an `async` block is around it.
    pub(crate) fn loops(&self) -> Option<Vec<&'a Expr>> {
        let mut loops = Vec::new();
        for node in self.ancestors() {
            match node {
                Node::Expr(Expr::Closure(_) | Expr::Async(_)) => return None,
                Node::Expr(expr @ (Expr::ForLoop(_) | Expr::While(_) | Expr::Loop(_))) => {
                    loops.push(expr)
                }
                _ => {}
            }
        }
        Some(loops)
    }
}

/// What a walk through a function finds. Items inside it are left out.
#[derive(Default)]
pub(super) struct Walk<'a> {
    above: Vec<Node<'a>>,
    pub(super) exprs: Vec<At<'a>>,
    pub(super) bindings: Vec<&'a PatIdent>,
    /// Those whose input is not a part of the tree.
    pub(super) macros: Vec<&'a Macro>,
}

impl<'a> Walk<'a> {
    fn inside(&mut self, node: Node<'a>, walk: impl FnOnce(&mut Self)) {
        self.above.push(node);
        walk(self);
        self.above.pop();
    }
}

impl<'a> Visit<'a> for Walk<'a> {
    fn visit_block(&mut self, block: &'a Block) {
        self.inside(Node::Block(block), |walk| visit::visit_block(walk, block));
    }

    fn visit_stmt(&mut self, statement: &'a Stmt) {
        self.inside(Node::Statement(statement), |walk| {
            visit::visit_stmt(walk, statement)
        });
    }

    fn visit_expr(&mut self, expr: &'a Expr) {
        if !self.above.is_empty() {
            let above = self.above.clone();
            self.exprs.push(At { expr, above });
        }
        self.inside(Node::Expr(expr), |walk| visit::visit_expr(walk, expr));
    }

    fn visit_pat_ident(&mut self, name: &'a PatIdent) {
        self.bindings.push(name);
        visit::visit_pat_ident(self, name);
    }

    fn visit_macro(&mut self, called: &'a Macro) {
        self.macros.push(called);
    }

    fn visit_item(&mut self, _: &'a Item) {}
}
