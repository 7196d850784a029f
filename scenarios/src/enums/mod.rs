//! Does an enum in a generic collection get boxed?

mod collections;
mod comparers;
mod underlying;

use std::hint::black_box;

pub use collections::{Dictionary, List};
pub use comparers::{Boxed, ByUnderlying, Comparer, DynAny, Mono, NonGeneric};
pub use underlying::{Enum, Underlying};

use crate::catalogue::{Catalogue, Items, Notes};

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
    let notes = |operation: &'static [&str]| {
        let code: [Items; 2] = [
            (include_str!("comparers.rs"), code),
            (include_str!("collections.rs"), operation),
        ];
        Notes::new(about, code)
    };
    for (position, colour) in POSITIONS {
        let named = |operation| format!("enum/{operation}/{name}/{position}");
        let list = List::new(comparer, HELD);
        catalogue.add(
            &named("list-contains"),
            notes(&["fn contains(", "fn index_of"]),
            move || list.contains(black_box(colour)),
        );
        let list = List::new(comparer, HELD);
        catalogue.add(
            &named("list-index-of"),
            notes(&["fn index_of"]),
            move || list.index_of(black_box(colour)),
        );
        let mut list = List::new(comparer, HELD);
        catalogue.add(
            &named("list-remove"),
            notes(&["fn remove", "fn index_of"]),
            move || {
                list.remove(black_box(colour))
                    .map(|removed| list.put_back(removed))
                    .is_some()
            },
        );
        let dictionary = Dictionary::new(comparer, HELD.map(|key| (key, ())));
        catalogue.add(
            &named("dict-contains-key"),
            notes(&["fn contains_key", "fn find"]),
            move || dictionary.contains_key(black_box(colour)),
        );
    }
    catalogue.add_sizes(
        &format!("enum/list-length/{name}"),
        notes(&["fn contains(", "fn index_of"]),
        &LENGTHS,
        |length| {
            let list = List::new(comparer, HELD.into_iter().cycle().take(length));
            move || list.contains(black_box(Colour::Black))
        },
    );
}
