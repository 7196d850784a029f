//! One scenario, and how to count it.

use boxscore_format::results::Series;

use super::body::Body;
use crate::budget::Budget;

/// One named piece of work in a [`Suite`](crate::Suite).
pub struct Scenario {
    pub(crate) plan: Plan,
    pub(crate) body: Box<dyn Body>,
    pub(crate) collections: Option<Box<dyn Fn() -> u64>>,
}

/// A scenario's name and settings, without its code.
#[derive(Default)]
pub(crate) struct Plan {
    pub(crate) name: String,
    pub(crate) calls: Option<u64>,
    pub(crate) budget: Budget,
    pub(crate) series: Option<Series>,
}

impl Scenario {
    /// Its name.
    pub fn name(&self) -> &str {
        &self.plan.name
    }

    /// Fails the run if any call after the first breaks `budget`.
    pub fn budget(&mut self, budget: Budget) -> &mut Scenario {
        self.plan.budget = budget;
        self
    }

    /// Sets how many calls follow the first. The default is 1,000, or 100 if the first 100 make
    /// over 100,000 allocations or ask for over 100 MB.
    pub fn calls(&mut self, calls: u64) -> &mut Scenario {
        self.plan.calls = Some(calls.max(1));
        self
    }

    /// Reports the collections of code that has a garbage collector of its own. `so_far` returns
    /// how many have run. `cargo boxscore experiment` samples that count while it loops this
    /// scenario.
    pub fn collections(&mut self, so_far: impl Fn() -> u64 + 'static) -> &mut Scenario {
        self.collections = Some(Box::new(so_far));
        self
    }

    /// Runs the scenario once, so that another tool can measure it. `around` is given the body as a
    /// closure, and must call it. The setup and the drops happen outside `around`.
    ///
    /// ```
    /// # #[global_allocator] static ALLOC: boxscore::Alloc = boxscore::Alloc::system();
    /// let mut suite = boxscore::Suite::default();
    /// let (_, stats) = suite.add("box", || Box::new(1)).run(|call| boxscore::measure(call));
    /// assert_eq!(stats.allocs, 1);
    /// ```
    pub fn run<R>(&mut self, around: impl FnOnce(&mut dyn FnMut()) -> R) -> R {
        self.body.around(around)
    }
}
