//! What it costs to suspend a function and resume it.

mod server;
pub mod styles;

use std::hint::black_box;

pub use server::{Refused, Reply, Server};

use crate::catalogue::Catalogue;

/// One way to write `post_item`.
pub struct Style {
    /// The style's part of a scenario's name, such as `callbacks`.
    pub name: &'static str,
    /// Posts an item, and runs until that is done.
    pub post_item: fn(&Server, u64) -> Reply,
    about: &'static str,
    code: &'static [&'static str],
    /// The matching rows of `reference/per-call.csv`: first with no suspension, then with two.
    cases: [Option<&'static str>; 2],
}

/// The five styles.
pub const STYLES: [Style; 5] = [
    Style {
        name: "direct",
        post_item: styles::direct,
        about: "Nothing is allocated, because the thread's stack holds the locals. The price is a blocked thread for each call in flight.",
        code: &["fn direct"],
        cases: [Some("coroutine/direct"); 2],
    },
    Style {
        name: "callbacks",
        post_item: styles::callbacks,
        about: "Each callback captures the rest of the work, so each step is an object. Kotlin makes one fewer only when nobody waits for the result: \
            its inner lambda then captures nothing.",
        code: &["fn callbacks"],
        cases: [Some("coroutine/callbacks/deferred_with_completion"); 2],
    },
    Style {
        name: "state-machine",
        post_item: |server, item| styles::state_machine(server, item, 1),
        about: MACHINE,
        code: MACHINE_CODE,
        cases: [
            Some("coroutine/suspend/never_suspends"),
            Some("coroutine/suspend/suspends_twice_intrinsic"),
        ],
    },
    Style {
        name: "async",
        post_item: |server, item| styles::drive(styles::native(server, item)),
        about: "Rust makes the same state machine as Kotlin, but returns it by value. Pinned on the stack it costs nothing, where Kotlin's is always one heap object.",
        code: &["async fn native", "fn drive"],
        cases: [
            Some("coroutine/suspend/never_suspends"),
            Some("coroutine/suspend/suspends_twice_intrinsic"),
        ],
    },
    Style {
        name: "boxed-futures",
        post_item: |server, item| styles::drive(styles::boxed_futures(server, item)),
        about: "One box for the function and one for each step, as in Kotlin when the steps have state of their own. Use `async fn` in traits to avoid them.",
        code: &["fn boxed_futures"],
        cases: [
            None,
            Some("coroutine/suspend/suspends_twice_nontail_callees"),
        ],
    },
];

const MACHINE: &str = "The object is its own continuation, so it is made once however often it suspends. Resuming, with a value or an error, re-enters at the label.";
const MACHINE_CODE: &[&str] = &[
    "struct PostItem",
    "impl Continuation for PostItem",
    "fn state_machine",
];

pub(crate) fn add(catalogue: &mut Catalogue<'_>) {
    let source = include_str!("styles.rs");
    for style in STYLES {
        let lesson = catalogue.teach(style.about).show(source, style.code);
        let ways = [("immediate", 0), ("suspending", 2)];
        for ((steps, suspensions), case) in ways.into_iter().zip(style.cases) {
            let name = format!("coroutine/{}/{steps}", style.name);
            lesson.case(case).add(&name, move || {
                (style.post_item)(&Server::new(black_box(suspensions), None), black_box(5))
            });
        }
    }
    let lesson = catalogue.teach(MACHINE).show(source, MACHINE_CODE);
    for (suspensions, case) in [
        (1, "coroutine/suspend/loop_suspends_1"),
        (10, "coroutine/suspend/loop_suspends_10"),
    ] {
        let name = format!("coroutine/state-machine/suspends-{suspensions}");
        lesson.case(case).add(&name, move || {
            let server = Server::new(suspensions, None);
            styles::state_machine(&server, black_box(5), suspensions - 1)
        });
    }
}
