//! Each scenario does the real work, and gets the right answer.

use boxscore_scenarios::closure::{WORDS, idiomatic, lowered};
use boxscore_scenarios::coroutine::{Refused, STYLES, Server, styles};
use boxscore_scenarios::enums::*;

fn check_collections<E: Enum, C: Comparer<E> + Copy>(comparer: C, [a, b, c, absent]: [E; 4]) {
    let mut list = List::new(comparer, [a, b, c]);
    assert_eq!(
        [a, c, absent].map(|value| list.index_of(value)),
        [Some(0), Some(2), None]
    );
    assert!(
        list.remove(absent).is_none()
            && list.remove(b).is_some()
            && !list.contains(b)
            && list.contains(c)
    );
    let dictionary = Dictionary::new(comparer, [(a, 1), (b, 2), (c, 3), (a, 4)]);
    assert_eq!(
        [a, b, c, absent].map(|key| dictionary.get(key).copied()),
        [Some(4), Some(2), Some(3), None]
    );
}

#[test]
fn every_comparer_finds_what_is_there() {
    let colours = [Colour::Red, Colour::Green, Colour::Blue, Colour::Black];
    check_collections(Mono, colours);
    check_collections(DynAny, colours);
    check_collections(Boxed, colours);
    check_collections(NonGeneric, colours);
}

#[test]
fn the_default_comparer_handles_all_eight_integer_types() {
    macro_rules! check {
        ($($integer:ident $underlying:ident),*) => {$({
            // `High` differs from `Low` in the top bit alone.
            #[derive(Clone, Copy, PartialEq, Eq)]
            #[repr($integer)]
            #[allow(clippy::enum_clike_unportable_variant)]
            enum Wide { Low = 1, Zero = 0, Most = <$integer>::MAX, High = 1 | (1 << (<$integer>::BITS - 1)) }
            impl Enum for Wide {
                const UNDERLYING: Underlying = Underlying::$underlying;
                fn bits(self) -> u64 { self as u64 }
            }
            check_collections(ByUnderlying::of::<Wide>(), [Wide::Low, Wide::Zero, Wide::Most, Wide::High]);
        })*};
    }
    check!(i8 I8, u8 U8, i16 I16, u16 U16, i32 I32, u32 U32, i64 I64, u64 U64);
}

#[test]
fn closures_give_the_same_results_both_ways() {
    assert_eq!(
        (lowered::join().as_str(), idiomatic::join(&mut "old".into())),
        ("10A", "10A")
    );
    let (counter, mut native) = (lowered::counter(), idiomatic::counter());
    assert_eq!(
        [counter.invoke(()), counter.invoke(()), native(), native()],
        [1, 2, 1, 2]
    );
    assert_eq!(
        (lowered::set_after_capture(), idiomatic::set_after_capture()),
        (10, 10)
    );
    let mut list = Vec::new();
    idiomatic::where_to_list(&WORDS, 3, &mut list);
    assert_eq!(
        (&lowered::where_to_list(&WORDS, 3).0[..], &list[..]),
        (&WORDS[..3], &WORDS[..3])
    );
    assert_eq!(
        (
            lowered::noncapturing(true).unwrap().invoke(1),
            idiomatic::noncapturing()(1)
        ),
        (2, 2)
    );
    assert_eq!(
        (
            lowered::capture_this(&10.into(), true).unwrap().invoke(1),
            idiomatic::capture_this(&10)(1)
        ),
        (11, 11)
    );
    assert_eq!(
        (
            lowered::capture_local(10, true).unwrap().invoke(1),
            idiomatic::capture_local(10)(1)
        ),
        (11, 11)
    );
}

#[test]
fn every_style_gives_the_same_result_and_passes_errors_on() {
    for style in STYLES {
        for suspensions in 0..=2 {
            let server = Server::new(suspensions, None);
            assert_eq!(
                ((style.post_item)(&server, 5), server.suspensions_left()),
                (Ok(1410), 0),
                "{}",
                style.name
            );
            for step in [Refused::Token, Refused::Post] {
                assert_eq!(
                    (style.post_item)(&Server::new(suspensions, Some(step)), 5),
                    Err(step),
                    "{}",
                    style.name
                );
            }
        }
    }
    let server = Server::new(10, None);
    assert_eq!(
        (
            styles::state_machine(&server, 5, 9),
            server.suspensions_left()
        ),
        (Ok(1410), 0)
    );
}
