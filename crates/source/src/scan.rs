//! One Rust file, sorted into the product's code and the tests'.

use std::collections::{BTreeSet, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::{Range, RangeInclusive};

use proc_macro2::{Delimiter, TokenTree};

use crate::file;
use crate::pieces::{Piece, group, inside, is_mark, pieces};

#[derive(Default)]
pub(crate) struct Scan {
    /// The pieces of test code, in the order of the file. They never overlap or nest.
    pub(crate) tests: Vec<TestCode>,
    /// The lines that have both test code and the product's.
    shared_lines: Vec<u32>,
    /// The places that can hold test items. The file itself comes first.
    pub(crate) holders: Vec<Holder>,
    /// The modules that have files of their own.
    pub(crate) modules: Vec<Module>,
    /// The macros that expand to nothing but tests, whether this file or another defines them.
    pub(crate) test_macros: BTreeSet<String>,
    /// Whether the file has `#![cfg(test)]`.
    pub(crate) is_all_tests: bool,
    pub(crate) of_product: Summary,
    pub(crate) of_tests: Summary,
}

/// A summary of either the product's code or the test code in one file.
#[derive(Default)]
pub(crate) struct Summary {
    /// Hashes every token but no comment, so that two versions of the code can be compared.
    hasher: DefaultHasher,
    /// The last path component of each string literal that could be a path, such as `in.txt` for
    /// `"data/in.txt"`.
    pub(crate) names: HashSet<String>,
}

impl Summary {
    pub(crate) fn hash(&self) -> u64 {
        self.hasher.finish()
    }
}

/// An item or a statement that only a build of the tests has.
pub(crate) struct TestCode {
    pub(crate) bytes: Range<usize>,
    pub(crate) lines: RangeInclusive<u32>,
    /// The index in `Scan::holders` of the file, module or `impl` that this code is directly in.
    /// `None` for a statement or a field. Such code stays where it is when a file is given another
    /// version's tests.
    pub(crate) holder: Option<usize>,
    pub(crate) is_in_function: bool,
}

/// A file, a module or an `impl` of the product's, which can hold test items.
pub(crate) struct Holder {
    /// A key made of the headers of this holder and those around it, such as `/modinner/implParser`
    /// for `impl Parser` in `mod inner`. It is unique in the file, and does not depend on the
    /// holder's content, so it finds the same holder in another version.
    pub(crate) path: String,
    /// The byte offset at which more items can be added.
    pub(crate) end: usize,
}

/// A declaration such as `mod name;`.
pub(crate) struct Module {
    /// The names of the inline modules, `mod a { ... }`, around the declaration.
    pub(crate) parents: Vec<String>,
    pub(crate) name: String,
    /// What its `#[path]` attributes say.
    pub(crate) paths: Vec<String>,
    pub(crate) is_for_tests: bool,
}

/// Where in a file some tokens are.
#[derive(Clone, Default)]
struct Context {
    holder: Option<usize>,
    parents: Vec<String>,
    is_in_test: bool,
    is_in_function: bool,
}

impl Scan {
    /// Scans a file's `text`. `None` if it is not Rust, or is too large or too deeply nested.
    /// `test_macros` names the macros from other files that expand to nothing but tests.
    pub(crate) fn of(text: &str, test_macros: &BTreeSet<String>) -> Option<Scan> {
        let tokens = file::tokens(text)?;
        let mut scan = Scan {
            test_macros: test_macros.clone(),
            is_all_tests: pieces(&tokens).any(Piece::marks_all_as_tests),
            ..Scan::default()
        };
        let context = Context {
            holder: Some(scan.add_holder(String::new(), text.len())),
            ..Context::default()
        };
        scan.add_pieces(&tokens, &context);
        let product = scan.without_tests(text);
        let has_code = |line: &str| {
            line.split("//")
                .next()
                .is_some_and(|code| code.contains(char::is_alphanumeric))
        };
        let shared = (1..)
            .zip(product.lines())
            .filter(|&(number, line)| scan.test_code_at(number).is_some() && has_code(line));
        scan.shared_lines = shared.map(|(number, _)| number).collect();
        Some(scan)
    }

    /// The file's `text` with its test code blanked out. Every line stays where it is.
    pub(crate) fn without_tests(&self, text: &str) -> String {
        file::blanked(text, self.tests.iter().map(|code| code.bytes.clone()))
    }

    /// The test code on a line, if any. A line that has both test code and product code counts as
    /// the product's, so that a rise in allocations there is not missed.
    pub(crate) fn test_code_at(&self, line: u32) -> Option<&TestCode> {
        let first = self.tests.partition_point(|code| *code.lines.end() < line);
        self.tests
            .get(first)
            .filter(|code| code.lines.contains(&line) && !self.shared_lines.contains(&line))
    }

    fn add_pieces(&mut self, tokens: &[TokenTree], outer: &Context) {
        for piece in pieces(tokens) {
            let defined = piece.defined_test_macro();
            let starts_test =
                !outer.is_in_test && (defined.is_some() || piece.is_test_code(&self.test_macros));
            self.test_macros.extend(defined);
            if starts_test {
                self.tests.push(TestCode {
                    bytes: piece.bytes(),
                    lines: piece.lines(),
                    holder: outer.holder,
                    is_in_function: outer.is_in_function,
                });
            }
            let mut context = Context {
                holder: None,
                parents: outer.parents.clone(),
                is_in_test: outer.is_in_test || starts_test,
                is_in_function: outer.is_in_function || piece.keyword() == Some("fn"),
            };
            self.add_declaration(piece, outer.holder, &mut context);
            self.add_tokens(piece.tokens, &context);
        }
    }

    /// Adds a `mod name;` declaration to `self.modules`. For an inline module or an `impl`, updates
    /// `context` for the body, and adds the item to `self.holders` if it is product code that lies
    /// directly in `holder`. Any other piece is ignored.
    fn add_declaration(&mut self, piece: Piece<'_>, holder: Option<usize>, context: &mut Context) {
        let Some(keyword @ ("mod" | "impl")) = piece.keyword() else {
            return;
        };
        let name = piece.name().filter(|_| keyword == "mod");
        let Some(body) = group(piece.rest().last(), Delimiter::Brace) else {
            let paths = piece.attributes().flat_map(|tokens| paths_in(&tokens));
            let module = |name| Module {
                parents: context.parents.clone(),
                name,
                paths: paths.collect(),
                is_for_tests: context.is_in_test,
            };
            return self.modules.extend(name.map(module));
        };
        context.parents.extend(name);
        if let Some(outer) = holder.filter(|_| !context.is_in_test) {
            let header = &piece.rest()[..piece.rest().len() - 1];
            let words = header.iter().map(ToString::to_string);
            let title = String::from_iter(words.skip_while(|word| word != keyword));
            let path = format!("{}/{title}", self.holders[outer].path);
            context.holder = Some(self.add_holder(path, body.span_close().byte_range().start));
        }
    }

    fn add_holder(&mut self, mut path: String, end: usize) -> usize {
        while self.holders.iter().any(|holder| holder.path == path) {
            path.push('+');
        }
        self.holders.push(Holder { path, end });
        self.holders.len() - 1
    }

    fn summary(&mut self, context: &Context) -> &mut Summary {
        if context.is_in_test {
            &mut self.of_tests
        } else {
            &mut self.of_product
        }
    }

    fn add_tokens(&mut self, tokens: &[TokenTree], context: &Context) {
        let mut comment_end = 0;
        for (index, token) in tokens.iter().enumerate() {
            if let Some(length) = doc_comment_length(&tokens[index..]) {
                comment_end = index + length;
            }
            if index < comment_end {
                continue;
            }
            let summary = self.summary(context);
            match token {
                TokenTree::Ident(word) => word.hash(&mut summary.hasher),
                TokenTree::Punct(mark) => mark.as_char().hash(&mut summary.hasher),
                TokenTree::Literal(literal) => {
                    let text = literal.to_string();
                    summary.names.extend(last_name(&text).map(String::from));
                    text.hash(&mut summary.hasher);
                }
                TokenTree::Group(body) => {
                    (body.delimiter() as u8).hash(&mut summary.hasher);
                    let is_body = index + 1 == tokens.len();
                    let holder = context.holder.filter(|_| is_body);
                    let mut inner = context.clone();
                    inner.holder = holder;
                    self.add_pieces(&inside(body), &inner);
                    // This marks where the brackets close, so that `(a) b` differs from `(a b)`.
                    u8::MAX.hash(&mut self.summary(context).hasher);
                }
            }
        }
    }
}

/// The number of tokens in the doc comment that `tokens` start with, if they do.
fn doc_comment_length(tokens: &[TokenTree]) -> Option<usize> {
    let length =
        is_mark(tokens.first(), "#").then(|| 2 + usize::from(is_mark(tokens.get(1), "!")))?;
    match &inside(group(tokens.get(length - 1), Delimiter::Bracket)?)[..] {
        [TokenTree::Ident(name), _, TokenTree::Literal(_)] if name == "doc" => Some(length),
        _ => None,
    }
}

/// The strings after `path =`, also inside a `cfg_attr`.
fn paths_in(tokens: &[TokenTree]) -> Vec<String> {
    let mut paths = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        match (token, tokens.get(index + 2)) {
            (TokenTree::Ident(name), Some(TokenTree::Literal(path))) if name == "path" => {
                paths.extend(path.to_string().split('"').nth(1).map(String::from));
            }
            (TokenTree::Group(inner), _) => paths.extend(paths_in(&inside(inner))),
            _ => {}
        }
    }
    paths
}

/// The last component of the path in a string literal. For a pattern such as `"cases/*.txt"` or
/// `"cases/{name}"`, that is the last component with no wildcard: `cases`.
fn last_name(literal: &str) -> Option<&str> {
    const LONGEST_PATH: usize = 260;

    let text = literal
        .split('"')
        .nth(1)
        .filter(|text| text.len() <= LONGEST_PATH)?;
    text.rsplit(['/', '\\'])
        .find(|name| !name.is_empty() && !name.contains(['{', '*', '?']))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scan(text: &str) -> Scan {
        Scan::of(text, &BTreeSet::new()).unwrap()
    }

    #[test]
    fn test_code_is_found_in_items_statements_and_macros() {
        let lines = [
            ("pub(crate) const fn work<A, B>() {", false),
            (
                "    #[cfg(test)] if a { note() } else { crate::other() }",
                true,
            ),
            ("    if b { shipped() } }", false),
            ("#[cfg(all(unix, test))] pub use a::{b, c};", true),
            ("#[cfg(any(test, unix))] fn shipped() {}", false),
            ("#[cfg(not(test))] fn also() {}", false),
            (
                "macro_rules! cases { ($($n:ident),*) => { $(#[test] fn $n() {})* }; }",
                true,
            ),
            ("cases!(a, b);", true),
            (
                "macro_rules! both { ($n:ident) => { fn $n() {} #[test] fn t() {} }; }",
                false,
            ),
            ("both!(c);", false),
            (
                "proptest! { #![config(x)] #[test] fn p(a in 0..9) {} }",
                true,
            ),
            ("#[tokio::test] async fn late() {}", true),
        ];
        let scan = scan(&lines.map(|(line, _)| line).join("\r\n"));
        for (number, (line, is_test)) in (1..).zip(lines) {
            assert_eq!(scan.test_code_at(number).is_some(), is_test, "{line}");
        }
        assert!(scan.tests[0].is_in_function && scan.tests[0].holder.is_none());
        assert_eq!(Vec::from_iter(scan.test_macros), ["cases"]);
    }

    #[test]
    fn comments_and_layout_change_no_hash_and_each_kind_of_code_has_its_own() {
        let hashes = |text| {
            let scan = scan(text);
            (scan.of_product.hash(), scan.of_tests.hash())
        };
        let plain = hashes("fn a() { b(1) } #[test] fn t() { a() }");
        assert_eq!(
            hashes("\u{feff}//! A\n/// B\nfn a() {\n b(1) // C\n}\n#[test]\nfn t() { a() }"),
            plain
        );
        let (product, test) = (
            hashes("fn a() { b(2) } #[test] fn t() { a() }"),
            hashes("fn a() { b(1) } #[test] fn t() {}"),
        );
        assert!(product.0 != plain.0 && product.1 == plain.1);
        assert!(test.0 == plain.0 && test.1 != plain.1);
    }
}
