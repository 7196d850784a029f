//! The collector, tried on seeded random programs.

use std::collections::HashSet;

use fastrand::Rng;

use super::syntax::*;
use super::{Fault, Location, Machine, Policy, Value};

const SEEDS: u64 = 300;

/// Programs are well typed, so that they run to their end.
#[derive(Clone, Copy, PartialEq)]
enum Type {
    Int,
    Pointer,
    /// `{n: Int, p: Pointer}`
    Record,
    /// From `Int` to `Int`.
    Proc,
}

const NAMES: [Name; 8] = ["a", "b", "c", "d", "e", "f", "g", "h"];

/// `scope` has the type of each of the first `NAMES`.
fn generate(random: &mut Rng, wanted: Type, scope: &[Type], depth: u32) -> Expr {
    let with = |extra| [scope, &[extra]].concat();
    let named = |random: &mut Rng, wanted| {
        random
            .choice(
                NAMES
                    .iter()
                    .zip(scope)
                    .filter(|(_, of)| **of == wanted)
                    .collect::<Vec<_>>(),
            )
            .map(|(name, _)| *name)
    };
    let any = [Type::Int, Type::Pointer, Type::Record, Type::Proc][random.usize(..4)];
    let choice = if depth == 0 {
        7 + random.u8(..2)
    } else {
        random.u8(..9)
    };
    let (variable, target, integer) = (
        named(random, wanted),
        named(random, any),
        named(random, Type::Int),
    );
    let mut sub = |wanted, scope: &[Type]| generate(random, wanted, scope, depth.saturating_sub(1));
    match (choice, wanted, variable, target) {
        (0, ..) if scope.len() < NAMES.len() - 1 => {
            bind(NAMES[scope.len()], sub(any, scope), sub(wanted, &with(any)))
        }
        (1, _, _, Some(target)) => then(
            assign(
                target,
                if any == Type::Proc {
                    procedure("z", var("z"))
                } else {
                    sub(any, scope)
                },
            ),
            sub(wanted, scope),
        ),
        (2, ..) => then(
            store(sub(Type::Pointer, scope), sub(Type::Int, scope)),
            sub(wanted, scope),
        ),
        (3, ..) => then(
            set_field(sub(Type::Record, scope), "p", sub(Type::Pointer, scope)),
            sub(wanted, scope),
        ),
        (4, Type::Int, ..) => add(
            load(sub(Type::Pointer, scope)),
            field(sub(Type::Record, scope), "n"),
        ),
        (5 | 6, Type::Int, ..) => add(
            call(sub(Type::Proc, scope), sub(Type::Int, scope)),
            sub(Type::Int, scope),
        ),
        (4 | 5, Type::Pointer, ..) => field(sub(Type::Record, scope), "p"),
        (6, Type::Pointer, ..) => field_address(sub(Type::Record, scope), "n"),
        (7, _, Some(variable), _) => var(variable),
        (_, Type::Int, ..) => int(depth.into()),
        (_, Type::Pointer, ..) => integer.map_or_else(|| bind("z", int(3), address("z")), address),
        (_, Type::Record, ..) => record([
            ("n", sub(Type::Int, scope)),
            ("p", sub(Type::Pointer, scope)),
        ]),
        (_, Type::Proc, ..) if scope.len() < NAMES.len() => {
            procedure(NAMES[scope.len()], sub(Type::Int, &with(Type::Int)))
        }
        (_, Type::Proc, ..) => procedure("z", var("z")),
    }
}

fn programs() -> impl Iterator<Item = Expr> {
    (0..SEEDS).map(|seed| generate(&mut Rng::with_seed(seed), Type::Int, &[], 6))
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Root {
    CurrentEnvironment,
    CallersEnvironments,
    PendingValues,
}

fn referents(value: &Value<'_>) -> Vec<Location> {
    match value {
        Value::Pointer(location) => vec![*location],
        Value::Record(fields) => fields.to_vec(),
        Value::Proc(_, _, environment) => environment.locations().collect(),
        _ => Vec::new(),
    }
}

fn roots(machine: &Machine<'_>, without: Option<Root>) -> Vec<Location> {
    let (current, callers) = machine.tasks.split_last().unwrap();
    let kinds = [
        (
            Root::CurrentEnvironment,
            current.environment.locations().collect::<Vec<_>>(),
        ),
        (
            Root::CallersEnvironments,
            callers
                .iter()
                .flat_map(|task| task.environment.locations())
                .collect(),
        ),
        (
            Root::PendingValues,
            machine.values.iter().flat_map(referents).collect(),
        ),
    ];
    kinds
        .into_iter()
        .filter(|(kind, _)| Some(*kind) != without)
        .flat_map(|(_, roots)| roots)
        .collect()
}

/// Reachability from its definition, as a fixed point. It shares no code with the collector.
fn store_is_the_reachable_set(machine: &mut Machine<'_>) -> bool {
    let mut reachable: HashSet<_> = roots(machine, None).into_iter().collect();
    loop {
        let next: Vec<_> = reachable
            .iter()
            .flat_map(|&at| {
                machine
                    .store
                    .get(at)
                    .map(|value| referents(value))
                    .unwrap_or_default()
            })
            .collect();
        let before = reachable.len();
        reachable.extend(next);
        if reachable.len() == before {
            return reachable == machine.store.locations().collect();
        }
    }
}

fn integer(outcome: Result<Value<'_>, Fault>) -> Result<i64, Fault> {
    outcome.map(|value| {
        if let Value::Int(value) = value {
            value
        } else {
            panic!("{value:?}")
        }
    })
}

/// Whether the result is unchanged, and whether the store was exactly the reachable set at each step.
fn properties(
    program: &Expr,
    policy: Policy,
    mut extra: impl FnMut(&mut Machine<'_>),
) -> (bool, bool) {
    let expected = integer(Machine::new(Policy::NeverFree).run(program)).unwrap();
    let mut exact = true;
    let outcome = Machine::new(policy).run_watched(program, |machine| {
        extra(machine);
        exact &= store_is_the_reachable_set(machine);
    });
    (integer(outcome) == Ok(expected), exact)
}

#[test]
fn collecting_before_every_step_is_safe_and_exact() {
    for (seed, program) in programs().enumerate() {
        assert_eq!(
            properties(&program, Policy::Collected(0), |_| {}),
            (true, true),
            "seed {seed}"
        );
    }
}

#[test]
fn both_properties_fail_when_a_kind_of_root_is_left_out() {
    for kind in [
        Root::CurrentEnvironment,
        Root::CallersEnvironments,
        Root::PendingValues,
    ] {
        let careless = |machine: &mut Machine<'_>| {
            let mut roots = roots(machine, Some(kind));
            machine.store.collect(&mut roots, |_| {});
        };
        assert!(
            programs().any(|program| !properties(&program, Policy::NeverFree, careless).0),
            "{kind:?}"
        );
        assert!(
            programs().any(|program| !properties(&program, Policy::NeverFree, careless).1),
            "{kind:?}"
        );
    }
}
