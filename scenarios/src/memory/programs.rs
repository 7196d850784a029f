//! The programs that the scenarios and tests run.

use super::syntax::*;

/// Runs `body` `times` times, by tail calls, and frees its own variables.
pub fn repeat(times: i64, body: Expr) -> Expr {
    let release = || free(address("n"));
    let again = sequence([
        body,
        assign("left", subtract(var("left"), int(1))),
        call(var("loop"), unit()),
    ]);
    let step = then(release(), when(equal(var("left"), int(0)), unit(), again));
    let run = sequence([
        assign("loop", procedure("n", step)),
        call(var("loop"), unit()),
        free(address("loop")),
        free(address("left")),
    ]);
    bind("left", int(times), bind("loop", unit(), run))
}

/// Makes 100 points, one at a time. It adds up their fields, and frees each when it is done.
pub fn points() -> Expr {
    let point = record([("x", var("left")), ("y", int(1))]);
    let use_and_free = sequence([
        assign(
            "sum",
            add(var("sum"), add(field(var("p"), "x"), field(var("p"), "y"))),
        ),
        free(field_address(var("p"), "x")),
        free(field_address(var("p"), "y")),
        free(address("p")),
    ]);
    let finish = add(var("sum"), then(free(address("sum")), int(0)));
    bind(
        "sum",
        int(0),
        then(repeat(100, bind("p", point, use_and_free)), finish),
    )
}

/// Two records that point to each other, and are then out of reach.
pub fn cycle() -> Expr {
    bind(
        "a",
        record([("next", unit())]),
        set_field(var("a"), "next", record([("next", var("a"))])),
    )
}

/// A list of `length` records.
pub fn chain(length: i64) -> Expr {
    bind(
        "list",
        unit(),
        then(
            repeat(length, assign("list", record([("next", var("list"))]))),
            var("list"),
        ),
    )
}

/// The list 0, 1, 2.
pub fn colours() -> Expr {
    (0..3).rev().fold(unit(), |rest, colour| {
        record([("item", int(colour)), ("next", rest)])
    })
}

/// `list.Contains(wanted)`, unrolled, since a recursive call would allocate its argument. With
/// `boxing`, each operand of a comparison is first put in a record of its own.
pub fn contains(wanted: i64, boxing: bool) -> Expr {
    let operand = |value| {
        if boxing {
            field(record([("boxed", value)]), "boxed")
        } else {
            value
        }
    };
    let node = |index| (0..index).fold(var("list"), |node, _| field(node, "next"));
    let matches = |index| equal(operand(field(node(index), "item")), operand(int(wanted)));
    (0..3).rev().fold(boolean(false), |otherwise, index| {
        when(matches(index), boolean(true), otherwise)
    })
}
