//! Records, pointers, `free` and a tracing collector, in a small evaluator.
//!
//! ```
//! use boxscore_scenarios::memory::{Fault, Machine, Policy, syntax::*};
//!
//! let program = bind("x", int(1), then(free(address("x")), var("x")));
//! assert_eq!(Machine::new(Policy::Manual).run(&program).unwrap_err(), Fault::UseAfterFree("x"));
//! ```

mod machine;
pub mod programs;
#[cfg(test)]
mod properties;
mod store;
pub mod syntax;
mod value;

use std::cell::RefCell;
use std::rc::{Rc, Weak};
use std::sync::LazyLock;

use boxscore_format::results::Timeline;
pub use machine::{Machine, Policy};
use syntax::Expr;
pub use value::{Environment, Fault, Location, Value};

use crate::catalogue::Catalogue;

const PROGRAMS: &str = include_str!("programs.rs");
const STORE: &str = include_str!("store.rs");
const NURSERY: usize = 1024;

const POLICIES: [(&str, Policy, &str); 3] = [
    (
        "memory/points/never-free",
        Policy::NeverFree,
        "Nothing is ever reclaimed, so the store only grows. That is always safe, until memory runs out.",
    ),
    (
        "memory/points/manual",
        Policy::Manual,
        "Each `free` takes effect at once, so the store stays smallest. One too few is a leak, one too many a double free, and one too early a use after free.",
    ),
    (
        "memory/points/collected",
        Policy::Collected(64),
        "Garbage builds up, and each collection drops what cannot be reached. It is safe but not complete: a reachable location stays even if it is never used again.",
    ),
];

static POINTS: LazyLock<Expr> = LazyLock::new(programs::points);
static CYCLE: LazyLock<Expr> = LazyLock::new(programs::cycle);
static COLOURS: LazyLock<Expr> = LazyLock::new(programs::colours);
static CONTAINS: LazyLock<[Expr; 2]> =
    LazyLock::new(|| [false, true].map(|boxing| programs::contains(0, boxing)));

pub(crate) fn add(catalogue: &mut Catalogue<'_>) {
    for (name, policy, about) in POLICIES {
        let program = &*POINTS;
        catalogue
            .teach(about)
            .show(PROGRAMS, &["fn points"])
            .show(include_str!("machine.rs"), &["fn run_watched"])
            .add(name, move || Machine::new(policy).run(program))
            .calls(100);
    }

    let plain =
        "`Contains` on the collected heap. It takes no new location, so the collector never runs.";
    let boxing = "The same, with both operands boxed. Each call leaves two dead locations, so the collection count climbs. These collections are real.";
    let forms = [("plain", plain), ("boxing", boxing)];
    for ((form, about), program) in forms.into_iter().zip(&*CONTAINS) {
        let mut machine = Machine::new(Policy::Collected(NURSERY));
        machine
            .define("list", &COLOURS)
            .expect("the list is well formed");
        // Warm up, so that the store and the collector's lists do not grow during the measurement.
        (0..2 * NURSERY).for_each(|_| drop(machine.run(program)));
        let machine = Rc::new(RefCell::new(machine));
        let watched = Rc::clone(&machine);
        let name = format!("memory/contains/{form}");
        catalogue
            .teach(about)
            .show(PROGRAMS, &["fn contains"])
            .show(STORE, &["fn collect"])
            .add(&name, move || machine.borrow_mut().run(program))
            .collections(move || watched.borrow().collections());
    }

    let about = "Each node keeps the other's count above zero, so `Rc` frees neither. Make one of the links a `Weak`.";
    let mut leaked = Vec::<Weak<Node>>::with_capacity(100_000);
    catalogue
        .teach(about)
        .show(include_str!("mod.rs"), &["struct Node", "fn rc_cycle"])
        .add("memory/cycle/rc", move || {
            // A benchmark makes millions of calls, so the leaks are undone by hand now and then.
            if leaked.len() == leaked.capacity() {
                let nodes = leaked.drain(..).filter_map(|node| node.upgrade());
                nodes.for_each(|node| drop(node.next.take()));
            }
            leaked.push(rc_cycle());
        });
    let about = "The same cycle on the collected heap. Neither record can be reached from a root, so both go.";
    let (mut machine, program) = (Machine::new(Policy::NeverFree), &*CYCLE);
    catalogue
        .teach(about)
        .show(PROGRAMS, &["fn cycle"])
        .show(STORE, &["fn collect"])
        .add("memory/cycle/collected", move || {
            let outcome = machine.run(program);
            machine.collect();
            (outcome, machine.live())
        });
}

/// A node that can point to another.
pub struct Node {
    next: RefCell<Option<Rc<Node>>>,
}

/// Makes two nodes that point to each other, and drops both handles.
pub fn rc_cycle() -> Weak<Node> {
    let first = Rc::new(Node {
        next: RefCell::new(None),
    });
    let second = Rc::new(Node {
        next: RefCell::new(Some(Rc::clone(&first))),
    });
    first.next.replace(Some(second));
    Rc::downgrade(&first)
}

/// The count of live locations over a run's steps. `None` unless `scenario` is in `POLICIES`.
pub(crate) fn timeline(scenario: &str) -> Option<Timeline> {
    let (_, policy, _) = POLICIES.into_iter().find(|(name, ..)| *name == scenario)?;
    let mut points = Vec::<(f64, f64)>::new();
    let mut step = 0.0;
    let note = |machine: &mut Machine<'_>| {
        let live = machine.live() as f64;
        if points.last().is_none_or(|last| last.1 != live) {
            points.push((step, live));
        }
        step += 1.0;
    };
    Machine::new(policy).run_watched(&POINTS, note).ok()?;
    Some(Timeline {
        x: "evaluation steps".into(),
        y: "live locations".into(),
        points,
        ..Timeline::default()
    })
}
