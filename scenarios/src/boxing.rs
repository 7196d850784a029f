//! When it pays to box an enum's large variant.

use std::hint::black_box;

use crate::catalogue::Catalogue;

/// The percentages of a list's values that have the large variant. Each is tried in turn.
pub const SHARES: [u32; 6] = [0, 25, 50, 75, 90, 100];

/// Each call fills up to 50 KB, and all calls give the same counts, so a few are enough.
const CALLS: u64 = 10;

/// Every value takes 516 bytes, since it must have room for the large `Frame` variant.
#[allow(clippy::large_enum_variant, missing_docs)]
pub enum Inline {
    Tick(u32),
    Frame([u32; 128]),
}

/// Every value takes 16 bytes, and a `Frame` takes 512 more in its box.
#[allow(missing_docs)]
pub enum Boxed {
    Tick(u32),
    Frame(Box<[u32; 128]>),
}

fn inline(frames: u32) -> Vec<Inline> {
    let event = |n| {
        if n < frames {
            Inline::Frame([n; 128])
        } else {
            Inline::Tick(n)
        }
    };
    (0..100).map(event).collect()
}

fn boxed(frames: u32) -> Vec<Boxed> {
    let event = |n| {
        if n < frames {
            Boxed::Frame(Box::new([n; 128]))
        } else {
            Boxed::Tick(n)
        }
    };
    (0..100).map(event).collect()
}

pub(crate) fn add(catalogue: &mut Catalogue<'_>) {
    let about = "An enum is as large as its largest variant. A box around that variant makes every value small, \
        and costs one allocation for each value that has it. `cargo boxscore heap` works this out for your own types.";
    let source = include_str!("boxing.rs");
    for share in SHARES {
        let name = |form| format!("boxing/{form}/{share}-percent-large");
        let lesson = catalogue
            .teach(about)
            .show(source, &["enum Inline", "fn inline"]);
        lesson
            .add(&name("inline"), move || inline(black_box(share)))
            .calls(CALLS);
        let lesson = catalogue
            .teach(about)
            .show(source, &["enum Boxed", "fn boxed"]);
        lesson
            .add(&name("boxed"), move || boxed(black_box(share)))
            .calls(CALLS);
    }
}
