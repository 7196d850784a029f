//! One parsed source file.

use std::ops::Range;
use std::path::Path;
use std::rc::Rc;

use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, ExprCall, ExprPath, Item, Macro, Stmt};

/// Macros that only borrow what they format.
pub(super) const FORMATTING: [&str; 13] = [
    "format",
    "format_args",
    "write",
    "writeln",
    "print",
    "println",
    "eprint",
    "eprintln",
    "panic",
    "unreachable",
    "assert",
    "assert_eq",
    "assert_ne",
];

/// A larger file is generated, and nobody edits it.
const MOST_BYTES: u64 = 8 << 20;
/// The parser recurses, so deeper brackets could overflow its stack.
const MOST_DEPTH: i32 = 200;

pub(crate) struct File {
    pub(crate) text: Rc<str>,
    /// In it, a macro that formats its arguments looks like a call.
    pub(super) tree: syn::File,
    line_starts: Vec<usize>,
}

/// The bytes of a piece of syntax in its file.
pub(crate) fn range(piece: &impl Spanned) -> Range<usize> {
    piece.span().byte_range()
}

impl File {
    /// `None` if it cannot be read or parsed.
    pub(crate) fn read(path: &Path) -> Option<File> {
        let is_small = path.metadata().ok()?.len() <= MOST_BYTES;
        File::parse(is_small.then(|| std::fs::read_to_string(path).ok())??)
    }

    pub(super) fn parse(text: String) -> Option<File> {
        let mut depths = text.bytes().scan(0, |depth, byte| {
            *depth += i32::from(b"([{".contains(&byte)) - i32::from(b")]}".contains(&byte));
            Some(*depth)
        });
        if depths.any(|depth| depth > MOST_DEPTH) {
            return None;
        }
        // Every byte must keep its place.
        let mut tree = syn::parse_str(&text.replace('\u{feff}', "   ")).ok()?;
        OpenMacros.visit_file_mut(&mut tree);
        let ends = text.match_indices('\n').map(|(end, _)| end + 1);
        Some(File {
            line_starts: Vec::from_iter([0].into_iter().chain(ends)),
            text: text.into(),
            tree,
        })
    }

    pub(crate) fn text_of(&self, piece: &impl Spanned) -> &str {
        &self.text[range(piece)]
    }

    /// The bytes of a line, counted from 1.
    pub(crate) fn line(&self, number: u32) -> Option<Range<usize>> {
        let start = *self.line_starts.get((number as usize).checked_sub(1)?)?;
        let end = self.line_starts.get(number as usize);
        Some(start..end.copied().unwrap_or(self.text.len()))
    }

    pub(crate) fn line_of(&self, offset: usize) -> u32 {
        self.line_starts.partition_point(|&start| start <= offset) as u32
    }

    /// Whether `offset` is inside a `mod` block.
    pub(crate) fn is_in_module(&self, offset: usize) -> bool {
        let has_it = |item: &Item| matches!(item, Item::Mod(_)) && range(item).contains(&offset);
        self.tree.items.iter().any(has_it)
    }

    /// What starts a new line that is indented as the one at `offset` is.
    pub(crate) fn new_line_at(&self, offset: usize) -> String {
        let line = &self.text[self.line_starts[self.line_of(offset) as usize - 1]..];
        let indent = &line[..line.len() - line.trim_start_matches([' ', '\t']).len()];
        let end = if self.text.contains("\r\n") {
            "\r\n"
        } else {
            "\n"
        };
        format!("{end}{indent}")
    }
}

/// Makes the arguments of known macros a part of the tree.
struct OpenMacros;

fn as_call(called: &Macro) -> Option<Expr> {
    let name = called.path.segments.last()?.ident.to_string();
    if !FORMATTING.contains(&name.as_str()) && name != "vec" {
        return None;
    }
    Some(Expr::Call(ExprCall {
        attrs: Vec::new(),
        func: Box::new(Expr::Path(ExprPath {
            attrs: Vec::new(),
            qself: None,
            path: called.path.clone(),
        })),
        paren_token: syn::token::Paren(*called.delimiter.span()),
        args: called.parse_body_with(Punctuated::parse_terminated).ok()?,
    }))
}

impl VisitMut for OpenMacros {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        if let Expr::Macro(called) = expr
            && let Some(call) = as_call(&called.mac)
        {
            *expr = call;
        }
        visit_mut::visit_expr_mut(self, expr);
    }

    fn visit_stmt_mut(&mut self, statement: &mut Stmt) {
        if let Stmt::Macro(called) = statement
            && let Some(call) = as_call(&called.mac)
        {
            *statement = Stmt::Expr(call, called.semi_token);
        }
        visit_mut::visit_stmt_mut(self, statement);
    }
}
