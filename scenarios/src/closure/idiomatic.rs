//! The C# lambdas of `lowered.rs`, written as Rust closures, which are structs on the stack.

use std::cell::Cell;
use std::fmt::Write;

/// Captures nothing.
pub fn noncapturing() -> impl Fn(i32) -> i32 {
    |x| x + 1
}

/// The closure holds a reference to `this`.
pub fn capture_this(this: &i32) -> impl Fn(i32) -> i32 {
    move |x| x + this
}

/// The closure holds its own copy of `local`.
pub fn capture_local(local: i32) -> impl Fn(i32) -> i32 {
    move |x| x + local
}

/// The result goes into a buffer that the caller reuses.
pub fn join(buffer: &mut String) -> &str {
    let key = 10;
    let mut join = |text: &str| {
        buffer.clear();
        write!(buffer, "{key}{text}")
    };
    join("A").expect("a String takes any text");
    buffer
}

/// The count lives in the closure, which is returned by value.
pub fn counter() -> impl FnMut() -> i32 {
    let mut count = 0;
    move || {
        count += 1;
        count
    }
}

/// A `Cell` on the stack lets the closure and the enclosing function share the local.
pub fn set_after_capture() -> i32 {
    let x = Cell::new(1);
    let read = || x.get();
    x.set(10);
    read()
}

/// The iterator is a struct on the stack, and the caller reuses the list.
pub fn where_to_list(words: &[&'static str], most: usize, list: &mut Vec<&'static str>) {
    list.clear();
    list.extend(words.iter().filter(|word| word.len() <= most));
}
