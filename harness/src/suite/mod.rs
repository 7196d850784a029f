//! Named scenarios, to count together.

pub(crate) mod body;
pub(crate) mod count;
mod list;
mod scenario;

pub use list::Suite;
pub(crate) use scenario::Plan;
pub use scenario::Scenario;

/// Makes a bench target a suite, and installs the allocator.
///
/// Give it a function that fills a [`Suite`], and set `harness = false` for the target.
///
/// ```no_run
/// boxscore::main!(scenarios);
///
/// fn scenarios(suite: &mut boxscore::Suite) {
///     let list = vec![1, 2, 3];
///     suite.add("list/contains", move || list.contains(&2));
/// }
/// ```
///
/// To count on top of another allocator, add its type and value:
///
/// ```no_run
/// use std::alloc::System;
/// boxscore::main!(|suite| _ = suite.add("empty", || ()), System = System);
/// ```
#[macro_export]
macro_rules! main {
    ($scenarios:expr $(,)?) => {
        $crate::main!($scenarios, ::std::alloc::System = ::std::alloc::System);
    };
    ($scenarios:expr, $allocator:ty = $inner:expr $(,)?) => {
        #[global_allocator]
        static BOXSCORE_ALLOC: $crate::Alloc<$allocator> = $crate::Alloc::new($inner);

        fn main() -> ::std::process::ExitCode {
            $crate::__main($scenarios)
        }
    };
}
