//! Reads a project's Rust source, to learn what a recording cannot tell.
//!
//! It sorts files and lines into the product's (the code that ships) and the tests', and works out
//! how to put one version's tests beside another's code. It also finds loops, statements, and
//! functions that only wrap a call. Nothing here changes a file.

mod blend;
mod file;
mod manifest;
mod marks;
mod outline;
mod pieces;
mod scan;
mod sources;
mod splice;
mod statements;

pub use blend::{Edit, Side, Touched, blend, touched};
pub use marks::mark;
pub use sources::{Package, Read, Role, Scanner, Sources};
pub use splice::without_tests_at;
pub use statements::{Statement, Statements};
