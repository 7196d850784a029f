//! This binary keeps the default allocator.

#[test]
#[should_panic = "static ALLOC: boxscore::Alloc = boxscore::Alloc::system();"]
fn measuring_fails_and_gives_the_line_to_add() {
    boxscore::measure(|| ());
}

#[test]
#[should_panic = "not installed"]
fn asserting_does_not_pass() {
    boxscore::assert_no_alloc(|| Box::new(1));
}
