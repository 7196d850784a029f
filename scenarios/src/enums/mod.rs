//! Does an enum in a generic collection get boxed?

mod collections;
mod comparers;
mod underlying;

use std::hint::black_box;

pub use collections::{Dictionary, List};
pub use comparers::{Boxed, ByUnderlying, Comparer, DynAny, Mono, NonGeneric};
pub use underlying::{Enum, Underlying};

use crate::catalogue::Catalogue;

/// The enum under test. A collection holds the first three values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(i32)]
#[allow(missing_docs)]
pub enum Colour {
    Red,
    Green,
    Blue,
    Black,
}

impl Enum for Colour {
    const UNDERLYING: Underlying = Underlying::I32;

    fn bits(self) -> u64 {
        self as u64
    }
}

const HELD: [Colour; 3] = [Colour::Red, Colour::Green, Colour::Blue];
const POSITIONS: [(&str, Colour); 3] = [
    ("first", Colour::Red),
    ("last", Colour::Blue),
    ("miss", Colour::Black),
];
const LENGTHS: [usize; 5] = [3, 10, 100, 1000, 10_000];

pub(crate) fn add(catalogue: &mut Catalogue<'_>) {
    add_comparer(
        catalogue,
        "mono",
        Mono,
        &["impl<E: Enum> Comparer<E> for Mono"],
        "The comparer is compiled for this one enum, so a comparison is one instruction. Rust's own `contains` works this way.",
    );
    add_comparer(
        catalogue,
        "default",
        ByUnderlying::of::<Colour>(),
        &[
            "impl ByUnderlying",
            "impl<E: Enum> Comparer<E> for ByUnderlying",
        ],
        "As in .NET since version 4: picked once by the enum's integer type, then called through a pointer. That costs time, and no allocation.",
    );
    add_comparer(
        catalogue,
        "dyn-any",
        DynAny,
        &["impl<E: Enum> Comparer<E> for DynAny", "fn object_equals"],
        "Both operands lose their type, but they are borrowed and stay where they are. Dynamic dispatch does not need the heap.",
    );
    add_comparer(
        catalogue,
        "boxed",
        Boxed,
        &["impl<E: Enum> Comparer<E> for Boxed", "fn object_equals"],
        "As in .NET before version 4: `Object.Equals` takes objects, so each comparison makes two boxes and each hash makes one. Borrow the operands to pay nothing.",
    );
    add_comparer(
        catalogue,
        "non-generic",
        NonGeneric,
        &["impl<E: Enum> Comparer<E> for NonGeneric"],
        "As `ArrayList` and `Hashtable`: items are stored boxed, so the value to find is boxed once per call. A generic collection avoids it.",
    );
}

fn add_comparer<C: Comparer<Colour> + Copy + 'static>(
    catalogue: &mut Catalogue<'_>,
    name: &str,
    comparer: C,
    code: &'static [&str],
    about: &'static str,
) {
    // Each operation's lesson shows the comparer, and then the collection's own code.
    let teach = |catalogue: &mut Catalogue<'_>, operation: &'static [&str]| {
        let lesson = catalogue
            .teach(about)
            .show(include_str!("comparers.rs"), code);
        lesson.show(include_str!("collections.rs"), operation);
    };
    for (position, colour) in POSITIONS {
        let named = |operation| format!("enum/{operation}/{name}/{position}");
        teach(catalogue, &["fn contains(", "fn index_of"]);
        let list = List::new(comparer, HELD);
        let contains = move || list.contains(black_box(colour));
        catalogue.add(&named("list-contains"), contains);

        teach(catalogue, &["fn index_of"]);
        let list = List::new(comparer, HELD);
        let index_of = move || list.index_of(black_box(colour));
        catalogue.add(&named("list-index-of"), index_of);

        teach(catalogue, &["fn remove", "fn index_of"]);
        let mut list = List::new(comparer, HELD);
        catalogue.add(&named("list-remove"), move || {
            let removed = list.remove(black_box(colour));
            removed.map(|removed| list.put_back(removed)).is_some()
        });

        teach(catalogue, &["fn contains_key", "fn find"]);
        let dictionary = Dictionary::new(comparer, HELD.map(|key| (key, ())));
        let contains_key = move || dictionary.contains_key(black_box(colour));
        catalogue.add(&named("dict-contains-key"), contains_key);
    }
    teach(catalogue, &["fn contains(", "fn index_of"]);
    catalogue.add_sizes(&format!("enum/list-length/{name}"), &LENGTHS, |length| {
        let list = List::new(comparer, HELD.into_iter().cycle().take(length));
        move || list.contains(black_box(Colour::Black))
    });
}
