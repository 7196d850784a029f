//! Containers from outside std are named by one rule, which knows none of them.

use std::hint::black_box as hide;

use bytes::BufMut;

#[global_allocator]
static ALLOC: boxscore::Alloc = boxscore::Alloc::system();

/// Every site of the expression must have this label.
macro_rules! cases {
    ($($name:ident: $label:literal, $work:expr;)*) => {$(
        #[test]
        fn $name() {
            let (_, profile) = boxscore::profile(|| $work);
            assert!(!profile.sites().is_empty());
            for site in profile.sites() {
                let stack: Vec<_> = profile.stack(site).map(|frame| &frame.function).collect();
                let label = site.origin.label().replace("likely ", "");
                // A default argument is in some manglings, and not in others.
                let label = label.trim_end_matches("<_>").trim_end_matches("<1>");
                assert_eq!(label, $label, "{stack:#?}");
                assert_eq!(site.origin.file.as_deref(), Some("harness/tests/libraries.rs"));
            }
        }
    )*};
}

fn filled<T: Default>(add: impl Fn(&mut T, u32)) -> T {
    let mut container = T::default();
    (0..100).for_each(|n| add(&mut container, hide(n)));
    container
}

const LONG: &str = "a text that is too long to be kept inline by any small string";

cases! {
    smallvec: "SmallVec<[u32; 4]>", filled(|list: &mut smallvec::SmallVec<[u32; 4]>, n| list.push(n));
    tinyvec: "TinyVec<[u32; 4]>", filled(|list: &mut tinyvec::TinyVec<[u32; 4]>, n| list.push(n));
    thin_vec: "ThinVec<u32>", filled(|list: &mut thin_vec::ThinVec<u32>, n| list.push(n));
    bytes_mut: "BytesMut", filled(|buffer: &mut bytes::BytesMut, n| buffer.put_u32(n));
    bytes_copy: "Bytes", bytes::Bytes::copy_from_slice(hide(LONG).as_bytes());
    indexmap: "IndexMap<u32, u8>", filled(|map: &mut indexmap::IndexMap<u32, u8>, n| _ = map.insert(n, 0));
    hashbrown: "HashMap<u32, u8>", filled(|map: &mut hashbrown::HashMap<u32, u8>, n| _ = map.insert(n, 0));
    compact_str: "CompactString", compact_str::CompactString::new(hide(LONG));
    bumpalo: "Bump", filled(|arena: &mut bumpalo::Bump, n| _ = arena.alloc(n));
    slab_is_on_no_list: "Slab<u32>", filled(|slab: &mut slab::Slab<u32>, n| _ = slab.insert(n));
    a_parser_does_not_own_what_it_returns: "Vec<u32>", serde_json::from_str::<Vec<u32>>("[1, 2]");
}

/// Its backtrace, if the environment asks for one, is std's.
#[test]
fn anyhow() {
    let (_, profile) = boxscore::profile(|| anyhow::Error::from(std::fmt::Error));
    let mut types = profile.sites().iter().map(|site| site.origin.best_type());
    assert!(types.any(|name| name == Some("anyhow::Error")), "{profile}");
}
