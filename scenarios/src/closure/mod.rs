//! What a lambda's captured variables cost.

pub mod idiomatic;
pub mod lowered;

use std::hint::black_box;
use std::rc::Rc;

use crate::catalogue::{Catalogue, Notes};

/// Five strings, of length 1 to 5.
pub const WORDS: [&str; 5] = ["a", "bb", "ccc", "dddd", "eeeee"];

fn csharp(about: &'static str, items: &'static [&str]) -> Notes {
    Notes::new(about, [(include_str!("lowered.rs"), items)])
}

fn rust(items: &'static [&str]) -> Notes {
    let about = "A Rust closure is a struct of its captures. It stays on the stack unless you box it, so take and return `impl Fn`.";
    Notes::new(about, [(include_str!("idiomatic.rs"), items)])
}

pub(crate) fn add(catalogue: &mut Catalogue<'_>) {
    add_lowerings(catalogue);
    add_examples(catalogue);
}

fn add_lowerings(catalogue: &mut Catalogue<'_>) {
    /// A lambda on a branch that is not taken, one that is called, and one that is handed on.
    macro_rules! add_uses {
        ($name:literal, $notes:expr, $make:expr) => {
            let (unused, invoked, escapes) = ($make.clone(), $make.clone(), $make);
            catalogue.add(concat!("closure/", $name, "/unused"), $notes, move || {
                unused(black_box(false)).is_some()
            });
            catalogue.add(concat!("closure/", $name, "/invoked"), $notes, move || {
                invoked(true).map(|lambda| lambda.invoke(1))
            });
            catalogue.add(concat!("closure/", $name, "/escapes"), $notes, move || {
                escapes(true)
            });
        };
    }
    let about =
        "With no captures, C# caches one delegate. Mark a lambda `static` to keep it that way.";
    add_uses!(
        "noncapturing",
        csharp(about, &["fn noncapturing"]),
        lowered::noncapturing
    );
    catalogue.add(
        "closure/noncapturing/idiomatic",
        rust(&["fn noncapturing"]),
        || black_box(idiomatic::noncapturing())(1),
    );

    let about = "A lambda that uses only fields needs no new object for them, but each use makes a delegate. Keep the delegate in a field.";
    let this = Rc::new(10);
    let make = move |wanted| lowered::capture_this(&this, wanted);
    add_uses!(
        "capture_this",
        csharp(about, &["fn capture_this", "fn new"]),
        make
    );
    catalogue.add(
        "closure/capture_this/idiomatic",
        rust(&["fn capture_this"]),
        || black_box(idiomatic::capture_this(&10))(1),
    );

    let about = "A captured local moves into a display class, even if the lambda is never reached, and the delegate is a second object. Pass the value as an argument.";
    let make = |wanted| lowered::capture_local(10, wanted);
    add_uses!(
        "capture_local",
        csharp(about, &["fn capture_local", "fn hoist", "fn new"]),
        make
    );
    catalogue.add(
        "closure/capture_local/idiomatic",
        rust(&["fn capture_local"]),
        || black_box(idiomatic::capture_local(10))(1),
    );
}

fn add_examples(catalogue: &mut Catalogue<'_>) {
    let about = "Joins a captured 10 to \"A\": a display class, a delegate and the string.";
    catalogue.add(
        "closure/join/lowered",
        csharp(about, &["fn join", "fn hoist"]).case("closure/test3_key_concat"),
        lowered::join,
    );
    let mut buffer = String::with_capacity(8);
    catalogue.add("closure/join/idiomatic", rust(&["fn join"]), move || {
        idiomatic::join(&mut buffer).len()
    });

    let about = "The counter outlives its parent, so its count must be on the heap. Making it costs two objects, and calling it costs none.";
    let notes = csharp(about, &["fn counter", "fn hoist"]);
    catalogue.add(
        "closure/counter/lowered",
        notes.clone().case("closure/counter/create_invoke_twice"),
        || {
            let counter = lowered::counter();
            [counter.invoke(()), counter.invoke(())]
        },
    );
    let read = lowered::capture_local(0, true);
    let about =
        "Calling a delegate that already exists allocates nothing. Make it once, outside the loop.";
    let notes = csharp(about, &["fn invoke"]).case("closure/counter/invoke_only");
    catalogue.add("closure/existing/invoked", notes, move || {
        read.as_ref().map(|read| read.invoke(1))
    });
    catalogue.add("closure/counter/idiomatic", rust(&["fn counter"]), || {
        let mut counter = black_box(idiomatic::counter());
        [counter(), counter()]
    });

    let about = "The lambda sees 10, because it captured the variable and not its value. Sharing the variable is what puts it on the heap.";
    let notes = csharp(about, &["fn set_after_capture", "fn hoist"])
        .case("closure/myclass5_mutate_after_capture");
    catalogue.add(
        "closure/set-after-capture/lowered",
        notes,
        lowered::set_after_capture,
    );
    catalogue.add(
        "closure/set-after-capture/idiomatic",
        rust(&["fn set_after_capture"]),
        idiomatic::set_after_capture,
    );

    let about = "LINQ's `Where` and `ToList` make five objects: a display class, a delegate, an iterator, the list and its array. A loop into a reused list makes none.";
    let notes =
        csharp(about, &["fn where_to_list", "fn hoist"]).case("closure/getlist_where_tolist");
    catalogue.add("closure/where-to-list/lowered", notes, || {
        lowered::where_to_list(&WORDS, black_box(3))
    });
    let mut list = Vec::with_capacity(WORDS.len());
    catalogue.add(
        "closure/where-to-list/idiomatic",
        rust(&["fn where_to_list"]),
        move || {
            idiomatic::where_to_list(&WORDS, black_box(3), &mut list);
            list.len()
        },
    );
}
