//! The evaluator's faults, and what each policy keeps.

use boxscore_scenarios::memory::syntax::*;
use boxscore_scenarios::memory::{Fault, Machine, Policy, Value, programs, rc_cycle};

fn fault(program: Expr) -> Fault {
    Machine::new(Policy::Manual).run(&program).unwrap_err()
}

#[test]
fn every_policy_gives_the_same_sum_and_keeps_a_different_amount() {
    let program = programs::points();
    let most_live = [Policy::NeverFree, Policy::Manual, Policy::Collected(64)].map(|policy| {
        let mut most = 0;
        let sum =
            Machine::new(policy).run_watched(&program, |machine| most = machine.live().max(most));
        assert!(matches!(sum, Ok(Value::Int(5150))), "{policy:?}: {sum:?}");
        most
    });
    assert!(matches!(most_live, [404, 6, 64..=80]), "{most_live:?}");
}

#[test]
fn manual_mistakes_are_reported_by_name() {
    let release = || free(address("x"));
    assert_eq!(
        fault(bind("p", record([("x", int(1))]), free(address("p")))),
        Fault::Leak(vec!["x"])
    );
    assert_eq!(
        fault(bind("x", int(1), then(release(), release()))),
        Fault::DoubleFree("x")
    );
    // `y` takes over the slot that `x` had.
    assert_eq!(
        fault(bind(
            "x",
            int(1),
            then(release(), bind("y", int(2), var("x")))
        )),
        Fault::UseAfterFree("x")
    );
}

#[test]
fn other_faults_are_typed_errors() {
    assert_eq!(
        fault(field(record([("x", int(1))]), "y")),
        Fault::MissingField("y")
    );
    assert_eq!(
        fault(multiply(int(1), boolean(true))),
        Fault::Type("an integer")
    );
    assert_eq!(fault(call(int(1), int(1))), Fault::Type("a procedure"));
    assert_eq!(fault(load(unit())), Fault::Type("a location"));
    assert_eq!(fault(var("x")), Fault::Unbound("x"));
    let again = || call(var("f"), var("f"));
    for body in [again(), add(int(1), again())] {
        assert_eq!(
            fault(bind("f", procedure("f", body), again())),
            Fault::RunawayRecursion
        );
    }
}

#[test]
fn rc_leaks_a_cycle_that_the_collector_reclaims() {
    assert!(rc_cycle().upgrade().is_some());
    let program = programs::cycle();
    let mut machine = Machine::new(Policy::NeverFree);
    machine.run(&program).unwrap();
    assert_eq!(machine.live(), 3);
    machine.collect();
    assert_eq!(machine.live(), 0);
}

#[test]
fn a_reachable_location_stays_though_it_is_never_used() {
    let program = bind("unused", record([("x", int(1))]), add(int(1), int(2)));
    let mut last = 0;
    Machine::new(Policy::Collected(0))
        .run_watched(&program, |machine| last = machine.live())
        .unwrap();
    assert_eq!(last, 2);
}

#[test]
fn a_chain_too_long_for_recursion_is_collected() {
    let (chain, clear) = (programs::chain(200_000), assign("kept", unit()));
    let mut machine = Machine::new(Policy::Collected(1024));
    machine.define("kept", &chain).unwrap();
    machine.collect();
    assert_eq!(machine.live(), 200_001);
    machine.run(&clear).unwrap();
    machine.collect();
    assert_eq!(machine.live(), 1);
}

#[test]
fn only_the_boxing_contains_makes_the_collector_run() {
    let list = programs::colours();
    for (wanted, boxing) in [(0, false), (3, false), (0, true), (3, true)] {
        let contains = programs::contains(wanted, boxing);
        let mut machine = Machine::new(Policy::Collected(100));
        machine.define("list", &list).unwrap();
        (0..1000).for_each(|_| {
            assert!(
                matches!(machine.run(&contains), Ok(Value::Bool(found)) if found == (wanted < 3))
            )
        });
        assert_eq!(machine.collections() > 15, boxing);
        assert_eq!(machine.collections() == 0, !boxing);
    }
}
