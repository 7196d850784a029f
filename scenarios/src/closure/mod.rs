//! What a lambda's captured variables cost.

pub mod idiomatic;
pub mod lowered;

use std::hint::black_box;
use std::rc::Rc;

use crate::catalogue::Catalogue;

/// Five strings, of length 1 to 5.
pub const WORDS: [&str; 5] = ["a", "bb", "ccc", "dddd", "eeeee"];

const LOWERED: &str = include_str!("lowered.rs");

pub(crate) fn add(catalogue: &mut Catalogue<'_>) {
    add_lowerings(catalogue);
    add_examples(catalogue);
}

/// Adds the scenario for the Rust closure that does the same as the C# lambda called `name`.
fn add_idiomatic<T: 'static>(
    catalogue: &mut Catalogue<'_>,
    name: &str,
    items: &'static [&str],
    body: impl FnMut() -> T + 'static,
) {
    let about = "A Rust closure is a struct of its captures. It stays on the stack unless you box it, so take and return `impl Fn`.";
    let lesson = catalogue
        .teach(about)
        .show(include_str!("idiomatic.rs"), items);
    lesson.add(&format!("closure/{name}/idiomatic"), body);
}

fn add_lowerings(catalogue: &mut Catalogue<'_>) {
    /// Adds a scenario for each use of a lambda: on a branch not taken, called, and returned.
    macro_rules! add_uses {
        ($name:literal, $make:expr) => {
            let (unused, invoked, escapes) = ($make.clone(), $make.clone(), $make);
            let named = |usage| format!("closure/{}/{usage}", $name);
            catalogue.add(&named("unused"), move || unused(black_box(false)).is_some());
            let invoke = move || invoked(true).map(|lambda| lambda.invoke(1));
            catalogue.add(&named("invoked"), invoke);
            catalogue.add(&named("escapes"), move || escapes(true));
        };
    }
    catalogue
        .teach(
            "With no captures, C# caches one delegate. Mark a lambda `static` to keep it that way.",
        )
        .show(LOWERED, &["fn noncapturing"]);
    add_uses!("noncapturing", lowered::noncapturing);
    let body = || black_box(idiomatic::noncapturing())(1);
    add_idiomatic(catalogue, "noncapturing", &["fn noncapturing"], body);

    catalogue
        .teach("A lambda that uses only fields needs no new object for them, but each use makes a delegate. Keep the delegate in a field.")
        .show(LOWERED, &["fn capture_this", "fn new"]);
    let this = Rc::new(10);
    let make = move |wanted| lowered::capture_this(&this, wanted);
    add_uses!("capture_this", make);
    let body = || black_box(idiomatic::capture_this(&10))(1);
    add_idiomatic(catalogue, "capture_this", &["fn capture_this"], body);

    catalogue
        .teach("A captured local moves into a display class, even if the lambda is never reached, and the delegate is a second object. Pass the value as an argument.")
        .show(LOWERED, &["fn capture_local", "fn hoist", "fn new"]);
    let make = |wanted| lowered::capture_local(10, wanted);
    add_uses!("capture_local", make);
    let body = || black_box(idiomatic::capture_local(10))(1);
    add_idiomatic(catalogue, "capture_local", &["fn capture_local"], body);
}

fn add_examples(catalogue: &mut Catalogue<'_>) {
    catalogue
        .teach("Joins a captured 10 to \"A\": a display class, a delegate and the string.")
        .show(LOWERED, &["fn join", "fn hoist"])
        .case("closure/test3_key_concat")
        .add("closure/join/lowered", lowered::join);
    let mut buffer = String::with_capacity(8);
    let body = move || idiomatic::join(&mut buffer).len();
    add_idiomatic(catalogue, "join", &["fn join"], body);

    catalogue
        .teach("The counter outlives its parent, so its count must be on the heap. Making it costs two objects, and calling it costs none.")
        .show(LOWERED, &["fn counter", "fn hoist"])
        .case("closure/counter/create_invoke_twice")
        .add("closure/counter/lowered", || {
            let counter = lowered::counter();
            [counter.invoke(()), counter.invoke(())]
        });
    let read = lowered::capture_local(0, true);
    catalogue
        .teach("Calling a delegate that already exists allocates nothing. Make it once, outside the loop.")
        .show(LOWERED, &["fn invoke"])
        .case("closure/counter/invoke_only")
        .add("closure/existing/invoked", move || read.as_ref().map(|read| read.invoke(1)));
    add_idiomatic(catalogue, "counter", &["fn counter"], || {
        let mut counter = black_box(idiomatic::counter());
        [counter(), counter()]
    });

    catalogue
        .teach("The lambda sees 10, because it captured the variable and not its value. Sharing the variable is what puts it on the heap.")
        .show(LOWERED, &["fn set_after_capture", "fn hoist"])
        .case("closure/myclass5_mutate_after_capture")
        .add("closure/set-after-capture/lowered", lowered::set_after_capture);
    let (items, body) = (&["fn set_after_capture"], idiomatic::set_after_capture);
    add_idiomatic(catalogue, "set-after-capture", items, body);

    catalogue
        .teach("LINQ's `Where` and `ToList` make five objects: a display class, a delegate, an iterator, the list and its array. A loop into a reused list makes none.")
        .show(LOWERED, &["fn where_to_list", "fn hoist"])
        .case("closure/getlist_where_tolist")
        .add("closure/where-to-list/lowered", || lowered::where_to_list(&WORDS, black_box(3)));
    let mut list = Vec::with_capacity(WORDS.len());
    add_idiomatic(
        catalogue,
        "where-to-list",
        &["fn where_to_list"],
        move || {
            idiomatic::where_to_list(&WORDS, black_box(3), &mut list);
            list.len()
        },
    );
}
