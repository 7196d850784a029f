//! The part of the page that tells the built-in catalogue's story. Every figure is from the run.

use boxscore_format::results::Results;
use boxscore_format::text::number;
use maud::{Markup, html};

use boxscore_reports::html::parts::{anchor, data_table, figures, link, number_cells, prose};

use super::charts::{self, COMPARERS, MEANINGS, OPERATIONS, POSITIONS, family, find, reference};

/// What the page says above its table of scenarios.
pub fn story(results: &Results) -> Markup {
    html! {
        (answer(results))
        h2 { "The CollectionCount experiment" }
        p { (prose(".NET frees memory with a garbage collector. New objects go into a small area, the nursery, and each time that is full, \
            a collection clears it. `GC.CollectionCount` says how many collections there have been, so it rises only while code allocates.")) }
        p { "Here a worker calls a scenario without end, while the main thread reads that count. A flat zero shows that nothing is boxed. \
            Rust has no collector, so the count is modelled: the measured objects at their .NET sizes, divided by the nursery's size." }
        (figures(charts::experiment(results, "enum/")))
        @for (name, charts) in charts::chosen_experiments(results) {
            h3 { (link(name)) }
            (figures(charts))
        }
        h2 { "By operation and comparer" }
        (figures(charts::enums(results)))
        (matrix(results))
        p.muted { "Allocations per call, with .NET's objects in brackets. Bytes differ: a Rust box has no header, so a 4-byte enum takes 4 bytes. \
            .NET adds a 16-byte header and pads to 8, which makes 24. The boxed figures for .NET force the boxes that versions before 4 made." }

        h2 { "Closures: what a captured variable costs" }
        p { "C# lowers a lambda in one of three ways. With no captures it is cached. Using only fields, it needs a new delegate. \
            Using a local, it also needs an object to hold that local. The idiomatic rows are the same lambdas as Rust closures." }
        (beside_runtime(results, "closure/", Some(".NET objects")))
        h2 { "Coroutines: what suspending costs" }
        p { (prose("`post_item` requests a token, creates a post and processes it. Kotlin compiles it to one heap object that is its own continuation. \
            Rust's `async fn` is the same state machine, but it is a value that can stay on the stack, which is why its count is lower.")) }
        (beside_runtime(results, "coroutine/", Some("Kotlin objects")))
        h2 { "Memory: never free, free by hand, or collect" }
        p { "A small evaluator runs one program under three policies. Its collector is real, so the collections here are measured." }
        (figures(charts::memory(results)))
        (beside_runtime(results, "memory/", None))
        h2 { "Boxing a large variant: where it pays" }
        p { (prose("In Rust you choose what is boxed. This list has a hundred values of one enum, with a 4-byte variant and a 512-byte one. \
            Inline, every value takes the room of the large one. `cargo boxscore heap` finds such enums in your own program.")) }
        (figures(charts::boxing(results)))
    }
}

fn answer(results: &Results) -> Markup {
    let contains = |comparer| find(results, &format!("enum/list-contains/{comparer}/first"));
    let allocs = |comparer| contains(comparer).map(|scenario| scenario.per_call.allocs);
    let tile = |(comparer, meaning)| Some((comparer, meaning, contains(comparer)?));
    let tiles = COMPARERS.into_iter().zip(MEANINGS).filter_map(tile);
    html! {
        h1 { "Does an enum in a generic collection get boxed?" }
        @if let [Some(0.0), Some(0.0), Some(0.0), Some(boxed), Some(stored)] = COMPARERS.map(allocs) {
            p.answer {
                b { "No, unless its comparer needs an object." }
                " A boxing comparer makes " (number(boxed)) " allocations for every comparison, and a non-generic collection makes "
                (number(stored)) " for every call. Dynamic dispatch costs time; only boxing costs allocations."
            }
        }
        div.tiles {
            @for (comparer, meaning, scenario) in tiles {
                a.tile.bad[scenario.per_call.allocs > 0.0] href={ "#" (anchor(&scenario.name)) } {
                    code { (comparer) }
                    span.muted { (prose(meaning)) }
                    b { (number(scenario.per_call.allocs)) }
                    span.muted { "per " code { "Contains(first)" } }
                    @if let Some(top) = scenario.lines().first() { span { code { (top.origin().label()) } ", " (number(scenario.per_call.bytes)) " bytes" } } @else { span { "nothing boxed" } }
                }
            }
        }
    }
}

fn matrix(results: &Results) -> Markup {
    let rows = html! {
        @for (operation, position) in OPERATIONS.iter().flat_map(|operation| POSITIONS.map(|position| (operation, position))) {
            tr {
                td { (operation) ", " (position) }
                @for comparer in COMPARERS {
                    td.n {
                        @if let Some(scenario) = find(results, &format!("enum/{operation}/{comparer}/{position}")) {
                            a href={ "#" (anchor(&scenario.name)) } { (number(scenario.per_call.allocs)) }
                            @if let Some(real) = reference(scenario) { span.muted { " (" (real.objects) ")" } }
                        }
                    }
                }
            }
        }
    };
    data_table(&[&["Operation"], &COMPARERS[..]].concat(), 1, rows)
}

/// A table of the scenarios whose names start with `prefix`. `runtime` heads a last column of
/// .NET's or Kotlin's counts, and `None` leaves that column out.
fn beside_runtime(results: &Results, prefix: &str, runtime: Option<&str>) -> Markup {
    let rows = html! {
        @for scenario in family(results, prefix) {
            tr {
                td { (link(&scenario.name)) }
                td { @for line in scenario.lines().iter().take(5) { code { (line.origin().label()) } " " } }
                (number_cells([scenario.per_call.allocs]))
                @if runtime.is_some() { td.n { @if let Some(real) = reference(scenario) { (real.objects) } @else { "–" } } }
            }
        }
    };
    let mut headers = vec!["Scenario", "What it allocates", "Allocations"];
    headers.extend(runtime);
    data_table(&headers, 2, rows)
}
