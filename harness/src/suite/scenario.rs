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

/// How to count a body.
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

    /// For code with a garbage collector of its own. `so_far` returns how many collections have
    /// run, which an experiment samples while it loops this scenario.
    pub fn collections(&mut self, so_far: impl Fn() -> u64 + 'static) -> &mut Scenario {
        self.collections = Some(Box::new(so_far));
        self
    }

    /// Makes one call, for another tool to observe. `around` must run the call that it is given.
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
