//! Finds the statement that a line is in.
//!
//! A compiler gives machine code to only some of a statement's lines. A line with no code counts as
//! run if any line of its statement has run.

use std::ops::RangeInclusive;

use proc_macro2::{Delimiter, TokenTree};

use crate::file;
use crate::pieces::{group, inside, is_mark, pieces};

/// A statement, a match arm, or a whole function.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Statement {
    /// Its lines.
    pub lines: RangeInclusive<u32>,
    /// The lines of the function around it.
    pub function: RangeInclusive<u32>,
    /// Whether it is a function, or calls a function or a macro. If so, it has machine code
    /// whenever it is compiled.
    pub does_work: bool,
    /// Whether it is a `macro_rules` definition. Such lines have no coverage of their own, since a
    /// macro's machine code is attributed to the lines that call it.
    pub is_in_macro: bool,
}

/// The statements of one file.
///
/// ```
/// let statements = boxscore_source::Statements::of("struct A;\nfn f() {\n    g(\n1);\n}");
/// assert_eq!(statements.around(1), None);
/// assert_eq!(statements.around(4).unwrap().lines, 3..=4);
/// ```
#[derive(Default)]
pub struct Statements(Vec<Statement>);

impl Statements {
    /// Finds the statements in `text`. There are none if it is not Rust.
    pub fn of(text: &str) -> Statements {
        let mut statements = Statements::default();
        statements.add(&file::tokens(text).unwrap_or_default(), true, None);
        statements
    }

    /// The innermost statement around `line`. `None` outside every function and macro definition,
    /// where a line only declares something and never runs.
    pub fn around(&self, line: u32) -> Option<&Statement> {
        self.0
            .iter()
            .rfind(|statement| statement.lines.contains(&line))
    }

    /// Adds the statements in `tokens`. An outer statement is added before those inside it.
    fn add(
        &mut self,
        tokens: &[TokenTree],
        is_block: bool,
        function: Option<&RangeInclusive<u32>>,
    ) {
        for piece in pieces(tokens) {
            let has_body = group(piece.rest().last(), Delimiter::Brace).is_some();
            let is_function = has_body && piece.keyword() == Some("fn");
            let is_in_macro = piece.keyword() == Some("macro_rules");
            let lines = piece.lines();
            let function = if is_function || is_in_macro {
                Some(&lines)
            } else {
                function
            };
            if let Some(function) = function.filter(|_| is_block) {
                self.0.push(Statement {
                    lines: lines.clone(),
                    function: function.clone(),
                    does_work: is_function || has_call(piece.rest()),
                    is_in_macro,
                });
            }
            for token in piece.rest().iter().filter(|_| !is_in_macro) {
                if let TokenTree::Group(body) = token {
                    self.add(
                        &inside(body),
                        body.delimiter() == Delimiter::Brace,
                        function,
                    );
                }
            }
        }
    }
}

/// Whether `tokens` call a function or a macro, outside any braces. A name with a capital does not
/// count: it is a variant or a struct, which may be only a pattern.
fn has_call(tokens: &[TokenTree]) -> bool {
    tokens.iter().enumerate().any(|(index, token)| match token {
        TokenTree::Ident(name) => {
            let next = tokens.get(index + 1);
            let is_keyword = ["if", "in", "let", "match", "mut", "return", "while"]
                .iter()
                .any(|word| name == word);
            let is_called = group(next, Delimiter::Parenthesis).is_some()
                || (is_mark(next, "!")
                    && matches!(tokens.get(index + 2), Some(TokenTree::Group(_))));
            is_called && !is_keyword && name.to_string().starts_with(char::is_lowercase)
        }
        TokenTree::Group(inner) => {
            inner.delimiter() != Delimiter::Brace && has_call(&inside(inner))
        }
        _ => false,
    })
}
